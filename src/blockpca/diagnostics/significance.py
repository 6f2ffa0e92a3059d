"""Which PCs stand above the noise."""

import math
from dataclasses import dataclass

import numpy as np

from blockpca.arrays import Floats
from blockpca.pca.fit import Fit

LEVEL = 1e-3
MIN_GAP = 0.02


@dataclass(frozen=True)
class Significance:
    p_values: Floats  # (tested,) one per leading eigenpair
    structure: int  # how many leading PCs are real; ends at a gap, may be 0
    effective_markers: float  # independent variants that would give the same noise


def assess(fit: Fit) -> Significance:
    """Test each eigenvalue against the bulk of those after it."""
    spectrum = fit.spectrum
    values = spectrum.eigenvalues
    tested = min(len(values), 128)
    p_values, markers = np.ones(tested), np.full(tested + 1, float(fit.layout.used.sum()))
    for j in range(tested):
        dimensions = len(spectrum.vectors) - 2 - j
        mean = (values[j + 1 :].sum() + spectrum.tail_sum) / max(dimensions, 1)
        squares = np.sum(values[j + 1 :] ** 2) + spectrum.tail_squares
        if dimensions < 3 or squares <= dimensions * mean**2:
            break
        markers[j] = dimensions / (squares / (dimensions * mean**2) - 1)
        a, b = math.sqrt(markers[j]), math.sqrt(dimensions)
        excess = values[j] / mean * markers[j] - (a + b) ** 2
        statistic = excess / ((a + b) * (1 / a + 1 / b) ** (1 / 3))
        p_values[j] = 0.168 * math.exp(-2 / 3 * statistic**1.5) if statistic > 0 else 1.0
    gaps = values[:-1] / values[1:] - 1
    real = np.flatnonzero((p_values[: len(gaps)] < LEVEL) & (gaps[:tested] > MIN_GAP))
    structure = int(real[-1]) + 1 if len(real) else 0
    return Significance(p_values, structure, float(markers[structure]))
