"""Fitting, dropping regions and outliers, and fitting again until nothing changes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from blockpca.analysis.fitting import LEAST_COMPONENTS, FitOptions, fit_pca
from blockpca.analysis.plan import Plan
from blockpca.diagnostics.outliers import TESTS, default_max_group, find_outliers
from blockpca.diagnostics.reasons import explain
from blockpca.diagnostics.region_structure import marks_population, without_agreeing
from blockpca.diagnostics.regions import Region, find_regions, inside
from blockpca.diagnostics.robust import most_outliers
from blockpca.diagnostics.significance import Significance
from blockpca.diagnostics.subjects import place_subjects
from blockpca.genotypes.packed import PackedMatrix, standardisation
from blockpca.pca.fit import Fit
from blockpca.selection.qc import MIN_SAMPLES
from blockpca.support.arrays import Floats, Integers, Mask
from blockpca.support.progress import logger

MAX_REGION_ROUNDS = 3
MAX_OUTLIER_ROUNDS = 5


@dataclass(frozen=True, kw_only=True)
class Options(FitOptions):
    long_range: bool
    refit: bool
    max_group: int | None


@dataclass(frozen=True)
class Round:
    moments: Integers  # (p, 3) over the fitted samples
    fit: Fit
    significance: Significance

    @property
    def rows(self) -> Integers:
        """The fitted samples, as rows of the panel."""
        return self.fit.calls.rows

    @property
    def variant_call_rate(self) -> Floats:
        return self.moments[:, 0] / len(self.rows)

    @cached_property
    def regions(self) -> list[Region]:
        """Those that take over a leading or an advised PC, whether or not they are dropped."""
        examined = max(LEAST_COMPONENTS, self.significance.structure)
        return find_regions(self.fit, min(examined, len(self.fit.spectrum.eigenvalues)))


@dataclass
class Findings:
    """What the rounds found. Samples are indexed as in the panel."""

    influence: Floats
    reasons: dict[int, str] = field(default_factory=dict)  # of every flagged sample
    tests: dict[int, str] = field(default_factory=dict)  # the tests that flagged it
    regions: list[Region] = field(default_factory=list)
    fits: int = 1
    influence_components: int = 0
    stable: bool = True
    spared: int = 0  # who would have been flagged too, had that not been too many


def fit_in_rounds(
    calls: PackedMatrix,
    moments: Integers,
    planned: Plan,
    *,
    start: Floats,
    call_rate: Floats,
    options: Options,
    scratch: Path,
) -> tuple[Round, Round, Findings]:
    """The first fit, the last fit and the findings. `call_rate` has an entry per panel sample."""

    def fitted(calls: PackedMatrix, moments: Integers, start: Floats) -> Round:
        rates = call_rate[calls.rows]
        found = fit_pca(
            calls, planned.layout, call_rate=rates, start=start, options=options, scratch=scratch
        )
        return Round(moments, *found)

    def refitted(last: Round, staying: Mask, used: Mask) -> Round:
        logger.info(f"Fitting again, on {staying.sum():,} samples and {used.sum():,} variants")
        moments = last.moments
        if not staying.all():
            moments = moments - replace(calls, rows=last.rows[~staying]).moments()
        mean, factor = standardisation(moments, options.scaling)
        chosen = replace(calls, rows=last.rows[staying], mean=mean, factor=factor * used)
        return fitted(chosen, moments, last.fit.spectrum.vectors[staying])

    first = current = fitted(calls, moments, start)
    findings = Findings(np.full(len(call_rate), np.nan))
    max_group = options.max_group or default_max_group(len(calls.rows))
    region_rounds = outlier_rounds = 0
    needed = np.zeros(len(planned.layout.used), np.bool_)
    while True:
        fit = current.fit
        # Regions go first and alone: the carriers of a rare inversion are no outliers.
        found = current.regions if options.long_range else []
        regions = without_agreeing(found, fit.spectrum, current.significance.real)
        regions = [region for region in regions if not needed[region.columns].any()]
        if regions and region_rounds < MAX_REGION_ROUNDS:
            used = fit.layout.used & ~inside(regions, len(needed))
            without = refitted(current, np.ones(len(current.rows), np.bool_), used)
            if marking := _marking_populations(regions, current, without):
                needed |= inside(marking, len(needed))
            else:
                current, region_rounds = without, region_rounds + 1
                findings.regions += regions
                findings.fits += 1
            continue
        outlier_rounds += 1
        staying = ~_flag(current, found, planned, findings, call_rate, max_group)
        if staying.all() or not options.refit:
            return first, current, findings
        if outlier_rounds > MAX_OUTLIER_ROUNDS or staying.sum() < MIN_SAMPLES:
            findings.stable = False
            return first, current, findings
        current = refitted(current, staying, fit.layout.used)
        findings.fits += 1


def _marking_populations(regions: list[Region], last: Round, without: Round) -> list[Region]:
    real, structure = np.flatnonzero(last.significance.real), without.significance.structure
    return [
        region
        for region in regions
        if region.component in real and marks_population(region, last.fit, without.fit, structure)
    ]


def _flag(
    current: Round,
    regions: list[Region],
    planned: Plan,
    findings: Findings,
    call_rate: Floats,
    max_group: int,
) -> Mask:
    """Test the fitted samples and their projected relatives. Returns which fitted ones failed."""
    rows, significance = current.rows, current.significance
    relatives = np.setdiff1d(np.flatnonzero(planned.related[planned.held]), list(findings.reasons))
    kin = planned.kin(relatives, rows)
    subjects = place_subjects(
        current.fit,
        significance,
        regions,
        relatives=relatives,
        kin=kin,
        call_rate=call_rate,
        max_group=max_group,
    )
    outliers = find_outliers(subjects, structure=significance.structure, max_group=max_group)
    findings.influence[rows] = outliers.influence[: len(rows)]
    findings.influence_components = outliers.components
    # Each refit makes the rest of a minority seem rarer, so the rounds could wear it away.
    # The first can take one whole, if it is too slightly different to have a PC.
    doubted = outliers.flagged if findings.reasons else outliers.without_pc
    spared = doubted & (len(findings.reasons) + doubted.sum() > most_outliers(max_group))
    outliers = replace(outliers, fired=outliers.fired & ~spared[:, None])
    flagged, findings.spared = outliers.flagged, int(spared.sum())
    rows_and_tests = zip(subjects.rows[flagged].tolist(), outliers.fired[flagged], strict=True)
    for (row, fired), reason in zip(rows_and_tests, explain(subjects, outliers), strict=True):
        findings.reasons[row] = reason + f"; in fit {findings.fits}" * (findings.fits > 1)
        findings.tests[row] = ",".join(np.array(TESTS)[fired])
    return flagged[: len(rows)]
