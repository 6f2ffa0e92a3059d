from blockpca.workflow.job import job

with job(snakemake, "Looking for relatives"):
    from blockpca.stages import find_relatives

    settings = snakemake.params.settings
    find_relatives.run(
        cohort=snakemake.input.cohort,
        selection=snakemake.input.selection,
        pruned=snakemake.input.pruned,
        **settings["kinship"],
        shard=int(snakemake.wildcards.shard),
        shards=snakemake.params.shards,
        threads=snakemake.threads,
        pairs=snakemake.output[0],
    )
