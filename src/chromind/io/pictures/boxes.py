"""What the boxes of AVIF and JPEG 2000 files say about colour, which Pillow does not pass on."""

from collections.abc import Iterator
from typing import BinaryIO


def jp2_profile(file: BinaryIO) -> bytes | None:
    """The ICC profile of a JPEG 2000 file."""
    colr = _box(_read(file), b"jp2h", b"colr")
    return bytes(colr[3:]) if colr[:1] in (b"\2", b"\3") else None


def jp2_bits(file: BinaryIO) -> int:
    """The bits in each channel of a JPEG 2000 file."""
    return jp2_codestream(file)[42] % 128 + 1  # Ssiz of the first (ITU-T T.800, A.5.1)


def jp2_codestream(file: BinaryIO) -> bytes:
    """The pixels of a JPEG 2000 file, without the profile that a decoder would apply."""
    data = _read(file)
    return bytes(data if data[:2] == b"\xff\x4f" else _box(data, b"jp2c"))


def avif_nclx(file: BinaryIO) -> tuple[int, int] | None:
    """The code points of an AVIF file's primaries and transfer function."""
    for kind, body in _main_properties(file):
        if kind == b"colr" and body[:4] == b"nclx":
            return int.from_bytes(body[4:6]), int.from_bytes(body[6:8])
    return None


def avif_bits(file: BinaryIO) -> int:
    """The bits in each channel of an AVIF file."""
    return next((body[5] for kind, body in _main_properties(file) if kind == b"pixi"), 8)


def _main_properties(file: BinaryIO) -> Iterator[tuple[memoryview, memoryview]]:
    """A gain map or a thumbnail has properties of its own (ISO/IEC 23008-12, 9.3)."""
    meta = _box(_read(file), b"meta")[4:]
    properties, links = list(_boxes(_box(meta, b"iprp", b"ipco"))), _box(meta, b"iprp", b"ipma")
    main, position = int.from_bytes(_box(meta, b"pitm")[4:]), 8
    while position < len(links):
        id_size, index_size = (4 if links[0] else 2), (2 if links[3] & 1 else 1)
        item, start = int.from_bytes(links[position : position + id_size]), position + id_size + 1
        position = start + links[start - 1] * index_size
        for at in range(start, position, index_size) if item == main else ():
            if index := int.from_bytes(links[at : at + index_size]) % 2 ** (8 * index_size - 1):
                yield properties[index - 1]


def _read(file: BinaryIO) -> memoryview:
    file.seek(0)
    return memoryview(file.read())


def _box(data: memoryview, *path: bytes) -> memoryview:
    """The content of a nested box, which is empty if there is none."""
    for name in path:
        data = next((body for kind, body in _boxes(data) if kind == name), data[:0])
    return data


def _boxes(data: memoryview) -> Iterator[tuple[memoryview, memoryview]]:
    while len(data) >= 8:
        size, start = int.from_bytes(data[:4]) or len(data), 8
        if size == 1:
            size, start = int.from_bytes(data[8:16]), 16
        yield data[4:8], data[start:size]
        data = data[max(size, start) :]
