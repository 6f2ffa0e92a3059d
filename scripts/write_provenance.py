from blockpca.workflow.job import job

with job(snakemake):
    from blockpca.stages import provenance

    provenance.run(
        checksums=snakemake.input.checksums,
        settings=snakemake.params.settings,
        snakemake=snakemake.params.snakemake,
        provenance=snakemake.output[0],
    )
