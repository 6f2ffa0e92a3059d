"""Whether a PC follows a technical column beyond what ancestry explains.

Scores alone cannot say: a batch of one population follows that population's PC just as well.
But drift moves every variant a little, and a fault moves some variants a lot. So ancestry is what
the PCs still show without the variants that set a batch apart far more than the genome does.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from blockpca.diagnostics.associations import Column, f_test, group_means, level_codes
from blockpca.diagnostics.few_variants import Suspects
from blockpca.diagnostics.neighbours import find_neighbours
from blockpca.diagnostics.scan import residual_squares, variant_squares
from blockpca.pca.matrix import Matrix
from blockpca.support.arrays import Floats, Integers, Mask

SIGNIFICANCE = 1e-4
# A fault tilts every PC a little. It has made those of whose variance it explains this share.
LEAST_SHARE = 0.1
DOMINANT_R2 = 0.5
NEIGHBOURS = 3
# The number of sound variants that chance may put among the suspects.
FALSE_SUSPECTS = 0.5
DOUBTFUL = 2.5  # normal deviates


@dataclass(frozen=True)
class BatchEffect:
    """A PC that follows a technical column."""

    pc: int  # from 0
    column: str
    r2: float
    r2_beyond_ancestry: float  # NaN unless `technical`
    # False where the batches differ throughout the genome, so that the cause is unknown: they
    # may hold different populations, or a fault may touch most variants.
    technical: bool
    suspects: list[Suspects]  # what made it; nothing unless `technical`

    @property
    def variants(self) -> Integers:
        """The matrix's columns among the suspects."""
        return _columns(self.suspects)


def batch_effects(
    matrix: Matrix, pcs: Floats, columns: Mapping[str, Column], populations: Column | None = None
) -> list[BatchEffect]:
    """The effects of the technical `columns` (n,) on the real `pcs` (n, k) of the matrix's rows.

    `populations` are labels, if there are any. A PC that they explain is not listed as doubtful,
    and one that parts the batches within several populations is technical whatever made it.
    """
    effects: list[BatchEffect] = []
    vectors, scan = pcs / np.linalg.norm(pcs, axis=0), None
    labels = np.full(len(pcs), -1) if populations is None else level_codes(populations)
    for title, column in columns.items():
        # Samples without a batch were typed somewhere too, and count as one more.
        batch = np.unique(level_codes(column), return_inverse=True)[1]
        r2, following = _explained(vectors, batch, np.empty((len(pcs), 0)))
        if not following.any():
            continue
        scan = scan or _Scan(matrix, vectors)
        contrasts = group_means(vectors[:, following], batch)
        # Ancestry survives the loss of many variants, so a first look sets aside all doubtful ones.
        doubtful = scan.extremes(np.hstack([contrasts, vectors[:, following]]), limit=DOUBTFUL)
        suspects = scan.extremes(contrasts, scan.ancestry(doubtful))
        ancestry = scan.ancestry(suspects)
        # Batches that are clusters of their own need not lie along straight lines.
        (neighbours,) = find_neighbours(ancestry / np.linalg.norm(scan.loadings, axis=0), [1])
        alike = contrasts[neighbours.nearest[:, :NEIGHBOURS]].mean(axis=1)
        beyond, made = _explained(vectors, batch, np.hstack([ancestry, alike]))
        for place, pc in enumerate(np.flatnonzero(following).tolist()):
            unlabelled, splits = _beyond_labels(vectors[:, [pc]], batch, labels)
            found: tuple[float, bool, list[Suspects]]
            if made[pc] and len(_columns(suspects)):
                found = float(beyond[pc]), True, suspects
            elif unlabelled > LEAST_SHARE and splits > 1:
                named = scan.differing(contrasts[:, [place]], np.delete(vectors, pc, axis=1))
                found = unlabelled, True, named
            elif unlabelled > LEAST_SHARE and r2[pc] > DOMINANT_R2:
                found = np.nan, False, []
            else:
                continue
            effects.append(BatchEffect(pc, title, float(r2[pc]), *found))
    return effects


class _Scan:
    """Tests of every variant, given the unit PCs `vectors` (n, k)."""

    def __init__(self, matrix: Matrix, vectors: Floats) -> None:
        self.matrix, self.vectors = matrix, vectors
        self.loadings = matrix.transposed_times(vectors)
        self.squares = variant_squares(matrix)
        fitted = vectors**2 @ np.sum(self.loadings**2, axis=0)
        self.noise = (matrix.squared_norms() - fitted) / (1 - vectors.shape[1] / len(vectors))

    def ancestry(self, suspects: list[Suspects]) -> Floats:
        """The PCs (n, k) as the other variants show them.

        A sample's own noise is in the loadings, and would hand it back its old score.
        """
        sound = np.ones((len(self.squares), 1), bool)
        sound[_columns(suspects)] = False
        kept = 1 - np.sum(~sound) / np.count_nonzero(self.squares)
        return self.matrix.times(self.loadings * sound) - kept * self.noise[:, None] * self.vectors

    def extremes(
        self, contrasts: Floats, covariates: Floats | None = None, *, limit: float | None = None
    ) -> list[Suspects]:
        """For each of the `contrasts`, the variants that follow it far more than the median one."""
        deviates, axes, freedom = self._deviates(contrasts, covariates)
        usual = np.median(deviates[self.squares > 0], axis=0) / NormalDist().inv_cdf(0.75)
        return _past(np.maximum(usual, 1) * (limit or _limit(deviates)), deviates, axes, freedom)

    def differing(self, contrast: Floats, covariates: Floats) -> list[Suspects]:
        """The variants that follow the `contrast` (n, 1) beyond chance."""
        deviates, axes, freedom = self._deviates(contrast, covariates)
        return _past(np.array([_limit(deviates)]), deviates, axes, freedom)

    def _deviates(
        self, contrasts: Floats, covariates: Floats | None
    ) -> tuple[Floats, Floats, float]:
        """Absolute normal deviates (p, c) of the partial correlations, 0 without variance; the
        unit contrasts (n, c) beyond the covariates; and the degrees of freedom.
        """
        basis = _basis(contrasts[:, :0] if covariates is None else covariates)
        axes = contrasts - basis @ (basis.T @ contrasts)
        axes /= np.linalg.norm(axes, axis=0)
        products = self.matrix.transposed_times(np.hstack([basis, axes]))
        fitted, cross = np.hsplit(products, [basis.shape[1]])
        left = residual_squares(self.squares, np.sum(fitted**2, axis=1))
        r2 = np.minimum(np.nan_to_num(cross**2 / left[:, None]), 1 - 1e-9)
        freedom = len(basis) - basis.shape[1] - 1.5
        return np.sqrt(-freedom * np.log1p(-r2)), axes, freedom


def _past(limits: Floats, deviates: Floats, axes: Floats, freedom: float) -> list[Suspects]:
    return [
        Suspects(
            np.flatnonzero(own > limit), axis, float(np.sqrt(-np.expm1(-(limit**2) / freedom)))
        )
        for limit, own, axis in zip(limits, deviates.T, axes.T, strict=True)
    ]


def _columns(suspects: list[Suspects]) -> Integers:
    return np.unique(np.concatenate([np.zeros(0, int), *(some.columns for some in suspects)]))


def _limit(deviates: Floats) -> float:
    return -NormalDist().inv_cdf(FALSE_SUSPECTS / 2 / deviates.size)


def _basis(covariates: Floats) -> Floats:
    return np.linalg.qr(np.column_stack([np.ones(len(covariates)), covariates]))[0]


def _explained(vectors: Floats, batch: Integers, covariates: Floats) -> tuple[Floats, Mask]:
    """The share (k,) of each unit vector that batches add to `covariates`; and if it counts."""
    terms = int(batch.max())
    freedom = len(batch) - terms - covariates.shape[1] - 1
    if min(terms, freedom) < 1:
        return np.zeros(vectors.shape[1]), np.zeros(vectors.shape[1], bool)

    def left(groups: Integers) -> Floats:
        basis = _basis(covariates - group_means(covariates, groups))
        within = vectors - group_means(vectors, groups)
        return np.asarray(np.sum((within - basis @ (basis.T @ within)) ** 2, axis=0) + 1e-12)

    before, after = left(np.zeros_like(batch)), left(batch)
    # Many small batches explain much by chance.
    share = np.maximum(before - after * (1 + terms / freedom), 0)
    chance = f_test(np.maximum(1 - after / before, 0), terms, freedom)
    return share, (share > LEAST_SHARE) & (chance < SIGNIFICANCE)


def _beyond_labels(vector: Floats, batch: Integers, labels: Integers) -> tuple[float, int]:
    """The share of a unit PC (n, 1) that batches explain within populations, and the number of
    populations that it parts just as it parts the same batches in the others.
    """
    within = vector - group_means(vector, np.unique(labels, return_inverse=True)[1])
    total, splits = 0.0, 0
    for label in np.unique(labels):
        members, others = labels == label, (labels != label) & (labels >= 0)
        if size := float(np.linalg.norm(own := within[members])):
            groups = np.unique(batch[members], return_inverse=True)[1]
            share, counts = _explained(own / size, groups, own[:, :0])
            total += share[0] * size**2
            elsewhere = np.bincount(batch, within[:, 0] * others)
            elsewhere = (elsewhere / np.maximum(np.bincount(batch, others), 1))[batch[members]]
            if label >= 0 and counts[0] and np.ptp(elsewhere):
                splits += int(np.corrcoef(own[:, 0], elsewhere)[0, 1] > np.sqrt(DOMINANT_R2))
    return float(total), splits
