import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pedigrees import Breeder, pairs_in, unrelated_of
from stores import store_of

from blockpca.selection.pairs import Pairs, no_pairs
from blockpca.selection.unrelated import choose_unrelated, describe, relationships


def pairs_of(kinships):
    first, second = np.array(list(kinships)).T
    ones = np.ones(len(first))
    kinship = np.array(list(kinships.values()))
    counts = 0.02 * ones, 0.7 * ones, ones.astype(int)
    copies = kinship > 0.354, kinship > 0.45
    return Pairs(first, second, kinship, *counts, ones > 0, kinship, *copies, [])


def siblings(start, count, kinship=0.25):
    members = range(start, start + count)
    return {(a, b): kinship for a in members for b in members if a < b}


@given(st.sets(st.tuples(st.integers(0, 29), st.integers(1, 9)), min_size=1), st.integers(0, 99))
def test_the_set_is_unrelated_and_maximal(steps, seed):
    random = np.random.default_rng(seed)
    pairs = pairs_of({(a, a + step): 0.2 for a, step in steps})
    candidates = random.random(100) < 0.9
    unrelated = choose_unrelated(pairs, candidates=candidates, merit=random.random(100))
    in_fit = unrelated.in_fit
    assert not (in_fit[pairs.first] & in_fit[pairs.second]).any()
    assert not (in_fit & ~candidates).any()
    blocked = {*pairs.first[in_fit[pairs.second]], *pairs.second[in_fit[pairs.first]]}
    left = set(np.flatnonzero(candidates & ~in_fit))
    assert left <= blocked
    assert left <= set(describe(pairs, unrelated, np.arange(100).astype(str)))


def test_parents_stay_and_so_does_the_better_typed_duplicate():
    pairs = pairs_of({(0, 1): 0.249, (0, 2): 0.24, (3, 4): 0.5, (5, 6): 0.1})
    call_rate = np.array([1, 0.9, 0.9, 0.95, 0.99, 1, 1, 1])
    unrelated = choose_unrelated(pairs, candidates=np.ones(8, bool), merit=call_rate)
    assert describe(pairs, unrelated, np.array(list("abcdefgh"), object)) == {
        0: "first-degree relative of b (kinship 0.249)",
        3: "duplicate of e (kinship 0.500)",
        6: "second-degree relative of f (kinship 0.100)",
    }


def test_a_relative_of_one_copy_is_a_relative_of_the_one_that_stays():
    pairs, everyone = pairs_of({(0, 1): 0.5, (1, 2): 0.25}), np.ones(40, np.bool_)
    unrelated = choose_unrelated(pairs, candidates=everyone, merit=np.ones(40))
    assert np.flatnonzero(~unrelated.in_fit).tolist() == [1, 2]
    assert "relative of 0" in describe(pairs, unrelated, np.arange(40).astype(str))[2]


def test_without_pairs_everyone_stays():
    unrelated = unrelated_of(no_pairs(), 2)
    assert unrelated.in_fit.all()
    assert describe(no_pairs(), unrelated, np.array(["a", "b"], object)) == {}


def test_many_small_families_are_split_even_if_most_samples_leave():
    pairs = pairs_of({pair: 0.25 for start in range(0, 200, 5) for pair in siblings(start, 5)})
    unrelated = unrelated_of(pairs, 200)
    assert unrelated.in_fit.sum() == 40
    assert not unrelated.notes


@pytest.mark.parametrize(("between", "notes"), [({}, 0), (siblings(0, 100, 0.3), 1)])
def test_replicates_leave_however_many_they_are(between, notes):
    copies = {pair: 0.49 for start in range(0, 100, 5) for pair in siblings(start, 5)}
    unrelated = unrelated_of(pairs_of(between | copies), 100)
    assert np.flatnonzero(unrelated.in_fit).tolist() == list(range(0, 100, 5))
    assert len(unrelated.notes) == notes


def test_a_family_stays_when_too_few_would_be_left():
    unrelated = unrelated_of(pairs_of(siblings(0, 20, 0.125) | {(0, 1): 0.5}), 20)
    assert np.flatnonzero(~unrelated.in_fit).tolist() == [1] and unrelated.mostly_related
    assert "only 1 of 19 samples, so only duplicates" in unrelated.notes[0]


@pytest.mark.parametrize(("size", "mostly"), [(2, False), (3, True)])
def test_a_cohort_is_mostly_related_if_under_half_of_it_stays(size, mostly):
    pairs = {pair: 0.25 for start in range(0, 120, size) for pair in siblings(start, size)}
    unrelated = unrelated_of(pairs_of(pairs), 120)
    assert unrelated.in_fit.sum() == 120 // size and unrelated.mostly_related == mostly


@pytest.mark.parametrize("study", ["trio", "siblings", "f2", "ril"])
def test_a_study_of_one_family_or_cross_keeps_most_samples(tmp_path, study):
    breeder = Breeder(6000)
    parents = [breeder.founder(), breeder.founder()]
    hybrid = breeder.child(*parents)
    samples = {
        "trio": [*parents, hybrid],
        "siblings": [*parents, *(breeder.child(*parents) for _ in range(60))],
        "f2": [breeder.child(hybrid, hybrid) for _ in range(200)],
        "ril": [breeder.line(hybrid) for _ in range(200)],
    }[study]
    dosages = breeder.typed(samples)
    pairs = pairs_in(store_of(dosages[dosages.std(axis=1) > 0], tmp_path / "rows"))
    unrelated = unrelated_of(pairs, len(samples))
    assert unrelated.in_fit.mean() > 0.8


def test_labels_follow_the_pedigree(tmp_path):
    breeder = Breeder(8000)
    family = breeder.family()
    others = [breeder.founder() for _ in range(20)]
    dosages = breeder.typed([*family, family[2], *others], errors=0.002)
    pairs = pairs_in(store_of(dosages, tmp_path / "rows"))
    labels = dict(
        zip(zip(pairs.first, pairs.second, strict=True), relationships(pairs), strict=True)
    )
    assert [labels[pair] for pair in [(2, 10), (0, 5), (5, 6), (0, 7)]] == [
        "duplicate",
        "parent-child",
        "first-degree",
        "second-degree",
    ]
