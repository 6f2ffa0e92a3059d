"""Ruling out nearly all pairs of samples without counting all their variants.

The sieve counts one sample's mismatches with a tile of 512 others at once, on a few thousand
common variants. A mismatch is 2 for opposite homozygotes, and 1 where the sample is heterozygous
and the other is not. A pair with kinship k, up to 1/4, has at most (1 - 2k) mismatches for each
heterozygous call of the sample. Counters are bit-sliced, so no popcount is needed.

Pairs that pass are compared on a larger panel, step by step, until they are clearly unrelated.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from blockpca.arrays import Floats, Integers
from blockpca.compiled import inlined, kernel, popcount
from blockpca.genotypes.codes import LEVELS_PER_ALLELE, MISSING_LEVEL
from blockpca.genotypes.kinship_scale import NOISE
from blockpca.genotypes.rows import unpack_calls
from blockpca.genotypes.sample_planes import compare, read_planes, tally
from blockpca.genotypes.store import Store

# A tile's table, three rows of 64 bytes per variant, then fits an L2 cache of 512 kB.
SIEVE_VARIANTS = 2560
# Standard errors by which a pair must fall short of the threshold to be ruled out.
SIEVE_MARGIN = 3.0
PANEL_MARGIN = 4.0

_TILE_WORDS = 8
_TILE = 64 * _TILE_WORDS
_STEP_WORDS = 32
_ADDED_BITS = 6
_ADDED_ROWS = 1 << _ADDED_BITS
# The counter's bit that is set once a pair has too many mismatches.
_OVERFLOW_BIT = (2 * SIEVE_VARIANTS).bit_length()
_ONE = np.uint64(1)


@dataclass(frozen=True)
class Sieve:
    planes: Integers  # (n, 2, words)
    # (tiles, 3 * variants + 1, _TILE_WORDS): who mismatches each call; the last row is empty.
    tables: Integers
    limits: Integers  # (n,) the most mismatches that a relative of the sample may have


def build_sieve(
    store: Store, variants: Integers, samples: Integers, *, spread: Floats, threshold: float
) -> Sieve:
    """Samples with a `spread` (on these variants) must come before those without."""
    threshold = min(threshold, 0.25)
    planes = read_planes(store, variants, samples)
    own = tally(planes, np.arange(len(samples)), np.arange(len(samples)))
    scale = np.where(spread > 0, spread * own.shared, own.first_hets)
    limits = (1 - 2 * threshold) * scale + 2 * SIEVE_MARGIN * NOISE * np.sqrt(scale)
    limits += np.where(spread > 0, own.first_hets / 2, 0)
    limits = np.minimum(limits, 2 * SIEVE_VARIANTS).astype(np.int64)
    return Sieve(planes, _tables(store, variants, samples, 1 - 2 * threshold), limits)


def _tables(store: Store, variants: Integers, samples: Integers, allowance: float) -> Integers:
    tiles = -(-len(samples) // _TILE)
    shape = (tiles, 3 * len(variants) + 1, _TILE_WORDS)
    memory = np.zeros(np.prod(shape) + _TILE_WORDS, np.uint64)
    aligned = memory[-memory.ctypes.data % 64 // 8 :]
    tables = aligned[: np.prod(shape)].reshape(shape)
    padded = np.pad(samples, (0, tiles * _TILE - len(samples)))
    # A missing call mismatches as often as a pair at the threshold may, so it favours no outcome.
    charged = np.diff(np.floor(allowance * np.arange(len(variants) + 1))) > 0
    for places in store.batches(np.arange(len(variants))):
        levels = unpack_calls(store.calls(variants[places]), store.samples).take(padded, axis=1)
        ref, alt, absent = (
            np.packbits(levels == level, axis=1, bitorder="little").view(np.uint64)
            for level in (0, 2 * LEVELS_PER_ALLELE, MISSING_LEVEL)
        )
        for call, rows in enumerate([alt, ref | alt | absent * charged[places, None], ref]):
            tables[:, 3 * places + call] = rows.reshape(len(places), tiles, -1).swapaxes(0, 1)
    return tables


def likely_relatives(
    sieve: Sieve, panel: Integers, band: range, *, spread: Floats, threshold: float, most: int
) -> Integers:
    """For each sample of the band, the later ones that may reach the threshold.

    The result has shape (len(band), most), is padded with -1, and holds the closest if too many.
    """
    partners = np.full((len(band), most), -1, np.int32)
    ranks = np.full(partners.shape, -np.inf, np.float32)
    rows = np.full((len(band), 2, SIEVE_VARIANTS), sieve.tables.shape[1] - 1, np.uint16)
    lengths = np.zeros((len(band), 2), np.int64)
    _list_rows(sieve.planes[band.start : band.stop], rows, lengths)
    _screen(
        sieve.tables,
        rows,
        lengths,
        sieve.limits,
        band.start,
        panel,
        spread,
        float(threshold),
        partners,
        ranks,
    )
    return partners


@kernel
def _list_rows(planes: Integers, rows: Integers, lengths: Integers) -> None:
    """Each sample's rows of the tables: those of heterozygous calls, then of homozygous ones."""
    for sample in range(len(planes)):
        for variant in range(64 * planes.shape[2]):
            w, bit = variant >> 6, np.uint64(variant & 63)
            low = np.int64(planes[sample, 0, w] >> bit & _ONE)
            call = low + 2 * np.int64(planes[sample, 1, w] >> bit & _ONE)
            if call < 3:
                rows[sample, 1 - low, lengths[sample, 1 - low]] = 3 * variant + call
                lengths[sample, 1 - low] += 1


@intrinsic
def _add_rows(_context: Any, table: Any, rows: Any, counter: Any) -> Any:
    """Add _ADDED_ROWS `rows` of the table to a bit-sliced counter, through carry-save adders."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, rows, counter = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        index = ir.IntType(64)
        vector = ir.VectorType(ir.IntType(64), _TILE_WORDS)

        def address(array: Any, row: Any) -> Any:
            return builder.gep(builder.bitcast(array, vector.as_pointer()), [row])

        places = [address(counter, index(bit)) for bit in range(_OVERFLOW_BIT + 1)]
        low_bits = [builder.load(place, align=8) for place in places[:_ADDED_BITS]]

        def carry_into(bit: int, first: int) -> Any:
            if bit == 0:
                row = builder.zext(builder.load(builder.gep(rows, [index(first)])), index)
                return builder.load(address(table, row), align=8)
            a, b = carry_into(bit - 1, first), carry_into(bit - 1, first + (1 << bit - 1))
            odd, held = builder.xor(a, b), low_bits[bit - 1]
            low_bits[bit - 1] = builder.xor(odd, held)
            return builder.or_(builder.and_(a, b), builder.and_(odd, held))

        carry = carry_into(_ADDED_BITS, 0)
        for place, bits in zip(places, low_bits, strict=False):
            builder.store(bits, place, align=8)
        for place in places[_ADDED_BITS:]:
            held = builder.load(place, align=8)
            builder.store(builder.xor(held, carry), place, align=8)
            carry = builder.and_(held, carry)
        return context.get_dummy_value()

    return numba.void(table, rows, counter), emit


@inlined
def _rank(panel: Integers, spread: Floats, a: int, b: int, bar: float) -> float:
    """A cautious kinship on the panel, or -inf as soon as it is clearly below `bar`."""
    shared = hets_a = hets_b = distance = 0
    rank = -np.inf
    for start in range(0, panel.shape[2], _STEP_WORDS):
        found = compare(panel, a, b, start, min(_STEP_WORDS, panel.shape[2] - start))
        shared, hets_a, hets_b = shared + found[0], hets_a + found[1], hets_b + found[2]
        distance += found[3] + 4 * found[4]
        scale = min(
            spread[a] * shared if spread[a] else hets_a, spread[b] * shared if spread[b] else hets_b
        )
        if scale > 0:
            kinship, error = 0.5 - distance / (4 * scale), NOISE / np.sqrt(scale)
            if kinship + PANEL_MARGIN * error < bar:
                return -np.inf
            rank = kinship - error
    return rank


@inlined
def _replace_least(ranks: Floats, partners: Integers, rank: float, partner: int) -> None:
    """`ranks` is a heap with its least entry first."""
    place = 0
    while 2 * place + 1 < len(ranks):
        child = 2 * place + 1
        if child + 1 < len(ranks) and ranks[child + 1] < ranks[child]:
            child += 1
        if ranks[child] >= rank:
            break
        ranks[place], partners[place] = ranks[child], partners[child]
        place = child
    ranks[place], partners[place] = rank, partner


@kernel
def _screen(
    tables: Integers,
    rows: Integers,
    lengths: Integers,
    limits: Integers,
    first: int,
    panel: Integers,
    spread: Floats,
    threshold: float,
    partners: Integers,
    ranks: Floats,
) -> None:
    counter = np.zeros((_OVERFLOW_BIT + 2, _TILE_WORDS), np.uint64)
    for tile in range(first // _TILE, len(tables)):
        table = tables[tile]
        for member in range(len(rows)):
            sample = first + member
            head_start = (1 << _OVERFLOW_BIT) - 1 - limits[sample]
            for bit in range(len(counter)):
                for w in range(_TILE_WORDS):
                    counter[bit, w] = -(head_start >> bit & 1)
            for homozygous in range(2):
                for start in range(0, lengths[member, homozygous], _ADDED_ROWS):
                    _add_rows(table, rows[member, homozygous, start:], counter[homozygous:])
            for w in range(_TILE_WORDS):
                passed = ~counter[_OVERFLOW_BIT, w]
                while passed:
                    other = _TILE * tile + 64 * w + popcount(~passed & (passed - _ONE))
                    passed &= passed - _ONE
                    if sample < other < len(panel):
                        least = ranks[member, 0]
                        rank = _rank(panel, spread, sample, other, max(threshold, least))
                        if rank > least:
                            _replace_least(ranks[member], partners[member], rank, other)
