FOUND = PLANNED | dict(rules.refine_pca.output) | {"sheet": SHEET}
TABLES = [
    "pcs.tsv",
    "samples.tsv",
    "eigenvalues.tsv",
    "two_stage.tsv",
    "two_stage_pcs.tsv",
    "first_fit_pcs.tsv",
    "block_shares.tsv",
    "regions.tsv",
    "relatives.tsv",
]


rule write_tables:
    """The tables about samples and PCs, the covariates and the summary."""
    input:
        **FOUND,
        phenotypes=user_files("phenotypes"),
    output:
        [report(OUT / name, category="Tables") for name in TABLES],
        OUT / "covariates/plink.tsv",
        summary=report(OUT / "summary.txt", category="Run"),
    log:
        LOGS / "write_tables.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("tables"),
        runtime=minutes_of("tables"),
    params:
        settings=triggers("phenotypes", "report"),
    script:
        "../../scripts/write_tables.py"


rule write_variants:
    """What became of each input record."""
    input:
        **PLANNED,
        **rules.refine_pca.output,
    output:
        OUT / "variants.tsv.gz",
    log:
        LOGS / "write_variants.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("tables"),
        runtime=minutes_of("tables"),
    params:
        settings=triggers(),
    script:
        "../../scripts/write_variants.py"


rule write_model:
    """The loadings and the saved model."""
    input:
        **FOUND,
    output:
        OUT / "loadings.tsv.gz",
        model=OUT / "model.npz",
    log:
        LOGS / "write_model.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("tables"),
        runtime=minutes_of("tables"),
    params:
        settings=triggers(),
    script:
        "../../scripts/write_model.py"


rule write_report:
    """The offline report."""
    input:
        **FOUND,
    output:
        report(OUT / "report.html", category="Run"),
    log:
        LOGS / "write_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("tables"),
        runtime=minutes_of("tables"),
    params:
        settings=triggers(*SETTINGS),
    script:
        "../../scripts/write_report.py"
