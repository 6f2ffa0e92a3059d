from pathlib import Path

from blockpca.workflow.job import job

with job(snakemake):
    from blockpca.stages import write_variants

    write_variants.run(
        cohort=snakemake.input.cohort,
        selection=snakemake.input.selection,
        plan=snakemake.input.plan,
        fit=snakemake.input.fit,
        folder=Path(snakemake.output[0]).parent,
    )
