"""How far apart the members of a sample's own population are, if it is one and not a clone.

Lines from a bottlenecked population can be as alike as replicates. But replicates differ by
miscalls, which fall anywhere, and a population's members at the same variants again and again.
"""

import numpy as np

from blockpca.genotypes.store import Store
from blockpca.selection.differentiation import drawn_from
from blockpca.selection.sample_planes import count_pairs, planes_of, unpacked
from blockpca.selection.sketch import Sketch
from blockpca.support.arrays import Floats, Integers, Mask

# A population of 1% of the cohort then has some 20 members among them.
POSSIBLE_NEIGHBOURS = 2048
NEIGHBOURS = 7
# Where two members differ, two others do so a third of the time under neutral drift.
NEUTRAL_RECURRENCE = 1 / 3
# A cross has a half, less what miscalls dilute. Copies that lose heterozygosity have far less.
CROSS_RECURRENCE = 0.25
# Of the differences between strangers. Below it, a population passes for a clone.
LEAST_DIVERSITY = 0.005


def closer_than_neighbours(
    store: Store, sketch: Sketch, a: Integers, b: Integers, least_recurrence: float = 0
) -> Mask:
    """Which pairs are duplicates by their own population too, however little diversity it has."""
    if not len(a):
        return np.zeros(0, np.bool_)
    others = drawn_from(np.flatnonzero(sketch.scores[:, 0]), POSSIBLE_NEIGHBOURS)
    planes, _, rows = planes_of(store, sketch.variants, np.r_[a, b, others])
    ends = rows[: 2 * len(a)]
    samples, places = np.unique(ends, return_inverse=True)
    within = duplicate_distances(planes, samples, rows[len(ends) :], least_recurrence)
    counts = count_pairs(planes, *ends.reshape(2, -1))
    return np.asarray(counts.distance < within[places].reshape(2, -1).max(axis=0) * counts.shared)


def duplicate_distances(
    planes: Integers, samples: Integers, others: Integers, least_recurrence: float = 0
) -> Floats:
    """The distance per variant from each of `samples` within which its copies lie.

    That is half the way to its population. In a clone it is what two members' miscalls add up to,
    so that a sister clone stays apart. Samples and `others` are rows of `planes`.
    """
    distances = np.full(len(samples), np.inf)
    for place, sample in enumerate(samples if len(others) > NEIGHBOURS else []):
        rest = others[others != sample]
        counts = count_pairs(planes, np.full(len(rest), sample), rest)
        # A pair that shares few calls could seem near by chance.
        apart = (counts.distance + 4) / np.maximum(counts.shared, 1)
        nearest = np.argsort(apart, kind="stable")[:NEIGHBOURS]
        strangers = np.sum(counts.one_het + counts.opposite) / max(counts.shared.sum(), 1)
        differing, recurring = discordance(planes[np.r_[sample, rest[nearest]]])
        # Miscalls recur only by chance.
        diversity = differing * (recurring - differing) / NEUTRAL_RECURRENCE
        if diversity > LEAST_DIVERSITY * strangers and recurring > least_recurrence:
            distances[place] = apart[nearest[-1]] / 2
        else:
            distances[place] = 2 * np.median(apart[nearest]) + LEAST_DIVERSITY * apart.mean()
    return distances


def discordance(planes: Integers) -> tuple[float, float]:
    """The chance that two of these samples differ at a variant: at any, and where two others do."""
    calls = unpacked(planes)
    counts = np.stack([np.count_nonzero(calls == dosage, axis=0) for dosage in range(3)])
    called = counts.sum(axis=0)
    differing = np.sum(counts * (called - counts), axis=0) // 2
    # Of all twos of differing pairs, those that have no sample in common.
    both = differing**2 + differing - np.sum(counts * (called - counts) ** 2, axis=0)
    pairs, other_pairs = called * (called - 1) // 2, (called - 2) * (called - 3) // 2
    return differing.sum() / max(pairs.sum(), 1), both.sum() / max(differing @ other_pairs, 1)
