"""The PCs that are reported: the exact ones, or with `pca.refine` off the two-stage estimate.

The rounds always fit the exact PCA, since the diagnostics model its noise.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from blockpca.analysis.placement import axes_of, place_everyone
from blockpca.analysis.plan import Plan
from blockpca.analysis.results import TwoStageResults
from blockpca.analysis.rounds import Findings, Round
from blockpca.diagnostics.influence import leave_one_out_scores, score_influence, shrinkage
from blockpca.diagnostics.robust import MAJORITY
from blockpca.diagnostics.verdicts import Verdicts
from blockpca.pca.projection import Axes
from blockpca.pca.two_stage import BlockPca, TwoStage, fit_block, inner_products, merge_scores
from blockpca.support.arrays import Floats


@dataclass(frozen=True)
class Components:
    """The leading PCs of a round, on the scale of Z Z'."""

    source: Round
    eigenvalues: Floats
    scores: Floats
    axes: Axes
    as_new: Floats  # the scores that the fitted samples would get as new ones

    @property
    def scale(self) -> float:
        """From these scores to the reported ones."""
        return float(self.source.fit.layout.used.sum() ** -0.5)

    def placed(self, planned: Plan) -> Floats:
        return place_everyone(self.source.fit.calls, self.scores, self.axes, planned)


@dataclass(frozen=True)
class Reported:
    first: Components
    last: Components
    verdicts: Verdicts
    influence: Floats  # of each row of the panel
    influence_kind: str
    comparison: TwoStageResults
    converged: bool  # whether the residuals were driven down to a tolerance


def exact_components(source: Round, count: int) -> Components:
    fit, spectrum = source.fit, source.fit.spectrum
    count = min(count, len(spectrum.eigenvalues))
    held_out = leave_one_out_scores(
        spectrum, count, structure=source.significance.structure, threads=fit.matrix.threads
    )
    shrunk = shrinkage(spectrum, held_out)
    axes = axes_of(
        fit.loadings(count), shrunk, call_rate=source.variant_call_rate, modelled=fit.modelled
    )
    values, scores = spectrum.eigenvalues[:count], spectrum.scores[:, :count]
    return Components(source, values, scores, axes, held_out / shrunk)


def refined(
    first: Round,
    last: Round,
    findings: Findings,
    verdicts: Verdicts,
    *,
    count: int,
    blocks: list[BlockPca],
    planned: Plan,
) -> Reported:
    """`count` PCs of the exact PCA, with the first fit's two-stage estimate beside them."""
    final = exact_components(last, count)
    before = final if first is last else exact_components(first, count)
    wanted = min(len(verdicts.verdict), len(before.eigenvalues))
    estimate = merge_scores(blocks, wanted, pairs=wanted)
    merged = _estimated(before, estimate)
    shown = len(merged.eigenvalues)
    comparison = TwoStageResults(
        before.eigenvalues[:shown] * before.scale**2,
        merged.eigenvalues * before.scale**2,
        inner_products(estimate.spectrum, first.fit.spectrum, shown),
        merged.placed(planned),
    )
    kind = "approximate" if last.fit.spectrum.tail_count else "exact"
    return Reported(before, final, verdicts, findings.influence, kind, comparison, converged=True)


def unrefined(
    exact: Reported, findings: Findings, *, blocks: list[BlockPca], planned: Plan, tolerance: float
) -> Reported:
    """The two-stage estimates in the place of the `exact` PCs."""
    influence, estimated = exact.influence.copy(), []
    for components in (exact.first, exact.last):
        if components is not exact.first:
            calls, edges = components.source.fit.calls, planned.layout.block_edges
            blocks = [
                fit_block(calls.columns(*ends), planned.block_components, tolerance=tolerance)
                for ends in pairwise(edges)
            ]
        estimate = merge_scores(blocks, len(components.eigenvalues))
        counted = range(min(findings.influence_components, len(estimate.spectrum.eigenvalues)))
        influence[components.source.rows] = score_influence(estimate.spectrum, counted)
        estimated.append(_estimated(components, estimate))
    unknown = np.full_like(exact.comparison.eigenvalue, np.nan)
    return Reported(
        estimated[0],
        estimated[1],
        _inherited(exact.verdicts, estimated[1], exact.last),
        influence,
        "on the merged scores",
        replace(exact.comparison, eigenvalue=unknown, inner_product=unknown),
        converged=False,
    )


def _estimated(exact: Components, estimate: TwoStage) -> Components:
    loadings = estimate.loadings[:, : len(exact.eigenvalues)]
    count, call_rate = loadings.shape[1], exact.source.variant_call_rate
    scores = estimate.spectrum.scores[:, :count]
    axes = axes_of(loadings, exact.axes.shrinkage[:count], call_rate=call_rate, modelled=0)
    return Components(exact.source, estimate.spectrum.eigenvalues[:count], scores, axes, scores)


def _inherited(verdicts: Verdicts, estimate: Components, exact: Components) -> Verdicts:
    """A two-stage PC gets the verdict of the exact PC nearest to it, or `noise` if none is near."""
    shown = slice(len(verdicts.verdict))
    ours, theirs = ((pcs.scores / np.sqrt(pcs.eigenvalues))[:, shown] for pcs in (estimate, exact))
    squares = (ours.T @ theirs) ** 2
    columns = {name: values[squares.argmax(axis=1)] for name, values in vars(verdicts).items()}
    alike = columns["verdict"][:, None] == verdicts.verdict
    lost = (squares * alike).sum(axis=1) < MAJORITY
    columns["verdict"][lost] = "noise"
    columns["evidence"][lost] = "This two-stage estimate resembles none of the exact PCs."
    return Verdicts(**columns)
