"""Ancestry that no real PC shows: an excess of rare alleles, or drift away from the neighbours."""

from dataclasses import dataclass

import numpy as np

from blockpca.diagnostics.neighbours import Neighbours
from blockpca.diagnostics.robust import deviation, limit
from blockpca.diagnostics.subjects import MISSING_SLACK, Subjects
from blockpca.support.arrays import Floats, Mask


@dataclass(frozen=True)
class Departure:
    """Every subject's excess over its neighbours."""

    deviates: Floats  # (n,)
    limit: float
    parts: Floats  # (n, groups) each linkage group's part in it

    @property
    def high(self) -> Mask:
        return self.deviates > self.limit


def rare_alleles(subjects: Subjects, neighbours: Neighbours | None) -> Departure:
    """The part of a squared norm that is linear in the dosages.

    It grows in step with a share of foreign ancestry, and inbreeding leaves it alone.
    """
    weights, step, skew = _rarity(subjects)
    parts = subjects.by_group(np.subtract, weights)
    if len(subjects.components):
        design = np.c_[np.ones(len(parts)), subjects.scores]
        fitted = slice(subjects.fitted)
        parts = parts - design @ np.linalg.lstsq(design[fitted], parts[fitted])[0]
    # Poor calls make rare alleles too, and so do gaps that fall on the common ones.
    slack = 2 * MISSING_SLACK * subjects.fit.layout.used.sum() * np.abs(_extra_gaps(subjects))
    deviates = _deviates(parts.sum(axis=1), subjects, neighbours, slack=slack, least=step)
    return Departure(deviates, limit(subjects.fitted, skew), parts)


def drift(subjects: Subjects, neighbours: Neighbours | None) -> Departure:
    """How alike a sample's two gametes depart from the frequencies that the PCs predict for it.

    Parents from an unsampled population make them so, and so do related parents.
    """
    fit = subjects.fit
    parts = subjects.by_group(
        lambda dosage, mean: (dosage - mean) ** 2 - dosage * (2 - dosage), fit.layout.used * 1.0
    )
    if len(subjects.components):
        effects = fit.loadings(subjects.components[-1] + 1)[:, subjects.components]
        effects = effects / np.where(fit.layout.used, fit.calls.factor, 1)[:, None]
        explained = np.sum(subjects.points @ (effects.T @ effects) * subjects.scores, axis=1)
        parts = parts - np.outer(explained, fit.groups.shares)
    # At worst, every extra missing call was heterozygous.
    slack = fit.layout.used.sum() * _extra_gaps(subjects).clip(0) / limit(subjects.fitted)
    # The neighbours alone will not do: an F2 lies among F1s, whose gametes are unlike by descent.
    deviates = np.minimum(
        *(
            _deviates(parts.sum(axis=1), subjects, peers, slack=slack, least=1.0)
            for peers in (neighbours, None)
        )
    )
    return Departure(deviates, limit(subjects.fitted), parts)


def remoteness(subjects: Subjects, neighbours: Neighbours | None) -> Departure:
    """Of the squared distance from the cohort's mean, to which a rare allele can add fourfold."""
    _, step, skew = _rarity(subjects)
    slack = MISSING_SLACK * np.median(subjects.norms) * np.abs(_extra_gaps(subjects))
    deviates = _deviates(subjects.norms, subjects, neighbours, slack=slack, least=4 * step)
    return Departure(deviates, limit(subjects.fitted, skew), subjects.norms[:, None])


def inbred(found: Departure, subjects: Subjects, max_group: int) -> Mask:
    """Whose `drift` comes in runs, as in hybrids too, or is shared by more than a small group."""
    shares, high = subjects.fit.groups.shares, np.flatnonzero(found.high)
    parts = found.parts - np.median(found.parts, axis=0)
    totals = parts.sum(axis=1)
    scatter = np.sqrt(np.sum((parts - np.outer(totals, shares)) ** 2, axis=1) * subjects.call_rate)
    scatter /= np.median(scatter) or 1
    # Runs do not reach the limit once the scatter that they add is taken for the error.
    in_runs = found.high & (found.deviates**2 < found.limit**2 * (scatter**2 - 1))
    even = np.sort(totals[: subjects.fitted][~in_runs[: subjects.fitted]])
    alike = np.searchsorted(even, totals[high] * 1.5) - np.searchsorted(even, totals[high] / 1.5)
    in_runs[high] |= alike > max_group
    return np.asarray(in_runs)


def _rarity(subjects: Subjects) -> tuple[Floats, float, float]:
    """Each variant's weight, what one of the alleles that dominate the sum adds, and its skew.

    Where most samples have none of a few rare alleles, a median deviation would miss them.
    """
    frequency = np.where(subjects.fit.layout.used, subjects.calls.mean / 2, 0.5)
    variance = 2 * frequency * (1 - frequency)
    weights = (1 - 2 * frequency) / variance
    squares = weights**2 * variance
    total = float(squares.sum()) or 1.0
    return weights, float(squares @ squares) / total, float(squares @ squares) / total**1.5


def _extra_gaps(subjects: Subjects) -> Floats:
    return np.asarray(np.median(subjects.call_rate) / subjects.call_rate - 1)


def _deviates(
    values: Floats,
    subjects: Subjects,
    neighbours: Neighbours | None,
    *,
    slack: Floats,
    least: float,
) -> Floats:
    """Without real PCs there are no `neighbours`, and the cohort takes their place."""
    if neighbours is None:
        excess, spread = values - np.median(values), deviation(values, axis=0)
    else:
        around = values[neighbours.nearest]
        # A minority that is only just large enough fills only the closest places.
        closest = around[:, : -(-around.shape[1] // 2)]
        excess = values - np.median(around, axis=1)
        local = deviation(around, axis=1)[neighbours.nearest].mean(axis=1)
        spread = np.maximum(local, deviation(excess, axis=0))
        excess = np.minimum(excess, values - np.median(closest, axis=1))
    variance = np.maximum(spread, least) ** 2 * (1 + _extra_gaps(subjects).clip(0)) + slack**2
    return np.divide(excess, np.sqrt(variance), out=np.zeros(len(values)), where=variance > 0)
