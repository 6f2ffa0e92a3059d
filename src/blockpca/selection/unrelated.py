"""Choosing the samples to fit on, given the related pairs, and saying why the others left."""

import heapq
from dataclasses import dataclass

import numpy as np

from blockpca.selection.pairs import (
    DUPLICATE,
    FIRST_DEGREE,
    SECOND_DEGREE,
    THIRD_DEGREE,
    Pairs,
    Relatives,
)
from blockpca.selection.qc import MIN_SAMPLES
from blockpca.support.arrays import Floats, Integers, Mask, Strings
from blockpca.support.errors import counted

# A parent and child are opposite homozygotes only by error.
PARENT_IBS0_PER_DIFFERENCE = 0.02
# Relatives stay if their leaving would keep under half of the samples, and under this many
ENOUGH_SAMPLES = 30
# or this share.
ENOUGH_SHARE = 0.1
# A larger set of copies is listed as pairs with the member that stays.
LISTED_COPIES = 5


@dataclass(frozen=True)
class Unrelated:
    in_fit: Mask  # (n,)
    original: Integers  # (n,) the sample itself, or the one that it is a duplicate of
    notes: list[str]  # sentences for the summary, those of the pairs included
    mostly_related: bool  # whether the relatives stay or not

    @property
    def duplicate(self) -> Mask:
        return self.original != np.arange(len(self.original))


def choose_unrelated(
    pairs: Pairs, *, candidates: Mask, merit: Floats, priority: Integers | int = 0
) -> Unrelated:
    """A maximal set of candidates (n,) without a pair in it. Higher `merit` (n,) breaks ties.

    Merit is from 0 to 1. A higher `priority` (n,) wins even where fewer samples then stay.
    Where that would leave too few, as in a single family, only duplicates leave.
    """
    pairs = pairs.only(candidates[pairs.first] & candidates[pairs.second])
    everyone = np.arange(len(candidates))
    original = _best_of_sets(pairs.only(pairs.same_genotype), merit + 2 * priority)
    pairs = pairs.between(original)
    near = pairs.only(pairs.duplicate)
    distinct = independent_set(near, candidates & (original == everyone), merit, priority)
    for gone, closest, _ in _closest(
        near, candidates & (original == everyone) & ~distinct, distinct
    ):
        original[original == gone] = closest
    if distinct.sum() < MIN_SAMPLES:
        note = "Nearly all samples are duplicates of each other, so they stay in the fit."
        return Unrelated(candidates, everyone, [*pairs.notes, note], mostly_related=True)
    unrelated, total = independent_set(pairs, distinct, merit, priority), int(distinct.sum())
    left = int(unrelated.sum())
    if left >= max(min(total / 2, max(ENOUGH_SAMPLES, ENOUGH_SHARE * total)), MIN_SAMPLES):
        return Unrelated(unrelated, original, pairs.notes, mostly_related=2 * left < total)
    note = (
        f"A fit without relatives would hold only {left:,} of "
        f"{counted(total, 'sample')}, so only duplicates leave it. "
        "The PCs may show families as well as ancestry."
    )
    return Unrelated(distinct, original, [*pairs.notes, note], mostly_related=True)


def without_pairs_of_copies(pairs: Pairs, unrelated: Unrelated) -> Pairs:
    """The members of a large set of duplicates keep only their pair with the one that stays."""
    original = unrelated.original
    surplus = unrelated.duplicate & (np.bincount(original)[original] > LISTED_COPIES)
    star = (original[pairs.first] == pairs.second) | (original[pairs.second] == pairs.first)
    return pairs.only(star | ~(surplus[pairs.first] | surplus[pairs.second]))


def relationships(pairs: Pairs) -> Strings:
    """A label for each pair."""
    degrees = np.array(["distant", "third-degree", "second-degree", "first-degree"], object)
    labels = degrees[np.searchsorted([THIRD_DEGREE, SECOND_DEGREE, FIRST_DEGREE], pairs.kinship)]
    labels[pairs.duplicate] = "duplicate"
    no_opposites = pairs.ibs0 < PARENT_IBS0_PER_DIFFERENCE * (1 - pairs.identical)
    parental = pairs.king & no_opposites & (pairs.kinship < DUPLICATE)
    labels[(labels == "first-degree") & parental] = "parent-child"
    return labels


def describe(pairs: Pairs, unrelated: Unrelated, names: Strings) -> dict[int, str]:
    """For each sample outside the fit with a relative in it, a reason that names the closest."""
    duplicate, original = unrelated.duplicate, unrelated.original
    kin = pairs.between(original)
    labels = np.where((labels := relationships(kin)) == "parent-child", "first-degree", labels)
    reasons = {
        gone: f"{labels[pair]} relative of {names[closest]} (kinship {kin.kinship[pair]:.3f})"
        for gone, closest, pair in _closest(kin, ~unrelated.in_fit, unrelated.in_fit)
    }
    reasons |= {
        int(gone): f"duplicate of {names[original[gone]]}" for gone in duplicate.nonzero()[0]
    }
    star = (original[pairs.first] == pairs.second) | (original[pairs.second] == pairs.first)
    for gone, _, pair in _closest(own := pairs.only(star), duplicate, ~duplicate):
        reasons[gone] += f" (kinship {own.kinship[pair]:.3f})"
    return reasons


def _closest(pairs: Pairs, samples: Mask, among: Mask) -> list[tuple[int, int, int]]:
    """Each of `samples` that has a relative `among` others, its closest one, and their pair."""
    one, other = np.r_[pairs.first, pairs.second], np.r_[pairs.second, pairs.first]
    places = np.argsort(-np.tile(pairs.kinship, 2), kind="stable")
    places = places[samples[one[places]] & among[other[places]]]
    places = places[np.unique(one[places], return_index=True)[1]]
    columns = one[places], other[places], places % max(len(pairs.first), 1)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _best_of_sets(pairs: Pairs, merit: Floats) -> Integers:
    """For each sample, the best one that a chain of pairs joins it to."""
    order = np.argsort(-merit, kind="stable")
    rank = np.argsort(order)
    while (rank[pairs.first] != rank[pairs.second]).any():
        np.minimum.at(rank, pairs.first, rank[pairs.second])
        np.minimum.at(rank, pairs.second, rank[pairs.first])
        rank = rank[order[rank]]
    return order[rank]


def independent_set(
    pairs: Pairs, candidates: Mask, merit: Floats, priority: Integers | int = 0
) -> Mask:
    """Of the highest priority, keep the sample with the fewest undecided relatives. Drop those,
    and repeat.

    A parent has fewer relatives than its child. Ties go to the higher merit, then to the
    earlier sample.
    """
    present = candidates[pairs.first] & candidates[pairs.second]
    relatives = Relatives.of(pairs, present, len(candidates))
    degree = relatives.count.copy()
    in_fit, undecided = candidates.copy(), degree > 0

    def relatives_of(sample: int) -> Integers:
        listed = relatives(sample)
        return listed[undecided[listed]]

    def entries(samples: Integers) -> list[tuple[int, int, float, int]]:
        columns = (
            -np.broadcast_to(priority, degree.shape)[samples],
            degree[samples],
            -merit[samples],
            samples,
        )
        return list(zip(*(column.tolist() for column in columns), strict=True))

    # A sample enters again whenever its degree falls, and its best entry comes out first.
    queue = sorted(entries(np.flatnonzero(undecided)))
    while queue:
        sample = heapq.heappop(queue)[-1]
        if not undecided[sample]:
            continue
        dropped = relatives_of(sample)
        undecided[sample] = undecided[dropped] = in_fit[dropped] = False
        if len(dropped):
            touched = np.concatenate([relatives_of(relative) for relative in dropped])
            touched, losses = np.unique(touched, return_counts=True)
            degree[touched] -= losses
            for entry in entries(touched):
                heapq.heappush(queue, entry)
    return in_fit
