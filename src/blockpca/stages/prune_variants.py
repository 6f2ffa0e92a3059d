"""LD pruning of one shard's chromosomes."""

import numpy as np

from blockpca.analysis.converted import saved_store
from blockpca.analysis.plan import Pruned
from blockpca.genotypes.cohort import TYPED, Counts, Loci
from blockpca.selection.ld import Genotypes, applied_r2, prune
from blockpca.selection.sketch import SketchedSelection
from blockpca.support import records
from blockpca.support.arrays import Integers


def run(
    *,
    cohort: str,
    selection: str,
    r2: float,
    window_kb: float,
    shard: int,
    shards: int,
    threads: int,
    kept: str,
) -> None:
    loci, chosen = records.load(cohort, Loci, "loci"), records.load(selection, SketchedSelection)
    samples, variants = chosen.samples, chosen.variants
    samples &= chosen.sketch.distinct
    genotypes = Genotypes(saved_store(cohort), loci, samples, chosen.sketch.scores)
    limit = applied_r2(genotypes, variants, r2=r2, window_kb=window_kb)
    chromosome = loci.chromosome[variants]
    variants = variants[_owners(np.bincount(chromosome), shards)[chromosome] == shard]
    # Typed sites first, then imputed ones by tenths of quality. Without one, all are alike.
    quality = records.load(cohort, Counts, "counts").quality[variants]
    grade = np.floor(10 * np.nan_to_num(quality, nan=TYPED))
    staying = prune(
        genotypes, variants, grade=grade, r2=limit, window_kb=window_kb, threads=threads
    )
    records.save(kept, Pruned(variants[staying], limit))


def _owners(sizes: Integers, shards: int) -> Integers:
    """Each chromosome's shard: the largest go first, each to the shard that has least."""
    owners, loads = np.zeros(len(sizes), np.int64), np.zeros(shards, np.int64)
    for chromosome in np.argsort(-sizes, kind="stable"):
        owners[chromosome] = loads.argmin()
        loads[owners[chromosome]] += sizes[chromosome]
    return owners
