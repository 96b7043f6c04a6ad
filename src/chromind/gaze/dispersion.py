"""Holmes and Zanker's rule: a fixation is gaze that stays inside a small square for long enough."""

import numpy as np

from chromind.io.kernels import kernel


@kernel
def dispersion_spans(
    time: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    bounds: np.ndarray,
    side_deg: float,
    shortest_ms: float,
) -> np.ndarray:
    """The first and last sample of each fixation, as shape (n, 2). See `adaptive_spans`."""
    spans = np.empty((len(time), 2), np.int64)
    count = 0
    for stretch in range(len(bounds) - 1):
        first, end = bounds[stretch], bounds[stretch + 1]
        while first < end:
            left = right = u[first]
            top = bottom = v[first]
            last = first
            while last + 1 < end:
                left, right = min(left, u[last + 1]), max(right, u[last + 1])
                top, bottom = min(top, v[last + 1]), max(bottom, v[last + 1])
                if max(right - left, bottom - top) > side_deg:
                    break
                last += 1
            if time[last] - time[first] >= shortest_ms:
                spans[count, 0], spans[count, 1] = first, last
                count, first = count + 1, last
            first += 1
    return spans[:count]
