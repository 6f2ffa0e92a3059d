from blockpca.workflow.job import job

with job(snakemake):
    from blockpca.stages import sheet

    settings = snakemake.params.settings
    sheet.run(
        cohort=snakemake.input.cohort,
        samples=settings["samples"],
        phenotypes=settings["phenotypes"],
        sheet=snakemake.output[0],
    )
