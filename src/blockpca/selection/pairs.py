"""Pairs of related samples."""

from dataclasses import dataclass, replace

import numpy as np

from blockpca.support.arrays import Floats, Integers, Mask

# KING's bounds lie halfway, on a log scale, between the kinships expected of each degree.
DUPLICATE, FIRST_DEGREE, SECOND_DEGREE, THIRD_DEGREE = (2 ** -(d + 1.5) for d in range(4))
# Replicates and clones differ only by error.
COPY = 0.45


@dataclass(frozen=True)
class Pairs:
    """Arrays have one entry per pair, and shares are of the variants called in both samples."""

    first: Integers  # the store's sample index; first < second
    second: Integers
    kinship: Floats  # 0.5 for duplicates, 0.25 for first-degree relatives
    ibs0: Floats  # share of opposite homozygotes
    identical: Floats  # share of equal calls
    variants: Integers  # called in both
    king: Mask  # whether the kinship is KING-robust, rather than from residuals or distance
    king_kinship: Floats  # KING-robust, with no allowance for ancestry
    duplicate: Mask
    same_genotype: Mask  # beyond doubt, so that a chain of such pairs is one set
    notes: list[str]  # sentences for the summary

    def only(self, chosen: Mask) -> "Pairs":
        columns = {name: values[chosen] for name, values in vars(self).items() if name != "notes"}
        return Pairs(**columns, notes=self.notes)

    def not_among(self, samples: Mask) -> "Pairs":
        """Without the pairs of two such samples, unless they are duplicates."""
        return self.only(self.duplicate | ~(samples[self.first] & samples[self.second]))

    def between(self, original: Integers) -> "Pairs":
        """The closest pair between each two sets of copies, as a pair of their originals."""
        first, second = np.sort([original[self.first], original[self.second]], axis=0)
        order = np.argsort(-self.kinship, kind="stable")
        closest = order[np.unique((first * len(original) + second)[order], return_index=True)[1]]
        chosen = np.isin(np.arange(len(first)), closest) & (first != second)
        return replace(self, first=first, second=second).only(chosen)


@dataclass(frozen=True)
class Relatives:
    """Called with a sample, gives those that it is paired with, closest first."""

    count: Integers  # (n,)
    stop: Integers  # (n,) where each sample's relatives end in `listed`
    listed: Integers

    @classmethod
    def of(cls, pairs: Pairs, chosen: Mask, samples: int) -> "Relatives":
        first, second = pairs.first[chosen], pairs.second[chosen]
        ends = np.r_[first, second]
        count = np.bincount(ends, minlength=samples)
        listed = np.r_[second, first][np.lexsort((-np.tile(pairs.kinship[chosen], 2), ends))]
        return cls(count, count.cumsum(), listed)

    def __call__(self, sample: int) -> Integers:
        return self.listed[self.stop[sample] - self.count[sample] : self.stop[sample]]


def no_pairs() -> Pairs:
    indices, shares, flags = np.empty(0, np.int64), np.empty(0), np.empty(0, np.bool_)
    return Pairs(indices, indices, shares, shares, shares, indices, flags, shares, flags, flags, [])


def join_pairs(parts: list[Pairs]) -> Pairs:
    """The pairs of all shards, ordered by first and then second sample."""
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in vars(parts[0])
        if name != "notes"
    }
    order = np.lexsort((columns["second"], columns["first"]))
    notes = sorted({note for part in parts for note in part.notes})
    return Pairs(**{name: column[order] for name, column in columns.items()}, notes=notes)
