"""Samples that lie apart from everyone else in the real PCs.

A sample's k-distance is that to the first neighbour who cannot be in a small group with it.
"""

from dataclasses import dataclass, replace

import numpy as np

from blockpca.diagnostics.family_axes import along_family_axes
from blockpca.diagnostics.neighbours import Neighbours, count_within
from blockpca.diagnostics.robust import MAJORITY, deviation
from blockpca.diagnostics.subjects import Subjects
from blockpca.pca.krylov import COLUMNS
from blockpca.support.arrays import Floats, Integers, Mask

# A sample is isolated if its k-distance exceeds the usual one by this many local deviations.
DEVIATIONS = 5.0
# A sample lies thinly if its k-distance exceeds the median by this many deviations of noise.
THIN_DEVIATIONS = 2.0
# Such samples are linked within this share of a k-distance. A chain too long for outliers stays.
LINK_SHARE = 0.75


@dataclass(frozen=True)
class Isolation:
    component: int  # from 0: the PC on which the sample is farthest from the nearest cluster
    gap: float  # its distance from that cluster, in deviations of noise
    parts: Floats  # (groups,) each linkage group's part in that distance


def find_isolated(
    subjects: Subjects, neighbours: Neighbours, *, max_group: int, allowed: int
) -> Integers:
    """The samples with fewer than `max_group` others within a radius that suits their cluster.

    A sample is not isolated if more than `allowed` samples are half as remote as it is.
    """
    points, fitted = subjects.points, subjects.points[: subjects.fitted]
    k_distance = np.linalg.norm(points - points[neighbours.kth_neighbour], axis=1)
    usual = np.median(k_distance[neighbours.nearest], axis=1)[neighbours.kth_neighbour]
    radii = usual + DEVIATIONS * subjects.noise
    far = np.flatnonzero(
        (k_distance > radii)
        & (MAJORITY * k_distance > np.sort(k_distance[: len(fitted)])[-allowed - 1])
    )

    # Only the cluster's spread towards the sample counts: a cline is long but thin.
    along = np.einsum(
        "ijk,ik->ij", points[neighbours.clusters(far)], _bearings(points, neighbours, far)
    )
    radii = np.maximum(radii[far], usual[far] + DEVIATIONS * deviation(along, axis=1))

    alone = (k_distance[far] > radii) & (count_within(points[far], radii, fitted) <= max_group)
    # The references may under-represent a minority, so that its k-distances lead outside it.
    alone &= count_within(points[far], MAJORITY * k_distance[far], fitted) <= neighbours.group_size
    isolated: Integers = far[alone]
    offsets = _bearings(points, neighbours, isolated) ** 2
    isolated = isolated[offsets[:, subjects.regional].sum(axis=1) < MAJORITY**2]
    isolated = isolated[~along_family_axes(subjects, isolated, neighbours.clusters(isolated))]
    return isolated[~_in_thin_minority(subjects, isolated, k_distance, max_group)]


def describe_isolated(
    subjects: Subjects, neighbours: Neighbours, isolated: Integers
) -> dict[int, Isolation]:
    """By subject. This costs a pass over the data for every 16 that are isolated."""
    fit, offsets = subjects.fit, _offsets(subjects.points, neighbours, isolated)
    loadings, found = fit.loadings(subjects.components[-1] + 1)[:, subjects.components], {}
    for start in range(0, len(isolated), COLUMNS):
        batch, bearings = isolated[start : start + COLUMNS], offsets[start : start + COLUMNS]
        rows = subjects.rows[np.c_[batch, neighbours.clusters(batch)]]
        calls, weights = replace(fit.calls, rows=np.unique(rows)), loadings @ bearings.T
        along = fit.groups.times(calls, weights)
        for place, (sample, offset) in enumerate(zip(batch.tolist(), bearings, strict=True)):
            parts = along[:, np.searchsorted(calls.rows, rows[place]), place]
            pull = (subjects.scores[sample] - subjects.points[sample]) @ offset
            found[sample] = Isolation(
                int(subjects.components[np.abs(offset).argmax()]),
                float(np.linalg.norm(offset) / subjects.noise[sample]),
                parts[:, 0] - np.median(parts[:, 1:], axis=1) - pull * fit.groups.shares,
            )
    return found


def _offsets(points: Floats, neighbours: Neighbours, samples: Integers) -> Floats:
    """From the middle of each sample's cluster to the sample (k, K)."""
    return np.asarray(points[samples] - np.median(points[neighbours.clusters(samples)], axis=1))


def _bearings(points: Floats, neighbours: Neighbours, samples: Integers) -> Floats:
    offsets = _offsets(points, neighbours, samples)
    return np.asarray(offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-12))


def _in_thin_minority(
    subjects: Subjects, samples: Integers, k_distance: Floats, max_group: int
) -> Mask:
    """An admixed minority is strung out, so its members near the majority each seem alone."""
    thin = np.flatnonzero(k_distance > np.median(k_distance) + THIN_DEVIATIONS * subjects.noise)
    points, enough = subjects.points[thin], max_group + 1
    settled: dict[int, bool] = {}
    for sample in samples.tolist():
        if sample in settled:
            continue
        chain, free = [sample], thin != sample
        for member in chain:
            distances = np.linalg.norm(points - subjects.points[member], axis=1)
            linked = free & (distances <= LINK_SHARE * k_distance[member])
            chain += thin[linked].tolist()
            free &= ~linked
            if len(chain) >= enough:
                break
        settled = dict.fromkeys(chain, len(chain) >= enough) | settled
    return np.array([settled[sample] for sample in samples.tolist()], np.bool_)
