rule checksum_genotypes:
    """SHA-256 of the genotype files."""
    input:
        user_files("genotypes"),
        RECORDS_MARK,
    output:
        WORK / "checksums.json",
    log:
        LOGS / "checksum_genotypes.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("convert"),
        runtime=minutes_of("convert"),
    params:
        settings=triggers("genotypes"),
    script:
        "../../scripts/checksum_genotypes.py"


rule write_provenance:
    """Versions, settings, seeds and checksums."""
    input:
        checksums=rules.checksum_genotypes.output[0],
        others=user_files(*(key for key in SETTINGS if key != "genotypes")),
    output:
        report(OUT / "provenance.json", category="Run"),
    log:
        LOGS / "write_provenance.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("convert"),
        runtime=minutes_of("convert"),
    params:
        settings=triggers(*SETTINGS),
        snakemake=snakemake.__version__,
    script:
        "../../scripts/write_provenance.py"
