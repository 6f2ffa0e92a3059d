"""The plan of the first fit: its samples, its variants and their blocks."""

from dataclasses import dataclass

import numpy as np

from blockpca.pca.fit import Layout
from blockpca.pca.projection import Kin
from blockpca.selection.pairs import Pairs
from blockpca.selection.qc import Selection
from blockpca.selection.unrelated import Unrelated
from blockpca.support import records
from blockpca.support.arrays import Integers, Mask
from blockpca.support.errors import InputError

# The joined block scores are held in memory, as float32.
MAX_JOINED_SCORES = 1 << 29


@dataclass(frozen=True)
class Plan:
    variants: Integers  # (p,) the input record of each column
    layout: Layout
    variant_status: Integers  # (m,)
    held: Mask  # (n,) the samples in the panel: all that are not excluded
    pairs: Pairs
    unrelated: Unrelated
    related: Mask  # (n,) who left the fit for a relative, and is no duplicate
    r2: float  # at which pruning cut
    block_components: int | float
    notes: list[str]

    def kin(self, projected: Integers, fitted: Integers) -> Kin:
        """The pairs between two rising lists of the panel's rows."""
        samples, pairs = np.flatnonzero(self.held), self.pairs
        projected, fitted = samples[projected], samples[fitted]
        one, other = np.r_[pairs.first, pairs.second], np.r_[pairs.second, pairs.first]
        across = np.isin(one, projected) & np.isin(other, fitted)
        return Kin(
            np.searchsorted(projected, one[across]),
            np.searchsorted(fitted, other[across]),
            np.tile(pairs.kinship, 2)[across],
        )


@dataclass(frozen=True)
class Pruned:
    variants: Integers  # that one shard kept
    r2: float  # at which it cut


def pruned_variants(chosen: Selection, pruned: list[str]) -> Integers:
    """What the pruning shards kept, or every variant that passed QC if there were none."""
    kept = [records.load(path, Pruned).variants for path in pruned]
    return np.sort(np.concatenate(kept or [chosen.variants]))


def require_room(joined_components: int, samples: int) -> None:
    if joined_components * samples > MAX_JOINED_SCORES:
        raise InputError(
            f"The blocks would keep {joined_components:,} components of {samples:,} samples, and "
            f"the limit is {MAX_JOINED_SCORES // samples:,}. Lower `blocks.components`, "
            "or make fewer blocks."
        )
