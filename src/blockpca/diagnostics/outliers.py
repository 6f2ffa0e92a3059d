"""Samples, or small groups, whose ancestry the rest of the cohort does not share."""

from dataclasses import dataclass, field

import numpy as np

from blockpca.diagnostics import departures
from blockpca.diagnostics.departures import Departure
from blockpca.diagnostics.influence import score_influence
from blockpca.diagnostics.isolation import Isolation, describe_isolated, find_isolated
from blockpca.diagnostics.neighbours import MIN_WIDTH, find_neighbours
from blockpca.diagnostics.robust import MAJORITY, MAX_SHARE, MIN_VARIANTS, most_outliers
from blockpca.diagnostics.subjects import Subjects, own_pcs
from blockpca.support.arrays import Floats, Mask

TESTS = ("influence", "isolation", "rare_alleles", "drift")


@dataclass(frozen=True)
class Outliers:
    """Arrays have an entry per subject."""

    influence: Floats  # exact score influence over the leading `components`; NaN if projected
    components: int
    fired: Mask  # (n, TESTS)
    isolated: dict[int, Isolation] = field(default_factory=dict)
    departures: dict[str, Departure] = field(default_factory=dict)  # by test

    @property
    def flagged(self) -> Mask:
        return np.asarray(self.fired.any(axis=1))

    @property
    def without_pc(self) -> Mask:
        """Flagged only for rare alleles or drift."""
        return np.asarray(self.flagged & ~self.fired[:, :2].any(axis=1))


def default_max_group(cohort_size: int) -> int:
    """The largest group that can be outliers: under 1%, or up to five among a few hundred."""
    return max((cohort_size - 1) // 100, min(5, cohort_size // 30), 1)


def find_outliers(subjects: Subjects, *, structure: int, max_group: int) -> Outliers:
    fit, fitted, count = subjects.fit, subjects.fitted, len(subjects.rows)
    fired, influence = np.zeros((count, len(TESTS)), np.bool_), np.full(count, np.nan)
    isolated: dict[int, Isolation] = {}
    components, found = max(structure, 1), {}
    remote = np.zeros(count, np.bool_)
    group = min(max_group, (fitted - 1) // 3)
    allowed = max(int(MAX_SHARE * fitted), group)
    neighbours = None
    if fitted > MIN_WIDTH and len(subjects.components):
        # Small groups may lie side by side and pass for each other's cluster, so look farther too.
        sizes = [group, group + -(-group // 2)]
        views = find_neighbours(subjects.points, sizes, among=fitted, threads=fit.matrix.threads)
        apart = [find_isolated(subjects, view, max_group=group, allowed=allowed) for view in views]
        if np.sum(np.union1d(*apart) < fitted) <= most_outliers(group):
            for view, samples in zip(views, apart, strict=True):
                isolated |= describe_isolated(subjects, view, samples)
        fired[list(isolated), 1], neighbours = True, views[0]
    if fitted > MIN_WIDTH and fit.layout.used.sum() >= MIN_VARIANTS:
        rare, drift = (
            test(subjects, neighbours) for test in (departures.rare_alleles, departures.drift)
        )
        inbred = departures.inbred(drift, subjects, group)
        found, fired[:, 2], fired[:, 3] = (
            {"rare_alleles": rare, "drift": drift},
            rare.high,
            drift.high & ~inbred,
        )
        remote = departures.remoteness(subjects, neighbours).high
        # The PCs are better without a few inbred samples. More are a part of the study.
        remote &= ~inbred | (inbred[:fitted].sum() <= group)
        own = own_pcs(fit.spectrum, remote[:fitted], structure)
        components = max(components, int(own.max(initial=0)) + 1)

    influence[:fitted] = score_influence(
        fit.spectrum, range(components), threads=fit.matrix.threads
    )
    lost_pcs = components * np.nan_to_num(influence) / (fitted - 1) ** 2
    fired[:, 0] = remote & (lost_pcs > MAJORITY)
    fired[:, fired[:fitted].sum(axis=0) > allowed] = False
    # Relatives are no sample of the fit: the worse typed leave it, and most of any large family.
    fired[fitted:, fired[fitted:].sum(axis=0) > max_group] = False
    return Outliers(influence, components, fired, isolated, found)
