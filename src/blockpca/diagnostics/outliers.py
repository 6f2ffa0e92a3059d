"""Samples, or small groups, whose ancestry the rest of the cohort does not share."""

from dataclasses import dataclass

import numpy as np

from blockpca.arrays import Floats, Mask
from blockpca.diagnostics.influence import score_influence
from blockpca.diagnostics.significance import Significance
from blockpca.pca.fit import Fit


@dataclass(frozen=True)
class Outliers:
    flagged: Mask  # (n,)
    influence: Floats  # (n,) exact score influence over the leading `components`
    components: int


def default_max_group(cohort_size: int) -> int:
    """The largest group that can be outliers: under 1%, or up to five among a few hundred."""
    return max((cohort_size - 1) // 100, min(5, cohort_size // 30), 1)


def find_outliers(
    fit: Fit, significance: Significance, *, call_rate: Floats, max_group: int
) -> Outliers:
    """Flag who is isolated in the real PCs, or far from their subspace. `call_rate` is (n,)."""
    spectrum, samples = fit.spectrum, len(call_rate)
    components = max(significance.structure, 1)
    influence = score_influence(spectrum, range(components))
    if samples < 20:
        return Outliers(np.zeros(samples, bool), influence, components)
    scores = spectrum.scores[:, : significance.structure]
    residual = (spectrum.squared_norms - (scores**2).sum(axis=1)) / call_rate
    points = spectrum.scores[:, :components] / call_rate[:, None]
    step = -(-samples // 1500)
    reference = points[::step]
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ reference.T
    squares += (reference**2).sum(axis=1)
    rank = min(max(max_group // step, 5), len(reference) - 1)
    nearest = np.argpartition(squares, rank, axis=1)[:, : rank + 1]
    floor = 2 * spectrum.total / (samples * fit.layout.used.sum())
    reach = np.sqrt(np.take_along_axis(squares, nearest, axis=1).max(axis=1) + floor)
    isolated = reach > 3.5 * np.quantile(reach[nearest * step], 0.25, axis=1)
    excess = residual - np.median(residual[nearest * step], axis=1)
    distant = excess > 7 * 1.4826 * np.median(np.abs(excess))
    return Outliers(isolated | distant, influence, components)
