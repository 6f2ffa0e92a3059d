"""A window of kept variants that slides along the genome, with r2 from popcounts.

A variant is held as three bit planes over the samples: HOMOZYGOUS, MINOR (two minor alleles) and
CALLED. A missing call is held as two major alleles, so it adds nothing to any sum of dosages.
Two variants are linked if they correlate both as they are and once structure is taken out.
"""

import numpy as np

from blockpca.genotypes.rows import LOW_BITS
from blockpca.pca.krylov import COLUMNS
from blockpca.support.arrays import Bytes, Floats, Integers, Mask
from blockpca.support.compiled import inlined, kernel, popcount

# Bounds time and memory where positions are far denser than a genome's.
MOST_KEPT_IN_WINDOW = 4096
# Of a variant's variance. Where structure leaves no more, as of a fixed difference between species,
# the rest is the sketch's own error, which all such variants share.
STRUCTURE_ERROR = 0.1

_HOMOZYGOUS, _MINOR, _CALLED = range(3)
# A variant's counts. SCATTER is the sum of squared deviations of its dosages, rounded down.
_PLACE, _CALLS, _ALLELES, _MINORS, _SCATTER = range(5)
_ONE = np.uint64(1)


class Window:
    """Takes variants in order. `window_start` (m,) is the first variant that each is compared with.

    Of two linked variants the one of higher `grade` (m,) stays, or else the commoner.
    """

    def __init__(
        self, samples: Mask, window_start: Integers, grade: Integers, *, r2: float
    ) -> None:
        # Whole vectors of 256 samples spare the loops a scalar tail.
        words = -(-len(samples) // 256) * 4
        hidden = np.ones(64 * words, np.bool_)
        hidden[: len(samples)] = ~samples
        self.hidden = np.packbits(hidden.repeat(2), bitorder="little").view(np.uint64)
        self.samples = int(samples.sum())
        self.window_start, self.grade = window_start, grade.astype(np.int64)
        self.r2 = float(r2)
        self.kept = np.ones(len(window_start), np.bool_)
        capacity = min(len(window_start), MOST_KEPT_IN_WINDOW) + 1
        self.planes = np.empty((capacity, 3, words), np.uint64)
        self.counts = np.empty((capacity, 5), np.int64)
        self.effects = np.empty((capacity, COLUMNS), np.float32)
        # The slots of the kept variants, oldest first, and then the free ones.
        self.slots = np.arange(capacity)
        self.size = 0
        self.seen = 0

    def add(self, calls: Bytes, effects: Floats) -> None:
        """Prune the next variants against the window, and the window against them."""
        self.size = _slide(
            calls,
            effects,
            self.seen,
            self.hidden,
            self.samples,
            self.window_start,
            self.grade,
            self.r2,
            self.planes,
            self.counts,
            self.effects,
            self.slots,
            self.size,
            self.kept,
        )
        self.seen += len(calls)

    def correlations(self, first: Integers, second: Integers) -> Floats:
        """The r2 (first, second) of variants that were added, if none was pruned or left behind."""
        r2 = np.empty((len(first), len(second)))
        _correlate(self.planes, self.counts, self.effects, first, second, r2)
        return r2


@inlined
def _load(row: Integers, hidden: Integers, planes: Integers, counts: Integers, slot: int) -> bool:
    """Returns whether REF is the minor allele.

    Samples of the row's two halves are interleaved, which no sum over samples can notice.
    """
    words = planes.shape[2]
    homozygous, minor, called = planes[slot, 0], planes[slot, 1], planes[slot, 2]
    calls = hets = alts = 0
    for w in range(words):
        left, right = row[w] | hidden[w], row[words + w] | hidden[words + w]
        low = left & LOW_BITS | (right & LOW_BITS) << _ONE
        high = left >> _ONE & LOW_BITS | right & ~LOW_BITS
        homozygous[w], minor[w], called[w] = ~low | high, ~low & high, ~(low & high)
        calls += popcount(~(low & high))
        hets += popcount(low & ~high)
        alts += popcount(~low & high)
    refs = calls - hets - alts
    if alts > refs:
        for w in range(words):
            minor[w] ^= homozygous[w] & called[w]
    minors = min(alts, refs)
    alleles = hets + 2 * minors
    counts[slot, _CALLS], counts[slot, _ALLELES], counts[slot, _MINORS] = calls, alleles, minors
    counts[slot, _SCATTER] = hets + 4 * minors + -(alleles**2) // max(calls, 1)
    return alts > refs


@inlined
def _product(planes: Integers, counts: Integers, a: int, b: int) -> int:
    """The sum of products of minor dosages, by way of (dosage - 1), which needs two popcounts."""
    both = opposite = 0
    for w in range(planes.shape[2]):
        homozygous = planes[a, _HOMOZYGOUS, w] & planes[b, _HOMOZYGOUS, w]
        both += popcount(homozygous)
        opposite += popcount(homozygous & (planes[a, _MINOR, w] ^ planes[b, _MINOR, w]))
    return both - 2 * opposite + counts[a, _ALLELES] + counts[b, _ALLELES] - 64 * planes.shape[2]


@inlined
def _least_scatter(counts: Integers, slot: int, lost: int, shared: int) -> float:
    """A lower bound on the sum of squared deviations once any `lost` calls are taken away."""
    # A minor homozygote deviates from the mean by at most 2, and any other call by at most 1.
    squares = lost + 3 * min(lost, counts[slot, _MINORS])
    return counts[slot, _SCATTER] - squares * (1 + lost / shared)


@inlined
def _surely_unlinked(
    counts: Integers, a: int, b: int, product: int, samples: int, r2: float
) -> bool:
    """Whether r2 is within the limit wherever the missing calls fall. This settles most pairs."""
    gaps_a, gaps_b = samples - counts[a, _CALLS], samples - counts[b, _CALLS]
    shared = samples - gaps_a - gaps_b
    if shared <= 0:
        return False
    sum_a, sum_b = counts[a, _ALLELES], counts[b, _ALLELES]
    least = max(0, sum_a - 2 * gaps_b) * max(0, sum_b - 2 * gaps_a) / samples
    cross = max(product - least, sum_a * sum_b / shared - product)
    scatter_a = _least_scatter(counts, a, gaps_b, shared)
    scatter_b = _least_scatter(counts, b, gaps_a, shared)
    return scatter_a > 0 and cross * cross < r2 * scatter_a * scatter_b


@inlined
def _r2(planes: Integers, effects: Floats, a: int, b: int, product: int) -> float:
    shared = hets_a = hets_b = minors_a = minors_b = 0
    for w in range(planes.shape[2]):
        called = planes[a, _CALLED, w] & planes[b, _CALLED, w]
        shared += popcount(called)
        hets_a += popcount(called & ~planes[a, _HOMOZYGOUS, w])
        hets_b += popcount(called & ~planes[b, _HOMOZYGOUS, w])
        minors_a += popcount(called & planes[a, _MINOR, w])
        minors_b += popcount(called & planes[b, _MINOR, w])
    sum_a, sum_b = hets_a + 2 * minors_a, hets_b + 2 * minors_b
    cross = float(shared * product - sum_a * sum_b)
    scatter_a = float(shared * (hets_a + 4 * minors_a) - sum_a * sum_a)
    scatter_b = float(shared * (hets_b + 4 * minors_b) - sum_b * sum_b)
    if not cross:
        return 0.0
    pooled = cross * cross / (scatter_a * scatter_b)
    least_a, least_b = STRUCTURE_ERROR * scatter_a, STRUCTURE_ERROR * scatter_b
    for k in range(1, COLUMNS):
        effect_a, effect_b = shared * effects[a, k], shared * effects[b, k]
        cross -= effect_a * effect_b
        scatter_a -= effect_a * effect_a
        scatter_b -= effect_b * effect_b
    if scatter_a <= least_a or scatter_b <= least_b:
        return 0.0
    return min(pooled, cross * cross / (scatter_a * scatter_b), 1.0)


@kernel
def _correlate(
    planes: Integers,
    counts: Integers,
    effects: Floats,
    first: Integers,
    second: Integers,
    r2: Floats,
) -> None:
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            r2[i, j] = _r2(planes, effects, a, b, _product(planes, counts, a, b))


@inlined
def _free(slots: Integers, size: int, index: int) -> int:
    """Take slots[index] out of the first `size`, and return the new size."""
    slot = slots[index]
    for i in range(index, size - 1):
        slots[i] = slots[i + 1]
    slots[size - 1] = slot
    return size - 1


@kernel
def _slide(
    calls: Bytes,
    alt_effects: Floats,
    first: int,
    hidden: Integers,
    samples: int,
    window_start: Integers,
    grade: Integers,
    r2: float,
    planes: Integers,
    counts: Integers,
    effects: Floats,
    slots: Integers,
    size: int,
    kept: Mask,
) -> int:
    padded = np.empty(8 * len(hidden), np.uint8)
    row = padded.view(np.uint64)
    for variant in range(len(calls)):
        place = first + variant
        while size == len(slots) or (size and counts[slots[0], _PLACE] < window_start[place]):
            size = _free(slots, size, 0)
        for i in range(calls.shape[1]):
            padded[i] = calls[variant, i]
        new = slots[size]
        size += 1
        counts[new, _PLACE] = place
        sign = -1 if _load(row, hidden, planes, counts, new) else 1
        for k in range(COLUMNS):
            effects[new, k] = sign * alt_effects[variant, k]
        for index in range(size - 2, -1, -1):
            old = slots[index]
            product = _product(planes, counts, old, new)
            if _surely_unlinked(counts, old, new, product, samples, r2):
                continue
            if _r2(planes, effects, old, new, product) <= r2:
                continue
            commoner = (
                counts[new, _ALLELES] * counts[old, _CALLS]
                > counts[old, _ALLELES] * counts[new, _CALLS]
            )
            better = grade[place] - grade[counts[old, _PLACE]]
            if better < 0 or (better == 0 and not commoner):
                kept[place] = False
                size -= 1
                break
            kept[counts[old, _PLACE]] = False
            size = _free(slots, size, index)
    return size
