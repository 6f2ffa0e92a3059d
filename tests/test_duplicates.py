from itertools import combinations

import numpy as np
import pytest
from analyses import analyse
from pedigrees import Breeder
from stores import store_of

from blockpca.selection.own_population import discordance
from blockpca.selection.sample_planes import read_planes


def test_discordance_equals_a_plain_count(tmp_path):
    random = np.random.default_rng(0)
    calls = random.binomial(2, random.uniform(0, 0.3, (300, 1)), (300, 6)).astype(np.int8)
    calls[random.random(calls.shape) < 0.1] = -1

    def side(row, a, b):
        mostly_het = np.sum(row == 1) > np.sum(row >= 0) / 2
        return 0 if mostly_het or row[a] == row[b] else row[a] + row[b] - 2

    outcomes = [
        (row[c] != row[d], side(row, a, b) * side(row, c, d))
        for row in calls
        for a, b in combinations(np.flatnonzero(row >= 0), 2)
        for c, d in combinations(np.setdiff1d(np.flatnonzero(row >= 0), [a, b]), 2)
        if row[a] != row[b]
    ]
    planes = read_planes(store_of(calls, tmp_path / "rows"), np.arange(300), np.arange(6))
    differing = [a != b for row in calls for a, b in combinations(row[row >= 0], 2)]
    assert discordance(planes) == pytest.approx((np.mean(differing), *np.mean(outcomes, axis=0)))


@pytest.mark.parametrize(("fst", "size"), [(0.75, 40), (0.9, 40), (0.9, 8)])
def test_bottlenecked_lines_stay_and_only_replicates_leave(fst, size):
    breeder = Breeder(6000)
    narrow = breeder.drifted(fst)
    lines = [breeder.line(breeder.founder(f)) for f in [None] * 120 + [narrow] * size]
    replicates = [lines[-1], *[lines[0]] * 12]
    run = analyse(breeder.typed([*lines, *replicates], errors=0.002))
    assert set(run.samples.status[120 : len(lines)]) == {"ok"}
    assert run.having("duplicate") == list(range(len(lines), len(lines) + len(replicates)))
    assert run.advice.pcs == 1


def test_miscalls_hide_no_population_and_make_none():
    breeder = Breeder(6000)
    narrow = breeder.drifted(0.96)
    lines = [breeder.line(breeder.founder(f)) for f in [None] * 120 + [narrow] * 40]
    run = analyse(breeder.typed([*lines, *[lines[0]] * 12], errors=0.02))
    assert run.having("duplicate") == list(range(160, 172))
    assert any("could be replicates" in note for note in run.notes)


def test_recaptures_with_allelic_dropout_leave_one_of_each_animal():
    breeder = Breeder(6000)
    animals = np.arange(60).repeat(np.arange(60) % 12 + 1)
    true = breeder.typed([breeder.founder() for _ in range(60)])[:, animals]
    dropout = breeder.random.random(true.shape) < breeder.random.uniform(0, 0.15, len(animals))
    calls = np.where(dropout & (true == 1), 2 * breeder.random.integers(0, 2, true.shape), true)
    assert animals[analyse(calls).having("ok")].tolist() == list(range(60))


def test_daughters_of_a_haploid_father_are_no_duplicates():
    breeder = Breeder(8000)
    colonies = [(breeder.founder(), breeder.line(breeder.founder())) for _ in range(40)]
    workers = [breeder.child(queen, drone) for queen, drone in colonies for _ in range(4)]
    run = analyse(breeder.typed([*workers, workers[0]], errors=0.002))
    assert len(run.having("duplicate")) <= 2 and len(run.having("ok")) == 40
    assert "duplicate" in run.samples.status[[0, 160]]


def test_backcross_lines_are_relatives_and_a_poor_replicate_is_a_duplicate():
    breeder = Breeder(8000)
    lines = [breeder.line(breeder.founder()) for _ in range(150)]
    for parent in range(10):
        hybrid = breeder.child(lines[parent], lines[parent + 10])
        lines.append(breeder.line(breeder.child(hybrid, lines[parent])))
    calls = breeder.typed([*lines, lines[50]], errors=0.002)
    wrong = breeder.random.random(len(calls)) < 0.06
    calls[wrong, -1] = 2 - calls[wrong, -1]
    run = analyse(calls)
    assert run.having("duplicate") == [160]
    assert len(run.having("related")) >= 4


def test_an_island_with_next_to_no_diversity_is_no_clone():
    breeder = Breeder(12_000)
    island = breeder.drifted(0.99)
    samples = [breeder.founder(f) for f in [None] * 120 + [island] * 40]
    run = analyse(breeder.typed([*samples, samples[-1]]))
    assert run.having("duplicate") == [160]
    assert np.mean(run.samples.status[120:160] == "ok") >= 0.9


def test_sister_clones_each_leave_a_member():
    breeder = Breeder(8000)
    lines = [breeder.line(breeder.founder()) for _ in range(100)]
    sister = np.where(np.arange(8000) < 250, lines[1], lines[0])
    run = analyse(breeder.typed([*lines, *[lines[0]] * 12, *[sister] * 12], errors=0.001))
    assert len(run.having("duplicate")) == 23
    assert np.sum(run.samples.status[112:] != "duplicate") == 1


@pytest.mark.parametrize(("generations", "mapped"), [(2, True), (3, False)])
def test_offspring_of_nearly_inbred_parents_are_no_clone(generations, mapped):
    breeder = Breeder(8800)
    parents = [breeder.founder(), breeder.founder()]
    for _ in range(generations):
        parents = [breeder.child(parent, parent) for parent in parents]
    samples = [breeder.child(*parents) for _ in range(60)] + [breeder.founder() for _ in range(150)]
    calls = breeder.typed([*samples, samples[0]], errors=0.001)
    run = analyse(calls if mapped else breeder.random.permutation(calls))
    assert run.having("duplicate") == [210]
    assert np.sum(run.samples.status[:60] == "ok") >= 30


@pytest.mark.parametrize("copies", [1, 12, 150])
def test_copies_that_lost_heterozygosity_over_stretches_are_duplicates(copies):
    breeder = Breeder(8800)
    calls = breeder.typed([breeder.founder() for _ in range(150)])[:, [*range(150), *[0] * copies]]
    for copy in range(copies):
        for start in breeder.random.integers(8600, size=2):
            stretch = calls[start : start + 200, 150 + copy]
            stretch[stretch == 1] = 0
    assert analyse(calls).having("duplicate") == list(range(150, 150 + copies))


@pytest.mark.parametrize(("size", "replicates"), [(15, 1), (40, 12)])
def test_a_species_with_fixed_heterozygous_calls_is_no_clone(size, replicates):
    breeder = Breeder(8000)
    wild = breeder.drifted(0.9)
    calls = breeder.typed([breeder.founder(f) for f in [wild] * size + [None] * 120])
    calls[breeder.random.random(8000) < 0.15, :size] = 1
    run = analyse(calls[:, [*range(size + 120), *[0] * replicates]])
    assert run.having("ok") == list(range(size + 120))
    assert len(run.having("duplicate")) == replicates


def test_f1s_of_nearly_fixed_species_stay_and_their_replicate_leaves():
    breeder = Breeder(8000)
    species, absent = breeder.drifted(0.98), breeder.drifted(0.98)
    f1s = [breeder.child(breeder.founder(species), breeder.founder(absent)) for _ in range(20)]
    run = analyse(breeder.typed([*f1s, *(breeder.founder(species) for _ in range(150)), f1s[0]]))
    assert run.having("duplicate") == [170]
    assert set(run.samples.status[:20]) == {"ok"}


@pytest.mark.parametrize(("ploidy", "depth"), [(2, 8), (3, 15)])
def test_a_clone_called_from_few_reads_leaves_one_member(ploidy, depth):
    random = np.random.default_rng(0)
    alleles = random.binomial(ploidy, random.uniform(0.05, 0.95, (8000, 1)), (8000, 150))
    reads = random.poisson(depth * random.lognormal(0, 0.7, (8000, 1)), (8000, 210))
    alt = random.binomial(reads, alleles[:, [*range(150), *[0] * 60]] / ploidy)
    run = analyse(np.select([reads == 0, alt == 0, alt == reads], [-1, 0, 2], 1))
    assert len(run.having("duplicate")) == 60
    assert run.advice.pcs == 0
