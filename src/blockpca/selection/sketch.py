"""A rough first fit of the structure, against which heterozygosity, LD and kinship are judged."""

from dataclasses import dataclass

import numpy as np

from blockpca.selection.qc import Selection
from blockpca.support.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Sketch:
    """Arrays of length n cover all input samples. Rates are per variant of the sketch."""

    variants: Integers  # (v,) spread evenly over the genome
    loadings: Floats  # (1 + K, v) the mean dosage, then each real PC's effect on it
    scores: Floats  # (n, 1 + K) which predict a sample's dosages. The first column is 1
    ancestry: Floats  # (n, K) squared distances are those that ancestry puts between dosages
    heterozygosity: Floats  # (n,)
    variance: Floats  # (n,) of dosages about the predicted ones: the heterozygosity, if outbred
    het_deficit: Floats  # (n,) the factor by which it lacks heterozygous calls, as at low depth
    relatedness: float  # the deviation of kinship among ordinary pairs, beyond sampling error
    original: Integers  # (n,) the sample itself, or the member that stands for its large clone

    @property
    def distinct(self) -> Mask:
        """All samples (n,) but the spare members of large clones."""
        return np.asarray(self.original == np.arange(len(self.original)))


@dataclass(frozen=True)
class SketchedSelection(Selection):
    sketch: Sketch
