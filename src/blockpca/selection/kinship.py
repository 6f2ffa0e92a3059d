"""Finding the pairs of samples whose kinship reaches a threshold."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from blockpca.genotypes.moments import alt_frequency
from blockpca.genotypes.store import Store
from blockpca.selection.differentiation import Differentiation
from blockpca.selection.het_deficit import MOST_DEFICIT
from blockpca.selection.kinship_estimate import Scales, chance_kinship, confirmed_pairs
from blockpca.selection.kinship_screen import Screen, likely_pairs
from blockpca.selection.kinship_sieve import SIEVE_VARIANTS, build_sieve
from blockpca.selection.pairs import DUPLICATE, Pairs, join_pairs, no_pairs
from blockpca.selection.sample_planes import PairCounts, count_pairs, plane_batches, read_planes
from blockpca.selection.sketch import Sketch
from blockpca.support.arrays import Floats, Integers, Mask
from blockpca.support.errors import counted
from blockpca.support.progress import Progress
from blockpca.support.threads import in_order

PANEL_VARIANTS = 1 << 14
# Each of the sieve's variants is the least differentiated of this many common ones.
SIEVE_CHOICES = 3


def related_pairs(
    store: Store,
    variants: Integers,
    sketch: Sketch,
    *,
    moments: Integers,
    samples: Mask,
    threshold: float,
    shard: int,
    shards: int,
    threads: int,
) -> Pairs:
    """One shard's pairs among `samples` with at least the threshold's kinship over `variants`.

    `moments` (m, 3) are those of all records. Shards count from 0.
    """
    if samples.sum() < 2 or not len(variants):
        return no_pairs()
    originals = sketch.distinct
    members, copies = np.flatnonzero(samples & originals), np.flatnonzero(samples & ~originals)

    def scales_on(chosen: Integers) -> Scales:
        usual = _diversity(moments[sketch.variants]).mean()
        return Scales.of(sketch, members, _diversity(moments[chosen]).mean() / usual)

    scales, structure = scales_on(variants), Differentiation(sketch.scores, samples & originals)
    common = _sieve_variants(store, variants, moments[variants], structure)
    sieve = build_sieve(
        store, common, members, scales=scales_on(common).only(members), threshold=threshold
    )
    # In random order, since relatives share long stretches and the screen stops early.
    drawn = np.random.default_rng(0).permutation(variants)[:PANEL_VARIANTS]
    screen = Screen(sieve, read_planes(store, drawn, members), scales.only(members), threshold)
    (a, b), crowded = _screen_shard(screen, shard, shards, threads)
    del screen, sieve

    copies = copies[shard::shards]
    first, second = np.r_[members[a], sketch.original[copies]], np.r_[members[b], copies]
    counts = _count_all(store, variants, first, second, threads)
    pairs = confirmed_pairs(store, sketch, scales, (first, second), counts, threshold=threshold)

    usual_hets = np.median(np.maximum(sketch.heterozygosity, sketch.variance)[members])
    notes = _limit_notes(sketch, usual_hets * len(variants), len(variants), threshold)
    if np.median((sketch.variance - MOST_DEFICIT * sketch.heterozygosity)[members]) > 0:
        notes.append(
            "Most samples have few heterozygous calls. Among those, only nearly identical pairs "
            "are listed."
        )
    listed = np.bincount(pairs.first, minlength=len(samples))[members[crowded]]
    # A list that is full of near misses has lost no relative.
    if (2 * listed > np.bincount(a)[crowded]).any():
        notes.append(
            "Some samples have too many relatives to list. Only their closest are listed, "
            "so more distant ones may stay in the fit together."
        )
    return join_pairs([replace(pairs, notes=[*pairs.notes, *notes])])


def _diversity(moments: Integers) -> Floats:
    frequency = np.nan_to_num(alt_frequency(moments))
    return 2 * frequency * (1 - frequency)


def _sieve_variants(
    store: Store, variants: Integers, moments: Integers, structure: Differentiation
) -> Integers:
    """One of each stretch of the genome, so that they are not in LD.

    Ancestry must matter little at them, since the sieve cannot allow for it.
    """
    diversity = _diversity(moments)
    common = _best_of_stretches(diversity * moments[:, 0], SIEVE_CHOICES * SIEVE_VARIANTS)
    batches = store.batches(variants[common])
    effects = np.concatenate([structure.effects(store.calls(batch)) for batch in batches])
    merit = (diversity[common] - 2 * np.sum(effects**2, axis=1)) * moments[common, 0]
    return variants[common[_best_of_stretches(merit, SIEVE_VARIANTS)]]


def _best_of_stretches(merit: Floats, stretches: int) -> Integers:
    ends = np.linspace(0, len(merit), min(stretches, len(merit)) + 1, dtype=np.int64)
    return np.array([start + merit[start:stop].argmax() for start, stop in pairwise(ends)])


def _screen_shard(
    screen: Screen, shard: int, shards: int, threads: int
) -> tuple[Integers, Integers]:
    """What `likely_pairs` gives, for all of a shard's tiles."""
    tiles = range(len(screen.sieve.tables))[shard::shards]
    pairs: list[Integers] = [np.empty((2, 0), np.int32)]
    crowded: list[Integers] = [np.empty(0, np.int64)]
    progress = Progress(f"Screening for relatives, job {shard + 1} of {shards}")
    for done, found in enumerate(in_order(partial(likely_pairs, screen), tiles, threads), 1):
        pairs.append(found[0].astype(np.int32))
        crowded.append(found[1])
        share = 1 - (1 - done / len(tiles)) ** 2
        progress.say(f"{share:.0%} of the pairs", share)
    return np.concatenate(pairs, axis=1), np.concatenate(crowded)


def _limit_notes(sketch: Sketch, scale: float, variants: int, threshold: float) -> list[str]:
    chance = float(chance_kinship(sketch, np.array(max(scale, 1))))
    if chance <= threshold:
        return []
    limit = "relatives" if chance >= DUPLICATE else f"a kinship under about {chance:.2f}"
    return [
        f"With {counted(variants, 'variant')}, and samples as unevenly related as these, {limit} "
        "cannot be told from chance. Only pairs that stand out from the cohort are listed."
    ]


def _count_all(
    store: Store, variants: Integers, first: Integers, second: Integers, threads: int
) -> PairCounts:
    """Each pair's counts over all variants, a batch at a time."""
    total = np.zeros((len(PairCounts._fields), len(first)), np.int32)
    involved, rows = np.unique(np.r_[first, second], return_inverse=True)
    first_rows, second_rows = rows.astype(np.int32).reshape(2, -1)

    def count(batch: Integers) -> PairCounts:
        return count_pairs(read_planes(store, batch, involved), first_rows, second_rows)

    batches = list(plane_batches(store, variants)) if len(first) else []
    progress = Progress("Kinship of likely relatives")
    for done, counts in enumerate(in_order(count, batches, threads), 1):
        total += counts
        progress.say(f"{done / len(batches):.0%} of the variants", done / len(batches))
    return PairCounts(*total)
