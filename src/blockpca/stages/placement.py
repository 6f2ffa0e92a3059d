"""Every sample's PCs in one fit: fitted samples as they are, the others projected."""

from dataclasses import replace

import numpy as np

from blockpca.arrays import Floats, Integers, Mask
from blockpca.genotypes.packed import PackedMatrix
from blockpca.genotypes.pairs import Pairs
from blockpca.pca.projection import Axes, Kin, least_squares_scores, unshrunk_with_kin


def axes_of(loadings: Floats, shrinkage: Floats, *, call_rate: Floats) -> Axes:
    """`call_rate` (p,) is that of each variant in the fit."""
    return Axes(loadings, call_rate @ loadings**2, shrinkage)


def place_everyone(
    matrix: PackedMatrix, scores: Floats, axes: Axes, *, held: Mask, pairs: Pairs
) -> Floats:
    """PCs (n, k) of all input samples on the reported scale, NaN for those not `held`.

    `scores` are those of the matrix's rows, and the panel's other samples are projected.
    """
    samples = np.flatnonzero(held)
    others = np.setdiff1d(np.arange(len(samples)), matrix.rows, assume_unique=True)
    pcs = np.full((len(held), scores.shape[1]), np.nan)
    pcs[samples[matrix.rows]] = scores
    if len(others):
        plain = least_squares_scores(replace(matrix, rows=others), axes.loadings)[0]
        kin = _kin(pairs, samples[others], samples[matrix.rows])
        pcs[samples[others]] = unshrunk_with_kin(plain, axes, kin, scores)
    return pcs / np.sqrt(np.count_nonzero(matrix.factor))


def _kin(pairs: Pairs, projected: Integers, fitted: Integers) -> Kin:
    one, other = np.r_[pairs.first, pairs.second], np.r_[pairs.second, pairs.first]
    across = np.isin(one, projected) & np.isin(other, fitted)
    return Kin(
        np.searchsorted(projected, one[across]),
        np.searchsorted(fitted, other[across]),
        np.tile(pairs.kinship, 2)[across],
    )
