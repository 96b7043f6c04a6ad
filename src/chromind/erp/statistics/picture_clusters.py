"""The statistic of a cluster test whose factor belongs to pictures.

Flipping people's differences would take chance differences between pictures for an effect. So the
levels are shuffled between pictures, and each difference is divided by its error over both people
and pictures: the denominator of Clark's (1973) quasi-F.
"""

from collections.abc import Callable

import numpy as np


def crossed_statistic(waves: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From people × pictures × points (NaN if unseen), a function of the second level's pictures.

    It gives the t of each point as a normal deviate, since the degrees of freedom vary.
    """
    seen = ~np.isnan(waves[..., 0])
    waves = np.nan_to_num(waves - np.nanmean(waves, axis=1, keepdims=True), copy=False)
    pictures = waves.sum(axis=0) / seen.sum(axis=0)[:, None]
    squares = (pictures**2).sum(axis=0)
    left = np.einsum("pik,pik->k", waves, waves) - seen.sum(axis=0) @ pictures**2
    residual = left.clip(0) / max(seen.sum() - sum(seen.shape) + 1, 1)

    def statistic(second: np.ndarray) -> np.ndarray:
        levels = np.stack([~second, second])
        counts = (seen[:, None] & levels).sum(axis=2)
        both = counts.all(axis=1)
        weights = (seen * both[:, None]) * ((np.array([-1, 1]) / counts.clip(1)) @ levels)
        own = (weights[:, None].astype(waves.dtype) @ waves)[both, 0]
        n, sizes, df_pictures = len(own), levels.sum(axis=1), len(second) - 2
        within = squares - ((levels @ pictures) ** 2 / sizes[:, None]).sum(axis=0)
        by_people = own.var(axis=0, ddof=1) / n
        by_pictures = within.clip(0) / df_pictures * np.sum(1 / sizes)
        # Both hold the noise of single trials, which should count once.
        twice = np.minimum(residual * np.sum(weights**2) / n**2, np.minimum(by_people, by_pictures))
        variance = by_people + by_pictures - twice + 1e-30
        df = 1 / (
            (by_people / variance) ** 2 / (n - 1)
            + (by_pictures / variance) ** 2 / df_pictures
            + 1e-9
        )
        mean = own.mean(axis=0)
        return np.sign(mean) * np.sqrt((df - 0.5).clip(0) * np.log1p(mean**2 / variance / df))

    return statistic
