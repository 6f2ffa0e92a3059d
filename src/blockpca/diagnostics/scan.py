"""What regressions on every variant need, beyond the products of a Matrix."""

import numpy as np

from blockpca.pca.matrix import Matrix
from blockpca.support.arrays import Floats

# Products are in single precision, so a smaller share of a sum of squares is rounding.
LEAST_SHARE = 1e-4


def variant_squares(matrix: Matrix) -> Floats:
    """Each variant's sum of squares (p,)."""
    return matrix.squares_transposed_times(np.ones((matrix.shape[0], 1)))[:, 0]


def residual_squares(squares: Floats, explained: Floats) -> Floats:
    """What covariates leave of each sum of squares; NaN where there is nothing left to test."""
    return np.where(squares - explained > LEAST_SHARE * squares, squares - explained, np.nan)
