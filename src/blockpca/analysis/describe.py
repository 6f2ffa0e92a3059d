"""The findings of the rounds, put in terms of the input's samples and positions."""

import numpy as np

from blockpca.analysis.advice import advise, loss_warnings, verdict_warnings
from blockpca.analysis.fitting import tolerances
from blockpca.analysis.placement import noise_axes
from blockpca.analysis.plan import Plan
from blockpca.analysis.reported import Reported
from blockpca.analysis.results import (
    BlockResults,
    ComponentResults,
    FitResults,
    Method,
    RegionResults,
    RelativeResults,
    RunResults,
    SampleResults,
)
from blockpca.analysis.rounds import Findings, Options
from blockpca.diagnostics.regions import Region
from blockpca.genotypes.cohort import Samples
from blockpca.genotypes.status import SampleStatus, VariantStatus, count_statuses, names
from blockpca.pca.fit import Layout
from blockpca.pca.projection import maskable_axes
from blockpca.pca.two_stage import BlockPca
from blockpca.selection import unrelated
from blockpca.selection.heterozygosity import heterozygous_shares
from blockpca.selection.pairs import Pairs
from blockpca.selection.qc import Selection, qc_reasons
from blockpca.support.arrays import Floats, Integers, Mask
from blockpca.support.errors import counted, some_of


def variant_status(planned: Plan, used: Mask, dropped: list[Region]) -> Integers:
    """Of every input record, given the columns that are still `used`."""
    status = planned.variant_status.copy()
    status[planned.variants[~used]] = VariantStatus.NO_VARIANCE_IN_FIT
    for region in dropped:
        status[planned.variants[region.columns]] = VariantStatus.LONG_RANGE_LD
    return status


def run(
    everyone: Samples,
    chosen: Selection,
    planned: Plan,
    reported: Reported,
    findings: Findings,
    block_pcas: list[BlockPca],
    options: Options,
    status: Integers,
    suspects: int,
) -> RunResults:
    """`status` is that of every input record, of which so many are `suspects`."""
    last, shown = reported.last.source, len(reported.verdicts.verdict)
    pcs = reported.last.placed(planned)
    table, sample_status = _samples(everyone, chosen, planned, reported, findings, pcs[:, :shown])
    advice = advise(
        last,
        table.name[table.in_fit],
        mostly_related=planned.unrelated.mostly_related,
        spared=findings.spared,
    )
    components = _components(reported)
    variant_counts, sample_counts = (
        count_statuses(status, VariantStatus),
        count_statuses(sample_status, SampleStatus),
    )
    method = Method(
        findings.fits,
        reported.influence_kind,
        findings.influence_components,
        sum(block.scores.shape[1] for block in block_pcas),
        max(float(block.residual) for block in block_pcas),
        planned.r2,
        last.fit.modelled if reported.converged else 0,
    )
    return RunResults(
        table,
        components,
        advice,
        pcs[:, : advice.pcs],
        reported.comparison,
        blocks(
            last.fit.layout,
            *(fit.axes.loadings[:, :shown] for fit in (reported.last, reported.first)),
        ),
        regions(findings.regions, planned.layout),
        relatives(planned.pairs),
        suspects,
        method,
        variant_counts,
        sample_counts,
        planned.notes,
        [
            *loss_warnings("sample", sample_counts),
            *loss_warnings("variant", variant_counts),
            *advice.warnings(),
            *verdict_warnings(reported.verdicts.verdict[: advice.pcs]),
            *_fit_warnings(components, reported, findings, options),
            *table.warnings(),
        ],
    )


def fit(reported: Reported, status: Integers, suspects: Integers) -> FitResults:
    final, shown = reported.last, len(reported.verdicts.verdict)
    last, axes = final.source, final.axes.leading(shown)
    noise = noise_axes(last, axes)
    return FitResults(
        status,
        suspects,
        last.fit.calls.mean,
        last.fit.calls.factor,
        last.variant_call_rate,
        axes,
        noise,
        last.fit.calls.times(noise.loadings),
        final.as_new[:, :shown] * final.scale,
    )


def _samples(
    everyone: Samples,
    chosen: Selection,
    planned: Plan,
    reported: Reported,
    findings: Findings,
    pcs: Floats,
) -> tuple[SampleResults, Integers]:
    """The table, and its statuses as codes."""
    held, status = np.flatnonzero(planned.held), chosen.sample_status.copy()
    reason, tests = qc_reasons(status, chosen.call_rate), np.full(len(status), "", object)
    status[planned.related] = SampleStatus.RELATED
    status[planned.unrelated.duplicate] = SampleStatus.DUPLICATE
    for sample, why in unrelated.describe(planned.pairs, planned.unrelated, everyone.name).items():
        reason[sample] = reason[sample] or why
    for row, why in findings.reasons.items():
        sample = held[row]
        status[sample], tests[sample] = SampleStatus.OUTLIER, findings.tests[row]
        reason[sample] = "; ".join(filter(None, [why, reason[sample]]))
    first, last = reported.first, reported.last.source
    in_fit = np.isin(np.arange(len(status)), held[last.rows])
    influence, heterozygosity = np.full((2, len(status)), np.nan)
    influence[held], heterozygosity[held] = reported.influence, heterozygous_shares(last.fit.calls)
    first_pcs, scores = np.full_like(pcs, np.nan), first.scores[:, : pcs.shape[1]]
    first_pcs[planned.unrelated.in_fit, : scores.shape[1]] = scores * first.scale
    table = SampleResults(
        everyone.name,
        names(status, SampleStatus),
        in_fit,
        reason,
        chosen.call_rate,
        influence,
        tests,
        heterozygosity,
        pcs,
        first_pcs,
    )
    return table, status


def _components(reported: Reported) -> ComponentResults:
    final, shown = reported.last, len(reported.verdicts.verdict)
    last, values, scores = final.source.fit, final.eigenvalues[:shown], final.scores[:, :shown]
    # The residual is checked against the genotypes, not taken from the solver.
    images = (last.matrix if reported.converged else last.calls).gram_times(scores)
    return ComponentResults(
        values * final.scale**2,
        values / last.spectrum.total,
        np.linalg.norm(images - scores * values, axis=0) / values**1.5,
        reported.verdicts,
        maskable_axes(scores / np.sqrt(values)),
        reported.first.eigenvalues[:shown] / reported.first.source.fit.spectrum.total,
    )


def blocks(layout: Layout, loadings: Floats, first_loadings: Floats) -> BlockResults:
    starts, stops = layout.block_edges[:-1], layout.block_edges[1:]
    first, last = layout.chromosome[starts], layout.chromosome[stops - 1]
    return BlockResults(
        layout.block_names,
        np.where(first == last, layout.chromosomes[first], ""),
        layout.position[starts],
        layout.position[stops - 1],
        layout.block_sums(layout.used),
        layout.block_shares(loadings),
        layout.block_shares(first_loadings),
    )


def regions(found: list[Region], layout: Layout) -> RegionResults:
    def column(values: list[int]) -> Integers:
        return np.array(values, np.int64)

    first_columns = column([region.columns[0] for region in found])
    return RegionResults(
        layout.chromosomes[column([region.chromosome for region in found])],
        column([region.start for region in found]),
        column([region.end for region in found]),
        np.searchsorted(layout.block_edges, first_columns, side="right") - 1,
        column([region.component + 1 for region in found]),
        np.array([region.share for region in found]),
        column([len(region.columns) for region in found]),
    )


def relatives(pairs: Pairs) -> RelativeResults:
    labels = unrelated.relationships(pairs)
    return RelativeResults(
        pairs.first,
        pairs.second,
        labels,
        pairs.kinship,
        pairs.ibs0,
        pairs.identical,
        pairs.variants,
        pairs.king,
        pairs.king_kinship,
    )


def _fit_warnings(
    components: ComponentResults, reported: Reported, findings: Findings, options: Options
) -> list[str]:
    said, count, last = [], len(components.eigenvalue), reported.last.source
    advised = np.arange(count) < last.significance.structure
    # The check carries the rounding of float32 products.
    asked = np.where(advised, *tolerances(options.tolerance, len(last.rows)))
    allowed = np.maximum(1.1 * asked, 1e-5)
    if reported.converged and len(rough := np.flatnonzero(components.residual > allowed)):
        said.append(
            f"{some_of(f'PC{pc + 1}' for pc in rough)} stopped at a residual of up to "
            f"{components.residual.max():.1e}, above `pca.tolerance`. Raise `pca.max_passes`."
        )
    if count < (options.components or 0):
        said.append(f"The data hold only {counted(count, 'PC')}, not {options.components}.")
    if last.significance.structure > count:
        said.append(
            f"pcs.tsv ends at PC{count}, but {last.significance.structure} PCs are advised. "
            f"covariates/recommended/ has {len(reported.last.eigenvalues)}."
        )
    if components.in_model < count:
        said.append(
            f"model.npz holds only {counted(components.in_model, 'PC')}, since more would give "
            "away a fitted sample's genotypes. loadings.tsv.gz holds all, so do not share it."
        )
    if findings.spared:
        said.append(
            f"In all, {counted(len(findings.reasons) + findings.spared, 'sample')} stood out. So "
            f"many are likely one minority, so {findings.spared:,} of them stay. Look at any "
            "outliers before you drop them."
        )
    if not findings.stable:
        said.append("The last round still flagged samples, and those stayed in the fit.")
    return said
