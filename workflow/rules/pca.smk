PLANNED = SELECTED | {"plan": WORK / "plan.npz"}
BLOCKS = {
    "panels": shard_files("blocks", "blocks/{}.bin"),
    "fitted": shard_files("blocks", "blocks/{}.npz"),
}


rule fit_blocks:
    """PCA of each block in one shard."""
    input:
        **PLANNED,
    output:
        panel=WORK / "blocks/{shard}.bin",
        fitted=WORK / "blocks/{shard}.npz",
    log:
        LOGS / "fit_blocks.{shard}.log",
    conda:
        ENVIRONMENT
    threads: threads_of("blocks", sharded=True)
    resources:
        mem_mb=memory_of("blocks"),
        runtime=minutes_of("blocks", sharded=True),
    params:
        settings=triggers("pca.scaling", "pca.refine", "blocks.tolerance"),
        shards=lambda wildcards: shards_of("blocks"),
    script:
        "../../scripts/fit_blocks.py"


rule refine_pca:
    """Merge the blocks, refine, drop regions and outliers, and project the other samples."""
    input:
        **PLANNED,
        **BLOCKS,
    output:
        results=WORK / "results.npz",
        fit=WORK / "fit.npz",
    log:
        LOGS / "refine_pca.log",
    conda:
        ENVIRONMENT
    threads: threads_of("fit")
    resources:
        mem_mb=memory_of("fit"),
        runtime=minutes_of("fit"),
    params:
        settings=triggers(
            "pca.components",
            "pca.scaling",
            "pca.refine",
            "pca.tolerance",
            "pca.max_passes",
            "blocks.tolerance",
            "ld.long_range",
            "influence",
            "outliers",
        ),
    script:
        "../../scripts/refine_pca.py"


rule fit_loco:
    """PCs with each chromosome left out."""
    input:
        **PLANNED,
        **BLOCKS,
        **rules.refine_pca.output,
    output:
        directory(OUT / "loco"),
    log:
        LOGS / "fit_loco.log",
    conda:
        ENVIRONMENT
    threads: threads_of("fit")
    resources:
        mem_mb=memory_of("loco"),
        runtime=minutes_of("loco"),
    params:
        settings=triggers("pca.tolerance", "pca.max_passes"),
    script:
        "../../scripts/fit_loco.py"
