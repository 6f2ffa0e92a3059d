"""Large clones. Counted many times, one genotype would pass for the cohort's main population."""

import numpy as np

from blockpca.selection.differentiation import drawn_from
from blockpca.selection.own_population import NEIGHBOURS, POSSIBLE_NEIGHBOURS, duplicate_distances
from blockpca.selection.pairs import DUPLICATE
from blockpca.selection.sample_planes import PairCounts, count_pairs
from blockpca.support.arrays import Floats, Integers, Mask

# A clone is found if two of this many samples belong to it. Smaller ones do no harm.
REFERENCES = 128
# Copies are nearer than this share of both the cohort's spread and their heterozygous calls,
COPY_DISTANCE = 1 - 2 * DUPLICATE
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

    def are_copies(counts: PairCounts, within: Floats) -> Mask:
        as_line, as_outbred = within * counts.shared
        hets = 2 * np.minimum(counts.first_hets, counts.second_hets)
        near = np.maximum(
            np.minimum(COPY_DISTANCE * np.minimum(hets, spread * counts.shared), as_outbred),
            np.minimum(LINE_COPY_DISTANCE * usual * counts.shared, as_line),
        )
        strangers = np.maximum(hets, usual * counts.shared)
        return (counts.distance < near) & (strangers >= LEAST_DIFFERENCES)

    original, free = everyone.copy(), np.ones(len(planes), np.bool_)
    others = drawn_from(everyone, POSSIBLE_NEIGHBOURS)
    # A distance of 1 sets no limit. Only the references that pass are worth their own.
    alike = are_copies(among, np.ones((2, 1))).reshape(len(references), -1)
    for reference in references[alike.sum(axis=1) > 1]:
        if free[reference]:
            counts = count_pairs(planes, np.full(len(planes), reference), everyone)
            copies = are_copies(counts, duplicate_distances(planes, reference[None], others))
            clone = np.flatnonzero(copies & free)
            # Fewer could not show whether they are a population.
            if np.sum(copies[others]) > NEIGHBOURS:
                original[clone], free[clone] = clone[merit[clone].argmax()], False
    return original
