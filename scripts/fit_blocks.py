from blockpca.workflow.job import job

with job(snakemake, "Fitting the blocks"):
    from blockpca.stages import fit_blocks

    settings = snakemake.params.settings
    fit_blocks.run(
        cohort=snakemake.input.cohort,
        plan=snakemake.input.plan,
        **settings["pca"],
        **settings["blocks"],
        shard=int(snakemake.wildcards.shard),
        shards=snakemake.params.shards,
        threads=snakemake.threads,
        panel=snakemake.output.panel,
        fitted=snakemake.output.fitted,
    )
