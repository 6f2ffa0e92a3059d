"""Large clones. Counted many times, one genotype would pass for the cohort's main population."""

import numpy as np

from blockpca.diagnostics.robust import MAX_SHARE
from blockpca.selection.differentiation import drawn_from
from blockpca.selection.own_population import (
    CROSS_RECURRENCE,
    POSSIBLE_NEIGHBOURS,
    discordance,
    duplicate_distances,
)
from blockpca.selection.sample_planes import PairCounts, count_pairs
from blockpca.selection.shared_stretches import differ_in_stretches
from blockpca.selection.unrelated import LISTED_COPIES
from blockpca.support.arrays import Floats, Integers, Mask

# A clone is found if two of this many samples belong to it. Smaller ones do no harm.
REFERENCES = 128
# Copies are nearer than this share of both the cohort's spread and their heterozygous calls,
COPY_DISTANCE = 0.1
# or, for inbred lines, than this share of the mean distance.
LINE_COPY_DISTANCE = 0.025
# Among strangers with fewer differences than this, chance makes copies.
LEAST_DIFFERENCES = 50


def originals(planes: Integers, merit: Floats) -> Integers:
    """For each row of `planes` itself, or the member of its large clone with most `merit`."""
    everyone = np.arange(len(planes))
    references = drawn_from(everyone, REFERENCES)
    among = count_pairs(
        planes, references.repeat(len(references)), np.tile(references, len(references))
    )
    usual = among.distance.sum() / max(among.shared.sum(), 1)
    # The mean itself is small where one clone is most of the cohort.
    by_reference = (
        np.reshape(column, (len(references), -1)).sum(axis=1)
        for column in (among.distance, among.shared)
    )
    spread = float(np.max(next(by_reference) / np.maximum(next(by_reference), 1)))

    def are_copies(counts: PairCounts, within: Floats | float = np.inf) -> Mask:
        hets = 2 * np.minimum(counts.first_hets, counts.second_hets)
        near = np.maximum(
            COPY_DISTANCE * np.minimum(hets, spread * counts.shared),
            np.minimum(LINE_COPY_DISTANCE * usual, within) * counts.shared,
        )
        strangers = np.maximum(hets, usual * counts.shared)
        return (counts.distance < near) & (strangers >= LEAST_DIFFERENCES)

    original, free = everyone.copy(), np.ones(len(planes), np.bool_)
    others = drawn_from(everyone, POSSIBLE_NEIGHBOURS)
    for reference in references[are_copies(among).reshape(len(references), -1).sum(axis=1) > 1]:
        if free[reference]:
            counts = count_pairs(planes, np.full(len(planes), reference), everyone)
            within = duplicate_distances(planes, reference[None], others)
            clone = np.flatnonzero(are_copies(counts, within) & free)
            if len(clone) > LISTED_COPIES and _is_cross(planes, reference, clone):
                clone = clone[(counts.distance < within * counts.shared)[clone]]
            if len(clone) > LISTED_COPIES:
                original[clone], free[clone] = clone[merit[clone].argmax()], False
    return original


def _is_cross(planes: Integers, reference: int, members: Integers) -> bool:
    """The offspring of two nearly inbred parents are as alike as copies, but they segregate."""
    patchy = differ_in_stretches(planes, np.full(len(members), reference), members)
    recurring = discordance(planes[drawn_from(members, REFERENCES)])[1]
    return bool(patchy.mean() > MAX_SHARE and recurring > CROSS_RECURRENCE)
