"""Finding bytes in text, 32 at a time. The text must end in PADDING, which may be looked into."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from blockpca.arrays import Bytes, Integers
from blockpca.compiled import inlined, kernel

TAB, NEWLINE, RETURN, SPACE, QUOTE, HASH, PLUS, COMMA, MINUS, DOT = b'\t\n\r "#+,-.'
SLASH, ZERO, NINE, COLON, BAR = b"/09:|"
WIDTH = 32
PADDING = bytes(WIDTH)


@intrinsic
def _first_match(_context: Any, text: Any, at: Any, byte: Any) -> Any:
    """How far from `at` the byte first occurs, or WIDTH if not within WIDTH bytes."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        array, start = context.make_array(text)(context, builder, arguments[0]), arguments[1]
        if context.enable_boundscheck:
            for index in start, builder.add(start, start.type(WIDTH - 1)):
                cgutils.do_boundscheck(context, builder, index, array.nitems)
        vector, bits = ir.VectorType(ir.IntType(8), WIDTH), ir.IntType(WIDTH)
        address = builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())
        one = builder.insert_element(vector(None), arguments[2], bits(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), WIDTH)(None))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1), wanted)
        distance = builder.cttz(builder.bitcast(equal, bits), ir.IntType(1)(0))
        return builder.zext(distance, start.type)

    return numba.int64(text, numba.int64, numba.uint8), emit


@inlined
def find(text: Bytes, at: int, stop: int, byte: int) -> int:
    """The first place of the byte from `at` on, or `stop`."""
    while at < stop:
        distance = _first_match(text, at, np.uint8(byte))
        if distance < WIDTH:
            return min(at + distance, stop)
        at += WIDTH
    return stop


def line_ends(text: Bytes) -> Integers:
    # Only the pages that get written cost memory.
    ends = np.empty(len(text), np.int32)
    return ends[: _line_ends(text, ends)].copy()


@kernel
def _line_ends(text: Bytes, ends: Integers) -> int:
    count, stop = 0, len(text) - WIDTH
    at = find(text, 0, stop, NEWLINE)
    while at < stop:
        ends[count] = at
        count += 1
        at = find(text, at + 1, stop, NEWLINE)
    return count
