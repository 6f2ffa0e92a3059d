"""Finding the pairs of samples whose kinship reaches a threshold."""

from statistics import NormalDist

import numpy as np

from blockpca.arrays import Floats, Integers, Mask
from blockpca.genotypes.kinship_scale import NOISE, choose_scales
from blockpca.genotypes.kinship_screen import SIEVE_VARIANTS, build_sieve, likely_relatives
from blockpca.genotypes.moments import alt_frequency
from blockpca.genotypes.pairs import Pairs, join_pairs
from blockpca.genotypes.sample_planes import Tally, plane_batches, read_planes, tally
from blockpca.genotypes.store import Store
from blockpca.progress import Progress
from blockpca.threads import in_order

PANEL_VARIANTS = 1 << 14
BAND_SAMPLES = 256
# A sample lists its closest MOST_PAIRS / n later relatives, or LEAST_PARTNERS if that is more.
MOST_PAIRS = 1 << 22
LEAST_PARTNERS = 64
# The pairs per sample that chance may list, however few the variants.
CHANCE_PAIRS = 0.005


def related_pairs(
    store: Store,
    variants: Integers,
    *,
    moments: Integers,
    samples: Mask,
    threshold: float,
    shard: int,
    shards: int,
    threads: int,
) -> Pairs:
    """One shard's pairs among `samples` with at least the threshold's kinship over `variants`.

    `moments` (m, 3) are those of `variants` over `samples`. Shards count from 0.
    """
    members = np.flatnonzero(samples)
    spread, notes = np.zeros(store.samples), []
    first = second = np.empty(0, np.int64)
    if len(members) > 1 and len(variants):
        # In random order, since relatives share long stretches and the screen stops early.
        drawn = np.random.default_rng(0).permutation(len(variants))[:PANEL_VARIANTS]
        panel = read_planes(store, variants[drawn], members)
        scales = choose_scales(panel, rounded=store.fractional[variants].mean() > 0.5)
        spread[members], notes = scales.spread, scales.notes
        order = members[np.argsort(scales.spread == 0, kind="stable")]
        if (order != members).any():
            del panel
            panel = read_planes(store, variants[drawn], order)

        frequency = np.nan_to_num(alt_frequency(moments))
        diversity = frequency * (1 - frequency)
        common = _best_of_each_stretch(diversity * moments[:, 0], SIEVE_VARIANTS)
        richer = diversity[common].mean() / max(diversity[drawn].mean(), 1e-12)
        sieve = build_sieve(
            store, variants[common], order, spread=richer * spread[order], threshold=threshold
        )
        most = min(len(order), max(LEAST_PARTNERS, MOST_PAIRS // len(order)))

        def screen(start: int) -> Integers:
            band = range(start, min(start + BAND_SAMPLES, len(order)))
            partners = likely_relatives(
                sieve, panel, band, spread=spread[order], threshold=threshold, most=most
            )
            rows, columns = np.nonzero(partners >= 0)
            return order[np.stack([start + rows, partners[rows, columns]])]

        starts = range(0, len(order), BAND_SAMPLES)[shard::shards]
        progress = Progress("Screening for relatives")
        found = [np.empty((2, 0), np.int64)]
        for pairs in in_order(screen, starts, threads):
            found.append(pairs)
            progress.say(f"{1 - (1 - (len(found) - 1) / len(starts)) ** 2:.0%} of the pairs")
        first, second = np.concatenate(found, axis=1)

    counts = _count_all(store, variants, first, second, threads)
    scale = np.minimum(
        _scale(spread[first], counts.first_hets, counts.shared),
        _scale(spread[second], counts.second_hets, counts.shared),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        kinship = 0.5 - counts.distance / (4 * scale)
        surprise = kinship * np.sqrt(scale) / NOISE
    needed = -NormalDist().inv_cdf(2 * CHANCE_PAIRS / max(len(members), 1))
    listed = (kinship >= threshold) & (surprise >= needed)
    counts = Tally(*(column[listed] for column in counts))
    first, second = first[listed], second[listed]
    pairs = Pairs(
        first=np.minimum(first, second),
        second=np.maximum(first, second),
        kinship=kinship[listed],
        ibs0=counts.opposite / counts.shared,
        identical=1 - (counts.one_het + counts.opposite) / counts.shared,
        variants=counts.shared,
        king=(spread[first] == 0) & (spread[second] == 0),
        notes=notes,
    )
    return join_pairs([pairs])


def _best_of_each_stretch(merit: Floats, stretches: int) -> Integers:
    """Indices that are spread along the genome, so that they are not in LD with one another."""
    parts = np.array_split(np.arange(len(merit)), min(stretches, len(merit)))
    return np.array([part[merit[part].argmax()] for part in parts])


def _scale(spread: Floats, hets: Integers, shared: Integers) -> Floats:
    return np.where(spread > 0, spread * shared, hets)


def _count_all(
    store: Store, variants: Integers, first: Integers, second: Integers, threads: int
) -> Tally:
    """Tally the pairs over all variants, a batch at a time."""
    total = np.zeros((len(Tally._fields), len(first)), np.int32)
    involved, rows = np.unique(np.r_[first, second], return_inverse=True)
    first_rows, second_rows = rows.astype(np.int32).reshape(2, -1)

    def count(batch: Integers) -> Tally:
        return tally(read_planes(store, batch, involved), first_rows, second_rows)

    batches = list(plane_batches(store, variants)) if len(first) else []
    progress = Progress("Kinship of likely relatives")
    for done, counts in enumerate(in_order(count, batches, threads), 1):
        total += counts
        progress.say(f"{done / len(batches):.0%} of the variants")
    return Tally(*total)
