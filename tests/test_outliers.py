import re
from itertools import combinations

import numpy as np
import pytest
from analyses import analyse
from fits import fit_of
from pedigrees import Breeder

from blockpca.diagnostics import neighbours
from blockpca.diagnostics.influence import score_influence
from blockpca.diagnostics.outliers import default_max_group
from blockpca.genotypes.simulate import Design, dosages, even_loci, populations

VARIANTS = 4_400
CHROMOSOME = np.arange(VARIANTS) * 22 // VARIANTS + 1


def cohort(ordinary, *planted, fst=0.1, **options):
    """The planted people's ancestry has the same columns, and any further ones, as the others'."""
    width = max(map(len, [ordinary[0], *planted]))
    rows = [np.pad(row, (0, width - len(row))) for row in [*ordinary, *planted]]
    return dosages(Design(np.array(rows, float), VARIANTS, fst=fst, **options))


def analysed(calls, *, max_group="auto", whole=True, chromosomes=22, **more):
    """One round on all samples and common variants."""
    settings = {
        "ld": {"prune": False, "long_range": False},
        "kinship.enabled": False,
        "outliers": {"refit": False, "max_group": max_group},
        "influence.exact_max_samples": 2000 * whole,
        "qc.max_sample_missing": 0.6,
    }
    return analyse(calls, settings | more, loci=even_loci(len(calls), chromosomes))


def judged(calls, **options):
    """The outliers' reasons, by sample."""
    run = analysed(calls, **options)
    return {sample: run.samples.reason[sample] for sample in run.having("outlier")}


def cline(shares):
    return np.column_stack([shares, 1 - shares])


def gametes(calls, seed=0):
    return np.random.default_rng(seed).binomial(1, calls / 2)


@pytest.fixture
def three_groups():
    return cohort(populations(120, 120, 60))


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    ("ordinary", "planted", "words"),
    [
        (populations(300), [(0, 1), (0, 0, 1)], "on PC"),
        (populations(300), [(0, 1)] * 5, "lies apart on PC1"),
        (populations(300), [(0, 1)] * 4 + [(0, 0, 1)] * 2, "lies apart on PC"),
        (populations(300), [(0.5, 0.5)], "rare alleles"),
        (populations(150, 150), [(0.5, 0.5), (0.75, 0.25)], "between groups on PC1"),
        (populations(280, 20), [(0.5, 0.5)], "between groups on PC1"),
        (cline(np.linspace(0, 1, 300)), [(0, 0, 1), (0.25, 0.25, 0.5)], "apart on PC2"),
    ],
    ids=["lone", "five", "two groups", "half", "midway", "minority", "off a cline"],
)
def test_the_planted_are_flagged_and_nobody_else(ordinary, planted, words, whole):
    reasons = judged(cohort(ordinary, *planted), whole=whole)
    assert list(reasons) == list(range(300, 300 + len(planted)))
    assert all(words in reason and "genome-wide" in reason for reason in reasons.values())


@pytest.mark.parametrize(
    "ordinary",
    [
        populations(300),
        populations(260, 20, 20),
        populations(*[8] * 25),
        populations(*[3] * 40),
        populations(200, *[4] * 15),
        cline(np.linspace(0, 1, 300)),
        cline(np.random.default_rng(0).beta(2, 6, 300)),
    ],
    ids=["one", "minorities", "eights", "threes", "many small", "cline", "thinning cline"],
)
def test_structure_is_no_outlier(ordinary):
    assert judged(cohort(ordinary)) == {}


@pytest.mark.parametrize(("seed", "others", "admixed"), [(0, 780, 20), (1, 780, 20), (2, 300, 12)])
def test_an_admixed_minority_is_no_outlier(seed, others, admixed):
    minority = np.random.default_rng(seed).permutation(np.linspace(0.2, 0.8, admixed))
    shares = np.r_[np.zeros(others), minority]
    assert judged(cohort(cline(shares), fst=0.2, seed=seed)) == {}


@pytest.mark.parametrize(("crosses", "flagged"), [(4, 4), (25, 0)])
def test_many_crossbreds_are_a_part_of_the_study(crosses, flagged):
    parents = np.random.default_rng(0).permutation(list(combinations(range(12), 2)))[:crosses]
    crossbreds = [tuple(np.isin(np.arange(12), pair) / 2) for pair in parents]
    assert len(judged(cohort(populations(*[30] * 12), *crossbreds))) == flagged


@pytest.mark.parametrize("seed", range(3))
def test_a_race_sampled_at_five_sites_is_a_part_of_the_study(seed):
    breeder = Breeder(8000, seed)
    others = [breeder.founder(f) for f in [breeder.drifted(0.02), breeder.drifted(0.02)] * 130]
    breeder.frequency = breeder.drifted(0.1).clip(1e-3, 1 - 1e-3)
    race = [breeder.founder(f) for f in [breeder.drifted(0.15) for _ in range(5)] * 4]
    assert not analyse(breeder.typed([*others, *race])).having("outlier")


def test_relatives_that_left_the_fit_for_their_low_depth_are_no_outliers():
    breeder = Breeder(9000)
    parents = [(breeder.founder(), breeder.founder()) for _ in range(150)]
    calls = breeder.typed([breeder.child(*pair) for pair in parents for _ in range(2)])
    depth = breeder.random.poisson(breeder.random.uniform(5, 20, 300), calls.shape)
    alts = breeder.random.binomial(depth, calls / 2)
    run = analyse(np.where(depth == 0, -1, (alts > 0) * 1 + (alts == depth)))
    assert len(run.having("outlier")) <= 3 and len(run.having("related")) >= 140


def test_a_minority_with_slight_wild_ancestry_stays_and_a_foreigner_goes():
    breeder = Breeder(9000, 2)
    crop = breeder.drifted(0.4)
    site = 0.945 * crop + 0.055 * breeder.frequency
    run = analyse(breeder.typed([breeder.founder(f) for f in [crop] * 400 + [site] * 30 + [None]]))
    assert run.having("outlier") == [430]
    assert run.advice.pcs or run.advice.doubt


def test_rounds_do_not_wear_a_related_minority_away():
    breeder = Breeder(12_000)
    local, immigrants = breeder.drifted(0.25), [breeder.founder() for _ in range(8)]
    first = [breeder.child(immigrants[i % 8], breeder.founder(local)) for i in range(20)]
    second = [breeder.child(first[i % 20], breeder.founder(local)) for i in range(40)]
    residents = [breeder.founder(local) for _ in range(150)]
    run = analyse(breeder.typed([*residents, *immigrants, *first, *second]))
    assert len(run.having("outlier")) <= 15
    assert any("likely one minority" in warning for warning in run.warnings)


def test_max_group_decides_what_is_small():
    calls = cohort(populations(290, 10))
    assert judged(calls, max_group=9) == {}
    assert list(judged(calls, max_group=10)) == list(range(290, 300))


def test_default_max_group():
    sizes = [3, 60, 200, 600, 1_000, 1_001, 100_000]
    assert [default_max_group(size) for size in sizes] == [1, 2, 5, 5, 9, 10, 999]


def test_a_selection_of_references_gives_the_same_calls(monkeypatch):
    calls = cohort(populations(400, 375, 16), *[(0, 0, 0, 1)] * 7, (0.5, 0.5), (0.5, 0, 0.5))
    monkeypatch.setattr(neighbours, "REFERENCES", 150)
    assert list(judged(calls, whole=False)) == list(range(791, 800))


def test_neighbours_match_a_full_sort():
    points = np.random.default_rng(0).normal(size=(700, 4))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    (found,) = neighbours.find_neighbours(points, [7])
    assert np.array_equal(found.nearest, distances.argsort(axis=1)[:, 1:15])
    radii = np.linspace(0.5, 3, 700)
    counts = neighbours.count_within(points, radii, points)
    assert np.array_equal(counts, (distances <= radii[:, None]).sum(axis=1))


@pytest.mark.parametrize("lost", ["anywhere", "chromosomes", "heterozygous", "common allele"])
def test_missing_calls_flag_nobody(three_groups, lost):
    random, common = np.random.default_rng(0), 2 * (three_groups.mean(axis=1) > 1)
    for sample, share in zip(range(0, 300, 30), np.linspace(0.05, 0.5, 10), strict=True):
        calls, drawn = three_groups[:, sample], random.random(VARIANTS) < share
        gaps = {
            "anywhere": drawn,
            "chromosomes": 22 * share > CHROMOSOME,
            "heterozygous": drawn & (calls == 1),
            "common allele": drawn & (calls == common),
        }
        calls[gaps[lost]] = -1
    assert judged(three_groups) == {}


def test_foreigners_are_found_among_poorly_typed_samples():
    calls, random = cohort(populations(300), (0, 1), (0, 1)), np.random.default_rng(0)
    shares = np.r_[0, random.uniform(0.1, 0.5, 299), 0.3, 0.3]
    calls[random.random(calls.shape) < shares] = -1
    assert list(judged(calls)) == [300, 301]


def test_inbred_lines_are_no_outliers(three_groups):
    assert judged(2 * gametes(three_groups)) == {}


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("inbred", [15, 60])
def test_many_inbred_samples_among_outbred_ones_stay_and_hide_no_foreigner(inbred, whole):
    calls = cohort(populations(150, 150), (0, 0, 1), (0, 0, 1))
    lines = slice(0, 5 * inbred, 5)
    calls[:, lines] = 2 * gametes(calls[:, lines])
    assert list(judged(calls, whole=whole)) == [300, 301]


def test_a_lone_inbred_sample_is_flagged_for_what_it_is(three_groups):
    three_groups[:, 7] = 2 * gametes(three_groups[:, 7])
    ((sample, reason),) = judged(three_groups).items()
    assert sample == 7 and "more homozygous" in reason


def test_a_drifted_isolate_is_no_family():
    ancestry = populations(300, 5)
    calls = dosages(Design(ancestry, 10_000, fst=np.array([1e-4, 0.06])))
    assert list(judged(calls)) == list(range(300, 305))


@pytest.mark.parametrize("seed", range(3))
def test_miscalls_in_one_family_flag_nobody(seed):
    random, parents = np.random.default_rng(seed), cohort(populations(2), seed=seed)[:1000]
    calls = np.column_stack([gametes(parents, child).sum(axis=1) for child in range(150)])
    wrong = random.random(calls.shape) < 0.002
    calls[wrong] = random.integers(0, 3, wrong.sum())
    assert judged(calls) == {}


def test_runs_of_homozygosity_are_no_foreign_ancestry(three_groups):
    runs = np.isin(CHROMOSOME, [2, 9, 15, 20])
    three_groups[runs, 7] = 2 * gametes(three_groups[runs, 7])
    assert judged(three_groups) == {}


def test_drift_alone_is_found_where_it_makes_no_pc():
    assert list(judged(cohort(populations(300), (0, 1), fst=np.array([1e-4, 0.17])))) == [300]


def test_polyploids_are_no_outliers():
    calls = cohort(populations(240, 240)).reshape(VARIANTS, -1, 3).sum(axis=2)
    assert judged((calls > 0) * 1 + (calls == 6)) == {}


@pytest.mark.parametrize("families", [1, 4, 25])
def test_relatives_are_no_outliers(three_groups, families):
    calls = three_groups
    for first in range(0, 12 * families, 12):
        for child in (first + 2, first + 3):
            calls[:, child] = gametes(calls[:, first : first + 2], child).sum(axis=1)
        calls[:, first + 5] = calls[:, first + 4]
    assert judged(calls) == {}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("variants", [8, 40, 2_000])
def test_tiny_cohorts_have_no_outliers(variants):
    for size in range(3, 21):
        for sizes in ((size,), (size // 2, size - size // 2)):
            calls = dosages(Design(populations(*sizes), variants, fst=0.1, seed=size))
            assert judged(calls, chromosomes=2) == {}


def test_a_foreigner_is_found_in_a_tiny_cohort():
    assert list(judged(cohort(populations(15), (0, 1)))) == [15]


def test_foreign_chromosomes_are_named():
    calls = cohort(populations(150, 150), fst=0.35)
    swapped = np.isin(CHROMOSOME, [3, 11, 17])
    calls[swapped, 0] = calls[swapped, -1]
    assert "mostly from blocks 3, 11, 17" in judged(calls)[0].split("; ")


@pytest.mark.parametrize(("blocks", "true"), [(22, {"7"}), (44, {"13", "14"}), (2, {"1"})])
def test_a_miscoded_stretch_is_named(three_groups, blocks, true):
    three_groups[CHROMOSOME == 7, 5] = 2 - three_groups[CHROMOSOME == 7, 5]
    reasons = judged(three_groups, chromosomes=blocks)
    assert list(reasons) == [5]
    named = set(re.search(r"mostly from blocks? ([\d, ]+)", reasons[5])[1].split(", "))
    assert named == true


def test_influence_is_over_the_real_pcs(three_groups):
    run = analysed(three_groups)
    spectrum = fit_of(three_groups[run.used]).spectrum
    assert run.method.influence_components == 2
    np.testing.assert_allclose(run.samples.influence, score_influence(spectrum, [0, 1]), rtol=1e-3)


def test_influence_flags_who_makes_a_pc_alone_and_no_member_of_a_minority():
    run = analysed(cohort(populations(280, 20), (0, 0, 1), fst=0.3))
    assert run.having("outlier") == [300]
    assert run.samples.outlier_tests[300].split(",")[0] == "influence"
    assert run.method.influence_components == run.advice.pcs + 1 == 2


@pytest.mark.parametrize("parents_typed", [2, 1])
def test_projected_relatives_are_tested(parents_typed):
    """A foreign trio's child, or the child of a typed local and an untyped foreigner."""
    calls = cohort(populations(150, 150), (0, 0, 1), (0, 0, 1), fst=0.2)
    parents = [300, 301] if parents_typed == 2 else [0, 300]
    ordinary_child = gametes(calls[:, [1, 2]]).sum(axis=1)
    child = gametes(calls[:, parents]).sum(axis=1)
    run = analyse(np.column_stack([calls[:, : 298 + 2 * parents_typed], child, ordinary_child]))
    last = len(run.samples.name) - 1
    assert run.having("outlier") == list(range(300, last))
    assert run.having("related") == [last]
