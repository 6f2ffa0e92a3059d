"""The result of a decomposition."""

from dataclasses import dataclass

import numpy as np

from blockpca.support.arrays import Floats, Integers


@dataclass(frozen=True)
class Spectrum:
    """Eigenpairs of the scatter matrix Z Z', largest first: all of them, or the leading ones.

    Pairs past the requested components may be rough; `residuals` tells.
    """

    eigenvalues: Floats  # (k,) positive
    vectors: Floats  # (n, k) orthonormal
    residuals: Floats  # (k,) |Z Z'u - d u| / d
    squared_norms: Floats  # (n,) the diagonal of Z Z'
    tail_count: int  # dimensions not among the pairs; 0 when the spectrum is whole
    tail_squares: float  # the sum of their squared eigenvalues, estimated

    @property
    def scores(self) -> Floats:
        return self.vectors * np.sqrt(self.eigenvalues)

    @property
    def total(self) -> float:
        """The sum of all eigenvalues."""
        return float(self.squared_norms.sum())

    @property
    def tail_sum(self) -> float:
        return max(self.total - float(self.eigenvalues.sum()), 0.0) if self.tail_count else 0.0

    def explained(self, components: slice | Integers) -> Floats:
        """What some PCs make of each sample's squared norm (n,)."""
        return np.asarray(self.vectors[:, components] ** 2 @ self.eigenvalues[components])

    def unexplained(self, components: slice | Integers) -> Floats:
        """What they leave of it (n,)."""
        return self.squared_norms - self.explained(components)

    def leverage(self, components: int) -> Floats:
        """The share (n,) of each sample's own direction that the leading PCs take up."""
        return np.asarray(np.sum(self.vectors[:, :components] ** 2, axis=1))

    def remainder(self, skipped: int) -> tuple[float, float]:
        """The mean of all but the first eigenvalues, and their standard deviation over it.

        For noise the second is the root of samples over independent variants (Patterson, Price
        and Reich 2006), which is also how strong an axis must be to stand out from that noise.
        """
        values, dimensions = self.eigenvalues[skipped:], max(len(self.vectors) - 1 - skipped, 1)
        mean = (float(values.sum()) + self.tail_sum) / dimensions
        squares = (float(values @ values) + self.tail_squares) / dimensions
        return mean, max(squares / mean**2 - 1, 0) ** 0.5 if mean else 0.0


def signs(vectors: Floats) -> Floats:
    """The sign rule: +1 or -1 per column, so that the sample farthest out on a PC is positive.

    It looks at samples, not loadings, so that swapping REF and ALT turns no PC over.
    """
    size = np.abs(vectors)
    # The first of near-equals, since rounding must not decide between mirror images.
    farthest = np.argmax(size >= size.max(axis=0) * (1 - 1e-6), axis=0)
    return np.where(vectors[farthest, np.arange(vectors.shape[1])] < 0, -1.0, 1.0)
