"""Cutting small families to unrelated members, before any structure is known.

A PC that a family made would explain its kinship away. Large families count as populations.
"""

from typing import NamedTuple

import numpy as np

from blockpca.genotypes.packed import standardisation
from blockpca.genotypes.store import Store
from blockpca.selection.false_families import false_families
from blockpca.selection.het_deficit import UNRELATED_RANK
from blockpca.selection.kinship_estimate import NOISE, Scales, confirmed_pairs
from blockpca.selection.pairs import COPY, SECOND_DEGREE, THIRD_DEGREE
from blockpca.selection.qc import MIN_SAMPLES
from blockpca.selection.residuals import weighted_sums
from blockpca.selection.sample_planes import PairCounts, count_pairs
from blockpca.selection.sketch import Sketch
from blockpca.selection.unrelated import ENOUGH_SAMPLES, independent_set
from blockpca.support.arrays import Floats, Integers, Mask


class Thinned(NamedTuple):
    """Masks over the store's samples."""

    distinct: Mask  # one of each set of replicates
    unrelated: Mask
    populations: Mask  # who only seemed to be families


def without_small_families(
    store: Store,
    variants: Integers,
    planes: Integers,
    samples: Integers,
    *,
    call_rate: Floats,
    het_deficit: Floats,
) -> Thinned:
    """Among `samples`, whose `planes` hold the `variants`."""
    chosen = np.isin(np.arange(store.samples), samples)
    mean = standardisation(store.count(variants, chosen)[0], "none")[0][None]
    called, hets, squares = weighted_sums(planes, np.ones((len(samples), 1)), mean, 1 + 0 * mean)
    rates = np.zeros((2, store.samples))
    rates[:, samples] = np.stack([hets, squares])[..., 0] / np.maximum(called[:, 0], 1)
    scores, everyone = chosen[:, None] * 1.0, np.arange(store.samples)
    flat = Sketch(
        variants, mean, scores, scores[:, :0], rates[0], rates[1], het_deficit, 0.0, everyone
    )

    a, b = np.triu_indices(len(samples), 1)
    counts, deficit = count_pairs(planes, a, b), het_deficit[samples]
    scale = np.minimum(deficit[a] * counts.first_hets, deficit[b] * counts.second_hets).clip(1)
    king = np.full((len(samples),) * 2, -np.inf)
    king[a, b] = king[b, a] = 0.5 - counts.distance / (4 * scale)
    ranked = np.sort(king)
    # Polyploids, paralogs and crosses raise KING's value for all of a sample's neighbours.
    neighbour = ranked[:, -min(ENOUGH_SAMPLES, -(-len(samples) // 3))]
    neighbour = np.maximum(neighbour[a], neighbour[b])
    usual = (neighbour - (1 - 2 * neighbour) * NOISE / np.sqrt(np.median(scale))).clip(0)
    # Kinship is then measured over what is left between that value and 1/2.
    close = king[a, b] >= np.minimum(usual + (1 - 2 * usual) * THIRD_DEGREE, COPY)
    # A few hybrids or polyploids have a high value too, but are no less diverse than the cohort.
    # Their own families stand out from what the others of their kind have.
    kind = ranked[:, -min(UNRELATED_RANK, len(samples))].clip(0)
    close &= (counts.diversity < np.median(rates[:, samples].mean(axis=0))) | (
        king[a, b] >= np.maximum(kind[a], kind[b]) + SECOND_DEGREE
    )
    pairs = confirmed_pairs(
        store,
        flat,
        Scales.of(flat, samples, 1.0),
        (samples[a[close]], samples[b[close]]),
        PairCounts(*(column[close] for column in counts)),
        threshold=THIRD_DEGREE,
    )
    populations = false_families(store, variants, pairs, chosen)
    pairs = pairs.not_among(populations)
    # Replicates make a family no larger.
    distinct = chosen & ~np.isin(everyone, pairs.second[pairs.same_genotype])
    ends = np.c_[pairs.first, pairs.second][distinct[pairs.first] & distinct[pairs.second]]
    few = np.bincount(ends.ravel(), minlength=store.samples) < ENOUGH_SAMPLES
    unrelated = independent_set(pairs.only(few[pairs.first] | few[pairs.second]), chosen, call_rate)
    return Thinned(distinct, unrelated if unrelated.sum() >= MIN_SAMPLES else chosen, populations)
