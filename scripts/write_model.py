from pathlib import Path

from blockpca.workflow.job import job

with job(snakemake):
    from blockpca.stages import write_model

    write_model.run(
        cohort=snakemake.input.cohort,
        plan=snakemake.input.plan,
        results=snakemake.input.results,
        fit=snakemake.input.fit,
        sheet=snakemake.input.sheet,
        folder=Path(snakemake.output.model).parent,
    )
