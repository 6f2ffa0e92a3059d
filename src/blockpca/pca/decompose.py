"""The exact PCA of a Matrix: its whole spectrum, or the leading part and a summary of the rest."""

import numpy as np

from blockpca.pca.krylov import COLUMNS, SEED, Krylov, block_width, rank_floor
from blockpca.pca.matrix import Matrix
from blockpca.pca.spectrum import Spectrum, signs
from blockpca.support.arrays import Floats
from blockpca.support.progress import Progress

MIN_PAIRS = 32
DOUBLE_PRECISION = 1e-15
# Squaring a matrix blurs eigenvalues under this share of the first, so those take an SVD.
MIN_SQUARED = 1e-7


def whole_spectrum(matrix: Matrix, pairs: int | None = None) -> Spectrum:
    """Every eigenpair, through the smaller of Z Z' and Z'Z where that is accurate.

    Past so many `pairs`, the eigenvalues are only summed up, and their vectors take no memory.
    """
    samples, variables = matrix.shape
    if samples <= variables:
        scatter = matrix.gram()
        norms = scatter.diagonal().copy()
    else:
        dense = matrix.dense()
        scatter = dense.T @ dense
        norms = np.einsum("ij,ij->i", dense, dense)
    values, vectors = np.linalg.eigh(scatter)
    most = min(samples - 1, np.count_nonzero(scatter.diagonal()))
    values, vectors = values[::-1][:most], vectors[:, ::-1]
    if matrix.precision < DOUBLE_PRECISION and (values[-1:] < MIN_SQUARED * values[:1]).any():
        vectors, lengths, _ = np.linalg.svd(matrix.dense(), full_matrices=False)
        values = lengths[:most] ** 2
        rank = int((values > values[0] * (max(*matrix.shape, 100) * matrix.precision) ** 2).sum())
        values, vectors = values[:rank], np.ascontiguousarray(vectors[:, :rank][:, :pairs])
    else:
        rank = int((values > rank_floor(values.max(initial=0), matrix.precision)).sum())
        values, vectors = values[:rank], np.ascontiguousarray(vectors[:, :rank][:, :pairs])
        if samples > variables:
            vectors = dense @ (vectors / np.sqrt(values[:pairs]))
    values, tail = np.split(values, [vectors.shape[1]])
    return Spectrum(
        values, vectors * signs(vectors), 0 * values, norms, len(tail), float(tail @ tail)
    )


def leading_spectrum(
    matrix: Matrix,
    components: int,
    *,
    start: Floats | None = None,
    tolerance: float = 1e-4,
    max_passes: int = 300,
) -> Spectrum:
    """`components` pairs within `tolerance`, and some rougher ones after them."""
    solver = Eigensolver(matrix, components, start=start, max_passes=max_passes)
    return solver.leading(components, tolerance)


class Eigensolver:
    """Gives as many leading pairs as are asked for, and goes on from there if asked for more."""

    def __init__(
        self, matrix: Matrix, components: int, *, start: Floats | None = None, max_passes: int = 300
    ) -> None:
        """`start` (n, any k) is a guess at the leading vectors. `components` sets their number."""
        self.matrix, self.max_passes = matrix, max_passes
        self.norms = matrix.squared_norms()
        self.tail = _TailProbe(matrix, float(self.norms.sum()))
        width = block_width(components)
        self.krylov = Krylov(
            matrix.gram_times,
            np.zeros((matrix.shape[0], 0)) if start is None else start,
            width=width,
            capacity=max(20 * COLUMNS, 8 * width),
        )

    def leading(self, components: int, tolerance: float, *, resolved: bool = True) -> Spectrum:
        """After `max_passes` in all, the pairs are returned as they are, with their residuals.

        Unless they must be `resolved`, near-tied vectors may still be mixed with each other.
        """
        krylov, pairs = self.krylov, max(MIN_PAIRS, components + COLUMNS)
        krylov.reserve(2 * pairs + 4 * COLUMNS)
        progress, highest = Progress("PCA"), 2 * tolerance
        while not krylov.exhausted and krylov.passes < self.max_passes:
            if krylov.size >= pairs + COLUMNS and krylov.converged(
                components, tolerance, self.matrix.precision, resolved=resolved
            ):
                break
            krylov.step()
            worst = np.max(krylov.residuals[:components] / np.abs(krylov.values[:components]))
            aim = f"residual {worst:.1e}, aiming for {tolerance:.0e}"
            # Each pass divides the residual by about the same factor.
            highest = max(highest, worst)
            done = np.log(highest / max(worst, tolerance)) / np.log(highest / tolerance)
            progress.say(f"pass {krylov.passes}, {aim}", done)
        values = krylov.values[:pairs]
        values = values[values > rank_floor(values[0], self.matrix.precision)]
        vectors = krylov.vectors(len(values))
        count, mean, variance = self.tail.moments(values, vectors)
        residuals = krylov.residuals[: len(values)] / values
        squares = count * (variance + mean**2)
        return Spectrum(values, vectors * signs(vectors), residuals, self.norms, count, squares)


class WholeSolver:
    """An Eigensolver for few samples, which has every pair from the start."""

    def __init__(self, matrix: Matrix) -> None:
        self.spectrum = whole_spectrum(matrix)

    def leading(self, components: int, tolerance: float, *, resolved: bool = True) -> Spectrum:
        return self.spectrum


Solver = Eigensolver | WholeSolver


def solver_for(
    matrix: Matrix,
    components: int,
    *,
    whole_up_to: int,
    start: Floats | None = None,
    max_passes: int = 300,
) -> Solver:
    """With the whole spectrum up to so many samples."""
    if matrix.shape[0] <= whole_up_to:
        return WholeSolver(matrix)
    return Eigensolver(matrix, components, start=start, max_passes=max_passes)


class _TailProbe:
    """The spread of the eigenvalues that are not computed, from one pass with random vectors."""

    def __init__(self, matrix: Matrix, total: float) -> None:
        samples, variables = matrix.shape
        self.total = total
        self.dimensions = samples - 1
        self.rank = min(self.dimensions, variables)
        self.floor = rank_floor(total, matrix.precision)
        probes = np.random.default_rng(SEED + 1).choice([-1.0, 1.0], (samples, COLUMNS))
        self.probes = probes - probes.mean(axis=0)
        self.images = matrix.gram_times(self.probes)

    def moments(self, values: Floats, vectors: Floats) -> tuple[int, float, float]:
        """The count, mean and variance of the non-zero eigenvalues beside the given pairs."""
        count, remainder = self.rank - len(values), self.total - float(values.sum())
        if count <= 0 or remainder <= self.floor:
            return 0, 0.0, 0.0
        probes = self.probes - vectors @ (vectors.T @ self.probes)
        images = self.images - vectors @ (vectors.T @ self.images)
        # The mean is known exactly, so only the spread around it is estimated.
        dimensions = self.dimensions - len(values)
        level = remainder / dimensions
        spread = float(np.sum((images - level * probes) ** 2) / np.sum(probes**2))
        mean = remainder / count
        return count, mean, max(dimensions * (spread + level**2) / count - mean**2, 0.0)
