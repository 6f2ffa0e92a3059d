rule start_records:
    """Without its records Snakemake sees no changed setting, so all runs again if they are lost."""
    output:
        touch(RECORDS_MARK),
    localrule: True


rule convert_chunk:
    """One share of the input files, as packed dosages."""
    input:
        user_files("genotypes"),
        RECORDS_MARK,
    output:
        chunk=WORK / "chunks/{shard}.npz",
        store=WORK / "chunks/{shard}.bin",
    log:
        LOGS / "convert_chunk.{shard}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: threads_of("convert", sharded=True)
    resources:
        mem_mb=memory_of("convert"),
        runtime=minutes_of("convert", sharded=True),
    params:
        settings=triggers("genotypes", "input"),
        shards=CONVERT_SHARDS,
    script:
        "../../scripts/convert_chunk.py"


rule write_dosages:
    """The dosage matrix, as text."""
    input:
        chunks=CHUNKS,
        stores=STORES,
    output:
        OUT / folder.DOSAGES,
    log:
        LOGS / "write_dosages.log",
    conda:
        ENVIRONMENT
    threads: threads_of("convert")
    resources:
        mem_mb=memory_of_chunks,
        runtime=minutes_of("convert"),
    params:
        settings=triggers(),
        notes=settings.ignored_notes(SETTINGS, [], "convert"),
    script:
        "../../scripts/write_dosages.py"
