"""Which PCs are real: those that the chromosomes agree on.

A PC is real if its eigenvalue is above what sign flips give once the PCs before it are taken out.
"""

import math
from dataclasses import dataclass

import numpy as np

from blockpca.diagnostics.excess_variance import (
    all_above,
    excess_norms,
    passing,
    shared_eigenvalues,
)
from blockpca.diagnostics.sign_flips import SignFlips
from blockpca.genotypes.packed import PackedMatrix
from blockpca.pca.decompose import Solver
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.linkage import LinkageGroups
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Floats, Mask
from blockpca.support.progress import Progress

# More axes than this are relatedness, which a mixed model serves better.
MAX_REAL = 200
# Above the draws' mean. Chance gets so far in about one cohort of 1,000.
DEVIATIONS = 4.0
# In a large cohort that is less than the error of the draws, so the margin is at least this share.
LEAST_MARGIN = 0.02
# After so many steps the error of a draw is about 0.5%.
LANCZOS_STEPS = 16
# A PC is local if fewer linkage groups or samples than this make it, in effect.
FEW_SOURCES = 5


@dataclass(frozen=True)
class Significance:
    real: Mask  # (structure,) whether each PC passed. A locus or a sample may make the others
    p_values: Floats  # (structure,) each against the draws that judged it
    chance: tuple[float, float]  # mean and standard deviation of the draws after those PCs
    excess: Floats  # (n,) of squared norm, which those draws were spared
    ceiling: float  # an axis expected to make a larger eigenvalue would have shown; 0 if untested
    exhausted: bool  # whether there may be more real PCs than could be counted

    @property
    def structure(self) -> int:
        """The number of leading PCs that it takes to hold every real axis."""
        return len(self.real)

    def p_values_of(self, spectrum: Spectrum, components: int) -> Floats:
        eigenvalues = shared_eigenvalues(spectrum, self.excess, components)
        later = [_p_value(float(value), *self.chance) for value in eigenvalues[self.structure :]]
        return np.r_[self.p_values, later][: len(eigenvalues)]

    def strongest_hidden(self, spectrum: Spectrum) -> float:
        """The variance of the strongest axis that could have failed, over that of the noise.

        An axis of variance t makes the eigenvalue (1 + t)(1 + u² / t) among noise of unevenness u,
        and none at all below t = u (Baik and Silverstein 2006). What the samples' unequal variances
        add to u hides an axis too, but does not lift its eigenvalue.
        """
        mean, unevenness = spectrum.remainder(self.structure)
        mean = mean or math.inf
        left = spectrum.unexplained(slice(self.structure))
        unequal = np.var(left / mean + spectrum.leverage(self.structure))
        lifting = math.sqrt(max(unevenness**2 - unequal, 0))
        half = max((self.ceiling / mean - 1 - lifting**2) / 2, lifting)
        return max(half + math.sqrt(half**2 - lifting**2), unevenness)


def assess(
    matrix: PackedMatrix, groups: LinkageGroups, solver: Solver, *, most: int = MAX_REAL
) -> Significance:
    """Test the leading PCs, asking the solver for as many as it takes."""
    flips, variants = SignFlips(matrix, groups), int(np.count_nonzero(matrix.factor))
    # Half of the dimensions must be left to show what chance looks like.
    most = min(most, (matrix.shape[0] - 1) // 2, variants // 2)
    real: list[bool] = []
    p_values: list[float] = []
    spared: Floats = np.zeros(matrix.shape[0])
    removed, ceiling, chance = 0, 0.0, (math.inf, 1.0)
    while removed < most:
        spectrum = solver.leading(removed + 1, LEAST_MARGIN, resolved=False)
        structure = len(real)
        if removed >= len(spectrum.eigenvalues) - 1:
            break
        excess = excess_norms(spectrum, removed)
        values = shared_eigenvalues(spectrum, excess, most)
        tops = _draws(flips, spectrum, removed, excess, float(values[removed:].max()))
        threshold = _threshold(tops)
        # An eigenvalue is approached from below, so one that nearly passes is worth more passes.
        if 1 - LEAST_MARGIN / 2 < values[removed] / threshold <= 1:
            spectrum = solver.leading(removed + 1, LEAST_MARGIN / 10, resolved=False)
            values = shared_eigenvalues(spectrum, excess, most)
        if np.any((values <= threshold) & (spectrum.eigenvalues[:most] > threshold)):
            spectrum = all_above(solver, threshold, removed, most, LEAST_MARGIN)
            values = shared_eigenvalues(spectrum, excess, most)
        # An axis can fall short of its expected eigenvalue as far as chance can exceed its own.
        unseen = threshold + max(min(values[removed:].max(), threshold) - tops.mean(), 0)
        if removed == structure:
            chance, spared, ceiling = (float(tops.mean()), float(tops.std(ddof=1))), excess, unseen
        ceiling = min(ceiling, unseen)
        if passed := passing(spectrum, excess, threshold, slice(removed, most)):
            real += [False] * (removed - structure) + passed
            p_values += [_p_value(value, *chance) for value in values[structure:removed]]
            p_values += [
                _p_value(value, tops.mean(), tops.std(ddof=1))
                for value in values[removed : len(real)]
            ]
            removed = len(real)
        elif steps := _local_pcs(
            matrix, groups, spectrum.vectors[:, removed : structure + COLUMNS]
        ):
            removed += steps
        else:
            break
    exhausted = 0 < len(real) == most
    return Significance(
        np.array(real, np.bool_), np.array(p_values), chance, spared, ceiling, exhausted
    )


def _draws(
    flips: SignFlips, spectrum: Spectrum, removed: int, excess: Floats, value: float
) -> Floats:
    """The draws' largest eigenvalues, only as exact as it takes to judge `value`."""
    vectors, level = spectrum.vectors, spectrum.remainder(removed)[0]
    steps = flips.largest_eigenvalues(
        vectors[:, :removed], vectors[:, removed : removed + COLUMNS], level, excess
    )
    last: Floats = np.zeros(COLUMNS)
    progress = Progress(f"Testing PC{removed + 1}")
    for step, tops in enumerate(steps, 1):
        progress.say(f"step {step} of at most {LANCZOS_STEPS}", step / LANCZOS_STEPS)
        # The error falls with the square of the steps, which tells how much of it is left.
        error, last = step * float(np.mean(tops - last)) / 2, tops
        # Early steps understate it, and smaller eigenvalues are judged against these draws too.
        early_error = max(error, tops.mean() / step**2)
        if step > 1 and value > _threshold(tops + 3 * early_error):
            return np.asarray(tops + early_error)
        # The draws' spread says little until they have converged.
        fails = value < (1 + LEAST_MARGIN) * (tops.mean() + error / 2) and step > LANCZOS_STEPS // 4
        if fails or step == LANCZOS_STEPS:
            break
    return np.asarray(tops + error)


def _threshold(tops: Floats) -> float:
    return float(tops.mean() + max(DEVIATIONS * tops.std(ddof=1), LEAST_MARGIN * tops.mean()))


def _local_pcs(matrix: PackedMatrix, groups: LinkageGroups, vectors: Floats) -> int:
    """How many PCs to step over. The flips keep one of few loci or samples, which hides the next.

    No other PC may be stepped over. Taking out a mixture of many chromosomes' own PCs, as a cross
    has them, would leave those chromosomes agreeing on the rest.
    """
    if not vectors.size:
        return 0
    # With far more samples than variants, most noise PCs are one locus's. A test each takes long.
    by_loci = concentration(groups, matrix.transposed_times(vectors) ** 2) > 1 / FEW_SOURCES
    if by_loci[0] and not by_loci.all():
        return int(by_loci.argmin())
    # A PC of few samples is stepped over alone, since the next may be a real small group.
    return int(np.sum(vectors[:, 0] ** 4) > 1 / FEW_SOURCES)


def concentration(groups: LinkageGroups, squares: Floats) -> Floats:
    """One over the number of linkage groups that make each PC, from its squared loadings (p, k)."""
    excess = groups.sums(squares) / squares.sum(axis=0) - groups.shares[:, None]
    return np.asarray(np.sum(excess.clip(0) ** 2, axis=0))


def _p_value(eigenvalue: float, mean: float, spread: float) -> float:
    """Of a Tracy-Widom variable with the draws' mean and deviation.

    By Chiani's (2014) shifted gamma, and Wilson and Hilferty's cube root.
    """
    shape, deviates = 46.446, (eigenvalue - mean) / max(spread, LEAST_MARGIN * mean / DEVIATIONS)
    root = math.cbrt(1 + deviates / math.sqrt(shape)) if math.isfinite(deviates) else 0.0
    return math.erfc((root - 1 + 1 / (9 * shape)) * math.sqrt(4.5 * shape)) / 2
