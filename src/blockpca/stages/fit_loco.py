"""PCs with each chromosome left out in turn."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import numpy as np

from blockpca.analysis.fitting import converged, tolerances
from blockpca.analysis.placement import axes_of, place_everyone
from blockpca.analysis.plan import Plan
from blockpca.analysis.results import FitResults, RunResults
from blockpca.diagnostics.influence import leave_one_out_scores, shrinkage
from blockpca.genotypes.cohort import Samples
from blockpca.genotypes.packed import PackedMatrix
from blockpca.genotypes.panel import Panel, join_panels
from blockpca.pca.decompose import Eigensolver, leading_spectrum
from blockpca.pca.fit import Fit
from blockpca.pca.krylov import SPARE_COLUMNS
from blockpca.pca.missing import completed, fit_loadings
from blockpca.pca.partition import by_chromosome
from blockpca.support import records
from blockpca.support.errors import InputError
from blockpca.support.progress import Progress
from blockpca.writers.covariates import read_covariates, write_plink_covariates


def run(
    *,
    cohort: str,
    plan: str,
    panels: list[str],
    fitted: list[str],
    results: str,
    fit: str,
    scaling: str,
    tolerance: Any,
    max_passes: int,
    settings: dict[str, Any],
    threads: int,
    loco: str,
) -> None:
    planned, final = records.load(plan, Plan), records.load(fit, FitResults)
    everyone, found = records.load(cohort, Samples, "samples"), records.load(results, RunResults)
    samples, modelled = found.samples, found.method.modelled
    panel = join_panels([records.load(path, Panel, "panel") for path in fitted], panels)
    rows = np.flatnonzero(samples.in_fit[planned.held])
    whole = PackedMatrix(panel, rows, final.mean, final.factor, threads)
    split = by_chromosome(planned.layout.chromosomes, planned.layout.chromosome)
    if len(np.unique(split.block[final.factor > 0])) < 2:
        raise InputError("`pca.loco` needs variants on two chromosomes or more. Turn it off.")
    start, progress = samples.pcs[samples.in_fit], Progress("Leaving out chromosomes")
    asked = tolerances(None if tolerance == "auto" else tolerance, len(rows))
    reported = start.shape[1]
    covariates = read_covariates(everyone, samples.pcs, settings)
    Path(loco).mkdir()
    with TemporaryDirectory(dir=Path(fit).parent) as scratch:
        filled = whole
        if modelled:
            spectrum = leading_spectrum(whole, modelled, start=start, tolerance=0.01)
            filled = completed(
                whole, fit_loadings(whole, spectrum, modelled), scaling, f"{scratch}/panel"
            )
        for block, name in enumerate(split.names):
            calls, matrix = (
                replace(m, factor=m.factor * (split.block != block)) for m in (whole, filled)
            )
            # The start is near, so spare columns would only double the cost of some passes.
            solver = Eigensolver(
                matrix, max(reported - SPARE_COLUMNS, 1), start=start, max_passes=max_passes
            )
            spectrum = converged(solver, min(found.advice.pcs, reported), reported, *asked)
            count = min(reported, len(spectrum.eigenvalues))
            scores = spectrum.scores[:, :count]
            loadings = Fit(calls, matrix, spectrum, planned.layout).loadings(count)
            held_out = leave_one_out_scores(
                spectrum, count, structure=found.advice.pcs, threads=threads
            )
            axes = axes_of(
                loadings,
                shrinkage(spectrum, held_out),
                call_rate=final.call_rate,
                modelled=modelled,
            )
            pcs = place_everyone(calls, scores, axes, planned)
            # Each PC points the way of its namesake in pcs.tsv.
            pcs *= np.copysign(1, np.einsum("ij,ij->j", scores, start[:, :count]))
            write_plink_covariates(Path(loco) / f"{quote(name, safe='')}.tsv", covariates, pcs)
            progress.say(f"{block + 1} of {len(split.names)}", (block + 1) / len(split.names))
