"""Symmetry, variance and self-similarity of the responses of AlexNet's first layer.

After Brachmann and Redies (2016, 2017) and Brachmann, Barth and Redies (2017).
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chromind.features.family import Family, Feature, Values
from chromind.features.picture import Picture, rgb_levels
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.resample import to_square
from chromind.io.downloads import Download, fetch

FILTER_BANK = Download(
    "bvlc_alexnet_conv1.npy",
    "https://raw.githubusercontent.com/RBartho/Aesthetics-Toolbox/"
    "005e03656115ed907365798e65bb87ffaed8e695/AT/bvlc_alexnet_conv1.npy",
    "d0d7ca965fba18a27135a6fd0ad86abc39b591abc2e400f63dc0dd0e7e6a70f0",
)

_SIDE_PX = 512
_STRIDE_PX = 4
_IMAGENET_MEAN_RGB = np.array([122.67891434, 116.66876762, 104.00698793], np.float32)
_ROWS_AT_ONCE = 6
_FLIPS = {"lr": (1,), "ud": (0,), "lrud": (0, 1)}


@cache
def _filter_bank() -> tuple[np.ndarray, np.ndarray]:
    """Weights by row, column, RGB channel and filter; and each filter's bias."""
    # The file is a pickle, which could run code: `fetch` has checked its digest.
    bgr_weights, biases = np.load(fetch(FILTER_BANK), encoding="latin1", allow_pickle=True)
    return bgr_weights[:, :, ::-1], biases


def _responses(square: np.ndarray, weights: np.ndarray, flipped: tuple[int, ...]) -> np.ndarray:
    """By row, column and filter, before the bias, for the picture flipped along some axes.

    It is quicker to flip the filters, start from the far side, and flip the result.
    """
    size, filters = len(weights), weights.shape[-1]
    top, left = ((_SIDE_PX - size) % _STRIDE_PX * (axis in flipped) for axis in (0, 1))
    windows = sliding_window_view(square, weights.shape[:3])[top::_STRIDE_PX, left::_STRIDE_PX, 0]
    matrix = np.flip(weights, flipped).reshape(-1, filters)
    responses = np.empty((*windows.shape[:2], filters), np.float32)
    for row in range(0, len(windows), _ROWS_AT_ONCE):
        rows = slice(row, row + _ROWS_AT_ONCE)
        patches = windows[rows].reshape(-1, len(matrix))
        np.matmul(patches, matrix, out=responses[rows].reshape(-1, filters))
    return np.flip(responses, flipped)


def _pooled(responses: np.ndarray, biases: np.ndarray, grid: int) -> np.ndarray:
    """Each filter's highest activation in each cell of a square grid, a row a cell."""
    step = len(responses) / grid
    cells = [slice(int(index * step), int(index * step + step)) for index in range(grid)]
    bands = np.stack([responses[cell].max(axis=0) for cell in cells], axis=1)
    peaks = np.concatenate([bands[cell].max(axis=0) for cell in cells])
    return np.maximum(peaks.astype(float) + biases, 0)


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    weights, biases = _filter_bank()
    square = to_square(picture.view(rgb_levels), _SIDE_PX)
    square -= np.tile(_IMAGENET_MEAN_RGB, (_SIDE_PX, 1))
    responses = _responses(square, weights, ())

    def shares(grid: int) -> np.ndarray:
        peaks = _pooled(responses, biases, grid)
        return peaks / peaks.sum(axis=1, keepdims=True)

    values = {
        "cnn_sparseness": shares(22).var(),
        "cnn_variability": np.median(shares(12).var(axis=0)),
        "cnn_self_similarity": np.median(np.minimum(shares(8), shares(1)).sum(axis=1)),
    }
    upright = _pooled(responses, biases, 17)
    for name, axes in _FLIPS.items():
        mirrored = _pooled(_responses(square, weights, axes), biases, 17)
        overlap = np.minimum(upright, mirrored).sum() / np.maximum(upright, mirrored).sum()
        values[f"cnn_symmetry_{name}"] = overlap
    return values


FAMILY = Family(
    "cnn",
    (
        *(
            Feature(
                f"cnn_symmetry_{name}",
                f"Likeness of edges and colours to the picture {change}",
                "0 to 1",
                "Brachmann and Redies 2016",
            )
            for name, change in zip(
                _FLIPS,
                ("mirrored left to right", "mirrored top to bottom", "turned upside down"),
                strict=True,
            )
        ),
        Feature(
            "cnn_sparseness",
            "How few filters carry the response; low if the picture is rich in features",
            "0 to 0.011",
            "Brachmann et al. 2017",
        ),
        Feature(
            "cnn_variability",
            "How much the filters' responses differ from place to place",
            "0 to 0.001",
            "Brachmann et al. 2017",
        ),
        Feature(
            "cnn_self_similarity",
            "How much the filters' responses in each part resemble those of the whole",
            "0 to 1",
            "Brachmann and Redies 2017",
        ),
    ),
    _measure,
    prepare=lambda _: _filter_bank(),
)
