from blockpca.workflow.job import job

with job(snakemake, "Merging the blocks and looking for outliers"):
    from blockpca.stages import refine_pca

    refine_pca.run(
        cohort=snakemake.input.cohort,
        selection=snakemake.input.selection,
        plan=snakemake.input.plan,
        panels=snakemake.input.panels,
        fitted=snakemake.input.fitted,
        settings=snakemake.params.settings,
        threads=snakemake.threads,
        results=snakemake.output.results,
        fit=snakemake.output.fit,
    )
