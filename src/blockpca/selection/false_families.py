"""Telling a drifted population with excess heterozygous calls from a family.

Pair by pair the two look the same: crossbreeding, higher ploidy, paralogs or poor calls raise
KING's value as shared parents do. But relatives follow Mendel's laws, and one by one they are
ordinary members of their population.
"""

from dataclasses import replace

import numpy as np

from blockpca.diagnostics.robust import deviation
from blockpca.genotypes.store import Store
from blockpca.selection.differentiation import drawn_from
from blockpca.selection.mendel import polyploid, without_common_parent
from blockpca.selection.pairs import Pairs, Relatives
from blockpca.selection.sample_planes import count_pairs, planes_of
from blockpca.selection.sketch import Sketch
from blockpca.support.arrays import Floats, Integers, Mask

# Fewer show too little, and more tell nothing new.
LEAST_MEMBERS, MOST_MEMBERS = 6, 16
REFERENCES, PROBES, NEIGHBOURS = 512, 128, 10
# Of heterozygosity and variance together. Real families of mice, sheep and potatoes reach 3.
MOST_DEVIATIONS = 4.0


def without_false_families(store: Store, sketch: Sketch, pairs: Pairs, cohort: Mask) -> Pairs:
    """With a note, if there were any."""
    found = false_families(store, sketch.variants, pairs, cohort & sketch.distinct)
    note = (
        f"{found.sum():,} samples are in groups as alike as relatives, whose calls are unlike "
        "a family's. They stay as populations, and their pairs are not listed. Crossbreds, higher "
        "ploidy, paralogs or poor calls would explain it, as would a family of another ancestry."
    )
    return replace(pairs.not_among(found), notes=pairs.notes + [note] * bool(found.any()))


def false_families(store: Store, variants: Integers, pairs: Pairs, cohort: Mask) -> Mask:
    """The samples (n,) in groups that `pairs` make relatives, but that may be populations."""
    relatives = Relatives.of(pairs, ~pairs.duplicate, store.samples)
    groups, found = _mutual_relatives(relatives), np.zeros(store.samples, np.bool_)
    if not groups:
        return found
    references = drawn_from(np.flatnonzero(cohort), REFERENCES)
    planes, involved, _ = planes_of(store, variants, np.concatenate([references, *groups]))
    rows = np.zeros(store.samples, np.int64)
    rows[involved] = np.arange(len(involved))

    def rates(samples: Integers) -> tuple[Floats, Floats]:
        return _rates(planes, rows[samples], rows[references])

    def strangers(group: Integers) -> Mask:
        return ~np.isin(references, np.concatenate([group, *map(relatives, group)]))

    hets, distances = rates(references)
    unrelated = np.array(list(map(strangers, references[:, None])))
    remoteness = distances.mean(axis=1)

    def departure(others: Mask, own_hets: Floats, apart: Floats) -> Floats:
        """In heterozygosity, and in distance from the `others`, from the most similar of those."""
        nearest = np.lexsort((apart.mean(axis=0) - remoteness, ~others))[:NEIGHBOURS]
        own = own_hets, _mean(apart, others)
        usual = hets[nearest], _mean(distances[nearest], unrelated[nearest] & others)
        return np.asarray(np.median(own, axis=1) - np.median(usual, axis=1))

    probes = drawn_from(np.arange(len(references)), PROBES)
    ordinary = [departure(unrelated[probe], hets[[probe]], distances[[probe]]) for probe in probes]
    spread = deviation(np.array(ordinary), axis=0).clip(1e-9)
    # Drift can bring polyploids to just the heterozygosity and variance of diploids.
    diploid_cohort = not polyploid(planes[rows[references[probes]]])
    for group in groups:
        deviates = departure(strangers(group), *rates(group)) / spread
        own = planes[rows[group]]
        no_siblings = diploid_cohort and (polyploid(own) or without_common_parent(own))
        if no_siblings or np.linalg.norm(deviates) > MOST_DEVIATIONS:
            kin, links = np.unique(np.concatenate(list(map(relatives, group))), return_counts=True)
            found[kin[2 * links >= len(group)]] = True
    return found


def _rates(planes: Integers, samples: Integers, references: Integers) -> tuple[Floats, Floats]:
    """Each sample's heterozygosity (k,), and its distance per variant to each reference (k, r)."""
    counts = count_pairs(planes, samples.repeat(len(references)), np.tile(references, len(samples)))
    rates = np.stack([counts.first_hets, counts.distance]) / counts.shared.clip(1)
    hets, distances = rates.reshape(2, len(samples), -1)
    return hets.mean(axis=1), distances


def _mean(rows: Floats, counted: Mask) -> Floats:
    return np.asarray(np.sum(rows * counted, axis=1) / np.maximum(counted.sum(axis=-1), 1))


def _mutual_relatives(relatives: Relatives) -> list[Integers]:
    """Disjoint groups, found greedily. None holds two unrelated parents of the others."""
    free, groups = relatives.count >= LEAST_MEMBERS - 1, []
    for sample in np.flatnonzero(free)[np.argsort(-relatives.count[free], kind="stable")].tolist():
        members, others = [sample], relatives(sample)
        others = others[free[others] & free[sample]]
        while len(others) and len(members) < MOST_MEMBERS:
            members.append(others[0])
            others = others[np.isin(others, relatives(others[0]))]
        if len(members) >= LEAST_MEMBERS:
            groups.append(np.array(members))
            free[members] = False
    return groups
