from pathlib import Path

from blockpca.workflow.job import job

with job(snakemake, "Writing the results"):
    from blockpca.stages import write_tables

    settings = snakemake.params.settings
    write_tables.run(
        cohort=snakemake.input.cohort,
        results=snakemake.input.results,
        sheet=snakemake.input.sheet,
        phenotypes=settings["phenotypes"],
        report=settings["report"]["enabled"],
        folder=Path(snakemake.output.summary).parent,
    )
