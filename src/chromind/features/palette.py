"""A picture's dominant colours, and what they make people feel."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from chromind.errors import ChromindError
from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings, changed_model
from chromind.io.files import PathLike, file_digest
from chromind.io.pictures import is_jpeg, load_picture
from chromind.palette import DRAFT_PX, EmotionModel, Palette, load_model

_COLORS = 5
_OWN = "Chromind"
_VALDEZ, _OU = "Valdez and Mehrabian 1994", "Ou et al. 2004"
_SUMMARIES = (
    ("sentiment", "Pleasant against unpleasant feelings", "-1 to 1", _OWN),
    ("consistency", "How far the colours' feelings agree", "0 to 1", _OWN),
    ("harmony", "Mean harmony of pairs of colours", "about -1.2 to 1.4", "Ou and Luo 2006"),
    ("pleasure", "Pleasure, from lightness and chroma", "about -2 to 2", _VALDEZ),
    ("arousal", "Arousal, from lightness and chroma", "about -2 to 2", _VALDEZ),
    ("dominance", "Dominance, from lightness and chroma", "about -2 to 2", _VALDEZ),
    ("activity", "Passive to active", "about -2 to 5", _OU),
    ("weight", "Light to heavy", "about -2 to 2", _OU),
    ("heat", "Cool to warm", "about -2 to 2", _OU),
)


def _pin(settings: MeasureSettings) -> MeasureSettings:
    path = settings.palette_model
    if path is None or not Path(path).is_file():  # for which `load_model` has the message
        return settings
    return replace(settings, palette_sha256=_digest(path, settings.palette_sha256))


def _digest(path: PathLike, recorded: str | None) -> str:
    digest = file_digest(path)
    if recorded not in (None, digest):
        raise changed_model(path)
    return digest


def _model(settings: MeasureSettings) -> EmotionModel:
    if settings.palette_model is None or settings.palette_sha256 is None:
        return load_model(settings.palette_model)
    return _saved_model(str(settings.palette_model), settings.palette_sha256)


@lru_cache(maxsize=2)
def _saved_model(path: str, sha256: str) -> EmotionModel:
    model = load_model(path)
    _digest(path, sha256)  # a worker's copy may differ
    return model


def _word_columns(model: EmotionModel) -> dict[str, str]:
    """A trained model may have a word, such as harmony, that a summary has too."""
    taken = {name for name, *_ in _SUMMARIES}
    return {
        word: f"palette_{word.replace(' ', '_')}" + "_score" * (word in taken)
        for word in model.leading
    }


def _features(settings: MeasureSettings) -> list[Feature]:
    model = _model(settings)
    source = str(settings.palette_model or "Mukherjee et al. 2024")
    features = []
    for rank in range(1, _COLORS + 1):
        features += [
            Feature(f"palette_color_{rank}", f"Dominant colour {rank}", "hex", _OWN),
            Feature(f"palette_share_{rank}", f"Share of dominant colour {rank}", "0 to 1", _OWN),
        ]
    features += [
        Feature(column, f"Association with {word} ({model.words[word]})", "0 to 1", source)
        for word, column in _word_columns(model).items()
    ]
    return features + [Feature(f"palette_{name}", *rest) for name, *rest in _SUMMARIES]


def _measure(picture: Picture, settings: MeasureSettings) -> Values | Undefined:
    model = _model(settings)
    image = picture.loaded
    if picture.path and is_jpeg(picture.path):
        # At reduced size, as `palette read` decodes it, so that the two agree exactly.
        ignore = settings.ignore_profiles
        image = load_picture(picture.path, ignore_profiles=ignore, draft_px=DRAFT_PX)
    try:
        palette = Palette.from_picture(image, _COLORS, model=model)
    except ChromindError:
        return Undefined("the picture is wholly transparent")
    values: dict[str, float | str | Undefined] = {}
    absent = Undefined(f"the picture has fewer than {_COLORS} colours")
    for index in range(_COLORS):
        is_present = index < len(palette)
        values[f"palette_color_{index + 1}"] = palette.hex[index] if is_present else absent
        values[f"palette_share_{index + 1}"] = palette.shares[index] if is_present else 0.0
    columns = _word_columns(model)
    values |= {columns[each.word]: each.score for each in palette.scores(columns)}
    values |= {f"palette_{name}": value for name, value in palette.scales.items()}
    one_sided = Undefined("the model lacks pleasant or unpleasant words")
    one_color = Undefined("the picture has one colour")
    return values | {
        "palette_sentiment": one_sided if palette.sentiment is None else palette.sentiment,
        "palette_consistency": palette.consistency,
        "palette_harmony": one_color if palette.harmony is None else palette.harmony,
    }


FAMILY = Family("palette", _features, _measure, prepare=_model, pin=_pin)
