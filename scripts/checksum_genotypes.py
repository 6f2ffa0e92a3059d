from blockpca.workflow.job import job

with job(snakemake):
    from blockpca.stages import provenance

    provenance.checksum(list(snakemake.input), snakemake.output[0])
