"""PCs that a few scattered variants carry, such as flipped strands or sex-linked loci.

Drift moves every variant a little. So where a PC is ancestry, even with a few selected loci, the
variants that do not stand out on it still differ along the axis that those few give.
"""

from dataclasses import dataclass, replace

import numpy as np

from blockpca.diagnostics.robust import (
    MAJORITY,
    MAX_SHARE,
    MIN_VARIANTS,
    NORMAL_PER_MEDIAN_DEVIATION,
    discoveries,
)
from blockpca.diagnostics.scan import variant_squares
from blockpca.pca.fit import Fit
from blockpca.support.arrays import Floats, Integers, Mask

FALSE_SUSPECTS = 0.01
# The inflation of the other variants' test statistics that still counts as none.
NO_INFLATION = 1.1


@dataclass(frozen=True)
class Suspects:
    columns: Integers
    axis: Floats  # (n,) the unit direction in which they set the samples apart
    least_correlation: float  # with the axis, that makes a variant a suspect


def few_variants(fit: Fit, components: Integers) -> dict[int, Suspects]:
    """Those of the `components` (from 0, rising) that are of this kind."""
    used = fit.layout.used
    if not len(components) or used.sum() < MIN_VARIANTS:
        return {}
    matrix, vectors = fit.matrix, fit.spectrum.vectors[:, components]
    products = fit.loadings(components[-1] + 1)[:, components]
    values = fit.spectrum.eigenvalues[components]
    products = products * np.sqrt(values)
    lengths = np.sqrt(np.maximum(variant_squares(matrix), 1e-9))
    noise, found = fit.spectrum.remainder(components[-1] + 1)[0], {}
    for own, component in zip(products.T, components.tolist(), strict=True):
        suspect = _standing_out(own / lengths, used)
        # A faulty axis mixes with real PCs of like strength.
        if not suspect.any() or own[suspect] @ own[suspect] < MAJORITY**2 * (own @ own - noise):
            continue
        axis = _unit(matrix.times((own * suspect)[:, None])[:, 0])
        # Other real PCs are taken out, unless they are of like strength and have mixed with it.
        mixed = (np.abs(np.log2(values / (own @ own))) < 1) & (
            (axis @ vectors) ** 2 > 4 / len(axis)
        )
        others = ~mixed & (components != component)
        axis = _unit(axis - vectors[:, others] @ (axis @ vectors[:, others]))
        along = matrix.transposed_times(axis[:, None])[:, 0]
        suspect = _standing_out(along / lengths, used)
        share, rest = suspect.sum() / used.sum(), used & ~suspect
        if not 0 < share <= MAX_SHARE:
            continue
        # What the rest would give if the samples did not agree, each with the variance that it has.
        norms = replace(matrix, factor=matrix.factor * rest).squared_norms()
        norms -= vectors[:, others] ** 2 @ np.sum(products[rest][:, others] ** 2, axis=0)
        chance = axis**2 @ norms / (1 - others.sum() / len(axis))
        # About as many faulty variants again may lie just under the limit.
        hidden = share * (np.abs(along[suspect]).min() ** 2 * rest.sum() / chance) * MAJORITY
        if (
            along[rest] @ along[rest] / chance
            < NO_INFLATION + min(hidden, MAJORITY**2) + 2 * (2 / rest.sum()) ** 0.5
        ):
            least = float(np.abs(along / lengths)[suspect].min())
            found[component] = Suspects(np.flatnonzero(suspect), axis, least)
    return found


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))


def _standing_out(correlations: Floats, used: Mask) -> Mask:
    size, suspect = np.abs(correlations[used]), used.copy()
    spread = max(NORMAL_PER_MEDIAN_DEVIATION * float(np.median(size)), 1e-12)
    suspect[used] = discoveries(size / spread, FALSE_SUSPECTS / 2)
    return suspect
