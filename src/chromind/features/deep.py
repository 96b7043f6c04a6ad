"""What a pretrained vision network makes of a picture, at a third, two thirds and all its depth.

Early layers describe texture and colour, late ones form and content, and ratings depend on both.
Each layer gives the mean and the spread over the picture's patches, and its class token if it
has one.
"""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from chromind.errors import ChromindError, import_extra
from chromind.features.family import Family, Feature, Values
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.parallel import show_progress

_DEPTHS = 3
_GPU_TURN = threading.Lock()  # one batch at a time bounds its memory
_MEANINGS = {"token": "class token", "mean": "mean over patches", "spread": "SD over patches"}


@dataclass(frozen=True)
class _Network:
    name: str
    model: Any
    side_px: int
    mean: np.ndarray
    sd: np.ndarray

    def summarize(self, pixels: np.ndarray) -> dict[tuple[int, str], np.ndarray]:
        """(layer, statistic) to (pictures, units), for 8-bit pixels (pictures, side, side, 3)."""
        import torch

        inputs = torch.from_numpy((pixels / np.float32(255) - self.mean) / self.sd)
        # Batches run side by side, and OpenMP's limit is each thread's own.
        with threadpool_limits(1, "openmp"), torch.inference_mode():
            output = self.model(
                pixel_values=inputs.permute(0, 3, 1, 2).to(self.model.device),
                output_hidden_states=True,
            )
        states = [*output.hidden_states[:-1], output.last_hidden_state]
        depth = len(states) - 1
        return {
            (layer, statistic): values
            for layer in sorted({math.ceil(depth * (i + 1) / _DEPTHS) for i in range(_DEPTHS)})
            for statistic, values in _statistics(states[layer].cpu().numpy()).items()
        }

    @cached_property
    def features(self) -> list[Feature]:
        blank = np.zeros((1, self.side_px, self.side_px, 3), np.uint8)
        return [
            Feature(
                f"deep_{layer}_{statistic}_{unit}",
                f"Unit {unit} of layer {layer}: {_MEANINGS[statistic]}",
                "0 or more" if statistic == "spread" else "any",
                self.name,
            )
            for (layer, statistic), values in self.summarize(blank).items()
            for unit in range(values.shape[1])
        ]


def _statistics(state: np.ndarray) -> dict[str, np.ndarray]:
    if state.ndim == 4:  # a convolutional network: channels, then rows and columns
        state = state.reshape(*state.shape[:2], -1).transpose(0, 2, 1)
    # The patches form a square; a class token and any registers come before them.
    extra = state.shape[1] - math.isqrt(state.shape[1]) ** 2
    patches = state[:, extra:]
    token = {"token": state[:, 0]} if extra else {}
    return {**token, "mean": patches.mean(axis=1), "spread": patches.std(axis=1)}


@lru_cache(maxsize=1)
def _network(name: str) -> _Network:
    torch = import_extra("torch", "deep")
    transformers = import_extra("transformers", "deep")
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    try:
        with _quiet(transformers.logging):
            config, _ = transformers.ImageProcessingMixin.get_image_processor_dict(name)
            model = transformers.AutoModel.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False
            )
        size = config.get("crop_size") or config.get("size") or 224
        network = _Network(
            name,
            getattr(model, "vision_model", model).to(device).eval(),  # CLIP also has a text half
            min(size.values()) if isinstance(size, dict) else size,
            np.array(config.get("image_mean", 0), np.float32),
            np.array(config.get("image_std", 1), np.float32),
        )
        _ = network.features  # a trial run
    except (OSError, ValueError, TypeError, AttributeError, ImportError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise ChromindError(
            f"Cannot load {name!r} as a vision model ({cause}). Check the connection, and give "
            "the name on Hugging Face, or the folder, of a model such as facebook/dinov2-small."
        ) from error
    return network


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Without the loader's list of the classifier's weights, which an embedding never uses, and
    with its progress bars only where a person is watching."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not (show_progress.get() and sys.stderr.isatty()):
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def _resized(picture: Picture, settings: MeasureSettings) -> np.ndarray:
    # Squeezed to a square, not cropped: people rate the whole picture.
    side = _network(settings.deep_model).side_px
    return np.asarray(picture.image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=4))


def _embed(pictures: list[np.ndarray], settings: MeasureSettings) -> list[Values]:
    network = _network(settings.deep_model)
    with nullcontext() if network.model.device.type == "cpu" else _GPU_TURN:
        values = np.hstack(list(network.summarize(np.stack(pictures)).values()))
    names = [feature.name for feature in network.features]
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]


FAMILY = Family(
    "deep",
    features=lambda settings: _network(settings.deep_model).features,
    measure=_resized,
    prepare=lambda settings: _network(settings.deep_model),
    finish=_embed,
)
