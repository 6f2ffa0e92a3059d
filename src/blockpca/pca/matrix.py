"""The one view of the data that the PCA and the diagnostics have."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from blockpca.support.arrays import Floats


class Matrix(Protocol):
    """A centred matrix Z of n samples by p variables, known by its products."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def precision(self) -> float:
        """The relative rounding error of a product."""

    @property
    def threads(self) -> int:
        """How many threads work on this matrix, or on its spectrum, may use."""

    def times(self, weights: Floats) -> Floats:
        """Z W, from (p, k) to (n, k)."""

    def transposed_times(self, vectors: Floats) -> Floats:
        """Z'Q, from (n, k) to (p, k)."""

    def squares_transposed_times(self, vectors: Floats) -> Floats:
        """The same, with each entry of Z squared."""

    def gram_times(self, vectors: Floats) -> Floats:
        """Z Z'Q, from (n, k) to (n, k): one pass over the data."""

    def gram(self) -> Floats:
        """Z Z' (n, n). For a small n only."""

    def dense(self) -> Floats:
        """Z itself. For a small p only."""

    def squared_norms(self) -> Floats:
        """Each sample's squared distance from the mean (n,)."""

    def columns(self, start: int, stop: int) -> "Matrix":
        """A view of adjacent variables. Its products cost their share of a pass."""


@dataclass(frozen=True)
class DenseMatrix:
    """A Matrix held in memory."""

    centred: Floats

    threads = 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.centred.shape[0], self.centred.shape[1]

    @property
    def precision(self) -> float:
        return float(np.finfo(self.centred.dtype).eps)

    def times(self, weights: Floats) -> Floats:
        return np.asarray(self.centred @ weights.astype(self.centred.dtype), np.float64)

    def transposed_times(self, vectors: Floats) -> Floats:
        return np.asarray(vectors.T.astype(self.centred.dtype) @ self.centred, np.float64).T

    def squares_transposed_times(self, vectors: Floats) -> Floats:
        return DenseMatrix(self.centred**2).transposed_times(vectors)

    def gram_times(self, vectors: Floats) -> Floats:
        return self.times(self.transposed_times(vectors))

    def gram(self) -> Floats:
        return np.asarray(self.centred @ self.centred.T, np.float64)

    def dense(self) -> Floats:
        return np.asarray(self.centred, np.float64)

    def squared_norms(self) -> Floats:
        return np.einsum("ij,ij->i", self.centred, self.centred, dtype=np.float64)

    def columns(self, start: int, stop: int) -> "DenseMatrix":
        return DenseMatrix(self.centred[:, start:stop])
