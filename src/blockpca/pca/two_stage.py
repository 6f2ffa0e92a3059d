"""Two-stage PCA (Okada and Sugiyama): a PCA per block, then a PCA of the joined scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blockpca.pca.decompose import leading_spectrum, whole_spectrum
from blockpca.pca.krylov import Krylov, block_width, rank_floor
from blockpca.pca.matrix import DenseMatrix, Matrix
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Floats

TIGHT_TOLERANCE = 1e-6
MAX_PASSES = 300
# Enough for a start that is refined afterwards: more passes here save fewer there.
LOOSE_PASSES = 2
# In a block of so few genotypes passes cost little, and they make two_stage.tsv more telling.
CHEAP_GENOTYPES, CHEAP_PASSES = 2_000_000, 5
# Up to this many samples or variables, the whole spectrum is the quicker way.
SMALL_IF_LOOSE = 128
SMALL_IF_TIGHT = 1200


@dataclass(frozen=True)
class BlockPca:
    """A block's leading components. There are fewer than asked for if its rank is lower."""

    loadings: Floats  # (variables, k) orthonormal
    scores: Floats  # (n, k) the block times its loadings
    residual: float  # the worst |A u - d u| / d, as last measured


@dataclass(frozen=True)
class TwoStage:
    spectrum: Spectrum  # of the joined scores; it may hold more pairs than `loadings`
    loadings: Floats  # (p, k) orthonormal, block after block


def fit_block(matrix: Matrix, components: int | float, *, tolerance: float | None) -> BlockPca:
    """Keep a number of components, or (a float) the fewest that hold a share of the variance.

    A `tolerance` of None asks for a quick, loose answer.
    """
    by_share = isinstance(components, float)
    smaller = min(matrix.shape)
    if by_share and tolerance is None:
        tolerance = TIGHT_TOLERANCE
    wanted = block_width(1) if by_share else int(components)
    while True:
        small = SMALL_IF_LOOSE if tolerance is None else SMALL_IF_TIGHT
        whole = smaller <= max(small, 4 * wanted)
        if whole:
            spectrum = whole_spectrum(matrix)
            values, residuals = spectrum.eigenvalues, spectrum.residuals
        else:
            krylov = _iterate(matrix, wanted, tolerance)
            values, residuals = krylov.values[:wanted], krylov.residuals[:wanted]
            values = values[values > rank_floor(values[0], matrix.precision)]
            residuals = residuals[: len(values)] / values
        count = wanted
        if by_share:
            needed = components * matrix.squared_norms().sum() * (1 - 8 * matrix.precision)
            count = int(np.searchsorted(values.cumsum(), needed)) + 1
        if whole or count <= wanted or len(values) < wanted:
            break
        wanted *= 4
    count = min(count, len(values))
    basis = spectrum.vectors[:, :count] if whole else krylov.images(count)
    if whole or _in_sample_space(matrix):
        basis = matrix.transposed_times(basis)
    basis = basis / np.linalg.norm(basis, axis=0)
    basis = basis @ np.linalg.inv(np.linalg.cholesky(basis.T @ basis)).T
    return BlockPca(basis, matrix.times(basis), float(residuals[:count].max(initial=0.0)))


def merge_scores(
    blocks: Sequence[BlockPca], components: int | None = None, *, pairs: int | None = None
) -> TwoStage:
    """The second stage, with `components` loadings, or all. Its spectrum may stop at `pairs`."""
    joined = DenseMatrix(np.concatenate([block.scores for block in blocks], axis=1))
    if components is None or min(joined.shape) <= SMALL_IF_TIGHT:
        spectrum = whole_spectrum(DenseMatrix(joined.dense()), pairs)
    else:
        spectrum = leading_spectrum(joined, components, tolerance=TIGHT_TOLERANCE)
    scaled = spectrum.vectors[:, :components] / np.sqrt(spectrum.eigenvalues[:components])
    edges = np.cumsum([block.scores.shape[1] for block in blocks])
    mixing = np.split(joined.transposed_times(scaled), edges[:-1])
    loadings = [block.loadings @ part for block, part in zip(blocks, mixing, strict=True)]
    return TwoStage(spectrum, np.concatenate(loadings))


def inner_products(two_stage: Spectrum, exact: Spectrum, components: int) -> Floats:
    """The absolute inner products of matching loadings, from the scores alone.

    With Z h = y and v = Z'u / sqrt(d), h'v is y'u / sqrt(d).
    """
    scores = two_stage.vectors[:, :components] * np.sqrt(two_stage.eigenvalues[:components])
    products = np.einsum("ij,ij->j", scores, exact.vectors[:, :components])
    return np.minimum(np.abs(products) / np.sqrt(exact.eigenvalues[:components]), 1.0)


def _in_sample_space(matrix: Matrix) -> bool:
    return matrix.shape[0] <= matrix.shape[1]


def _iterate(matrix: Matrix, components: int, tolerance: float | None) -> Krylov:
    """Iterate on the smaller of Z Z' and Z'Z."""
    width = block_width(components)
    krylov = Krylov(
        matrix.gram_times
        if _in_sample_space(matrix)
        else lambda weights: matrix.transposed_times(matrix.times(weights)),
        np.zeros((min(matrix.shape), 0)),
        width=width,
        capacity=10 * width,
    )
    loose = CHEAP_PASSES if math.prod(matrix.shape) <= CHEAP_GENOTYPES else LOOSE_PASSES
    while krylov.passes < (loose if tolerance is None else MAX_PASSES):
        krylov.step()
        if krylov.converged(components, tolerance or TIGHT_TOLERANCE, matrix.precision):
            break
    return krylov
