from blockpca.workflow.job import job

with job(snakemake, "Pruning variants in LD"):
    from blockpca.stages import prune_variants

    settings = snakemake.params.settings
    prune_variants.run(
        cohort=snakemake.input.cohort,
        selection=snakemake.input.selection,
        **settings["ld"],
        copies_leave=settings["kinship"]["enabled"],
        shard=int(snakemake.wildcards.shard),
        shards=snakemake.params.shards,
        threads=snakemake.threads,
        kept=snakemake.output[0],
    )
