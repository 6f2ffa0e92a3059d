"""Which PCs stand above the noise.

LD harms the textbook Tracy-Widom test in three ways, and each has its remedy here: it widens the
bulk of noise eigenvalues, it stretches the bulk's upper end, and it gives single loci a PC.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from blockpca.arrays import Floats
from blockpca.diagnostics.folds import fold_sizes, fold_sums
from blockpca.diagnostics.robust import deviation
from blockpca.pca.decompose import MAX_STRUCTURE_PAIRS
from blockpca.pca.fit import Fit
from blockpca.pca.spectrum import Spectrum

LEVEL = 1e-4
# Eigenvalues that trace the upper end of the bulk.
FOLLOWING = 12
MIN_FOLLOWING = 6
# In Tracy-Widom units, in which the two largest noise eigenvalues are 2 apart on average.
MIN_GAP = 2.0
# No fold counts for more than this many deviations above the median fold.
FOLD_DEVIATIONS = 2.0


@dataclass(frozen=True)
class Significance:
    """A PC is real if it stands above the noise across the genome. One locus is not enough."""

    p_values: Floats  # (k,) one per eigenpair, against the noise after the real PCs
    structure: int  # how many leading PCs are real; ends at a gap, may be 0
    effective_markers: float  # independent variants that would give the same noise


@dataclass(frozen=True)
class Bulk:
    """The noise eigenvalues. The largest is `edge` plus `unit` times a Tracy-Widom variable."""

    markers: float
    edge: float
    unit: float


def assess(fit: Fit) -> Significance:
    """Test the leading PCs. This may ask the fit for loadings, but for no other product."""
    spectrum, variants = fit.spectrum, int(fit.layout.used.sum())
    values = spectrum.eigenvalues
    # At least half of the spectrum must be left to show what noise looks like.
    last = min(MAX_STRUCTURE_PAIRS, (len(values) + spectrum.tail_count - 1) // 2)
    if spectrum.tail_count:
        last = min(last, max(len(values) - MIN_FOLLOWING, 0))
    bulks = [noise_bulk(spectrum, skipped, variants) for skipped in range(last + 1)]
    # A rough eigenvalue is too small, and would open a gap where there is none.
    ceilings = values * (1 + spectrum.residuals)
    standing = [
        count
        for count in range(1, last + 1)
        if _p_value(values[count - 1], bulks[count]) < LEVEL
        and values[count - 1] - ceilings[count] > MIN_GAP * bulks[count].unit
    ]
    spread = values.copy()
    if standing:
        spread[: standing[-1]] *= genome_wide_share(fit, standing[-1])
    real = [count for count in standing if _p_value(spread[count - 1], bulks[count]) < LEVEL]
    structure = max(real, default=0)
    p_values = np.array([_p_value(value, bulks[structure]) for value in spread])
    return Significance(p_values, structure, bulks[structure].markers)


def noise_bulk(spectrum: Spectrum, skipped: int, variants: int) -> Bulk:
    """The bulk, if all but the first `skipped` eigenvalues are noise."""
    values = spectrum.eigenvalues[skipped:]
    dimensions = len(spectrum.vectors) - 1 - skipped
    total = float(values.sum()) + spectrum.tail_sum
    squares = float(values @ values) + spectrum.tail_squares
    # Patterson, Price and Reich (2006): the bulk's variance gives the effective number of markers.
    relative_variance = dimensions * squares / total**2 - 1
    markers = dimensions / max(relative_variance, dimensions / variants)
    a, b = math.sqrt(markers), math.sqrt(dimensions)
    scale = total / (dimensions * markers)
    bulk = Bulk(markers, scale * (a + b) ** 2, scale * (a + b) * (1 / a + 1 / b) ** (1 / 3))
    following = values[: min(FOLLOWING, (len(values) + spectrum.tail_count) // 2)]
    if len(following) < MIN_FOLLOWING:
        return bulk
    # Whatever the LD, the i-th noise eigenvalue lies about (3π(i - ¾)/2)^⅔ units below the edge.
    # The count starts at 2, since the one under test would be the first.
    depths = (1.5 * np.pi * (np.arange(len(following)) + 1.25)) ** (2 / 3)
    slope, edge = np.polyfit(depths, following, 1)
    return replace(bulk, edge=max(bulk.edge, edge), unit=max(bulk.unit, -slope))


def genome_wide_share(fit: Fit, components: int) -> Floats:
    """The share (components,) of each eigenvalue left when outstanding folds are cut down."""
    sizes = fold_sizes(fit)
    shares = fold_sums(fit, fit.loadings(components) ** 2)[sizes > 0]
    sizes = sizes[sizes > 0]
    density = shares / sizes[:, None]
    ceiling = np.median(density, axis=0) + FOLD_DEVIATIONS * deviation(density, axis=0)
    return np.asarray(sizes @ np.minimum(density, ceiling))


def tracy_widom_tail(statistic: float) -> float:
    """P(TW1 > statistic), by Chiani's (2014) shifted gamma and Wilson and Hilferty's cube root."""
    shape, scale, shift = 46.446, 0.186054, 9.84801
    root = math.cbrt((statistic + shift) / (shape * scale))
    return math.erfc((root - 1 + 1 / (9 * shape)) * math.sqrt(4.5 * shape)) / 2


def _p_value(eigenvalue: float, bulk: Bulk) -> float:
    return tracy_widom_tail((eigenvalue - bulk.edge) / bulk.unit)
