"""From filtered epochs to clean ones: bad channels, the reference and eye movements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from chromind.erp.channels import (
    Positions,
    channel_name,
    channels_among,
    choose_positions,
    is_numbered_cap,
    load_mne,
    placed_info,
    standard_positions,
)
from chromind.erp.preprocessing.ica import Components
from chromind.erp.preprocessing.noisy import SHARE, noisy_channels
from chromind.erp.readers.history import AVERAGE
from chromind.erp.readers.recording import Recording
from chromind.erp.settings import Processing
from chromind.errors import ChromindError, abridged, unknown

_MASTOIDS = (("M1", "M2"), ("A1", "A2"))
_FOREHEAD = ("Fp1", "Fpz", "Fp2")  # these often show blinks better than an EOG channel does
_FEWEST_TO_INTERPOLATE = 8
_PLAUSIBLE_SD_UV = (0.2, 5000)
_FLAT_SD_UV = 1e-6
RESPONSE_SD_CM = (4, 8)  # of a narrow and a broad response's map, which falls off as a Gaussian
_MOST_NOISY = 0.25  # of the channels; with more, too little is left to interpolate from


@dataclass(frozen=True)
class Montage:
    """The part that each channel plays. Epochs hold `recorded`, then `restored`, then `eyes`."""

    recorded: list[str]
    restored: list[str]  # the amplifier's reference, which is zero until re-referenced
    eyes: list[str]
    reference: list[str]  # empty to leave as recorded; "average" is settled once bads are known
    bad: list[str]
    ignored: list[str]  # the names in ignore_channels that the recording has
    positions: Positions

    @property
    def scalp(self) -> list[str]:
        return self.recorded + self.restored


@dataclass(frozen=True)
class Repairs:
    """What was done to one person's channels."""

    noisy: list[str]  # as found, whether or not they could be replaced
    interpolated: list[str]
    dropped: list[str]
    components: Components | None
    eye_loss: dict[str, float]  # the share of a response at each channel that eye correction takes


def plan_montage(runs: Sequence[Recording], settings: Processing, bad: Sequence[str]) -> Montage:
    """Settle which channels to read and what to do with them, before any signal is read."""
    first = runs[0]
    eyes = _required(settings.eye_channels, first.channels) or first.channels_of("eog")
    ignored = channels_among(settings.ignore_channels, first.channels)
    if settings.eye_correction == "ica" and not settings.eye_channels:
        eyes += [name for name in _FOREHEAD if name in {*first.channels} - {*ignored.values()}]
    if settings.eye_correction != "none" and not eyes:
        raise ChromindError("it has no EOG channel. Set eye_channels to channels near the eyes.")
    # Regression leaves nothing of the channels that it uses, whereas ICA cleans them too.
    unused = [*ignored.values(), *(eyes if settings.eye_correction != "ica" else [])]
    recorded = [name for name in first.channels_of("eeg") if name not in unused]
    if not recorded:
        raise ChromindError(f"it has no EEG channel among {abridged(first.channels, 10)}.")
    restored = []
    origin = settings.recorded_reference
    if origin and not channels_among([origin], first.channels)[origin]:
        restored = [channel_name(origin)]

    reference = settings.reference
    if reference == ["mastoids"]:
        reference = _mastoids(first.channels + restored, bool(origin))
        restored += [name for name in reference if name not in first.channels + restored]
    if reference == ["recorded"]:
        reference, restored = [], []
    elif reference != ["average"]:
        reference = _required(reference, first.channels + restored)
        recorded += [name for name in reference if name not in recorded + restored]
    if restored and first.history.reference == AVERAGE:
        raise ChromindError(
            f"it is already referenced to {AVERAGE}, so the missing channel {restored[0]} cannot "
            'be taken as zero. Set reference to "recorded" or to channels that it has, without '
            "recorded_reference."
        )
    marked = {*_required(bad, first.channels), *(name for run in runs for name in run.bad_channels)}
    return Montage(
        recorded,
        restored,
        eyes if settings.eye_correction != "none" else [],
        reference,
        [name for name in recorded if name in marked],
        [typed for typed, name in ignored.items() if name],
        choose_positions([*first.channels_of("eeg"), *reference, *restored], first.positions),
    )


def _required(typed: Sequence[str], channels: Sequence[str]) -> list[str]:
    found = channels_among(typed, channels)
    for name in (name for name, channel in found.items() if channel is None):
        raise unknown("channel", name, channels)
    return [channel for channel in dict.fromkeys(found.values()) if channel]


def _mastoids(channels: list[str], origin_known: bool) -> list[str]:
    """Both mastoids. Where the file has one, the other was the amplifier's reference."""
    for needed in (2,) if origin_known else (2, 1):
        for pair in _MASTOIDS[:1] if is_numbered_cap(channels) else _MASTOIDS:
            if sum(name in channels for name in pair) == needed:
                return list(pair)
    raise ChromindError(
        'it has no pair of mastoid channels (M1, M2). Set reference to "recorded", "average" '
        'or channels such as ["TP9", "TP10"].'
    )


def clean_epochs(
    epochs: np.ndarray,
    montage: Montage,
    settings: Processing,
    cells: np.ndarray,
    decompose: Callable[[list[str]], Components],
) -> tuple[np.ndarray, list[str], Repairs]:
    """The epochs of the channels to analyse, their names, and what was done about bad ones.

    `epochs` is changed in place. `cells` numbers the condition of each, and `decompose` gives the
    independent components of some channels.
    """
    scalp = montage.scalp
    flat, is_flat = _flat_channels(epochs, montage)
    # One flat channel that is named as a reference is the amplifier's own.
    origin = [name for name in flat if name in montage.reference][:1]
    origin += map(channel_name, filter(None, [settings.recorded_reference]))
    bad = [name for name in scalp if name in montage.bad + flat and name not in origin]
    if unusable := [name for name in bad if name in montage.reference]:
        raise ChromindError(f"its reference channel {unusable[0]} is bad or flat. Choose another.")
    good = [name for name in montage.recorded if name not in bad + flat]
    epochs[is_flat[:, list(map(scalp.index, good))].any(axis=1)] = np.nan  # a passing dropout
    noisy = []
    if settings.noisy_channels == "interpolate":
        found = noisy_channels(epochs, list(map(scalp.index, good)), settings.reject_uv)
        noisy = [scalp[row] for row in found]
    if len(noisy) <= _MOST_NOISY * len(good):
        bad += [name for name in noisy if name not in montage.reference]
    components, loss, places = None, dict.fromkeys(scalp, 0.0), montage.positions
    if settings.eye_correction == "ica":  # before interpolation, which adds no information
        components = decompose([name for name in good if name not in bad])
        components.remove(epochs, list(map((scalp + montage.eyes).index, components.channels)))
        loss |= _loss(components.projection, components.channels, components.channels, places)
        shares = np.array([loss[name] for name in scalp])
        _interpolate(shares[None], montage, bad)
        loss = dict(zip(scalp, shares, strict=True))
    interpolated = _interpolate(epochs, montage, bad)
    dropped = [name for name in bad if name not in interpolated]

    usable = [name for name in scalp if name not in dropped]
    reference = usable if montage.reference == ["average"] else montage.reference
    analysed = [name for name in usable if name not in montage.reference]
    if not analysed:
        raise ChromindError("no channel is left to analyse.")
    eyes = epochs[:, len(scalp) :].copy()
    rows, reference_rows = ([scalp.index(name) for name in some] for some in (analysed, reference))
    for epoch in epochs:  # one at a time, which needs no second copy of them all
        epoch[: len(rows)] = epoch[rows] - (epoch[reference_rows].mean(axis=0) if reference else 0)
    signal = epochs[:, : len(rows)]
    if settings.eye_correction == "regression":
        # The EOG picks up the brain too. Its place and polarity are unknown, so assume the worst.
        between_eyes = standard_positions()["Fpz"] - [0, 0, 0.035]
        places = dict.fromkeys(montage.eyes, between_eyes) | dict(places)
        loss |= _loss(np.abs(_regress_out(signal, eyes, cells)), analysed, montage.eyes, places)
    return signal, analysed, Repairs(noisy, interpolated, dropped, components, loss)


def _loss(
    weights: np.ndarray, channels: list[str], sources: list[str], places: Positions
) -> dict[str, float]:
    """The most that subtracting `weights @ sources` takes from a response at each channel.

    A correction cannot tell the eyes from a response whose map is like theirs.
    """
    here, there = (
        np.array([places.get(name, [np.nan] * 3) for name in names])
        for names in (channels, sources)
    )
    apart_cm = 100 * np.linalg.norm(here[:, None] - there, axis=2)
    maps = np.exp(-0.5 * np.divide.outer(apart_cm, RESPONSE_SD_CM) ** 2)
    maps = np.where(np.isnan(maps), (np.array(channels)[:, None] == sources)[..., None], maps)
    return dict(zip(channels, np.einsum("cs,csw->cw", weights, maps).max(axis=1), strict=True))


def _flat_channels(epochs: np.ndarray, montage: Montage) -> tuple[list[str], np.ndarray]:
    """Channels that often have no signal, and which are flat in each epoch.

    A recording whose signal is of an impossible size is refused.
    """
    spread = epochs[:, : len(montage.recorded), :: 1 + epochs.shape[2] // 32].std(axis=2)
    is_flat = spread < _FLAT_SD_UV
    live = (spread >= _FLAT_SD_UV).any(axis=1)
    typical = np.quantile(np.nanmedian(spread[live], axis=0), 0.75) if live.any() else 0
    if not _PLAUSIBLE_SD_UV[0] < typical < _PLAUSIBLE_SD_UV[1]:
        raise ChromindError(
            f"its signal varies by {typical:.2g} µV, where EEG varies by about 10. If the file "
            "misstates its unit, set recordings.scale to the factor that puts it right."
        )
    shares = zip(montage.recorded, is_flat[live].mean(axis=0), strict=True)
    return [name for name, share in shares if share > SHARE], is_flat


def _interpolate(epochs: np.ndarray, montage: Montage, bad: list[str]) -> list[str]:
    """Replace the bad channels that have a position by MNE's spherical splines, and name them."""
    placed = [name for name in montage.scalp if name in montage.positions]
    lost = np.isin(placed, bad)
    if not lost.any() or (~lost).sum() < _FEWEST_TO_INTERPOLATE:
        return []
    info = placed_info(placed, montage.positions)
    info["bads"] = [name for name in placed if name in bad]
    # Interpolating the identity matrix gives the weights.
    identity = load_mne().EvokedArray(np.eye(len(placed)), info, verbose="error")
    weights = identity.interpolate_bads(verbose="error").data[np.ix_(lost, ~lost)]
    rows = np.array([montage.scalp.index(name) for name in placed])
    for epoch in epochs:
        epoch[rows[lost]] = weights @ epoch[rows[~lost]]
    return [name for name in placed if name in bad]


def _regress_out(signal: np.ndarray, eyes: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Gratton, Coles and Donchin's correction, in place. It gives the weights, channels × eyes.

    The weights are fitted to what is left once each condition's average is taken out, so that
    brain responses that reach the eye channels do not bias them.
    """
    whole = np.isfinite(signal.sum(axis=(1, 2)) + eyes.sum(axis=(1, 2)))
    residual = np.zeros_like(eyes)
    for cell in np.unique(cells[whole]):
        members = whole & (cells == cell)
        residual[members] = eyes[members] - eyes[members].mean(axis=0)
    residual -= residual.mean(axis=2, keepdims=True)
    # The residuals are orthogonal to the averages, so the EEG need not have its own taken out.
    shared = sum(residual[i] @ signal[i].T for i in np.flatnonzero(whole))
    weights = np.linalg.lstsq(np.einsum("eat,ebt->ab", residual, residual), shared)[0]
    for epoch, eye in zip(signal, eyes, strict=True):
        epoch -= weights.T @ eye
    return weights.T
