"""The scale against which the distance between two samples becomes a kinship.

With D the sum of squared dosage differences, kinship is 1/2 - D / (4 S), where S is the smaller
of the two samples' scales and unrelated samples have D = 2 S. KING-robust takes a sample's
heterozygous calls for its scale. Where they cannot serve, the sample gets a spread instead: half
its distance, per variant, to ordinary members of its own population.
"""

from dataclasses import dataclass

import numpy as np

from blockpca.arrays import Floats, Integers
from blockpca.errors import counted
from blockpca.genotypes.sample_planes import tally

# An unrelated pair's kinship has a standard error of about this over the root of its scale.
NOISE = 0.6

REFERENCE_SAMPLES = 256
# Near enough to be of the sample's population, and far enough not to be its relative.
NEIGHBOUR_QUANTILE = 0.1
# Shares of the heterozygosity expected in the cohort, or among the sample's neighbours.
INBRED_HETS = 0.4
HOMOZYGOUS_HETS = 0.05
# Of the cohort's variance. Without a floor, a large clone would be its own unrelated population.
LEAST_SPREAD = 0.4
# Heterozygosity over variance is 1 in outbred diploids and 2 among their full siblings.
EXCESS_HETS_IF_ROUNDED = 1.25
EXCESS_HETS = 2.5


@dataclass(frozen=True)
class Scales:
    spread: Floats  # (n,) 0 for a sample whose scale is its heterozygous calls
    notes: list[str]


def choose_scales(planes: Integers, *, rounded: bool) -> Scales:
    """From planes of a fair sample of the variants. `rounded`: most dosages were fractional."""
    everyone = np.arange(len(planes))
    own = tally(planes, everyone, everyone)
    hets = own.first_hets / np.maximum(own.shared, 1)
    references = everyone[:: -(-len(planes) // REFERENCE_SAMPLES)]
    few = references[:: -(-len(references) // 32)]
    between = _half_distances(planes, few, references)
    spread = np.zeros(len(planes))
    if np.isnan(between).all():
        return Scales(spread, [])
    variance = float(np.nanmean(between))
    # Under Hardy-Weinberg proportions, the mean of these two is the expected heterozygosity.
    expected = (variance + hets.mean()) / 2
    polyploid = hets.mean() > variance * (EXCESS_HETS_IF_ROUNDED if rounded else EXCESS_HETS)
    doubtful = np.flatnonzero(polyploid | (hets < INBRED_HETS * expected))
    for start in range(0, len(doubtful), 1024):
        samples = doubtful[start : start + 1024]
        near = _neighbour_distance(_half_distances(planes, samples, references))
        inbred = hets[samples] < np.fmax(INBRED_HETS * near, HOMOZYGOUS_HETS * expected)
        spread[samples] = np.where(polyploid | inbred, np.fmax(near, LEAST_SPREAD * variance), 0)
    if not spread.any():
        return Scales(spread, [])
    cause = (
        "more heterozygous calls than diploids would, as polyploids do"
        if polyploid
        else "few heterozygous calls, as inbred lines and haploids do"
    )
    note = (
        f"KING-robust kinship does not suit the {counted(np.count_nonzero(spread), 'sample')} with "
        f"{cause}. Their kinship comes from a pair's genetic distance, relative to the distance "
        "to their neighbours in the cohort."
    )
    return Scales(spread, [note])


def _half_distances(planes: Integers, samples: Integers, references: Integers) -> Floats:
    """Per shared variant (samples, references); NaN for a sample itself, or with none shared."""
    first, second = samples.repeat(len(references)), np.tile(references, len(samples))
    counts = tally(planes, first, second)
    shared = np.where((first == second) | (counts.shared == 0), np.nan, counts.shared)
    return (counts.distance / (2 * shared)).reshape(len(samples), -1)


def _neighbour_distance(distances: Floats) -> Floats:
    """Each row's NEIGHBOUR_QUANTILE; in a small cohort, a rank that a few relatives cannot fill."""
    known = np.count_nonzero(~np.isnan(distances), axis=1)
    rank = np.maximum(NEIGHBOUR_QUANTILE * known, np.minimum(4, known // 2)).astype(np.int64)
    return np.sort(distances, axis=1)[np.arange(len(distances)), rank]
