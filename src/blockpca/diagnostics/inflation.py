"""The genomic inflation of a quick linear scan, with 0, 1, ... K PCs as covariates."""

from collections.abc import Mapping

import numpy as np

from blockpca.diagnostics.associations import Column, numbers
from blockpca.diagnostics.scan import residual_squares
from blockpca.pca.matrix import Matrix
from blockpca.support.arrays import Floats

NORMAL_QUARTILE = 0.6744897501960817


def trait_values(column: Column) -> Floats | None:
    """A phenotype as numbers (n,), NaN where missing; None if a linear scan cannot take it.

    Two words, such as case and control, become 0 and 1. Which is which changes no test.
    """
    values = numbers(column)
    if values is None:
        words, codes = np.unique(np.char.lower(column.astype(str)), return_inverse=True)
        known = ~np.isin(words, ["", "-9"])
        if known.sum() != 2:
            return None
        values = np.where(known, np.cumsum(known) - 1.0, np.nan)[codes]
    return values if len(np.unique(values[~np.isnan(values)])) > 1 else None


def inflation(matrix: Matrix, pcs: Floats, traits: Mapping[str, Floats]) -> dict[str, Floats]:
    """Each trait's lambda (K + 1,) with the first 0 to K of `pcs` (n, K) as covariates.

    A trait (n,) is NaN where missing. Lambda is the median test statistic over its expected
    value, and NaN where too few samples have the trait.
    """
    if not traits:
        return {}
    values = np.array(list(traits.values()), float)
    patterns, pattern_of = np.unique(~np.isnan(values), axis=0, return_inverse=True)
    squares = matrix.squares_transposed_times(patterns.T * 1.0)
    lambdas = np.full((len(values), pcs.shape[1] + 1), np.nan)
    for index, observed in enumerate(patterns):
        # Traits that the same samples have share one basis, and its pass over the data.
        chosen = np.flatnonzero(pattern_of.ravel() == index)
        if (width := min(pcs.shape[1] + 1, observed.sum() - 2)) > 0:
            covariates = np.column_stack([np.ones(len(pcs)), pcs])[observed, :width]
            basis, seen = np.linalg.qr(covariates)[0], values[chosen][:, observed].T
            vectors = np.zeros((len(pcs), width + len(chosen)))
            vectors[observed] = np.hstack([basis, seen - seen.mean(axis=0)])
            lambdas[chosen, :width] = _nested_scans(
                matrix, vectors, squares[:, index], width=width, samples=len(basis)
            )
    return dict(zip(traits, lambdas, strict=True))


def _nested_scans(
    matrix: Matrix, vectors: Floats, squares: Floats, *, width: int, samples: int
) -> Floats:
    """Lambdas (traits, width). `vectors` are `width` orthonormal covariates, then the traits."""
    products, traits = matrix.transposed_times(vectors), vectors[:, width:]
    cross, explained = products[:, width:], np.zeros(len(squares))
    lambdas = np.full((traits.shape[1], width), np.nan)
    for count in range(width):
        slopes = vectors[:, count] @ traits
        traits = traits - np.outer(vectors[:, count], slopes)
        cross = cross - np.outer(products[:, count], slopes)
        explained += products[:, count] ** 2
        left, freedom = residual_squares(squares, explained), samples - count - 2
        if (tested := ~np.isnan(left)).any():
            r2 = np.median(cross[tested] ** 2 / left[tested, None], axis=0)
            r2 /= np.sum(traits**2, axis=0)
            # The median of Student's |t|, to first order in 1 / freedom.
            expected = NORMAL_QUARTILE * (1 + (NORMAL_QUARTILE**2 + 1) / (4 * freedom))
            lambdas[:, count] = freedom * r2 / (1 - r2) / expected**2
    return lambdas
