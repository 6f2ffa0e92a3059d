"""The standardised genotype matrix Z, streamed from a Panel and unpacked only if it is tiny."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from blockpca.genotypes import lookup
from blockpca.genotypes.codes import DOSAGE_OF_CALL, DOSAGE_OF_LEVEL, LEVELS_PER_ALLELE
from blockpca.genotypes.lookup import LANES, TABLE_ROWS, aligned_rows
from blockpca.genotypes.moments import alt_frequency, varies
from blockpca.genotypes.panel import SEGMENT_VARIANTS, Panel, Piece, per_strip, segment_variants
from blockpca.support.arrays import Floats, Integers, Mask
from blockpca.support.threads import in_order

# What each code of a piece's variants stands for, (variants, codes) or (codes,).
Values = Callable[[Piece], Floats]
# A panel this small stays in memory. Mapping its pieces would cost as much as multiplying them.
KEPT_GENOTYPES = 1 << 26
# With so few samples a look-up table costs more to fill than it saves, so floats are quicker.
UNPACKED_SAMPLES, UNPACKED_GENOTYPES = 512, 1 << 23


def standardisation(moments: Integers, scaling: str) -> tuple[Floats, Floats]:
    """Each variant's mean dosage, and the factor applied after centring: 0 without variance."""
    frequency = np.nan_to_num(alt_frequency(moments))
    return 2 * frequency, scaling_factor(frequency, varies(moments), scaling)


def scaling_factor(frequency: Floats, used: Mask, scaling: str) -> Floats:
    frequency = np.where(used, frequency, 0.5)
    return used * ((2 * frequency * (1 - frequency)) ** -0.5 if scaling == "binomial" else 1.0)


@dataclass(frozen=True)
class PackedMatrix:
    """A pca.Matrix: (dosage - mean) * factor, and 0 for a missing call."""

    panel: Panel
    rows: Integers  # (n,) which of the panel's samples, ascending
    mean: Floats  # (p,)
    factor: Floats  # (p,)
    threads: int = 1
    origin: int = 0  # the panel's column of variable 0

    precision = float(np.finfo(np.float32).eps)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.mean)

    def columns(self, start: int, stop: int) -> "PackedMatrix":
        part = slice(start, stop)
        return replace(
            self, mean=self.mean[part], factor=self.factor[part], origin=self.origin + start
        )

    def times(self, weights: Floats) -> Floats:
        return self._sample_sums(self._standardised, weights)

    def missing_times(self, weights: Floats) -> Floats:
        """Each sample's sum of `weights` (p, k) over the variants at which it has no call."""
        return self._sample_sums(_missing, weights)

    def called_sums(self, term: Callable[[Floats, Floats], Floats], weights: Floats) -> Floats:
        """Each sample's sum (n, k) of `weights` (p, k) times a `term` of dosage and mean dosage."""

        def values(piece: Piece) -> Floats:
            return np.nan_to_num(term(_dosages(piece), self.mean[self._part(piece), None]))

        return self._sample_sums(values, weights)

    def squared_norms(self) -> Floats:
        ones = np.ones((self.shape[1], 1))
        return self._sample_sums(lambda piece: self._standardised(piece) ** 2, ones)[:, 0]

    def transposed_times(self, vectors: Floats) -> Floats:
        return self._variant_sums(self._standardised, vectors)

    def squares_transposed_times(self, vectors: Floats) -> Floats:
        return self._variant_sums(lambda piece: self._standardised(piece) ** 2, vectors)

    def missing_transposed_times(self, vectors: Floats) -> Floats:
        """Each variant's sum of `vectors` (n, k) over the samples that have no call there."""
        return self._variant_sums(_missing, vectors)

    def gram_times(self, vectors: Floats) -> Floats:
        """Single precision in gives single precision out."""
        if self.shape[0] <= UNPACKED_SAMPLES and self.panel.genotypes <= UNPACKED_GENOTYPES:
            image = self._unpacked.T @ (self._unpacked @ vectors.astype(np.float32, copy=False))
            return image.astype(vectors.dtype, copy=False)

        def product(lanes: Floats) -> Floats:
            spread = self._spread(lanes)

            def add(piece: Piece, sums: Floats) -> None:
                strips, values = self._strips(piece), _padded(piece, self._standardised(piece))
                lookup.gather(strips, values, _scatter(strips, values, spread), _TABLES.rows, sums)

            return self._total(add, vectors.dtype)

        return _by_lanes(product, vectors, self.shape[0], vectors.dtype)

    def gram(self) -> Floats:
        def work(piece: Piece) -> Floats:
            decoded = self._decoded(piece, self._standardised)
            return decoded.T @ decoded

        # BLAS has threads of its own.
        return sum(map(work, self._pieces), np.zeros((len(self.rows), len(self.rows))))

    def dense(self) -> Floats:
        parts = [self._decoded(piece, self._standardised) for piece in self._pieces]
        return np.concatenate(parts, dtype=np.float64).T

    def dosages(self) -> Floats:
        """(p, n) in float32, NaN where missing. For a small p only."""
        return np.concatenate([self._decoded(piece, _dosages) for piece in self._pieces])

    def moments(self) -> Integers:
        """The moments (p, 3) of the rows' dosages. For a few rows only."""

        def work(piece: Piece) -> Integers:
            levels = self._decoded(
                piece, lambda piece: np.rint(_dosages(piece) * LEVELS_PER_ALLELE)
            )
            called = ~np.isnan(levels)
            sums = [np.sum(part, axis=1, dtype=float, where=called) for part in (levels, levels**2)]
            return np.column_stack([called.sum(axis=1), *sums]).astype(np.int64)

        return np.concatenate(list(in_order(work, self._pieces, self.threads)))

    @cached_property
    def _unpacked(self) -> Floats:
        """Z' in float32."""
        return np.concatenate([self._decoded(piece, self._standardised) for piece in self._pieces])

    @cached_property
    def _pieces(self) -> list[Piece]:
        return list(self.panel.pieces(self.origin, self.origin + self.shape[1]))

    @property
    def _picks_rows(self) -> bool:
        """Picking rows costs a copy, so with most of them wanted the others just count as zero."""
        return len(self.rows) < 0.75 * self.panel.samples

    def _part(self, piece: Piece) -> slice:
        return slice(piece.start - self.origin, piece.stop - self.origin)

    def _standardised(self, piece: Piece) -> Floats:
        part, dosages = self._part(piece), _dosages(piece)
        values = np.empty((piece.stop - piece.start, len(dosages)), np.float32)
        lookup.standardise(dosages, self.mean[part], self.factor[part], values)
        return values

    @cached_property
    def _kept(self) -> dict[Piece, Integers]:
        return {}

    def _strips(self, piece: Piece) -> Integers:
        if piece in self._kept:
            return self._kept[piece]
        strips = _picked(piece, self.rows) if self._picks_rows else piece.read()
        if self.panel.genotypes <= KEPT_GENOTYPES:
            # A copy, since each mapping holds a file open.
            strips = self._kept[piece] = strips.copy()
            strips.flags.writeable = False
        return strips

    def _decoded(self, piece: Piece, values: Values) -> Floats:
        padded = _padded(piece, values(piece))
        decoded = np.empty((len(padded), len(self.rows)), np.float32)
        lookup.decode(_picked(piece, self.rows), padded, decoded)
        return decoded[_slots(piece)]

    def _zero_rows(self) -> Floats:
        return aligned_rows(len(self.rows) if self._picks_rows else self.panel.samples)

    def _spread(self, lanes: Floats) -> Floats:
        spread = self._zero_rows()
        rows = slice(None) if len(spread) == len(self.rows) else self.rows
        spread[rows, : lanes.shape[1]] = lanes
        return spread

    def _total(self, add: Callable[[Piece, Floats], None], dtype: DTypeLike = float) -> Floats:
        """Each row's sum (n, LANES) of what the pieces `add`."""
        # With very many samples, sums for each short segment would cost as much as its product.
        step = SEGMENT_VARIANTS // segment_variants(self.panel.samples)

        def work(first: int) -> Floats:
            sums = self._zero_rows()
            for piece in self._pieces[first : first + step]:
                add(piece, sums)
            return sums

        parts = in_order(work, range(0, len(self._pieces), step), self.threads)
        total = next(parts).astype(dtype, copy=False)
        for part in parts:
            total += part
        return total if len(total) == len(self.rows) else total.take(self.rows, axis=0)

    def _variant_sums(self, values: Values, vectors: Floats) -> Floats:
        def product(lanes: Floats) -> Floats:
            spread = self._spread(lanes)

            def work(piece: Piece) -> Floats:
                padded = _padded(piece, values(piece))
                return _scatter(self._strips(piece), padded, spread)[_slots(piece)]

            return np.concatenate(list(in_order(work, self._pieces, self.threads)))

        return _by_lanes(product, vectors, self.shape[1])

    def _sample_sums(self, values: Values, weights: Floats) -> Floats:
        def product(lanes: Floats) -> Floats:
            def add(piece: Piece, sums: Floats) -> None:
                padded = _padded(piece, values(piece))
                rows = aligned_rows(len(padded))
                rows[_slots(piece), : lanes.shape[1]] = lanes[self._part(piece)]
                lookup.gather(self._strips(piece), padded, rows, _TABLES.rows, sums)

            return self._total(add)

        return _by_lanes(product, weights, self.shape[0])


def _by_lanes(
    product: Callable[[Floats], Floats], columns: Floats, length: int, dtype: DTypeLike = float
) -> Floats:
    if columns.shape[1] == LANES:
        return product(columns).astype(dtype, copy=False)
    result = np.empty((length, columns.shape[1]), dtype)
    for start in range(0, columns.shape[1], LANES):
        lanes = columns[:, start : start + LANES]
        result[:, start : start + LANES] = product(lanes)[:, : lanes.shape[1]]
    return result


def _dosages(piece: Piece) -> Floats:
    """The dosage of each code. The last code is the missing one."""
    return DOSAGE_OF_LEVEL if piece.fractional else DOSAGE_OF_CALL


def _missing(piece: Piece) -> Floats:
    return np.isnan(_dosages(piece)) * 1.0


def _slots(piece: Piece) -> slice:
    return slice(piece.skipped, piece.skipped + piece.stop - piece.start)


def _padded(piece: Piece, values: Floats) -> Floats:
    shape = piece.count * per_strip(piece.fractional), values.shape[-1]
    if values.shape == shape:
        return values.astype(np.float32, copy=False)
    padded = np.zeros(shape, np.float32)
    padded[_slots(piece)] = values
    return padded


def _picked(piece: Piece, rows: Integers) -> Integers:
    strips = piece.read().take(rows, axis=1)
    # Like the mapped strips, so that the kernels are compiled once.
    strips.flags.writeable = False
    return strips


class _Tables(threading.local):
    """Each thread's own. `scatter` leaves its buckets at zero."""

    def __init__(self) -> None:
        self.buckets, self.rows = aligned_rows(8 * TABLE_ROWS), aligned_rows(4 * TABLE_ROWS)


_TABLES = _Tables()


def _scatter(strips: Integers, values: Floats, vectors: Floats) -> Floats:
    out = aligned_rows(len(values))
    lookup.scatter(strips, values, vectors, _TABLES.buckets, out)
    return out
