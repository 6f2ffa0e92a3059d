from pathlib import Path

from blockpca.workflow.job import job

with job(snakemake, "Leaving out each chromosome"):
    from blockpca.stages import fit_loco

    settings = snakemake.params.settings
    fit_loco.run(
        cohort=snakemake.input.cohort,
        plan=snakemake.input.plan,
        panels=snakemake.input.panels,
        fitted=snakemake.input.fitted,
        results=snakemake.input.results,
        fit=snakemake.input.fit,
        pca=settings["pca"],
        threads=snakemake.threads,
        folder=Path(snakemake.output[0]),
    )
