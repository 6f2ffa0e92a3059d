checkpoint select_data:
    """Join the chunks, then apply the user's lists and the QC filters."""
    input:
        chunks=CHUNKS,
        stores=STORES,
        lists=user_files("include", "exclude"),
    output:
        cohort=WORK / "cohort.npz",
        selection=WORK / "selection.npz",
        sizes=WORK / "sizes.json",
    log:
        LOGS / "select_data.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of_chunks,
        runtime=minutes_of("convert"),
    params:
        settings=triggers("genotypes", "include", "exclude", "qc"),
    script:
        "../../scripts/select_data.py"


SELECTED = {
    "cohort": WORK / "cohort.npz",
    "selection": WORK / "selection.npz",
    "sizes": sizes,
    "stores": STORES,
}
PRUNED = shard_files("prune", "pruned/{}.npy", SETTINGS["ld"]["prune"])


rule read_sheet:
    """Match the sample sheet and the phenotypes to the samples."""
    input:
        cohort=SELECTED["cohort"],
        sheets=user_files("samples", "phenotypes"),
    output:
        WORK / "sheet.json",
    log:
        LOGS / "read_sheet.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("convert"),
        runtime=minutes_of("convert"),
    params:
        settings=triggers("samples", "phenotypes"),
    script:
        "../../scripts/read_sheet.py"


rule prune_variants:
    """LD pruning of one shard's chromosomes."""
    input:
        **SELECTED,
    output:
        WORK / "pruned/{shard}.npy",
    log:
        LOGS / "prune_variants.{shard}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("prune", sharded=True)
    resources:
        mem_mb=memory_of("prune"),
        runtime=minutes_of("prune", sharded=True),
    params:
        settings=triggers("ld.r2", "ld.window_kb", "kinship.enabled"),
        shards=lambda wildcards: shards_of("prune"),
    script:
        "../../scripts/prune_variants.py"


rule find_relatives:
    """Kinship of one shard's pairs of samples."""
    input:
        **SELECTED,
        pruned=PRUNED,
    output:
        WORK / "relatives/{shard}.npz",
    log:
        LOGS / "find_relatives.{shard}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("kinship", sharded=True)
    resources:
        mem_mb=memory_of("kinship"),
        runtime=minutes_of("kinship", sharded=True),
    params:
        settings=triggers("kinship.threshold"),
        shards=lambda wildcards: shards_of("kinship"),
    script:
        "../../scripts/find_relatives.py"


rule plan_fit:
    """Choose the unrelated samples, and split the variants into blocks."""
    input:
        **SELECTED,
        pruned=PRUNED,
        pairs=shard_files("kinship", "relatives/{}.npz", SETTINGS["kinship"]["enabled"]),
        regions=user_files("blocks"),
    output:
        WORK / "plan.npz",
    log:
        LOGS / "plan_fit.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of("convert"),
        runtime=minutes_of("convert"),
    params:
        settings=triggers("blocks", "pca.components", "ld.r2"),
    script:
        "../../scripts/plan_fit.py"
