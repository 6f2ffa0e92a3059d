"""Telling a drifted population with excess heterozygous calls from a family, by Mendel's laws.

Pair by pair the two look the same: higher ploidy or collapsed paralogs raise KING's value as shared
parents do. A group of mutual relatives shows the difference.
"""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from blockpca.genotypes.store import Store
from blockpca.selection.differentiation import drawn_from
from blockpca.selection.pairs import Pairs, Relatives
from blockpca.selection.sample_planes import planes_of, unpacked
from blockpca.support.arrays import Floats, Integers, Mask

# Fewer show too little, and more tell nothing new.
LEAST_MEMBERS, MOST_MEMBERS = 6, 16
# Where two siblings are opposite homozygotes, a third is heterozygous half the time. Among
# polyploids it is over 0.7.
MOST_HETS_BETWEEN = 0.65
# Where most members are homozygous, siblings keep half of their kinship, and paralogs none.
LEAST_KINSHIP_KEPT = 0.25


def without_false_families(store: Store, variants: Integers, pairs: Pairs, cohort: Mask) -> Pairs:
    """With a note, if there were any."""
    found = false_families(store, variants, pairs, cohort)
    note = (
        f"{found.sum():,} samples are in groups as alike as relatives, but not as a diploid family "
        "is. They stay as populations, which higher ploidy or collapsed paralogs would explain."
    )
    return replace(pairs.not_among(found), notes=pairs.notes + [note] * bool(found.any()))


def false_families(store: Store, variants: Integers, pairs: Pairs, cohort: Mask) -> Mask:
    """The samples (n,) in groups that `pairs` make relatives, though no parents explain them."""
    relatives = Relatives.of(pairs.only(~pairs.duplicate), store.samples)
    groups, found = _mutual_relatives(relatives), np.zeros(store.samples, np.bool_)
    if not groups:
        return found
    anyone = drawn_from(np.flatnonzero(cohort), 4 * MOST_MEMBERS)
    planes, involved, _ = planes_of(store, variants, np.concatenate([anyone, *groups]))

    def calls(samples: Integers) -> Integers:
        return unpacked(planes[np.searchsorted(involved, samples)])

    def polyploid(samples: Integers) -> bool:
        # The middle generation of a pedigree is often heterozygous there, but the others are not.
        return bool(np.quantile(hets_between(calls(samples)), 0.25) > MOST_HETS_BETWEEN)

    # Where most are polyploid, kinship allows for that, and their families break this law too.
    diploid_cohort = not polyploid(anyone)
    for group in groups:
        if (diploid_cohort and polyploid(group)) or kinship_kept(calls(group)) < LEAST_KINSHIP_KEPT:
            kin, links = np.unique(np.concatenate(list(map(relatives, group))), return_counts=True)
            found[kin[2 * links >= len(group)]] = True
    return found


def _mutual_relatives(relatives: Relatives) -> list[Integers]:
    """Disjoint groups, found greedily. None holds two unrelated parents of the others."""
    free, groups = relatives.count >= LEAST_MEMBERS - 1, []
    for sample in np.flatnonzero(free)[np.argsort(-relatives.count[free], kind="stable")].tolist():
        members, others = [sample], relatives(sample)
        others = others[free[others] & free[sample]]
        while len(others) and len(members) < MOST_MEMBERS:
            members.append(others[relatives.count[others].argmax()])
            others = np.intersect1d(others, relatives(members[-1]), assume_unique=True)
        if len(members) >= LEAST_MEMBERS:
            groups.append(np.array(members))
            free[members] = False
    return groups


def hets_between(calls: Integers) -> Floats:
    """How often each member is heterozygous where two others are opposite homozygotes."""
    low, het, high = (calls == dosage for dosage in range(3))
    opposite = (low.sum(axis=0) - low) * (high.sum(axis=0) - high) * (low | het | high)
    return np.asarray(np.sum(opposite * het, axis=1) / np.maximum(opposite.sum(axis=1), 1))


def kinship_kept(calls: Integers) -> float:
    """Of a pair's mean KING-robust kinship, where half of the others or more are homozygous."""
    counts = np.stack([np.count_nonzero(calls == dosage, axis=0) for dosage in range(3)])
    distance, hets = np.zeros(2), np.zeros(2)
    for first, second in combinations_with_replacement(range(3), 2):
        pairs = counts[first] * (counts[second] - (first == second)) / (1 + (first == second))
        others = counts - np.bincount([first, second], minlength=3)[:, None]
        weights = np.array([pairs @ (2 * others[1] <= others.sum(axis=0)), pairs.sum()])
        distance += weights * (first - second) ** 2
        hets += weights * [first, second].count(1)
    where_homozygous, everywhere = 0.5 - distance / np.maximum(2 * hets, 1)
    return float(where_homozygous / everywhere) if everywhere > 0 else 1.0
