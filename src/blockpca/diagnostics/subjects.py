"""Whom the outlier tests look at: the samples of a fit, and then their projected relatives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blockpca.diagnostics.regions import Region, taken_over
from blockpca.diagnostics.robust import MAJORITY, deviation, limit
from blockpca.diagnostics.significance import Significance
from blockpca.genotypes.packed import PackedMatrix
from blockpca.pca.fit import Fit
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.missing import regress_on_called
from blockpca.pca.projection import Kin
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Floats, Integers, Mask

# Calls are never missing quite at random, so this share of a correction for them is uncertain.
MISSING_SLACK = 0.1


@dataclass(frozen=True)
class Subjects:
    """Where they would lie, with all their calls, in K PCs: the real ones and lone samples'."""

    fit: Fit
    rows: Integers  # (n,) in the panel
    call_rate: Floats  # (n,)
    components: Integers  # (K,) from 0
    regional: Mask  # (K,) the PCs that a few inversions made
    scores: Floats  # (n, K)
    points: Floats  # (n, K) the scores less what the sample and its kin did to the PCs
    norms: Floats  # (n,) squared distance from the mean
    noise: Floats  # (n,) standard deviation of a coordinate of a point

    @property
    def fitted(self) -> int:
        return len(self.fit.calls.rows)

    @cached_property
    def calls(self) -> PackedMatrix:
        """Centred on all subjects, since those left out would seem to have rarer alleles."""
        calls = replace(self.fit.calls, rows=np.sort(self.rows))
        if len(self.rows) == self.fitted:
            return calls
        ones = np.ones((len(self.rows), 1))
        called = len(ones) - calls.missing_transposed_times(ones)[:, 0]
        shift = calls.transposed_times(ones)[:, 0] / np.maximum(calls.factor * called, 1e-9)
        return replace(calls, mean=calls.mean + shift)

    def by_group(self, term: Callable[[Floats, Floats], Floats], weights: Floats) -> Floats:
        """Each linkage group's part (n, groups) of `called_sums`, as if all calls were made."""
        parts = self.fit.groups.each(
            self.calls, lambda calls, columns: calls.called_sums(term, weights[columns, None])
        )[:, np.searchsorted(self.calls.rows, self.rows), 0]
        return np.asarray(parts.T / self.call_rate[:, None])


def place_subjects(
    fit: Fit,
    significance: Significance,
    regions: list[Region],
    *,
    relatives: Integers,
    kin: Kin,
    call_rate: Floats,
    max_group: int,
) -> Subjects:
    """`regions` are those that stayed. `relatives` and `call_rate` go by the panel's rows."""
    spectrum = fit.spectrum
    rows = np.r_[fit.calls.rows, relatives]
    fitted, call_rate = len(fit.calls.rows), call_rate[rows]
    norms = fit.calls.squared_norms() if fit.modelled else spectrum.squared_norms
    components = np.flatnonzero(significance.real)
    lone = _lone_pcs(spectrum, components, norms / call_rate[:fitted], max_group)
    components = np.union1d(components, lone)
    loadings = fit.loadings(components.max(initial=0) + 1)[:, components]
    regional = taken_over(regions, loadings**2)
    values = spectrum.eigenvalues[components]
    scores = spectrum.vectors[:, components] * np.sqrt(values)
    pull = spectrum.unexplained(components)[:, None] / values
    scores /= np.where(components < fit.modelled, 1, call_rate[:fitted, None])
    points = scores * (1 - np.minimum(pull, 1))
    if len(relatives):
        calls = replace(fit.calls, rows=relatives)
        projected = _projected(
            calls,
            loadings,
            call_rate[fitted:],
            int(np.sum(components < fit.modelled)),
        )
        own = projected.copy()
        np.subtract.at(own, kin.projected, 2 * kin.kinship[:, None] * (scores - points)[kin.fitted])
        scores, points = np.vstack([scores, projected]), np.vstack([points, own])
        norms = np.r_[norms, calls.squared_norms()]
    norms = norms / call_rate
    # Noise has as many dimensions as it takes to spread its eigenvalues as they are spread.
    share = spectrum.remainder(components.max(initial=-1) + 1)[1] ** 2 / fitted
    variance = share * np.maximum(
        norms - np.sum(scores**2, axis=1), np.median(norms - np.sum(points**2, axis=1))
    )
    slack = MISSING_SLACK * (1 - call_rate) * np.linalg.norm(points, axis=1)
    noise = np.sqrt(variance / call_rate + slack**2)
    return Subjects(fit, rows, call_rate, components, regional, scores, points, norms, noise)


def _lone_pcs(spectrum: Spectrum, real: Integers, norms: Floats, max_group: int) -> Integers:
    """Those that a few remote samples make. They show who else has some of that ancestry."""
    residuals = norms - spectrum.explained(real)
    remote = residuals > np.median(residuals) + limit(len(norms)) * deviation(residuals, axis=0)
    return own_pcs(spectrum, remote & (remote.sum() <= max_group), len(real))


def own_pcs(spectrum: Spectrum, samples: Mask, structure: int) -> Integers:
    """The leading PCs that `samples` hold most of. The sign flips take none for a real one."""
    return np.flatnonzero(
        np.sum(spectrum.vectors[samples, : structure + COLUMNS] ** 2, axis=0) > MAJORITY
    )


def _projected(calls: PackedMatrix, loadings: Floats, call_rate: Floats, modelled: int) -> Floats:
    scores = calls.times(loadings)
    exact = regress_on_called(
        scores[:, :modelled], calls.missing_times, loadings[:, :modelled], 1e-6
    )
    return np.hstack([exact, scores[:, modelled:] / call_rate[:, None]])
