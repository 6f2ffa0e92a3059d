"""The variants and samples of a PCA, repacked on disk as strips (see lookup.py)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from blockpca.genotypes.rows import call_words, count_calls, count_levels
from blockpca.genotypes.store import Store, map_bytes
from blockpca.support.arrays import Bytes, Integers, Mask
from blockpca.support.compiled import kernel

# A segment is one thread's unit of work, and all that a pass holds in memory per thread.
SEGMENT_VARIANTS = 2048
SEGMENT_GENOTYPES = 1 << 27


def segment_variants(samples: int) -> int:
    return min(SEGMENT_VARIANTS, max(64, SEGMENT_GENOTYPES // samples // 16 * 16))


def per_strip(fractional: bool) -> int:
    return 4 if fractional else 16


@dataclass(frozen=True)
class Piece:
    """The strips that hold columns `start` to `stop`."""

    path: str
    offset: int
    samples: int
    fractional: bool
    start: int
    stop: int
    skipped: int  # variants in the first strip that come before `start`

    @property
    def count(self) -> int:
        return -(-(self.skipped + self.stop - self.start) // per_strip(self.fractional))

    def read(self) -> Integers:
        """(strips, samples), read-only."""
        data = map_bytes(self.path, self.offset, self.offset + 4 * self.samples * self.count)
        return data.view(np.uint32).reshape(self.count, self.samples)


@dataclass(frozen=True)
class Panel:
    """Segments of adjacent columns. A segment holds levels if any of its variants is fractional."""

    paths: list[str]
    samples: int
    file: Integers  # (segments,) index into `paths`
    offset: Integers  # (segments,) in bytes
    fractional: Mask  # (segments,)
    edges: Integers  # (segments + 1,) in columns

    @property
    def genotypes(self) -> int:
        return self.samples * int(self.edges[-1])

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        first = int(np.searchsorted(self.edges, start, side="right")) - 1
        for segment in range(first, int(np.searchsorted(self.edges, stop))):
            origin, fractional = int(self.edges[segment]), bool(self.fractional[segment])
            begin, end = max(start, origin), min(stop, int(self.edges[segment + 1]))
            strips, skipped = divmod(begin - origin, per_strip(fractional))
            offset = int(self.offset[segment]) + 4 * self.samples * strips
            path = self.paths[self.file[segment]]
            yield Piece(path, offset, self.samples, fractional, begin, end, skipped)


def plan_panel(path: str, fractional: Mask, block_edges: Integers, samples: int) -> Panel:
    """Lay out one file. Segments follow the blocks alone, so sharding changes no sum."""
    starts = [
        np.arange(start, stop, segment_variants(samples)) for start, stop in pairwise(block_edges)
    ]
    edges = np.concatenate([*starts, block_edges[-1:]])
    levels = np.array([fractional[start:stop].any() for start, stop in pairwise(edges)], np.bool_)
    sizes = 4 * samples * -(-np.diff(edges) // np.where(levels, per_strip(True), per_strip(False)))
    Path(path).write_bytes(b"")
    return Panel(
        [path], samples, np.zeros(len(sizes), np.int64), sizes.cumsum() - sizes, levels, edges
    )


def join_panels(panels: Sequence[Panel], paths: Sequence[str]) -> Panel:
    """Panels of one file each, side by side."""
    widths = np.concatenate([np.diff(panel.edges) for panel in panels])
    return Panel(
        list(paths),
        panels[0].samples,
        np.repeat(np.arange(len(panels)), [len(panel.file) for panel in panels]),
        np.concatenate([panel.offset for panel in panels]),
        np.concatenate([panel.fractional for panel in panels]),
        np.concatenate([[0], widths.cumsum()]),
    )


def repack(
    piece: Piece, store: Store, variants: Integers, *, held: Mask, counted: Mask
) -> Integers:
    """Write a whole segment for the `held` samples. Returns the moments over the `counted` ones."""
    if piece.fractional:
        levels = store.levels(variants)
        moments, strips = count_levels(levels, counted)[0], level_strips(levels)
    else:
        words = call_words(store.calls(variants))
        moments = count_calls(words.view(np.uint8), counted)[0]
        strips = np.empty((piece.count, store.samples), np.uint32)
        _call_strips(words.view(np.uint32), strips)
    with Path(piece.path).open("r+b") as file:
        file.seek(piece.offset)
        file.write((strips if held.all() else strips.compress(held, axis=1)).data)
    return moments


def level_strips(levels: Bytes) -> Integers:
    strips = np.zeros((-(-len(levels) // 4), levels.shape[1], 4), np.uint8)
    for byte in range(4):
        strips[: len(levels[byte::4]), :, byte] = levels[byte::4]
    return strips.view(np.uint32)[:, :, 0]


@kernel
def _call_strips(words: Integers, strips: Integers) -> None:
    """Transpose squares of 16 variants by 16 samples, by swapping ever smaller corners."""
    variants, width = words.shape
    square = np.empty((16, width), np.uint32)
    for strip in range(len(strips)):
        for row in range(16):
            # The last strip is filled up with copies, whose values are zero.
            source, target = words[min(16 * strip + row, variants - 1)], square[row]
            for w in range(width):
                target[w] = source[w]
        step, mask = 8, 0x0000FFFF
        while step:
            shift, corner = np.uint32(2 * step), np.uint32(mask)
            for row in range(16):
                if row & step == 0:
                    upper, lower = square[row], square[row + step]
                    for w in range(width):
                        swapped = np.uint32((np.uint32(upper[w] >> shift) ^ lower[w]) & corner)
                        upper[w] ^= swapped << shift
                        lower[w] ^= swapped
            mask ^= mask << step & 0xFFFFFFFF
            step //= 2
        target = strips[strip]
        for i in range(len(target)):
            target[i] = square[np.uint64(i & 15), np.uint64(i >> 4)]
