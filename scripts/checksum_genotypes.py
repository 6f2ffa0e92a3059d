from blockpca.workflow.job import job

with job(snakemake):
    from blockpca.stages import provenance

    provenance.checksum(list(snakemake.params.settings["files"]), snakemake.output[0])
