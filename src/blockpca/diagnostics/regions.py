"""Stretches of long-range LD, such as inversions, that take over a PC.

Ordinary LD makes peaks in the loadings too, but on every noise PC alike. So a peak counts only if
it stands far above the peaks of the PCs that follow.
"""

from dataclasses import dataclass

import numpy as np

from blockpca.arrays import Floats, Integers
from blockpca.pca.fit import Fit, Layout

# A peak is the run of variants that most exceeds this many times its fair share of a PC.
FAIR_SHARES = 2.0
MIN_EXCESS = 0.03
MIN_EFFECTIVE_VARIANTS = 2.5
FOLLOWING_PCS = 16
# How far above the ordinary peak a region stands: in variance, and in share of its PC.
VARIANCE_RATIO = 4.0
SHARE_RATIO = 2.0
MARGIN = 0.1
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

    def squares(self, fit: Fit, components: int) -> Floats:
        """Squared loadings (components, places)."""
        return np.square(fit.loadings(components)[self.columns].T, order="C")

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
        margin = int(MARGIN * (peak.stop - peak.start))
        return max(peak.start - left - margin, first), min(peak.stop + right + margin, last)


def find_regions(fit: Fit, components: int) -> list[Region]:
    """Regions to drop for taking over any of the leading PCs: disjoint, and in genome order."""
    layout, genome = fit.layout, Genome.of(fit.layout)
    peaks = dominant_peaks(fit, components)
    if not peaks:
        return []
    squares = genome.squares(fit, components)
    dropped = np.zeros(len(genome.columns), bool)
    allowed = MAX_DROPPED * len(layout.used) - np.sum(~layout.used)
    for peak in peaks:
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


def dominant_peaks(fit: Fit, components: int) -> list[Peak]:
    """The peaks of the leading PCs that ordinary LD does not explain, PC by PC."""
    genome, peaks = Genome.of(fit.layout), []
    for component, squares in enumerate(genome.squares(fit, components)):
        while (peak := genome.peak(squares, component)).excess >= MIN_EXCESS:
            inside = squares[peak.start : peak.stop]
            if inside.sum() ** 2 < MIN_EFFECTIVE_VARIANTS * np.sum(inside**2):
                break
            if not _stands_out(fit, genome, peak):
                break
            peaks.append(peak)
            inside[:] = 0
    return peaks


def _stands_out(fit: Fit, genome: Genome, peak: Peak) -> bool:
    values = fit.spectrum.eigenvalues
    stop = min(peak.component + 1 + FOLLOWING_PCS, len(values))
    others = [other for other in range(stop) if other != peak.component][-FOLLOWING_PCS:]
    if not others:
        return False
    squares = genome.squares(fit, stop)
    squares[:, peak.start : peak.stop] = 0
    ordinary = np.array([genome.peak(squares[other], other).excess for other in others])
    return bool(
        peak.excess >= SHARE_RATIO * np.median(ordinary)
        and peak.excess * values[peak.component]
        >= VARIANCE_RATIO * np.median(ordinary * values[others])
    )
