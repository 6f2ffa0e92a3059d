"""A decomposition together with where its variables lie in the genome."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from blockpca.genotypes.packed import PackedMatrix
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.linkage import LinkageGroups
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Floats, Integers, Mask, Strings


@dataclass(frozen=True)
class Layout:
    """The matrix's columns. They come block by block, and in genome order within a block."""

    block_names: Strings  # (blocks,)
    block_edges: Integers  # (blocks + 1,) block b holds columns edges[b] to edges[b + 1]
    chromosomes: Strings  # each name once
    chromosome: Integers  # (p,) index into `chromosomes`
    position: Integers  # (p,) 0 where unknown
    used: Mask  # (p,) False for a column that was dropped, and is all zero

    def block_sums(self, values: np.ndarray) -> np.ndarray:
        """Sums over each block (blocks, ...) of `values` (p, ...)."""
        return np.add.reduceat(values, self.block_edges[:-1])

    def block_shares(self, loadings: Floats) -> Floats:
        """Each block's share (blocks, k) of each PC's squared unit `loadings` (p, k)."""
        return self.block_sums(loadings**2)


@dataclass
class Fit:
    """Products that several diagnostics share. Each is computed once, 16 components at a time."""

    calls: PackedMatrix  # with 0 for a missing call
    matrix: PackedMatrix  # that was decomposed: `calls`, or those with the missing ones predicted
    spectrum: Spectrum
    layout: Layout
    modelled: int = 0  # the leading PCs that predicted the missing calls
    _loadings: list[Floats] = field(default_factory=list, init=False)

    def loadings(self, components: int) -> Floats:
        """Unit eigenvectors in variable space (p, components)."""
        for start in range(len(self._loadings) * COLUMNS, max(components, 1), COLUMNS):
            part = slice(start, start + COLUMNS)
            scaled = self.spectrum.vectors[:, part] / np.sqrt(self.spectrum.eigenvalues[part])
            self._loadings.append(self.matrix.transposed_times(scaled))
        return np.concatenate(self._loadings, axis=1)[:, :components]

    @cached_property
    def groups(self) -> LinkageGroups:
        return LinkageGroups.of(self.layout.chromosome, self.layout.position, self.layout.used)
