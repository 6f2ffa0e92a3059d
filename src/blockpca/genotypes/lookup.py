"""Products of packed genotypes with 16 vectors, by table look-up.

A strip is one uint32 per sample. Each of its four bytes holds four calls, or one level. Four calls
have 256 states, so Z'Q adds each sample's row of Q into one of 256 buckets, and Z W reads each
sample's row from a table of 256. Levels are multiplied one by one. `values` (variants, codes) gives
the number that each code stands for, so centring, scaling and missing calls cost nothing.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

from blockpca.support.arrays import Floats, Integers, aligned_zeros
from blockpca.support.compiled import inlined, kernel

LANES = 16
# Tables are this many rows apart, so that their busiest rows fall into different cache sets.
TABLE_ROWS = 256 + 19
# Samples per visit of a strip, whose rows stay in cache. It also bounds a bucket's float32 terms.
TILE = 1 << 14
# Levels need no table, so their visits can be shorter.
LEVEL_TILE = 1 << 10
# Where a row fits one register, additions to a table wait for each other, and a second strip's fill
# the gaps. Elsewhere its tables only crowd the cache. The sums are the same.
STRIPS_AT_ONCE = 2 if "+avx512f" in get_host_cpu_features() else 1


def aligned_rows(count: int) -> Floats:
    """Zeros (count, LANES) whose rows are whole cache lines."""
    return aligned_zeros((count, LANES), np.float32)


class _Row(numba.types.Type):
    """LANES floats in registers. A plain loop over them does not vectorise."""


_ROW = _Row("Row")
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@register_model(_Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def _load(_typing: Any, rows: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _ROW(rows, numba.int64), emit


@intrinsic
def _store(_typing: Any, rows: Any, index: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return numba.void(rows, numba.int64, _ROW), emit


@intrinsic
def _add(_typing: Any, left: Any, right: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["contract"])

    return _ROW(_ROW, _ROW), emit


@intrinsic
def _scaled(_typing: Any, row: Any, factor: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[1], cgutils.int32_t(0))
        everywhere = ir.VectorType(cgutils.int32_t, LANES)(None)
        factors = builder.shuffle_vector(first, first, everywhere)
        return builder.fmul(arguments[0], factors, flags=["contract"])

    return _ROW(_ROW, numba.float32), emit


@intrinsic
def _zero(_typing: Any) -> Any:
    return _ROW(), lambda *_: _VECTOR(None)


@inlined
def _add_to(rows: Floats, index: int, row: Any) -> None:
    _store(rows, index, _add(_load(rows, index), row))


@inlined
def _add_to_buckets(work: Floats, table: int, word: int, row: Any) -> None:
    _add_to(work, table + (word & 255), row)
    _add_to(work, table + TABLE_ROWS + (word >> 8 & 255), row)
    _add_to(work, table + 2 * TABLE_ROWS + (word >> 16 & 255), row)
    _add_to(work, table + 3 * TABLE_ROWS + (word >> 24), row)


@kernel
def scatter(strips: Integers, values: Floats, vectors: Floats, work: Floats, out: Floats) -> None:
    """Add Z'Q to `out` (variants, LANES). `work` holds 8 * TABLE_ROWS rows of zeros."""
    count, samples = strips.shape
    if values.shape[1] > 4:
        _scatter_levels(strips, values, vectors, out)
        return
    for start in range(0, samples, TILE):
        for strip in range(0, count, STRIPS_AT_ONCE):
            words = strips[strip, start : start + TILE]
            others = strips[min(strip + 1, count - 1), start : start + TILE]
            for i in range(len(words)):
                row = _load(vectors, start + i)
                _add_to_buckets(work, 0, np.int64(words[i]), row)
                if STRIPS_AT_ONCE > 1:
                    _add_to_buckets(work, 4 * TABLE_ROWS, np.int64(others[i]), row)
            if strip + STRIPS_AT_ONCE > count:
                for spare in range(4 * TABLE_ROWS, 8 * TABLE_ROWS):
                    _store(work, spare, _zero())
            for byte in range(4 * min(count - strip, STRIPS_AT_ONCE)):
                table, size = byte * TABLE_ROWS, 256
                # Sum the lowest variant out of the buckets, which leaves a table for the others.
                for variant in range(16 * strip + 4 * byte, 16 * strip + 4 * byte + 4):
                    size //= 4
                    _add_to(out, variant, _sum_buckets(work, table, size, values, variant))
                _store(work, table, _zero())


@inlined
def _scatter_levels(strips: Integers, values: Floats, vectors: Floats, out: Floats) -> None:
    for start in range(0, strips.shape[1], LEVEL_TILE):
        for strip in range(len(strips)):
            levels, own = (
                strips[strip, start : start + LEVEL_TILE].view(np.uint8),
                values[4 * strip :],
            )
            sum0, sum1, sum2, sum3 = _zero(), _zero(), _zero(), _zero()
            for i in range(len(levels) // 4):
                row = _load(vectors, start + i)
                sum0 = _add(sum0, _scaled(row, own[0, levels[4 * i]]))
                sum1 = _add(sum1, _scaled(row, own[1, levels[4 * i + 1]]))
                sum2 = _add(sum2, _scaled(row, own[2, levels[4 * i + 2]]))
                sum3 = _add(sum3, _scaled(row, own[3, levels[4 * i + 3]]))
            _add_to(out, 4 * strip, sum0)
            _add_to(out, 4 * strip + 1, sum1)
            _add_to(out, 4 * strip + 2, sum2)
            _add_to(out, 4 * strip + 3, sum3)


@inlined
def _sum_buckets(work: Floats, table: int, size: int, values: Floats, variant: int) -> Any:
    sum0, sum1, sum2, sum3 = _zero(), _zero(), _zero(), _zero()
    for rest in range(size):
        at = table + 4 * rest
        a, b, c, d = _load(work, at), _load(work, at + 1), _load(work, at + 2), _load(work, at + 3)
        for code in range(4):
            _store(work, at + code, _zero())
        _store(work, table + rest, _add(_add(a, b), _add(c, d)))
        sum0, sum1, sum2, sum3 = _add(sum0, a), _add(sum1, b), _add(sum2, c), _add(sum3, d)
    low = _add(_scaled(sum0, values[variant, 0]), _scaled(sum1, values[variant, 1]))
    return _add(low, _add(_scaled(sum2, values[variant, 2]), _scaled(sum3, values[variant, 3])))


@kernel
def gather(strips: Integers, values: Floats, weights: Floats, work: Floats, out: Floats) -> None:
    """Add Z W to `out` (samples, LANES). `work` holds 4 * TABLE_ROWS rows."""
    count, samples = strips.shape
    if values.shape[1] > 4:
        _gather_levels(strips, values, weights, out)
        return
    for start in range(0, samples, TILE):
        for strip in range(count):
            for byte in range(4):
                table, size = byte * TABLE_ROWS, 1
                _store(work, table, _zero())
                for variant in range(16 * strip + 4 * byte, 16 * strip + 4 * byte + 4):
                    # Code 0 comes last, because it overwrites the rows that the others extend.
                    for code in range(3, -1, -1):
                        term = _scaled(_load(weights, variant), values[variant, code])
                        for rest in range(table, table + size):
                            _store(work, rest + code * size, _add(_load(work, rest), term))
                    size *= 4
            words = strips[strip, start : start + TILE]
            for i in range(len(words)):
                word = np.int64(words[i])
                low = _add(_load(work, word & 255), _load(work, TABLE_ROWS + (word >> 8 & 255)))
                high = _add(
                    _load(work, 2 * TABLE_ROWS + (word >> 16 & 255)),
                    _load(work, 3 * TABLE_ROWS + (word >> 24)),
                )
                _add_to(out, start + i, _add(low, high))


@inlined
def _gather_levels(strips: Integers, values: Floats, weights: Floats, out: Floats) -> None:
    for start in range(0, strips.shape[1], LEVEL_TILE):
        for strip in range(len(strips)):
            levels, own = (
                strips[strip, start : start + LEVEL_TILE].view(np.uint8),
                values[4 * strip :],
            )
            row0, row1 = _load(weights, 4 * strip), _load(weights, 4 * strip + 1)
            row2, row3 = _load(weights, 4 * strip + 2), _load(weights, 4 * strip + 3)
            for i in range(len(levels) // 4):
                total = _add(_load(out, start + i), _scaled(row0, own[0, levels[4 * i]]))
                total = _add(total, _scaled(row1, own[1, levels[4 * i + 1]]))
                total = _add(total, _scaled(row2, own[2, levels[4 * i + 2]]))
                _store(out, start + i, _add(total, _scaled(row3, own[3, levels[4 * i + 3]])))


@kernel
def standardise(dosages: Floats, mean: Floats, factor: Floats, values: Floats) -> None:
    """Write the `values` (variants, codes) of Z. The last code is the missing one."""
    for variant in range(len(values)):
        row, centre, scale = values[variant], mean[variant], factor[variant]
        for code in range(len(row)):
            row[code] = (dosages[code] - centre) * scale
        row[-1] = 0


@kernel
def decode(strips: Integers, values: Floats, out: Floats) -> None:
    """Write Z' to `out` (variants, samples)."""
    codes = values.shape[1]
    per_strip, bits = (16, 2) if codes == 4 else (4, 8)
    for variant in range(len(out)):
        words, shift = strips[variant // per_strip], variant % per_strip * bits
        for i in range(len(words)):
            out[variant, i] = values[variant, np.uint64(words[i] >> shift & codes - 1)]
