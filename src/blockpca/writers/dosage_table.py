"""dosages.tsv.gz: a row per variant, a column per sample."""

from pathlib import Path

import numpy as np
from isal import igzip

from blockpca.genotypes.codes import DOSAGE_OF_LEVEL
from blockpca.genotypes.converted import Converted
from blockpca.genotypes.status import VariantStatus
from blockpca.support.arrays import Bytes, Integers
from blockpca.support.compiled import kernel
from blockpca.support.progress import Progress
from blockpca.support.text_columns import pasted
from blockpca.support.threads import in_order
from blockpca.writers.fates import label_cells

_BATCH_DOSAGES = 1 << 20
_COMPRESSION_LEVEL = 2
_NEWLINE = ord("\n")
_CELLS = [
    "\tNA" if np.isnan(dosage) else f"\t{round(dosage, 4):g}" for dosage in DOSAGE_OF_LEVEL.tolist()
]
# Each level's cell in the first bytes of a word, and its length.
_WORDS = np.array(_CELLS, "S8").view(np.uint64)
_LENGTHS = np.array([len(cell) for cell in _CELLS], np.uint64)


def write_dosages(path: str | Path, cohort: Converted, *, threads: int) -> None:
    """Write the records that have dosages. Each batch is a gzip member of its own."""
    variants = np.flatnonzero(cohort.counts.status == VariantStatus.USED)
    size = max(1, _BATCH_DOSAGES // (cohort.store.samples + 16))

    def compressed(start: int) -> bytes:
        batch = variants[start : start + size]
        heads = pasted(*label_cells(cohort.loci, cohort.text, batch))
        levels = cohort.store.levels(batch)
        text = np.empty(len(heads) + 8 * levels.size + 8, np.uint8)
        # A word at every byte, so that a cell is written in one move.
        words = np.ndarray(len(text) - 7, np.uint64, text.data, strides=(1,))
        length = _format(heads, levels, text, words)
        return bytes(igzip.compress(text[:length].data, _COMPRESSION_LEVEL, mtime=0))

    header = "\t".join(["chrom", "pos", "id", "ref", "alt", *cohort.samples.name]) + "\n"
    progress = Progress("Writing dosages")
    starts = range(0, len(variants), size)
    with Path(path).open("wb") as file:
        file.write(igzip.compress(header.encode(), _COMPRESSION_LEVEL, mtime=0))
        for start, member in zip(starts, in_order(compressed, starts, threads), strict=True):
            file.write(member)
            progress.say(f"{start:,} of {len(variants):,} variants", start / len(variants))


@kernel
def _format(heads: Bytes, levels: Bytes, text: Bytes, words: Integers) -> int:
    one = np.uint64(1)
    read, at = 0, np.uint64(0)
    for variant in range(len(levels)):
        while heads[read] != _NEWLINE:
            text[at] = heads[read]
            read += 1
            at += one
        read += 1
        for level in levels[variant]:
            words[at] = _WORDS[level]
            at += _LENGTHS[level]
        text[at] = _NEWLINE
        at += one
    return int(at)
