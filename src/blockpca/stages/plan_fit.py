"""The plan of the first fit: its samples, its variants and their blocks."""

from typing import Any

import numpy as np

from blockpca.analysis.converted import saved_store
from blockpca.analysis.plan import Plan, Pruned, pruned_variants, require_room
from blockpca.analysis.traits import priority
from blockpca.genotypes.cohort import Loci, Samples
from blockpca.genotypes.status import SampleStatus, VariantStatus
from blockpca.pca import partition
from blockpca.pca.fit import Layout
from blockpca.selection.false_families import without_false_families
from blockpca.selection.pairs import Pairs, join_pairs, no_pairs
from blockpca.selection.qc import Selection, require_variants
from blockpca.selection.sketch import Sketch
from blockpca.selection.unrelated import choose_unrelated, without_pairs_of_copies
from blockpca.sheets.regions import read_regions, region_of
from blockpca.sheets.sample_sheet import read_sample_sheet
from blockpca.support import records
from blockpca.support.arrays import Integers
from blockpca.support.errors import InputError, counted

MAX_BLOCKS = 20_000
AUTO_JOINED_COMPONENTS = 1000
AUTO_LEAST_COMPONENTS = 10


def run(
    *,
    cohort: str,
    selection: str,
    pruned: list[str],
    pairs: list[str],
    phenotypes: str | None,
    r2: float,
    blocks: dict[str, Any],
    components: int | str,
    plan: str,
) -> None:
    loci, chosen = records.load(cohort, Loci, "loci"), records.load(selection, Selection)
    variants, status = pruned_variants(chosen, pruned), chosen.variant_status.copy()
    status[chosen.variants] = VariantStatus.LD_PRUNED
    status[variants] = VariantStatus.USED
    require_variants(status)
    related = join_pairs([records.load(path, Pairs) for path in pairs] or [no_pairs()])
    if len(related.first):
        store, sketch = saved_store(cohort), records.load(selection, Sketch, "sketch")
        related = without_false_families(store, sketch, related, chosen.samples)
    preferred = _priority(cohort, phenotypes) if phenotypes and len(related.first) else 0
    unrelated = choose_unrelated(
        related, candidates=chosen.samples, merit=chosen.call_rate, priority=preferred
    )

    split = _partition(loci, variants, blocks)
    variants = variants[np.argsort(split.block, kind="stable")]
    edges = np.concatenate([[0], np.bincount(split.block).cumsum()])
    layout = Layout(
        split.names,
        edges,
        loci.chromosomes,
        loci.chromosome[variants],
        loci.position[variants],
        np.ones(len(variants), np.bool_),
    )
    wanted = components if isinstance(components, int) else AUTO_LEAST_COMPONENTS
    kept = _block_components(blocks["components"], wanted, edges, int(unrelated.in_fit.sum()))
    held = chosen.sample_status != SampleStatus.EXCLUDED
    notes = [*chosen.notes, *unrelated.notes]
    if (limit := records.load(pruned[0], Pruned).r2 if pruned else r2) != r2:
        notes.append(f"Distant variants exceed `ld.r2` too, so pruning cut at {limit:.2f}.")
    listed = without_pairs_of_copies(related, unrelated)
    left = chosen.samples & ~unrelated.in_fit & ~unrelated.duplicate
    records.save(
        plan, Plan(variants, layout, status, held, listed, unrelated, left, limit, kept, notes)
    )


def _priority(cohort: str, phenotypes: str) -> Integers:
    everyone = records.load(cohort, Samples, "samples")
    table = read_sample_sheet(phenotypes, everyone, untitled="phenotype")
    return priority(table.columns, len(everyone.name))


def _partition(loci: Loci, variants: Integers, blocks: dict[str, Any]) -> partition.Partition:
    chromosome, position = loci.chromosome[variants], loci.position[variants]
    match blocks["by"]:
        case "chromosome":
            split = partition.by_chromosome(loci.chromosomes, chromosome)
        case "window":
            window_kb = blocks["window_kb"]
            split = partition.by_window(loci.chromosomes, chromosome, position, window_kb=window_kb)
        case "count":
            split = partition.by_count(len(variants), size=blocks["variants"])
        case _:
            regions = read_regions(blocks["regions"])
            split = partition.by_region(regions.name, region_of(regions, loci)[variants])
    if len(split.names) > MAX_BLOCKS:
        raise InputError(
            f"`blocks.by={blocks['by']}` makes {counted(len(split.names), 'block')}, and the limit "
            f"is {MAX_BLOCKS:,}. Make the blocks larger."
        )
    return split


def _block_components(setting: Any, components: int, edges: Integers, samples: int) -> int | float:
    blocks = len(edges) - 1
    if setting == "auto":
        affordable = max(AUTO_JOINED_COMPONENTS, 2 * components) // blocks
        setting = max(1, min(max(components, AUTO_LEAST_COMPONENTS), affordable))
    least = 1 if isinstance(setting, float) else min(setting, samples - 1)
    require_room(int(np.minimum(np.diff(edges), least).sum()), samples)
    return setting
