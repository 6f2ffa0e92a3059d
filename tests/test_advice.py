"""Whole analyses of cohorts that break the assumption of one outbred, fully called population."""

import numpy as np
import pytest
from analyses import analyse
from genomes import drifted
from pedigrees import Breeder

from blockpca.genotypes import simulate
from blockpca.genotypes.simulate import even_loci


def blanked(dosages, chance):
    return np.where(np.random.default_rng(1).random(dosages.shape) < chance, -1, dosages)


@pytest.mark.parametrize("size", [2, 5, 6, 12])
def test_a_foreign_group_is_flagged_or_adjusted_for_at_every_size(size):
    run = analyse(drifted(150, 150, size, fst=np.array([0.03, 0.03, 0.15])))
    if size <= 5:
        assert run.having("outlier") == list(range(300, 300 + size)) and run.advice.pcs == 1
    else:
        assert not run.having("outlier") and run.advice.pcs == 2
        named, rest = run.advice.small_groups[0].split(" and ")
        assert len(set(named.split(", ")) & set(run.samples.name[300:])) == 3
        assert rest == f"{size - 3} more (PC2)"


def test_the_advice_follows_no_setting_of_the_solver():
    dosages = drifted(*[12] * 30, fst=0.08)
    others = [
        {"influence.exact_max_samples": 0},
        {"pca.components": 3},
        {"blocks": {"by": "count", "variants": 700}},
    ]
    for settings in [{}, *others]:
        run = analyse(dosages, settings)
        assert run.advice.pcs == run.advised_pcs.shape[1] == 29
        assert run.samples.pcs.shape[1] == settings.get("pca.components", 29)


def test_a_cross_keeps_its_members_and_gets_no_pc_but_a_mixed_model():
    breeder = Breeder(4400)
    hybrid = breeder.child(breeder.founder(), breeder.founder())
    run = analyse(breeder.typed([breeder.child(hybrid, hybrid) for _ in range(200)]))
    assert run.advice.pcs == 0 and len(run.having("ok")) == 200
    assert "mixed model" in " ".join(run.warnings)


def test_too_few_variants_to_tell_is_said():
    assert "too few" in analyse(drifted(100, 100, variants=220, fst=0.002)).advice.doubt
    assert not analyse(drifted(100, variants=4400)).advice.doubt


def test_a_step_that_removes_most_is_a_warning():
    run = analyse(drifted(60), {"qc.min_maf": 0.4})
    assert "removed most variants" in run.warnings[0] and "`low_maf`" in run.warnings[0]


def test_islands_of_little_diversity_are_nobodys_duplicates():
    run = analyse(drifted(40, 5, 5, 5, 5, fst=np.array([0.02, *[0.85] * 4])))
    assert not run.pairs and run.advice.pcs == 4 and len(run.having("ok")) == 60


def test_mixed_dna_is_flagged_and_hybrids_stay():
    breeder = Breeder(8800)
    north, south = breeder.drifted(0.3), breeder.drifted(0.3)
    samples = [breeder.founder(f) for f in [north, south] * 100]
    samples += [breeder.child(breeder.founder(north), breeder.founder(south)) for _ in range(15)]
    dosages = breeder.typed(samples)
    other = breeder.typed([breeder.founder(f) for f in [north, south] * 4])
    dosages[:, :8][(other != dosages[:, :8]) & (breeder.random.random(other.shape) < 0.3)] = 1
    run = analyse(dosages)
    assert run.having("excess_heterozygosity") == list(range(8))
    assert not run.pairs and not run.having("outlier")
    np.testing.assert_allclose(run.samples.heterozygosity, (dosages[run.used] == 1).mean(0), 1e-5)


def test_paralogs_and_polyploids_list_no_pair_and_get_a_note():
    paralogs, random = drifted(60, 60), np.random.default_rng(0)
    paralogs[::5] = random.random((880, 120)) < 0.9
    copies = drifted(120, 120).reshape(4400, -1, 3)
    hexaploids = (copies.sum(axis=2) > 0) * 1 + (copies.sum(axis=2) == 6)
    for dosages in (paralogs, np.hstack([hexaploids[:, ::3], copies[:, 1::3, 0]])):
        run = analyse(dosages)
        assert not run.pairs and len(run.having("ok")) == dosages.shape[1]
        assert "ploidy" in " ".join(run.notes)


@pytest.fixture(scope="module")
def two_arrays():
    complete, array = drifted(100, 100, 100, variants=8800, fst=0.02), np.arange(300) % 5 < 2
    drawn = np.random.default_rng(0).random((8800, 1))
    return np.where(np.where(array, drawn < 0.35, drawn > 0.65), -1, complete), array


def test_a_samples_place_does_not_depend_on_its_array(two_arrays):
    dosages, array = two_arrays

    def ratio(run):
        lengths = np.linalg.norm(run.samples.pcs[:, :2], axis=1)
        return lengths[array].mean() / lengths[~array].mean()

    run = analyse(dosages)
    assert run.method.modelled == run.advice.pcs == 2 and len(run.having("ok")) == 300
    assert ratio(run) == pytest.approx(1, abs=0.1)
    assert ratio(analyse(dosages, {"pca.missing": "mean"})) < 0.6


def test_variants_that_a_batch_lacks_go_before_its_samples(two_arrays):
    run = analyse(two_arrays[0], {"qc": {"max_variant_missing": 0.05, "max_sample_missing": 0.05}})
    assert not run.having("low_call_rate") and run.variant_counts["low_call_rate"] > 6000


def test_poorly_typed_haploid_calls_lie_with_their_population():
    dosages, group = drifted(100, 100, 100), np.repeat([0, 1, 2], 100)
    old = np.arange(300) % 6 == 0
    dosages[:, old] = 2 * np.random.default_rng(0).binomial(1, dosages[:, old] / 2)
    run = analyse(blanked(dosages, old * np.linspace(0.2, 0.7, 300)))
    pcs = run.samples.pcs[:, :2]
    centres = np.array([pcs[~old & (group == g)].mean(axis=0) for g in range(3)])[group]
    along = np.sum(pcs * centres, axis=1) / np.sum(centres**2, axis=1)
    assert along[old].min() > 0.6 and abs(along[old].mean() - 1) < 0.08
    assert not run.having("outlier")


def test_evenly_missing_calls_are_set_to_the_mean():
    dosages = blanked(drifted(100, 100), 0.1)
    run, plain = analyse(dosages), analyse(dosages, {"pca.missing": "mean"})
    assert not run.method.modelled
    np.testing.assert_array_equal(run.samples.pcs, plain.samples.pcs)


def test_noise_pcs_of_a_large_cohort_stop_early_unless_a_tolerance_is_set():
    dosages, loci = drifted(2600, 2600, variants=1100), even_loci(1100)
    settings = {"kinship.enabled": False, "ld.prune": False}
    loose, tight = (
        analyse(dosages, settings | {"pca.tolerance": value}, loci=loci).components.residual
        for value in ("auto", 1e-4)
    )
    assert loose[0] < 1e-4 < loose.max() < 0.011 and tight.max() < 1.1e-4


def test_a_few_inbred_samples_hide_no_structure():
    calls = simulate.dosages(simulate.Design(simulate.populations(100, 100), 12_000, fst=0.0035))
    calls[:, ::12] = 2 * np.random.default_rng(0).binomial(1, calls[:, ::12] / 2)
    run = analyse(calls)
    kept, deme = run.samples.status == "ok", np.arange(200) < 100
    design = np.c_[np.ones(kept.sum()), run.advised_pcs[kept]]
    assert kept.sum() >= 195
    assert np.linalg.lstsq(design, deme[kept])[1][0] < 0.2 * kept.sum() * deme.var()


@pytest.mark.parametrize(("sizes", "fst"), [((150, 150), 0.003), ((40,) * 8, 0.012)])
def test_structure_is_found_among_and_after_the_pcs_of_many_inbred_samples(sizes, fst):
    demes = simulate.populations(*sizes)
    lines = np.full((28, len(sizes)), 1 / len(sizes))
    calls = simulate.dosages(simulate.Design(np.r_[demes, lines], 9_000, fst=fst))
    calls[:, -28:] = 2 * np.random.default_rng(0).binomial(1, calls[:, -28:] / 2)
    run = analyse(calls)
    assert len(run.having("ok")) >= len(demes) + 25
    design = np.c_[np.ones(len(demes)), run.advised_pcs[: len(demes)]]
    assert np.all(np.linalg.lstsq(design, demes)[1] < 0.2 * len(demes) * demes.var(axis=0))
    assert run.advice.pcs < 28 + len(sizes) and run.advice.doubt


def test_the_bound_covers_structure_that_just_fails_the_test():
    """An axis of variance n Fst over the noise inflates a scan by a fifth of that."""
    missed = 0
    for seed in range(6):
        design = simulate.Design(simulate.populations(60, 60), 1_200, fst=0.004, seed=seed)
        advice = analyse(simulate.dosages(design)).advice
        missed += not advice.pcs
        assert advice.pcs or advice.inflation_bound > 1 + 0.2 * 120 * 0.004
    assert missed >= 3


def test_the_bound_covers_structure_that_inbred_samples_hide():
    """The axis has 1 + 100 Fst times an outbred sample's variance, and the noise 1.3 times."""
    ancestry = np.repeat([[1, 0], [0, 1], [0.5, 0.5]], [50, 50, 100], axis=0)
    calls = simulate.dosages(simulate.Design(ancestry, 12_000, fst=0.007))
    random = np.random.default_rng(0)
    selfed = random.random(calls.shape) < np.repeat([0, 0.6], 100)
    advice = analyse(np.where(selfed, 2 * random.binomial(1, calls / 2), calls)).advice
    assert advice.pcs == 0
    assert 1 + 0.2 * (1.7 / 1.3 - 1) < advice.inflation_bound < 1.15


def test_a_few_missing_calls_of_a_second_species_make_no_pcs():
    calls = simulate.dosages(simulate.Design(simulate.populations(120, 120, 15), 12_000, fst=0.003))
    calls[::2] = np.repeat([0, 2], [240, 15])
    calls[np.random.default_rng(0).random(calls.shape) < 0.03] = -1
    run = analyse(calls)
    assert run.method.modelled and run.advice.pcs == 2
    assert analyse(calls, {"pca": {"missing": "mean"}}).advice.pcs > 10


def test_many_inbred_lines_beside_outbred_samples_call_for_a_mixed_model():
    calls = drifted(300, variants=9000)
    calls[:, :120] = 2 * np.random.default_rng(0).binomial(1, calls[:, :120] / 2)
    assert "uneven diversity" in analyse(calls).advice.doubt


def test_a_diverse_minority_is_not_named_as_many_small_groups():
    breeder = Breeder(9000)
    domestic = breeder.drifted(0.35)
    weight = 0.995 / 0.005
    demes = [
        breeder.random.beta(domestic * weight + 1e-6, (1 - domestic) * weight + 1e-6)
        for _ in range(2)
    ]
    run = analyse(breeder.typed([breeder.founder(f) for f in demes * 120 + [None] * 50]))
    assert run.verdicts[0] == "ancestry" and not run.advice.small_groups
