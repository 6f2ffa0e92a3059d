"""How far apart the members of a sample's own population are, if it is one and not a clone.

Lines from a bottlenecked population can be as alike as replicates. But replicates differ by
miscalls, which fall anywhere, and a population's members at the same variants again and again.
Outbred replicates do so too, where low depth or a deletion drops one of two alleles. But they lose
either allele, and most members keep both. In a population, one homozygote is the commonest call.
"""

from typing import NamedTuple

import numpy as np

from blockpca.genotypes.store import Store
from blockpca.selection.differentiation import drawn_from
from blockpca.selection.sample_planes import (
    PairCounts,
    call_counts,
    count_pairs,
    planes_of,
    unpacked,
)
from blockpca.selection.sketch import Sketch
from blockpca.support.arrays import Floats, Integers, Mask

# A population of 1% of the cohort then has some 20 members among them.
POSSIBLE_NEIGHBOURS = 2048
NEIGHBOURS = 7
# Where two members differ, two others do so a third of the time under neutral drift.
NEUTRAL_RECURRENCE = 1 / 3
# A third of what a population has. Dropout gives under 0.02, or about this in tetraploids.
LEAST_ONE_SIDED = 0.05
# Of the differences between strangers. Below it, a population passes for a clone.
LEAST_DIVERSITY = 0.005


class Discordance(NamedTuple):
    """Chances that two of some samples differ at a variant."""

    anywhere: float
    recurring: float  # where two others do
    one_sided: float  # the part of that which dropout, of either allele in a minority, cannot make


def as_far_as_neighbours(store: Store, sketch: Sketch, a: Integers, b: Integers) -> Mask:
    """Which pairs (2, k) are no duplicates in their own population: as lines, and as outbred."""
    if not len(a):
        return np.zeros((2, 0), np.bool_)
    others = drawn_from(np.flatnonzero(sketch.scores[:, 0]), POSSIBLE_NEIGHBOURS)
    planes, _, rows = planes_of(store, sketch.variants, np.r_[a, b, others])
    ends = rows[: 2 * len(a)].reshape(2, -1)
    counts, far = count_pairs(planes, *ends), np.ones(ends.shape, np.bool_)
    # One end settles most pairs.
    for end in ends:
        left = far.any(axis=0)
        samples, places = np.unique(end[left], return_inverse=True)
        within = duplicate_distances(planes, samples, rows[ends.size :])[:, places]
        far[:, left] &= counts.distance[left] >= within * counts.shared[left]
    return far


def duplicate_distances(planes: Integers, samples: Integers, others: Integers) -> Floats:
    """The distance per variant (2, k) within which a sample's copies lie: if inbred, if outbred.

    That is half the way to its population. In a clone it is what two members' miscalls add up to,
    so that a sister clone stays apart. `samples` and `others` are rows of `planes`.
    """
    distances = np.full((2, len(samples)), np.inf)
    for place, sample in enumerate(samples if len(others) > NEIGHBOURS else []):
        rest = others[others != sample]
        counts = count_pairs(planes, np.full(len(rest), sample), rest)
        apart = _apart(counts)
        nearest = _nearest_distinct(planes, rest, apart)
        strangers = np.sum(counts.one_het + counts.opposite) / max(counts.shared.sum(), 1)
        differing, recurring, one_sided = discordance(planes[np.r_[sample, rest[nearest]]])
        # Miscalls recur only by chance.
        diversity = differing * (recurring - differing) / NEUTRAL_RECURRENCE
        varied = diversity > LEAST_DIVERSITY * strangers
        distances[:, place] = np.where(
            [varied, varied and one_sided > LEAST_ONE_SIDED],
            apart[nearest[-1]] / 2,
            2 * np.median(apart[nearest]) + LEAST_DIVERSITY * apart.mean(),
        )
    return distances


def _apart(counts: PairCounts) -> Floats:
    # A pair that shares few calls could seem near by chance.
    return np.asarray((counts.distance + 4) / np.maximum(counts.shared, 1))


def _nearest_distinct(planes: Integers, others: Integers, apart: Floats) -> list[int]:
    """Places in `others`. The replicates of one neighbour would hide all the rest."""
    nearest: list[int] = []
    for place in np.argsort(apart, kind="stable").tolist():
        counts = count_pairs(planes, np.full(len(nearest), others[place]), others[nearest])
        if np.all(2 * _apart(counts) > apart[nearest]):
            nearest.append(place)
        if len(nearest) == NEIGHBOURS:
            break
    return nearest


def discordance(planes: Integers) -> Discordance:
    counts = call_counts(unpacked(planes))
    (low, het, high), called = counts, counts.sum(axis=0)
    differing = np.sum(counts * (called - counts), axis=0) // 2
    # Of all twos of differing pairs, those that have no sample in common.
    both = differing**2 + differing - np.sum(counts * (called - counts) ** 2, axis=0)
    sided = het * (het - 1) * ((low - high) ** 2 - low - high) * (2 * het <= called)
    pairs, other_pairs = called * (called - 1) // 2, (called - 2) * (called - 3) // 2
    twos = max(differing @ other_pairs, 1)
    return Discordance(differing.sum() / max(pairs.sum(), 1), both.sum() / twos, sided.sum() / twos)
