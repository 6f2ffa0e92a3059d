"""The files about variants: their fates, their loadings, and the model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from blockpca import records
from blockpca.arrays import Integers, Strings
from blockpca.formats.tables import Column, pc_columns, write_table
from blockpca.genotypes.cohort import Alleles, Loci
from blockpca.genotypes.moments import alt_frequency
from blockpca.genotypes.qc import Selection
from blockpca.genotypes.status import VariantStatus, names
from blockpca.model import FORMAT_VERSION, Model
from blockpca.pca.populations import fit_populations
from blockpca.results import FitResults, RunResults
from blockpca.stages.plan import Plan
from blockpca.stages.sheet import saved_sheet


def run(
    *,
    cohort: str,
    selection: str,
    plan: str,
    results: str,
    fit: str,
    sheet: list[str],
    folder: Path,
) -> None:
    loci, alleles = records.load(cohort, Loci, "loci"), records.load(cohort, Alleles, "alleles")
    chosen, planned = records.load(selection, Selection), records.load(plan, Plan)
    fitted, layout = records.load(fit, FitResults), planned.layout
    used = np.flatnonzero(fitted.factor)
    used = used[np.argsort(planned.variants[used])]
    variants = planned.variants[used]

    block = np.full(len(loci.position), "", dtype=object)
    block[variants] = layout.block_names.repeat(np.diff(layout.block_edges))[used]
    samples = int(chosen.samples.sum())
    write_fates(folder, loci, alleles, fitted.variant_status, chosen.moments, samples, block)

    loci = Loci(loci.chromosomes, loci.chromosome[variants], loci.position[variants])
    alleles = Alleles(alleles.id[variants], alleles.ref[variants], alleles.alt[variants])
    axes = replace(fitted.axes, loadings=fitted.axes.loadings[used])
    frequency = {"alt_frequency": fitted.mean[used] / 2}
    loadings = _labels(loci, alleles) | frequency | pc_columns(axes.loadings)
    write_table(folder / "loadings.tsv.gz", loadings)

    found, labelled = records.load(results, RunResults), saved_sheet(sheet)
    components, in_fit = found.components, found.samples.in_fit
    labels = (
        labelled.columns[labelled.population] if labelled.population else np.full(len(in_fit), "")
    )
    populations = fit_populations(
        fitted.held_out_pcs[:, : max(components.structure, 1)], labels[in_fit]
    )
    model = Model(
        FORMAT_VERSION,
        loci,
        alleles,
        fitted.mean[used],
        fitted.factor[used],
        axes,
        replace(fitted.noise, loadings=fitted.noise.loadings[used]),
        components.eigenvalue,
        components.covariates,
        populations,
    )
    records.save(folder / "model.npz", model)


def write_fates(
    folder: Path,
    loci: Loci,
    alleles: Alleles,
    status: Integers,
    moments: Integers,
    samples: int,
    block: Strings | None = None,
) -> None:
    """variants.tsv.gz. `moments` are over `samples` samples."""
    stored = (status == VariantStatus.USED) | (status > VariantStatus.REPEATED)
    columns = {
        "status": names(status, VariantStatus),
        "alt_frequency": alt_frequency(moments),
        "call_rate": np.where(stored, moments[:, 0] / samples, np.nan),
        "block": np.full(len(status), "", dtype=object) if block is None else block,
    }
    write_table(folder / "variants.tsv.gz", _labels(loci, alleles) | columns)


def _labels(loci: Loci, alleles: Alleles) -> dict[str, Column]:
    return {"chrom": loci.chromosomes[loci.chromosome], "pos": loci.position} | vars(alleles)
