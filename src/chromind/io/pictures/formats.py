"""The kinds of picture file: those that are read, and those that are refused by name."""

READ = {  # by Pillow's names
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png .apng",
    "GIF": ".gif",
    "BMP": ".bmp",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
    "JPEG2000": ".jp2 .j2k .jpf .jpx",
    "PPM": ".ppm .pgm .pbm .pnm",
}
# Told by name, since Pillow would take most raw files for TIFFs and read their thumbnails.
_UNREAD = {
    "it is a camera's raw file. Develop it, and export it as TIFF": (
        ".3fr .arw .cr2 .cr3 .crw .dng .iiq .nef .nrw .orf .pef .raf .rw2 .srw .x3f"
    ),
    "it is a vector drawing, and has no pixels. Export it as PNG": ".svg .svgz .eps .ai .emf .wmf",
    "it is an editor's document. Export it as PNG": ".psd .psb .xcf .kra .ora .afphoto .procreate",
    "it has a high dynamic range. Export it as an sRGB PNG": ".exr .hdr .pfm",
    "its format cannot be read. Save it as PNG": ".jxl .jxr .tga .pcx .ico .icns .dds .qoi .pam",
}
REFUSALS = {suffix: cause for cause, suffixes in _UNREAD.items() for suffix in suffixes.split()}
PICTURE_SUFFIXES = frozenset([*" ".join(READ.values()).split(), *REFUSALS])
