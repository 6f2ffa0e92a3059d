"""Block Krylov iteration for the largest eigenpairs of a symmetric operator."""

from collections.abc import Callable

import numpy as np

from blockpca.support.arrays import Floats
from blockpca.support.seeds import SEED

# The width of the look-up product: fewer columns cost the same.
COLUMNS = 16
# So that the last component converges too, from a poor start.
SPARE_COLUMNS = 4
# Eigenvalues closer than this share count as one subspace.
TIE = 1e-3
GAP_SHARE = 0.005


def block_width(components: int) -> int:
    """Columns per pass."""
    return -(-(components + SPARE_COLUMNS) // COLUMNS) * COLUMNS


class Krylov:
    """Block Lanczos with full reorthogonalisation and thick restarts.

    After each `step`, `values` and `residuals` describe the Ritz pairs, largest first. Residuals
    are |A u - d u|, from the products actually computed, so they include the operator's rounding.
    """

    def __init__(
        self, apply: Callable[[Floats], Floats], start: Floats, *, width: int, capacity: int
    ) -> None:
        """`start` (dimension, any k) is filled up to `width` columns with seeded noise."""
        dimension = len(start)
        self.apply = apply
        self.random = np.random.default_rng(SEED)
        self.capacity = min(capacity, dimension)
        # Rows, so that the part in use is contiguous and untouched pages cost no memory.
        self.basis = np.empty((self.capacity + width, dimension))
        self.size = 0
        self.passes = 0
        self.projected: Floats = np.zeros((0, 0))
        self.values: Floats = np.zeros(0)
        self.residuals: Floats = np.zeros(0)
        self.rotation: Floats = np.zeros((0, 0))
        first = self.random.standard_normal((min(width, dimension), dimension))
        given = start.T[: len(first)]
        first[: len(given)] = given
        self.width = self._append(first / np.linalg.norm(first, axis=1, keepdims=True), 1.0)
        self.coupling: Floats = np.zeros((self.width, 0))

    @property
    def exhausted(self) -> bool:
        """Whether the basis spans the whole space."""
        return self.width == 0

    def reserve(self, capacity: int) -> None:
        """Let the basis grow to at least this many vectors before it restarts."""
        dimension, used = self.basis.shape[1], self.size + self.width
        if (more := min(capacity, dimension) - self.capacity) > 0:
            basis = np.empty((len(self.basis) + more, dimension))
            basis[:used] = self.basis[:used]
            self.basis, self.capacity = basis, self.capacity + more

    def step(self) -> None:
        """One pass over the data."""
        if self.size + self.width > self.capacity:
            self._restart()
        old, size = self.size, self.size + self.width
        image = np.ascontiguousarray(self.apply(self.basis[old:size].T).T)
        self.passes += 1
        projected = np.empty((size, size))
        projected[:old, :old] = self.projected
        projected[old:, :old] = self.coupling
        projected[:, old:] = self.basis[:size] @ image.T
        self.size, self.projected = size, projected

        image -= projected[:, old:].T @ self.basis[:size]
        self.width = self._append(image, float(np.abs(projected).max()))
        self.coupling = np.zeros((self.width, size))
        self.coupling[:, old:] = self.basis[size : size + self.width] @ image.T

        values, rotation = np.linalg.eigh((projected + projected.T) / 2)
        self.values, self.rotation = values[::-1], np.ascontiguousarray(rotation[:, ::-1])
        inside = projected @ self.rotation - self.rotation * self.values
        self.residuals = np.linalg.norm(np.vstack([inside, self.coupling @ self.rotation]), axis=0)

    def vectors(self, count: int) -> Floats:
        """The leading Ritz vectors (dimension, count)."""
        return self.basis[: self.size].T @ self.rotation[:, :count]

    def images(self, count: int) -> Floats:
        """The operator times the leading Ritz vectors: a step of power iteration for no pass."""
        both = np.vstack([self.projected, self.coupling]) @ self.rotation[:, :count]
        return self.basis[: self.size + self.width].T @ both

    def converged(
        self, count: int, tolerance: float, precision: float, *, resolved: bool = True
    ) -> bool:
        """Whether the leading pairs meet the tolerance and are `resolved` from their neighbours."""
        if self.exhausted or self.size <= count:
            return self.exhausted
        values = self.values[:count, None]
        distances = np.abs(values - self.values)
        gaps = np.where(distances > TIE * values, distances, np.inf).min(axis=1)
        allowed = np.minimum(tolerance * values[:, 0], GAP_SHARE * gaps if resolved else np.inf)
        # No number of passes gets below the rounding of the products.
        floor = 4 * precision * np.sqrt(np.abs(self.values[0] * values[:, 0]))
        null = values[:, 0] <= rank_floor(self.values[0], precision)
        return bool((null | (self.residuals[:count] <= np.maximum(allowed, floor))).all())

    def _append(self, rows: Floats, magnitude: float) -> int:
        """Put an orthonormal basis of `rows`, which are clear of the basis, after it."""
        basis = self.basis[: self.size]
        count = min(len(rows), basis.shape[1] - self.size)
        squares, turn = np.linalg.eigh(rows @ rows.T)
        squares, turn = squares[::-1][:count], turn[:, ::-1][:, :count]
        if count and squares[-1] > max(1e-12 * squares[0], (1e-12 * magnitude) ** 2):
            fresh = (turn / np.sqrt(squares)).T @ rows
        else:
            # The space has run out of directions, so noise takes the place of the spent ones.
            lengths, fresh = (part[:count] for part in np.linalg.svd(rows, full_matrices=False)[1:])
            spent = lengths <= 1e-12 * magnitude
            fresh[spent] = self.random.standard_normal((spent.sum(), basis.shape[1]))
            fresh = np.linalg.qr((fresh - fresh @ basis.T @ basis).T)[0].T
        fresh -= fresh @ basis.T @ basis
        factor = np.linalg.cholesky(fresh @ fresh.T)
        self.basis[self.size : self.size + count] = np.linalg.inv(factor) @ fresh
        return count

    def _restart(self) -> None:
        kept = self.rotation[:, : self.capacity // 2]
        size = kept.shape[1]
        self.basis[:size] = kept.T @ self.basis[: self.size]
        self.basis[size : size + self.width] = self.basis[self.size : self.size + self.width]
        self.projected = kept.T @ self.projected @ kept
        self.coupling = self.coupling @ kept
        self.size = size


def rank_floor(largest: float, precision: float) -> float:
    """Eigenvalues up to this are rounding, not variance."""
    return largest * max(8 * precision, 1e-13)
