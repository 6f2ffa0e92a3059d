"""Telling very close relatives from poor copies, by where in the genome they differ.

Daughters of a haploid father have a kinship of 3/8. They are identical over half of the genome, and
backcross lines over most of it, while the miscalls of a copy fall everywhere.
"""

import numpy as np

from blockpca.selection.sample_planes import count_pairs
from blockpca.support.arrays import Integers, Mask

STRETCH_WORDS = 2
# Times the binomial variance. Miscalls give 1, and sisters about 10 on 8,000 variants.
LEAST_DISPERSION = 4.0


def differ_in_stretches(
    planes: Integers, first: Integers, second: Integers, *, lines: Mask
) -> Mask:
    """For pairs of rows of `planes`, whose variants are in genome order."""
    sums = np.zeros((5, len(first)))
    for start in range(0, planes.shape[2], STRETCH_WORDS):
        counts = count_pairs(planes[:, :, start : start + STRETCH_WORDS].copy(), first, second)
        unequal = counts.one_het + counts.opposite
        # Where either is heterozygous, or they differ. Inbred lines have no such guide.
        telling = (counts.first_hets + counts.second_hets + counts.one_het) / 2 + counts.opposite
        telling = np.where(lines, counts.shared, telling)
        sums += [unequal, telling, unequal**2, unequal * telling, telling**2]
    rate = sums[0] / np.maximum(sums[1], 1)
    squares = sums[2] - 2 * rate * sums[3] + rate**2 * sums[4]
    return np.asarray(squares > LEAST_DISPERSION * rate * (1 - rate) * sums[1])
