"""Pairs of related samples."""

from dataclasses import dataclass

import numpy as np

from blockpca.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Pairs:
    """Arrays have one entry per pair, and shares are of the variants called in both samples."""

    first: Integers  # the store's sample index; first < second
    second: Integers
    kinship: Floats  # 0.5 for duplicates, 0.25 for first-degree relatives
    ibs0: Floats  # share of opposite homozygotes
    identical: Floats  # share of equal calls
    variants: Integers  # called in both
    king: Mask  # whether the kinship is KING-robust, rather than from the distance between lines
    notes: list[str]  # sentences for the summary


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
