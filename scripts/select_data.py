from blockpca.workflow.job import job

with job(snakemake, "Filtering samples and variants"):
    from blockpca.stages import select_data

    select_data.run(
        chunks=snakemake.input.chunks,
        stores=snakemake.input.stores,
        settings=snakemake.params.settings,
        cohort=snakemake.output.cohort,
        selection=snakemake.output.selection,
        sizes=snakemake.output.sizes,
    )
