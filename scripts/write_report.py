from pathlib import Path

from blockpca.workflow.job import job

with job(snakemake):
    from blockpca.stages import write_report

    write_report.run(
        results=snakemake.input.results,
        sheet=snakemake.input.sheet,
        settings=snakemake.params.settings,
        report=Path(snakemake.output[0]),
    )
