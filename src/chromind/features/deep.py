"""What a pretrained vision network makes of a picture, at a third, two thirds and all its depth.

Early layers describe texture and colour, late ones form and content, and ratings depend on both.
Each layer gives the mean and the spread over the picture's patches, and its class token if it
has one.
"""

import hashlib
import math
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from chromind.errors import ChromindError, import_extra
from chromind.features.family import Family, Feature, Values
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings, changed_model
from chromind.io.files import file_digest

_DEPTHS = 3
_GPU_TURN = threading.Lock()  # one batch at a time bounds its memory
_UNUSED = re.compile(r"pooler|mask_token|num_batches_tracked")  # by the hidden states
_MEANINGS = {"token": "class token", "mean": "mean over patches", "spread": "SD over patches"}


@dataclass(frozen=True)
class _Network:
    name: str
    states_of: Callable[[Any], list[Any]]  # from pixels, before each layer and at the end
    device: Any
    side_px: int
    mean: np.ndarray
    sd: np.ndarray

    def summarize(self, pixels: np.ndarray) -> dict[tuple[int, str], np.ndarray]:
        """(layer, statistic) to (pictures, units), for 8-bit pixels (pictures, side, side, 3)."""
        import torch

        inputs = torch.from_numpy((pixels / np.float32(255) - self.mean) / self.sd)
        # Batches run side by side, and OpenMP's limit is each thread's own.
        with threadpool_limits(1, "openmp"), torch.inference_mode():
            states = self.states_of(inputs.permute(0, 3, 1, 2).to(self.device))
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


def _pin(settings: MeasureSettings) -> MeasureSettings:
    name, recorded = str(settings.deep_model), settings.deep_revision
    if Path(name).is_dir():
        return replace(settings, deep_revision=_folder_digest(name, recorded))
    return replace(settings, deep_revision=recorded or _newest_commit(name))


def _folder_digest(folder: str, recorded: str | None) -> str:
    """One SHA-256 for a model's settings and weights."""
    kinds = ("*config.json", "*.safetensors", "pytorch_model*.bin")
    digests = [file_digest(path) for kind in kinds for path in sorted(Path(folder).glob(kind))]
    digest = hashlib.sha256("".join(digests).encode()).hexdigest()
    if recorded not in (None, digest):
        raise changed_model(folder)
    return digest


def _network(settings: MeasureSettings) -> _Network:
    return _load(str(settings.deep_model), settings.deep_revision or _pin(settings).deep_revision)


@lru_cache
def _newest_commit(name: str) -> str:
    hub = import_extra("huggingface_hub", "deep")
    with _loading(name):  # a download lies in a folder that is named after its commit
        return Path(hub.hf_hub_download(name, "config.json")).parent.name


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> _Network:
    torch = import_extra("torch", "deep")
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    if Path(name).is_dir():
        _folder_digest(name, revision)  # a worker's copy may differ
    is_default = name == MeasureSettings.deep_model and not Path(name).is_dir()
    with _loading(name):
        states_of, side_px, mean, sd = (_dinov2 if is_default else _any_model)(
            name, revision, device
        )
        network = _Network(
            name, states_of, device, side_px, np.array(mean, np.float32), np.array(sd, np.float32)
        )
        _ = network.features  # a trial run
    return network


def _dinov2(name: str, revision: str, device: Any) -> tuple[Callable, int, Any, Any]:
    from chromind.features import dinov2

    return dinov2.load(name, revision, device), dinov2.SIDE_PX, dinov2.MEAN, dinov2.SD


def _any_model(name: str, revision: str, device: Any) -> tuple[Callable, int, Any, Any]:
    """A network's function, the side of its pictures, and the mean and SD of their channels."""
    import torch

    transformers = import_extra("transformers", "deep")
    with _quiet(transformers.logging):
        config, _ = transformers.ImageProcessingMixin.get_image_processor_dict(
            name, revision=revision
        )
        model, loaded = transformers.AutoModel.from_pretrained(
            name,
            revision=revision,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
    if absent := sorted(key for key in loaded["missing_keys"] if not _UNUSED.search(key)):
        raise ValueError(f"it lacks weights such as {absent[0]}, which would be random")
    model = getattr(model, "vision_model", model).to(device).eval()  # CLIP also has a text half
    if masks := hasattr(model.config, "mask_ratio"):  # or ViT-MAE would see a random quarter
        model.config.mask_ratio = 0.0

    def states_of(pixels: Any) -> list[Any]:
        options = {}
        if masks:  # ViT-MAE shuffles patches by this noise
            order = torch.arange(model.embeddings.patch_embeddings.num_patches).float()
            options["noise"] = order.expand(len(pixels), -1).to(device)
        output = model(pixel_values=pixels, output_hidden_states=True, **options)
        return [*output.hidden_states[:-1], output.last_hidden_state]

    size = config.get("crop_size") or config.get("size") or 224
    side_px = min(size.values()) if isinstance(size, dict) else size
    return states_of, side_px, config.get("image_mean", 0), config.get("image_std", 1)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, AttributeError, ImportError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise ChromindError(
            f"Cannot load {name!r} as a vision model ({cause}). Check the connection, and give "
            "the name on Hugging Face, or the folder, of a model such as facebook/dinov2-small."
        ) from error


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Without the loader's list of the classifier's weights, which an embedding never uses, and
    with its progress bars only where a person is watching."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def _resized(picture: Picture, settings: MeasureSettings) -> np.ndarray:
    # Squeezed to a square, not cropped: people rate the whole picture.
    side = _network(settings).side_px
    return np.asarray(picture.image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=4))


def _embed(pictures: list[np.ndarray], settings: MeasureSettings) -> list[Values]:
    network = _network(settings)
    with nullcontext() if network.device.type == "cpu" else _GPU_TURN:
        values = np.hstack(list(network.summarize(np.stack(pictures)).values()))
    names = [feature.name for feature in network.features]
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]


FAMILY = Family(
    "deep",
    features=lambda settings: _network(settings).features,
    measure=_resized,
    prepare=_network,
    pin=_pin,
    finish=_embed,
)
