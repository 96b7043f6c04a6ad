"""Finding the position on the screen among the channels of a Lab Streaming Layer stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from chromind.errors import ChromindError, abridged, unknown
from chromind.gaze.readers.layouts import LEAST_CONFIDENCE

Edges = tuple[float, float, float, float]

_MOST_FRACTION = 10


def describe_channels(xml: str) -> list[dict[str, str]]:
    """What the stream says of each channel, with empty text for what it leaves out."""
    info = ElementTree.fromstring(xml)
    nodes = info.findall("desc/channels/channel")
    count = int(info.findtext("channel_count", "0"))
    nodes = (nodes + [ElementTree.Element("channel")] * count)[:count]
    keys = ("label", "type", "eye", "unit", "coordinate_system")
    return [{key: node.findtext(key, "").strip() for key in keys} for node in nodes]


@dataclass
class ChannelMap:
    """How to get one position on the screen from a stream's channels."""

    eyes: list[list[int]]  # for each: x, y and perhaps confidence
    edges: Edges
    disparity: np.ndarray | float = 0.0

    def fractions(self, rows: np.ndarray) -> np.ndarray:
        """x and y as fractions of the screen, of shape (2, n)."""
        corner, opposite = np.reshape(self.edges, (2, 2, 1))
        eyes = []
        for x, y, *confidence in self.eyes:
            position = (rows[:, [x, y]].T - corner) / (opposite - corner)
            seen = (np.abs(position - 0.5) < 2).all(axis=0) & rows[:, [x, y]].any(axis=1)
            seen &= (rows[:, confidence] >= LEAST_CONFIDENCE).all(axis=1)
            eyes.append(np.where(seen, position, np.nan))
        if len(eyes) == 1:
            return eyes[0]
        left, right = eyes
        both = np.isfinite(left + right).all(axis=0)
        if both.any():  # remembered, so that gaze does not jump when one eye is lost
            latest = np.median((right - left)[:, both], axis=1, keepdims=True)
            self.disparity = self.disparity + 0.1 * (latest - self.disparity)
        alone = np.where(np.isnan(left), right - self.disparity / 2, left + self.disparity / 2)
        return np.where(both, (left + right) / 2, alone)


def map_channels(
    described: list[dict[str, str]], chosen: Sequence[str | int] | None, edges: Edges | None
) -> ChannelMap:
    """Settle which channels to read and their scale, or say what to set. See `LslTracker`."""
    eyes = [[_index(described, name) for name in chosen]] if chosen else _typed_eyes(described)
    first = described[eyes[0][0]]
    unit = first["unit"].lower()
    is_scene = first["label"] == "norm_pos_x" or first["coordinate_system"].lower() == "world"
    # Tobii's app calls its fractions of the screen "screencoords".
    is_fraction = unit.startswith("normali") or unit == "screencoords"
    if is_fraction and edges and np.abs(edges).max() > _MOST_FRACTION:
        raise ChromindError(
            f"its positions run from 0 to 1 (its unit is {unit}), so edges in pixels would put "
            "all gaze in one corner. Leave the edges out"
        )
    if edges is None:
        if is_scene:
            raise ChromindError(
                "its positions are in the scene camera's image, not on the screen. "
                "Stream a surface's positions, or set the edges if the head is fixed"
            )
        if not is_fraction:
            raise ChromindError(
                f"its positions are in {first['unit'] or 'no stated unit'}. Set the edges: "
                "its values at the screen's left, top, right and bottom"
            )
    return ChannelMap(eyes, edges or (0, 0, 1, 1))


def _index(described: list[dict[str, str]], name: str | int) -> int:
    labels = [channel["label"] or str(number) for number, channel in enumerate(described)]
    if isinstance(name, int) and 0 <= name < len(labels):
        return name
    if name not in labels:
        raise unknown("channel", name, labels)
    return labels.index(str(name))


def _typed_eyes(described: list[dict[str, str]]) -> list[list[int]]:
    eyes: dict[str, dict[str, int]] = {"both": {}, "left": {}, "right": {}}
    for number, channel in enumerate(described):
        eyes.get(channel["eye"].lower(), eyes["both"]).setdefault(channel["type"].lower(), number)
    complete = {
        eye: [types[kind] for kind in ("screenx", "screeny", "confidence") if kind in types]
        for eye, own in eyes.items()
        if {"screenx", "screeny"} <= own.keys() and (types := eyes["both"] | own)
    }
    if not complete:
        labels = abridged((channel["label"] or "unnamed" for channel in described), 12)
        raise ChromindError(
            f"no channels have the types ScreenX and ScreenY. Name two of: {labels}"
        )
    return [complete["both"]] if "both" in complete else list(complete.values())
