from pathlib import Path

from blockpca.workflow.job import job

with job(snakemake, "Writing the dosages"):
    from blockpca.stages import write_dosages

    write_dosages.run(
        chunks=snakemake.input.chunks,
        stores=snakemake.input.stores,
        notes=snakemake.params.notes,
        threads=snakemake.threads,
        folder=Path(snakemake.output[0]).parent,
    )
