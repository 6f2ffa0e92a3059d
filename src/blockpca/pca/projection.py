"""Placing samples that were not in the fit, without shrinkage or missingness bias."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from blockpca.pca.krylov import COLUMNS
from blockpca.support.arrays import Floats, Integers

# Components solved together. The cost grows with its square, and later ones barely interact.
JOINT_COMPONENTS = 32
# With fewer calls than this for each of those, a sample gets no PCs.
MIN_CALLS_PER_COMPONENT = 2
# Multiples of a stranger's expected mean square on the noise PCs. Chance often reaches the first,
# and seldom the second.
DOUBTFUL_EXCESS, CLEAR_EXCESS = 1.5, 2.5


class Incomplete(Protocol):
    """Samples standardised like the fit, with 0 for a missing call."""

    def times(self, weights: Floats) -> Floats: ...

    def missing_times(self, weights: Floats) -> Floats: ...


@dataclass(frozen=True)
class Axes:
    """All that is needed to place a sample."""

    loadings: Floats  # (p, k) orthonormal; a zero row for a variant that is not used
    # (k,) the loading-weighted call rate of the fit, by which its own scores fall short
    completeness: Floats
    shrinkage: Floats  # (k,) in (0, 1]

    def leading(self, count: int) -> "Axes":
        return Axes(self.loadings[:, :count], self.completeness[:count], self.shrinkage[:count])


@dataclass(frozen=True)
class NoiseAxes:
    """PCs that only the fitted samples made, so that only they and their kin score on them."""

    loadings: Floats  # (p, j) scaled so that fitted samples have a mean squared score of 1
    stranger: float  # the mean squared score of an unrelated sample


@dataclass(frozen=True)
class Kin:
    """Pairs of a projected sample and a fitted relative."""

    projected: Integers  # index among the projected samples
    fitted: Integers  # index among the fitted samples
    kinship: Floats

    def share_in_fit(self, projected: int) -> Floats:
        """How much of the genome of each of so many samples the fit holds."""
        return np.minimum(np.bincount(self.projected, 2 * self.kinship, projected), 1)


def maskable_axes(vectors: Floats) -> int:
    """How many of the PCs `vectors` (fitted, k), from the first, a model may hold once masked.

    With more than one for every two samples, the noise that hides the samples would drown them.
    """
    return min(vectors.shape[1], len(vectors) // 2)


def least_squares_scores(samples: Incomplete, loadings: Floats) -> tuple[Floats, Floats]:
    """Scores (n, k) from the called variants alone, and the share of the loadings called (n,).

    `loadings` may lack rows, for variants that nobody has. Too few calls give NaN scores.
    """
    plain = samples.times(loadings)
    weight, informative = (loadings**2).mean(axis=1), loadings.any(axis=1)
    totals = np.column_stack([weight, informative])
    coverage, calls = (totals.sum(axis=0) - samples.missing_times(totals)).T
    scores = np.empty_like(plain)
    for start in range(0, plain.shape[1], JOINT_COMPONENTS):
        part = slice(start, start + JOINT_COMPONENTS)
        normal = _normal_matrices(samples, loadings[:, part], len(plain))
        scores[:, part] = np.linalg.solve(normal, plain[:, part, None])[:, :, 0]
    needed = min(MIN_CALLS_PER_COMPONENT * min(plain.shape[1], JOINT_COMPONENTS), informative.sum())
    scores[calls < needed - 0.5] = np.nan
    return scores, np.maximum(coverage, 1e-6)


def share_in_fit(samples: Incomplete, noise: NoiseAxes, coverage: Floats) -> Floats:
    """How much of each sample's genome the fit holds (n,): 0 for a stranger, 1 for a duplicate.

    It stands in for kinship where the fitted genotypes are not at hand.
    """
    if not noise.loadings.size:
        return np.zeros(len(coverage))
    seen = np.mean(samples.times(noise.loadings) ** 2, axis=1) / coverage**2
    expected = noise.stranger / coverage
    share = np.sqrt(np.clip((seen - expected) / np.maximum(1 - expected, 1e-9), 0, 1))
    belief = np.interp(seen / expected, [DOUBTFUL_EXCESS, CLEAR_EXCESS], [0, 1])
    return share * belief * (CLEAR_EXCESS * expected < 1)


def gains(axes: Axes, shared: Floats) -> Floats:
    """Factors (n, k) that put least-squares scores on the scale of the fitted ones.

    The part of a sample that is `shared` (n,) with the fit did not shrink.
    """
    return axes.completeness / (axes.shrinkage + np.outer(shared, 1 - axes.shrinkage))


def _normal_matrices(samples: Incomplete, loadings: Floats, count: int) -> Floats:
    """V'V over each sample's called variants (n, k, k)."""
    components = loadings.shape[1]
    # The ridge only keeps a sample without calls from making the system singular.
    normal = np.tile(loadings.T @ loadings + 1e-9 * np.eye(components), (count, 1, 1))
    rows, columns = np.triu_indices(components)
    for start in range(0, len(rows), COLUMNS):
        i, j = rows[start : start + COLUMNS], columns[start : start + COLUMNS]
        normal[:, i, j] -= samples.missing_times(loadings[:, i] * loadings[:, j])
        normal[:, j, i] = normal[:, i, j]
    return normal
