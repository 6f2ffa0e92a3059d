"""Outlier calls of the whole command on public genotypes."""

import numpy as np
import pandas as pd
import pytest
from analyses import analyse
from commands import run
from public_cohorts import bed_dosages

NO_REPORT = {"report.enabled": "false"}


def flagged(result):
    return set(result.samples.index[result.samples["status"] == "outlier"])


def drawn(real_data, cohort, sizes, seed):
    """The dosages of so many people from each population, in that order."""
    folder, random = real_data / cohort, np.random.default_rng(seed)
    names = pd.read_csv(folder / f"{cohort}.fam", sep=r"\s+", header=None)[1]
    labels = pd.read_table(folder / "samples.tsv", index_col="sample").population[names]
    people = [random.permutation(np.flatnonzero(labels == of))[:n] for of, n in sizes.items()]
    return bed_dosages(real_data, cohort)[:, np.concatenate(people)]


def test_asians_and_africans_are_found_among_europeans(real_data, tmp_path):
    folder = real_data / "1kg-phase1-1092"
    people = pd.read_table(folder / "samples.tsv").groupby("superpopulation")["sample"]
    europeans, random = people.get_group("EUR"), np.random.default_rng(0)
    added = {
        name
        for continent, count in (("EAS", 4), ("AFR", 2))
        for name in random.choice(people.get_group(continent), count, replace=False)
    }
    keep = tmp_path / "keep.txt"
    keep.write_text("".join(f"{name}\n" for name in [*europeans, *added]))
    settings = {**NO_REPORT, "include.samples": keep}
    found = flagged(run(folder / "1kg-phase1-1092.bed", out=tmp_path / "out", settings=settings))
    assert added <= found
    assert len(found - added) <= 0.005 * len(europeans)


@pytest.mark.parametrize("name", ["hapmap3-957", "1kg-phase1-1092"])
def test_admixed_populations_stay(real_data, name, tmp_path):
    result = run(real_data / name / f"{name}.bed", out=tmp_path, settings=NO_REPORT)
    assert len(flagged(result)) < 0.03 * len(result.samples)


@pytest.mark.parametrize("seed", range(6))
def test_a_small_cohort_has_room_for_several_rounds(real_data, seed):
    sizes = {"CEU": 45, "YRI": 1, "JPT": 1, "GIH": 1, "MEX": 1}
    run = analyse(drawn(real_data, "hapmap3-957", sizes, seed))
    assert not any("likely one minority" in warning for warning in run.warnings)
    assert run.advice.pcs or {45, 46, 47} <= set(run.having("outlier"))


def test_beside_a_minority_a_foreigner_is_mostly_flagged_and_cousins_never(real_data):
    sizes, found = {"GBR": 89, "CEU": 85, "ASW": 10, "JPT": 1}, 0
    for seed in range(4):
        outliers = analyse(drawn(real_data, "1kg-phase1-1092", sizes, seed)).having("outlier")
        assert min(outliers, default=174) >= 174
        found += 184 in outliers
    assert found >= 3
