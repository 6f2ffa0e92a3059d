PROJECTION_SETTINGS = [
    "genotypes",
    "project",
    "include",
    "exclude.samples",
    "exclude.variants",
    "exclude.regions",
    "phenotypes",
    "qc.max_sample_missing",
]


rule project_samples:
    """Place the samples on a saved model's PCs."""
    input:
        chunks=CHUNKS,
        stores=STORES,
        files=user_files("project", "include", "exclude", "phenotypes"),
    output:
        report(OUT / "pcs.tsv", category="Tables"),
        report(OUT / "samples.tsv", category="Tables"),
        OUT / "variants.tsv.gz",
        OUT / "covariates/plink.tsv",
        summary=report(OUT / "summary.txt", category="Run"),
    log:
        LOGS / "project_samples.log",
    conda:
        ENVIRONMENT
    threads: threads_of("convert")
    resources:
        mem_mb=memory_of_chunks,
        runtime=minutes_of("convert"),
    params:
        settings=triggers(*PROJECTION_SETTINGS),
        notes=settings.ignored_notes(SETTINGS, PROJECTION_SETTINGS, "project"),
    script:
        "../../scripts/project_samples.py"
