"""Sample-major bit planes, and what two samples' planes have in common.

Planes have shape (samples, 2, words): the low and the high bit of each call (see codes.py), 64
variants to a word. Spare bits read as missing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blockpca.genotypes.codes import call_bytes
from blockpca.genotypes.store import BATCH_BYTES, Store
from blockpca.support.arrays import Bytes, Floats, Integers
from blockpca.support.compiled import inlined, kernel, popcount

# A cache line of each plane.
LINE_VARIANTS = 512
# Words of 32 samples that are transposed together, within the L1 cache.
_STRIP_WORDS = 32


class PairCounts(NamedTuple):
    """Per pair, counts over the variants called in both samples."""

    shared: Integers
    first_hets: Integers
    second_hets: Integers
    one_het: Integers  # calls that differ by one allele
    opposite: Integers  # calls that differ by two

    @property
    def distance(self) -> Integers:
        """The sum of squared differences in dosage."""
        return self.one_het + 4 * self.opposite

    @property
    def diversity(self) -> Floats:
        """The heterozygosity that the pair's child would have. Depth and inbreeding leave it be."""
        return (self.distance + self.first_hets + self.second_hets) / (4 * self.shared.clip(1))


def plane_batches(store: Store, variants: Integers) -> Iterator[Integers]:
    """`variants` in pieces that are small enough to read at once, and fill whole lines."""
    size = LINE_VARIANTS * max(1, BATCH_BYTES // (LINE_VARIANTS * call_bytes(store.samples)))
    for start in range(0, len(variants), size):
        yield variants[start : start + size]


def read_planes(store: Store, variants: Integers, samples: Integers) -> Integers:
    """The planes of `samples` (the store's indices, in any order)."""
    words = -(-len(variants) // LINE_VARIANTS) * (LINE_VARIANTS // 64)
    planes = np.empty((len(samples), 2, words), np.uint64)
    rows = np.full(store.samples, -1)
    rows[samples] = np.arange(len(samples))
    word = 0
    for batch in plane_batches(store, variants) if len(samples) else ():
        _transpose(store.calls(batch), rows, planes, word)
        word += len(batch) // 64
    return planes


def planes_of(
    store: Store, variants: Integers, samples: Integers
) -> tuple[Integers, Integers, Integers]:
    """The planes of the distinct `samples`, those samples, and the row of each entry."""
    involved, rows = np.unique(samples, return_inverse=True)
    return read_planes(store, variants, involved), involved, rows.reshape(samples.shape)


def unpacked(planes: Integers) -> Integers:
    """The calls (samples, variants) of a few samples."""
    low, high = np.unpackbits(planes.view(np.uint8), axis=2).swapaxes(0, 1)
    return np.asarray(low + 2 * high)


def call_counts(calls: Integers) -> Integers:
    """How many of the samples have each dosage (3, variants), from their unpacked `calls`."""
    return np.stack([np.count_nonzero(calls == dosage, axis=0) for dosage in range(3)])


def count_pairs(planes: Integers, first: Integers, second: Integers) -> PairCounts:
    """For pairs of rows of `planes`."""
    counts = np.empty((len(PairCounts._fields), len(first)), np.int32)
    _count_pairs(
        planes, first.astype(np.int32, copy=False), second.astype(np.int32, copy=False), counts
    )
    return PairCounts(*counts)


@inlined
def compare(
    planes: Integers, a: int, b: int, start: int, words: int
) -> tuple[int, int, int, int, int]:
    """The fields of PairCounts for one pair, over some words."""
    shared = hets_a = hets_b = one_het = opposite = 0
    for step in range(words):
        # An unsigned index spares the check for a negative one, which would stop vectorisation.
        w = np.uint64(start + step)
        low_a, high_a = planes[a, 0, w], planes[a, 1, w]
        low_b, high_b = planes[b, 0, w], planes[b, 1, w]
        called = ~(low_a & high_a | low_b & high_b)
        shared += popcount(called)
        hets_a += popcount(called & low_a)
        hets_b += popcount(called & low_b)
        one_het += popcount(called & (low_a ^ low_b))
        opposite += popcount(~(low_a | low_b) & (high_a ^ high_b))
    return shared, hets_a, hets_b, one_het, opposite


@kernel
def _count_pairs(planes: Integers, first: Integers, second: Integers, counts: Integers) -> None:
    for pair in range(len(first)):
        found = compare(planes, first[pair], second[pair], 0, planes.shape[2])
        for field in range(len(found)):
            counts[field, pair] = found[field]


@inlined
def _transpose_bits(strip: Integers) -> None:
    """Transpose each column of (64, _STRIP_WORDS) as a 64 x 64 bit matrix, by swapping blocks."""
    width, mask = 32, np.uint64(0xFFFFFFFF)
    while width:
        shift = np.uint64(width)
        for row in range(64):
            if not row & width:
                upper, lower = strip[row], strip[row + width]
                for w in range(len(upper)):
                    swapped = (upper[w] >> shift ^ lower[w]) & mask
                    upper[w] ^= swapped << shift
                    lower[w] ^= swapped
        width >>= 1
        mask ^= mask << np.uint64(width)


@kernel
def _transpose(calls: Bytes, rows: Integers, planes: Integers, first_word: int) -> None:
    line_words = LINE_VARIANTS // 64
    strips = np.empty((line_words, 64, _STRIP_WORDS), np.uint64)
    strip_bytes = strips.view(np.uint8)
    for line in range(0, len(calls), LINE_VARIANTS):
        for start in range(0, len(rows), 32 * _STRIP_WORDS):
            for variant in range(LINE_VARIANTS):
                target = strip_bytes[variant >> 6, variant & 63]
                if line + variant < len(calls):
                    source = calls[line + variant, start >> 2 :]
                    for i in range(min(len(source), len(target))):
                        target[i] = source[i]
                else:
                    for i in range(len(target)):
                        target[i] = 0xFF
                if variant & 63 == 63:
                    _transpose_bits(strips[variant >> 6])
            for sample in range(min(32 * _STRIP_WORDS, len(rows) - start)):
                row = rows[start + sample]
                for bit in range(2 if row >= 0 else 0):
                    for w in range(line_words):
                        word = strips[w, 2 * (sample & 31) + bit, sample >> 5]
                        planes[row, bit, first_word + (line >> 6) + w] = word
