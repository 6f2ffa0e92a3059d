from itertools import combinations, product

import numpy as np
import pytest
from analyses import analyse
from pedigrees import Breeder

from blockpca.selection.mendel import agreement, hets_between


def called_as_diploid(copies):
    return (copies > 0).astype(np.int8) + (copies == 4)


def tetraploids(breeder, frequency, count):
    return called_as_diploid(breeder.random.binomial(4, frequency, (count, len(frequency))).T)


def diploids(breeder, frequency, count):
    return breeder.typed([breeder.founder(frequency) for _ in range(count)])


def test_hets_between_equals_a_plain_count():
    calls = np.random.default_rng(0).choice(4, (7, 200), p=[0.35, 0.4, 0.15, 0.1])
    between = [[] for _ in calls]
    for site in calls.T:
        called = np.flatnonzero(site < 3)
        for a, b in combinations(called, 2):
            for third in np.setdiff1d(called, [a, b]) if abs(site[a] - site[b]) == 2 else []:
                between[third].append(site[third] == 1)
    assert hets_between(calls) == pytest.approx(list(map(np.mean, between)))


def test_agreement_equals_a_plain_count():
    calls = np.random.default_rng(0).choice(4, (8, 100), p=[0.35, 0.3, 0.25, 0.1])
    products = []
    for site in calls.T[(calls == 1).any(axis=0)]:
        for opposite in product(np.flatnonzero(site == 0), np.flatnonzero(site == 2)):
            rest = np.delete(site, opposite)
            tosses = rest[rest < 3] == 1
            unseen = 1 / (2 ** len(tosses) - 1)
            products += [unseen + (1 if a == b else -1) for a, b in combinations(tosses, 2)]
    assert agreement(calls)[0] == pytest.approx(np.mean(products))


def test_the_tosses_of_a_few_siblings_do_not_agree():
    breeder = Breeder(20_000)
    parents = breeder.founder(), breeder.founder()
    sibships = [breeder.typed([breeder.child(*parents) for _ in range(6)]).T for _ in range(40)]
    assert np.mean([agreement(calls)[0] for calls in sibships]) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("fst", [0.2, 0.35])
def test_two_crosses_that_share_an_absent_breed_stay(fst):
    breeder = Breeder(8000, 1)
    sires, *dams = (breeder.drifted(fst) for _ in range(3))
    f1s = [breeder.child(breeder.founder(sires), breeder.founder(breed)) for breed in dams * 14]
    run = analyse(breeder.typed([*f1s, *(breeder.founder() for _ in range(150))], errors=0.001))
    assert not run.having("related") and run.advice.pcs == 2


@pytest.mark.parametrize(("classes", "size", "fst"), [(1, 20, 0.2), (2, 16, 0.35), (3, 28, 0.3)])
def test_f1s_of_absent_breeds_stay(classes, size, fst):
    breeder = Breeder(6000)
    samples = [breeder.founder() for _ in range(200)]
    for _ in range(classes):
        breeds = breeder.drifted(fst), breeder.drifted(fst)
        samples += [breeder.child(*map(breeder.founder, breeds)) for _ in range(size)]
    run = analyse(breeder.typed(samples, errors=0.002, missing=0.02))
    assert set(run.samples.status) == {"ok"} and run.advice.pcs == classes


@pytest.mark.parametrize(
    ("populations", "size", "fst"), [(1, 20, 0.3), (1, 20, 0.47), (4, 20, 0.3), (20, 8, 0.3)]
)
def test_drifted_tetraploid_populations_stay(populations, size, fst):
    breeder = Breeder(6000)
    others = [tetraploids(breeder, breeder.drifted(fst), size) for _ in range(populations)]
    run = analyse(np.hstack([diploids(breeder, None, 200), *others]))
    assert np.mean(run.samples.status[200:] == "ok") >= 0.95
    assert run.advice.pcs >= populations


def test_among_tetraploids_siblings_leave_and_a_drifted_population_stays():
    breeder = Breeder(6000)
    founders = breeder.random.random((200, 4, 6000)) < breeder.frequency
    gametes = breeder.random.permuted(np.tile(founders[:2], (8, 1, 1, 1)), axis=2)[:, :, :2]
    calls = called_as_diploid(np.r_[founders.sum(axis=1), gametes.sum(axis=(1, 2))].T)
    run = analyse(np.c_[calls, tetraploids(breeder, breeder.drifted(0.3), 20)])
    assert run.having("related") == list(range(200, 208))


def test_diploid_children_are_found_among_a_majority_of_tetraploids():
    breeder = Breeder(6000)
    parents = [breeder.founder() for _ in range(50)]
    children = [breeder.child(*parents[2 * i : 2 * i + 2]) for i in range(6)]
    others = tetraploids(breeder, breeder.drifted(0.05), 200)
    run = analyse(np.c_[breeder.typed([*parents, *children]), others])
    assert run.having("related") == list(range(50, 56)) and run.advice.pcs == 1


@pytest.mark.parametrize("collapsed_in", [slice(None), slice(200, None)])
def test_a_drifted_population_with_paralogs_stays(collapsed_in):
    breeder = Breeder(6000)
    calls = np.c_[diploids(breeder, None, 200), diploids(breeder, breeder.drifted(0.5), 20)]
    paralogs = calls[::8, collapsed_in]
    paralogs[breeder.random.random(paralogs.shape) < 0.9] = 1
    run = analyse(calls)
    assert set(run.samples.status) == {"ok"} and run.advice.pcs == 1


@pytest.mark.parametrize(("fault", "share"), [("filled", 0.2), ("heterozygous", 0.12)])
def test_a_drifted_population_with_poor_calls_stays(fault, share):
    breeder = Breeder(6000)
    others, drifted = diploids(breeder, None, 300), diploids(breeder, breeder.drifted(0.3), 25)
    wrong = np.rint(others.mean(axis=1, keepdims=True)) if fault == "filled" else 1
    poor = np.where(breeder.random.random(drifted.shape) < share, wrong, drifted)
    run = analyse(np.c_[others, poor])
    assert set(run.samples.status) == {"ok"} and run.advice.pcs == 1


@pytest.mark.parametrize(("of_parent", "of_children"), [(15, 1), (1, 3)])
def test_replicates_make_no_population_of_a_family(of_parent, of_children):
    breeder = Breeder(8000)
    others, parent = [breeder.founder() for _ in range(200)], breeder.founder()
    children = [breeder.child(parent, others[0]) for _ in range(12)]
    run = analyse(breeder.typed([*others, *[parent] * of_parent, *children * of_children]))
    assert run.advice.pcs == 0 and len(run.having("related")) == 12


@pytest.mark.parametrize("size", [6, 20])
@pytest.mark.parametrize("full", [True, False])
def test_diploid_siblings_still_leave(size, full):
    breeder = Breeder(8000)
    samples = [breeder.founder() for _ in range(200)]
    samples += [breeder.child(samples[0], samples[1 if full else 1 + i]) for i in range(size)]
    run = analyse(breeder.typed(samples, errors=0.005, missing=0.05))
    assert run.having("related") == list(range(200, 200 + size))


def test_families_of_over_thirty_stay_with_their_pcs():
    breeder = Breeder(8000)
    couples = [(breeder.founder(), breeder.founder()) for _ in range(2)]
    siblings = [breeder.child(*couple) for couple in couples for _ in range(45)]
    run = analyse(breeder.typed([*siblings, *(breeder.founder() for _ in range(150))]))
    assert np.sum(run.samples.status[:90] == "ok") >= 60
    assert run.advice.pcs == 2
