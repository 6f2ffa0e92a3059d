from pathlib import Path

from blockpca.workflow.job import job

with job(snakemake, "Projecting the samples"):
    from blockpca.stages import project_samples

    project_samples.run(
        chunks=snakemake.input.chunks,
        stores=snakemake.input.stores,
        settings=snakemake.params.settings,
        remarks=snakemake.params.notes,
        threads=snakemake.threads,
        folder=Path(snakemake.output.summary).parent,
    )
