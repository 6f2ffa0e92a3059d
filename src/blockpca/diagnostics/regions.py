"""Stretches of long-range LD, such as inversions, that take over a PC.

A peak in a PC's loadings names a candidate. Ordinary LD makes peaks too, so it counts only if its
variants move together beyond what other parts of the same genome make likely.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from blockpca.diagnostics.robust import MIN_VARIANTS, NORMAL_PER_MEDIAN_DEVIATION, limit
from blockpca.diagnostics.significance import FEW_SOURCES
from blockpca.pca.fit import Fit, Layout
from blockpca.pca.krylov import COLUMNS, Krylov
from blockpca.pca.matrix import Matrix
from blockpca.support.arrays import Floats, Integers, Mask

# A peak is the run of variants that most exceeds this many times its fair share of a PC.
FAIR_SHARES = 2.0
MIN_EXCESS = 0.03
# One variant with a large loading is no region.
MIN_EFFECTIVE_VARIANTS = 2.5
# A PC with peaks over this share of the variants, on more than two chromosomes, has another cause.
MAX_SCATTERED = 0.1
WINDOWS = 22
WINDOW_PASSES = 4
# Of all columns, earlier rounds included. Past this, LD is the nature of the cohort.
MAX_DROPPED = 0.25


@dataclass(frozen=True)
class Region:
    chromosome: int  # index into Layout.chromosomes
    start: int  # position of the first variant; 0 where unknown
    end: int  # position of the last variant
    component: int  # from 0
    share: float  # of that PC's squared loadings
    columns: Integers  # of the matrix


@dataclass(frozen=True)
class Peak:
    """Places `start` to `stop` of a Genome."""

    component: int
    start: int
    stop: int
    excess: float  # its share of the PC, less FAIR_SHARES times its share of the variants


@dataclass(frozen=True)
class Genome:
    """The used columns in genome order. No peak crosses from one stretch to the next."""

    columns: Integers
    stretch: Integers  # rising: a chromosome, or its variants of unknown position

    @classmethod
    def of(cls, layout: Layout) -> "Genome":
        used = np.flatnonzero(layout.used)
        stretch = 2 * layout.chromosome[used].astype(np.int64) + (layout.position[used] > 0)
        order = np.lexsort((layout.position[used], stretch))
        return cls(used[order], stretch[order])

    def peak(self, squares: Floats, component: int) -> Peak:
        gains = squares - FAIR_SHARES / len(squares)
        # A step down at each new stretch, deeper than any sum, restarts the running minimum.
        through = np.cumsum(gains) - 2 * FAIR_SHARES * self.stretch
        before = through - gains
        excess = through - np.minimum.accumulate(before)
        stop = int(excess.argmax()) + 1
        return Peak(component, int(before[:stop].argmin()), stop, float(excess[stop - 1]))

    def widened(self, peak: Peak, squares: Floats) -> tuple[int, int]:
        """The peak with its flanks, which would otherwise bring the PC back."""
        first, last = np.searchsorted(self.stretch, self.stretch[peak.start] + np.arange(2))
        outside = np.delete(squares, slice(peak.start, peak.stop))
        gains = squares - FAIR_SHARES * outside.mean()
        left, right = (
            int(np.cumsum(np.r_[0, flank]).argmax())
            for flank in (gains[first : peak.start][::-1], gains[peak.stop : last])
        )
        return peak.start - left, peak.stop + right


def find_regions(fit: Fit, components: int) -> list[Region]:
    """Regions to drop for taking over any of the leading PCs: disjoint, and in genome order."""
    layout, genome = fit.layout, Genome.of(fit.layout)
    if len(genome.columns) < MIN_VARIANTS:
        return []
    squares = np.square(fit.loadings(components)[genome.columns].T, order="C")
    dropped = np.zeros(len(genome.columns), bool)
    allowed = MAX_DROPPED * len(layout.used) - np.sum(~layout.used)
    for peak in _long_range(fit, genome, squares):
        grown = dropped.copy()
        grown[slice(*genome.widened(peak, squares[peak.component]))] = True
        if grown.sum() <= allowed:
            dropped = grown
    places = np.flatnonzero(dropped)
    breaks = (np.diff(places) > 1) | (np.diff(genome.stretch[places]) > 0)
    regions = []
    for run in np.split(places, np.flatnonzero(breaks) + 1) if len(places) else []:
        columns, shares = genome.columns[run], squares[:, run].sum(axis=1)
        start, end = layout.position[columns[[0, -1]]].tolist()
        chromosome, component = int(layout.chromosome[columns[0]]), int(shares.argmax())
        regions.append(
            Region(chromosome, start, end, component, float(shares.max()), np.sort(columns))
        )
    return regions


def inside(regions: list[Region], columns: int) -> Mask:
    covered = np.zeros(columns, np.bool_)
    for region in regions:
        covered[region.columns] = True
    return covered


def taken_over(regions: list[Region], squares: Floats) -> Mask:
    """Which PCs, with these squared loadings (p, k), the regions have a large part in."""
    covered = inside(regions, len(squares))
    return np.asarray(squares[covered].sum(axis=0) - covered.mean() > 1 / FEW_SOURCES)


def _peaks(genome: Genome, squares: Floats, component: int) -> list[Peak]:
    squares, peaks = squares.copy(), []
    while (peak := genome.peak(squares, component)).excess >= MIN_EXCESS:
        own = squares[peak.start : peak.stop]
        if own.sum() ** 2 >= MIN_EFFECTIVE_VARIANTS * np.sum(own**2):
            peaks.append(peak)
        own[:] = 0
    return peaks


def _long_range(fit: Fit, genome: Genome, squares: Floats) -> list[Peak]:
    """The peaks that ordinary LD does not explain."""
    candidates = [_peaks(genome, row, component) for component, row in enumerate(squares)]
    # Ancestry makes variants move together everywhere, so PCs without a peak are taken out.
    even = [component for component, peaks in enumerate(candidates) if not peaks]
    ancestry, variants = fit.spectrum.vectors[:, even], len(genome.columns)

    def strength(columns: Integers) -> float:
        return math.log(max(_top_eigenvalue(fit.matrix, columns, ancestry), 1e-9))

    @cache
    def ordinary_limit(windows: int) -> float:
        parts = np.array_split(np.sort(genome.columns), windows)
        # The spread is that of the weaker half, since many windows may hold an inversion.
        low, usual = np.quantile(list(map(strength, parts)), [0.25, 0.5])
        return float(usual + limit(windows) * NORMAL_PER_MEDIAN_DEVIATION * (usual - low))

    def stands_out(peak: Peak) -> bool:
        windows = min(WINDOWS, variants // (peak.stop - peak.start))
        return strength(genome.columns[peak.start : peak.stop]) > ordinary_limit(windows)

    found = []
    for peaks in candidates:
        peaks = [peak for peak in peaks if stands_out(peak)]
        chromosomes = {genome.stretch[peak.start] for peak in peaks}
        width = sum(peak.stop - peak.start for peak in peaks)
        if len(chromosomes) <= 2 or width <= MAX_SCATTERED * variants:
            found += peaks
    return found


def _top_eigenvalue(matrix: Matrix, columns: Integers, removed: Floats) -> float:
    """Of the given columns alone, without the orthonormal sample directions `removed`."""
    first, stop = int(columns.min()), int(columns.max()) + 1
    part = matrix.columns(first, stop)

    def apply(vectors: Floats) -> Floats:
        weights = np.zeros((stop - first, vectors.shape[1]))
        weights[columns - first] = vectors
        image = part.times(weights)
        return part.transposed_times(image - removed @ (removed.T @ image))[columns - first]

    # Among the variants, since a few of them would soon exhaust an iteration among the samples.
    start = np.zeros((len(columns), 0))
    krylov = Krylov(apply, start, width=COLUMNS, capacity=WINDOW_PASSES * COLUMNS)
    while krylov.passes < WINDOW_PASSES and not krylov.exhausted:
        krylov.step()
    return float(krylov.values[0])
