"""How large an eigenvalue chance makes, when the chromosomes are made to disagree.

Flipping each sample's sign at random, linkage group by linkage group, keeps LD, inversions,
inbreeding, ploidy and call rates as they are. It destroys only what the groups have in common.
"""

from collections.abc import Iterator
from functools import reduce
from operator import iadd

import numpy as np

from blockpca.genotypes.packed import PackedMatrix
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.linkage import LinkageGroups
from blockpca.support.arrays import Floats
from blockpca.support.seeds import SEED
from blockpca.support.threads import in_order

# Of a sample that a PC holds entirely, only rounding is left to scale up.
LEAST_LEFT = 0.05


class SignFlips:
    """COLUMNS draws of signs, one to each lane of a product, so that all cost one pass a step."""

    def __init__(self, matrix: PackedMatrix, groups: LinkageGroups) -> None:
        self.runs, self.threads = groups.runs(matrix), matrix.threads
        used = np.array([np.count_nonzero(run[2].factor) for run in self.runs])
        self.shares = used / max(used.sum(), 1)
        shape = len(groups.shares), matrix.shape[0], COLUMNS
        self.signs = 2 * np.random.default_rng(SEED).integers(0, 2, shape, np.int8) - 1

    def largest_eigenvalues(
        self, removed: Floats, suspects: Floats, level: float, excess: Floats
    ) -> Iterator[Floats]:
        """Each draw's largest eigenvalue (COLUMNS,), from below, after each step of Lanczos.

        The orthonormal sample directions `removed` (n, k) are taken out before the flips. If one
        locus or one sample made any of the directions `suspects`, it shows in the first steps.
        `level` is the mean of the other eigenvalues. Each sample's `excess` (n,) of squared norm
        is taken off the diagonal.
        """
        removed = np.c_[np.full(len(removed), len(removed) ** -0.5), removed].astype(np.float32)
        # Taking out the mean or a PC takes noise with it, which is given back.
        leverage = np.sum(removed**2, axis=1, keepdims=True)
        scale = np.maximum(1 - leverage, LEAST_LEFT) ** -0.5
        surplus = (scale**2 * excess[:, None]).astype(np.float32)
        mixture = np.random.default_rng(SEED).standard_normal((suspects.shape[1], COLUMNS))
        guess = (suspects @ mixture).astype(np.float32)
        vector = _unit(_unit(self._product(guess, removed, level, flipped=False)) + _unit(guess))
        previous, coupling = np.zeros_like(vector), np.zeros(COLUMNS, np.float32)
        tridiagonal = np.zeros((COLUMNS, 1, 1))
        while True:
            image = scale * self._product(scale * vector, removed, level, flipped=True)
            image -= surplus * vector
            tridiagonal[:, -1, -1] = diagonal = np.einsum("ij,ij->j", image, vector)
            yield np.linalg.eigvalsh(tridiagonal)[:, -1] + level
            image -= diagonal * vector + coupling * previous
            previous, vector, coupling = vector, _unit(image), np.linalg.norm(image, axis=0)
            tridiagonal = np.pad(tridiagonal, ((0, 0), (0, 1), (0, 1)))
            tridiagonal[:, -1, -2] = coupling

    def _product(self, vectors: Floats, removed: Floats, level: float, *, flipped: bool) -> Floats:
        """With the flipped scatter matrix. Unless the input is `flipped`, only the output is.

        The noise's `level` goes first. Taking out a small group's PC makes its members' noise
        correlate, and flipped, that would pass for chance and hide the next PC among them.
        """

        def work(run: int) -> Floats:
            group, _, matrix = self.runs[run]
            signs = self.signs[group].astype(np.float32)
            given = signs * vectors if flipped else vectors.copy()
            given -= removed @ (removed.T @ given)
            image = matrix.gram_times(given)
            image -= float(level * self.shares[run]) * given
            image -= removed @ (removed.T @ image)
            image *= signs
            return image

        return reduce(iadd, in_order(work, range(len(self.runs)), self.threads))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=0), np.finfo(np.float32).tiny)
