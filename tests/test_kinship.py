import subprocess
from dataclasses import asdict

import numpy as np
import pytest
from analyses import analyse
from hypothesis import given, settings
from hypothesis import strategies as st
from pedigrees import THRESHOLD, Breeder, as_set, calls_of, pairs_in, read_and_prune, unrelated_of
from stores import store_of

from blockpca.genotypes import simulate
from blockpca.selection import kinship_screen, sample_planes
from blockpca.selection.kinship_estimate import Scales
from blockpca.selection.kinship_sieve import TILE_SAMPLES, build_sieve, sift
from blockpca.selection.pairs import FIRST_DEGREE, Pairs
from blockpca.selection.unrelated import relationships
from blockpca.support import records


def plain_king(dosages):
    called, x, het = (a.astype(np.float32) for a in (dosages >= 0, dosages.clip(0), dosages == 1))
    squares, hets = (x**2).T @ called, het.T @ called
    return 0.5 - (squares + squares.T - 2 * x.T @ x) / (4 * np.minimum(hets, hets.T))


def pairs_where(condition):
    return set(map(tuple, np.argwhere(np.triu(condition, 1)).tolist()))


def plink_king(plink2, dosages, folder):
    variants, samples = dosages.shape
    names = [f"S{sample}" for sample in range(samples)]
    simulate.write_bed(folder / "in.bed", [dosages], names, simulate.even_loci(variants))
    arguments = "--bfile in --make-king-table --king-table-filter 0 --threads 1 --memory 640"
    subprocess.run([plink2, *arguments.split()], cwd=folder, check=True, capture_output=True)
    table = np.genfromtxt(folder / "plink2.kin0", names=True, dtype=None)
    return {
        tuple(sorted(int(row[column][1:]) for column in ("IID1", "IID2"))): row for row in table
    }


def check_against_plink(plink2, store, variants, folder, loci=None, recall=0.99):
    pairs = pairs_in(store, variants, loci=loci)
    theirs = plink_king(plink2, calls_of(store, variants), folder)
    rows = np.array([theirs[pair] for pair in sorted(as_set(pairs))])
    np.testing.assert_allclose(pairs.king_kinship, rows["KINSHIP"], atol=1e-4)
    np.testing.assert_allclose(pairs.ibs0, rows["IBS0"], atol=1e-4)
    np.testing.assert_array_equal(pairs.variants, rows["NSNP"])
    related = {pair for pair, row in theirs.items() if row["KINSHIP"] >= THRESHOLD}
    assert len(related) > 100
    assert len(as_set(pairs) & related) >= recall * len(related)
    assert {pair for pair in related if theirs[pair]["KINSHIP"] > FIRST_DEGREE} <= as_set(pairs)

    unrelated = unrelated_of(pairs, store.samples)
    in_fit = unrelated.in_fit
    assert not unrelated.notes
    assert not any(in_fit[a] and in_fit[b] for a, b in as_set(pairs))
    blocked = {a for pair in as_set(pairs) for a, b in (pair, pair[::-1]) if in_fit[b]}
    assert set(np.flatnonzero(~in_fit)) <= blocked


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    """1,110 samples in random order: families of two populations and of both, and duplicates."""
    breeder = Breeder(6000)
    north, south = breeder.drifted(0.1), breeder.drifted(0.1)
    samples = [member for f in [north, south] * 50 for member in breeder.family(f)]
    samples += [breeder.child(samples[20 * i + 7], samples[20 * i + 18]) for i in range(50)]
    samples += [breeder.founder(north) for _ in range(50)] + samples[:100:10]
    missing = np.where(np.arange(len(samples)) % 50 == 3, 0.4, 0.01)
    dosages = breeder.typed(samples, missing=missing, errors=0.002)
    dosages = dosages[:, breeder.random.permutation(len(samples))]
    return dosages, store_of(dosages, tmp_path_factory.mktemp("families") / "rows")


@settings(max_examples=25)
@given(variants=st.integers(1, 1300), samples=st.integers(1, 1100), seed=st.integers(0, 99))
def test_tallies_equal_plain_counts(tmp_path_factory, variants, samples, seed):
    random = np.random.default_rng(seed)
    dosages = random.integers(-1, 3, (variants, samples))
    store = store_of(dosages, tmp_path_factory.mktemp("planes") / "rows")
    chosen = random.permutation(samples)[: 1 + samples // 2]
    first, second = random.integers(0, len(chosen), (2, 50))
    planes = sample_planes.read_planes(store, np.arange(variants), chosen)
    a, b = dosages[:, chosen[first]], dosages[:, chosen[second]]
    kinds = [True, a == 1, b == 1, abs(a - b) == 1, abs(a - b) == 2]
    expected = [((a >= 0) & (b >= 0) & kind).sum(axis=0) for kind in kinds]
    np.testing.assert_array_equal(sample_planes.count_pairs(planes, first, second), expected)


def test_the_sieve_equals_a_plain_count_of_opposite_homozygotes(tmp_path):
    breeder = Breeder(700)
    dosages = breeder.typed([breeder.founder() for _ in range(600)])
    store = store_of(dosages, tmp_path / "rows")
    sieve = build_sieve(
        store,
        np.arange(700),
        np.arange(600),
        scales=Scales(np.ones(600), np.zeros((600, 0)), 0.0, np.ones(600)),
        threshold=0.1,
    )
    ref, alt = ((dosages == call) * 1.0 for call in (0, 2))
    expected = ref.T @ alt + alt.T @ ref <= sieve.limits[:, None]
    assert 0.1 < expected.mean() < 0.9
    for tile in range(2):
        bits = np.unpackbits(sift(sieve, tile).view(np.uint8), axis=2, bitorder="little")
        start = tile * TILE_SAMPLES
        np.testing.assert_array_equal(
            np.hstack(bits)[:, start:600], expected[start : start + TILE_SAMPLES, start:]
        )


def test_simulated_families_agree_with_plink(families, plink2, tmp_path):
    check_against_plink(plink2, families[1], np.arange(6000), tmp_path)


@pytest.mark.parametrize(("name", "recall"), [("hapmap2-279", 0.99), ("hapmap3-asw-mxl", 0.95)])
def test_real_families_agree_with_plink(real_data, plink2, tmp_path, name, recall):
    """The admixed cohort has an extended family, whose own PC explains some of its kinship."""
    found = read_and_prune(real_data / name / f"{name}.bed", tmp_path)
    check_against_plink(plink2, found.cohort.store, found.kept, tmp_path, found.cohort.loci, recall)


@pytest.mark.parametrize("threshold", [0.12, 0.25, 0.4])
def test_pairs_right_at_the_threshold_are_found(families, threshold):
    dosages, store = families
    pairs, kinship = pairs_in(store, threshold=threshold), plain_king(dosages)
    np.testing.assert_allclose(pairs.king_kinship, kinship[pairs.first, pairs.second], atol=1e-6)
    assert len(pairs.first) >= 0.995 * len(pairs_where(kinship >= threshold)) > 9


def test_shards_threads_batches_and_hidden_samples_change_nothing(families, tmp_path, monkeypatch):
    store = families[1]
    whole = pairs_in(store)
    monkeypatch.setattr(sample_planes, "BATCH_BYTES", 1)
    records.save(tmp_path / "pairs.npz", pairs_in(store, shards=4, threads=2))
    np.testing.assert_equal(asdict(records.load(tmp_path / "pairs.npz", Pairs)), asdict(whole))
    chosen = np.arange(store.samples) % 3 > 0
    expected = {(a, b) for a, b in as_set(whole) if chosen[a] and chosen[b]}
    assert len(as_set(pairs_in(store, samples=chosen)) ^ expected) < 0.01 * len(expected)


def test_nothing_to_compare():
    run = analyse(np.array([[0, 1, 2, -1], [2, 1, 0, -1], [-1, -1, -1, -1]]))
    assert not run.pairs and run.having("ok") == [0, 1, 2]


def test_few_shared_calls_list_a_duplicate_and_no_flood(tmp_path):
    breeder = Breeder(500)
    samples = [breeder.founder() for _ in range(300)]
    missing = np.r_[np.full(20, 0.9), np.full(281, 0.3)]
    dosages = breeder.typed([*samples, samples[-1]], missing=missing)
    with np.errstate(all="ignore"):
        assert len(pairs_where(plain_king(dosages) >= THRESHOLD)) > 1000
    pairs = pairs_in(store_of(dosages, tmp_path / "rows"))
    assert (299, 300) in as_set(pairs)
    assert len(pairs.first) <= 5
    assert "cannot be told from chance" in pairs.notes[0]


def test_large_families_list_only_their_closest_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(kinship_screen, "MOST_PAIRS", 0)
    monkeypatch.setattr(kinship_screen, "LEAST_PAIRS_PER_SAMPLE", 1)
    breeder = Breeder(3000)
    couples = [(breeder.founder(), breeder.founder()) for _ in range(5)]
    siblings = [breeder.child(*parents) for parents in couples for _ in range(20)]
    others = [breeder.founder() for _ in range(300)]
    dosages = breeder.typed([*siblings, siblings[0], *others, breeder.child(*others[:2])])
    pairs = pairs_in(store_of(dosages, tmp_path / "rows"))
    assert 90 < len(pairs.first) <= TILE_SAMPLES
    assert {(0, 100), (101, 401), (102, 401)} <= as_set(pairs)
    assert "too many relatives" in pairs.notes[0]


def test_inbred_lines_count_only_as_copies(tmp_path):
    breeder = Breeder(5000)
    lines = [
        breeder.line(breeder.founder(frequency))
        for frequency in [breeder.drifted(0.5)] * 60 + [breeder.drifted(0.5)] * 60
    ]
    hybrid = breeder.child(lines[0], lines[1])
    samples = [hybrid, *lines, breeder.line(hybrid), lines[5], *[lines[70]] * 20]
    run = analyse(breeder.typed(samples, errors=0.005))
    assert run.having("duplicate") == list(range(122, 143))
    assert not run.having("related") and not run.relatives.king.any()
    assert run.relatives.kinship.min() > 0.47
    assert any("only nearly identical" in note for note in run.notes)


@pytest.mark.parametrize("pools", [1, 2])
def test_hybrids_of_a_panels_own_lines_are_no_mixed_dna(pools):
    breeder = Breeder(9000)
    frequencies = [breeder.drifted(0.1) if pools > 1 else None for _ in range(pools)]
    lines = [breeder.line(breeder.founder(frequencies[i % pools])) for i in range(200)]
    hybrids = [breeder.child(lines[2 * i], lines[2 * i + 1]) for i in range(8)]
    assert not analyse(breeder.typed([*lines, *hybrids])).having("excess_heterozygosity")


@pytest.mark.parametrize("mixtures", [0, 3])
def test_f1s_beside_their_composite_stay_and_mixed_dna_goes(mixtures):
    breeder = Breeder(6000)
    sires, dams = breeder.drifted(0.25), breeder.drifted(0.25)
    composite = [breeder.founder((sires + dams) / 2) for _ in range(250)]
    f1s = [breeder.child(breeder.founder(sires), breeder.founder(dams)) for _ in range(20)]
    calls = breeder.typed([*composite, *f1s])
    for sample in range(mixtures):
        calls[calls[:, sample] != breeder.founder().sum(axis=0), sample] = 1
    run = analyse(calls)
    assert run.having("excess_heterozygosity") == list(range(mixtures))
    assert set(run.samples.status[250:]) == {"ok"}


def test_lines_with_shared_parents_get_no_note_on_ploidy():
    breeder = Breeder(16_000, seed=1)
    parents, lines = [breeder.line(breeder.founder()) for _ in range(10)], []
    for _ in range(8):
        crosses = [breeder.random.choice(len(parents), 2, replace=False) for _ in range(40)]
        lines += [breeder.line(breeder.child(parents[a], parents[b])) for a, b in crosses]
        parents = lines[-8:]
    run = analyse(breeder.typed(lines, errors=0.002))
    assert not any("ploidy" in note for note in run.notes)


def test_half_siblings_in_a_small_cohort_are_found_although_they_make_a_pc():
    found = 0
    for seed in range(6):
        breeder = Breeder(8000, seed)
        sire = breeder.founder()
        family = [breeder.child(sire, breeder.founder()) for _ in range(10)]
        found += len(analyse(breeder.typed(family + [breeder.founder() for _ in range(20)])).pairs)
    assert found > 0.7 * 6 * 45


def test_crossbreds_of_absent_breeds_stay_beside_other_breeds():
    breeder = Breeder(8000)
    sires, dams = breeder.drifted(0.3), breeder.drifted(0.3)
    crossbreds = [breeder.child(breeder.founder(sires), breeder.founder(dams)) for _ in range(20)]
    breeds = [breeder.drifted(0.3) for _ in range(4)]
    run = analyse(breeder.typed([*crossbreds, *map(breeder.founder, breeds * 50)]))
    assert set(run.samples.status) == {"ok"}


def test_the_children_of_a_few_hybrids_are_relatives_and_no_foreign_pairs():
    breeder = Breeder(9000, seed=2)
    island = breeder.drifted(0.6)
    natives = [breeder.founder(island) for _ in range(200)]
    hybrids = [breeder.child(breeder.founder(island), breeder.founder()) for _ in range(12)]
    children = [breeder.child(hybrid, breeder.founder(island)) for hybrid in hybrids]
    run = analyse(breeder.typed([*natives, *hybrids, *children]))
    assert len(run.pairs & {(hybrid, hybrid + 12) for hybrid in range(200, 212)}) >= 8
    assert len(run.having("outlier")) <= 7


def test_relatives_of_different_ancestry_are_found(tmp_path):
    breeder = Breeder(11_000)
    north, south = breeder.drifted(0.15), breeder.drifted(0.15)
    samples = []
    for _ in range(30):
        grandparent = breeder.founder(north)
        parent = breeder.child(grandparent, breeder.founder(south))
        samples += [grandparent, breeder.child(parent, breeder.founder(south))]
    samples += [breeder.founder(x * north + (1 - x) * south) for x in np.linspace(0, 1, 300)]
    pairs = pairs_in(store_of(breeder.typed(samples), tmp_path / "rows"))
    assert as_set(pairs) <= {(i, i + 1) for i in range(0, 60, 2)} and len(pairs.first) >= 27
    assert pairs.kinship.mean() == pytest.approx(0.125, abs=0.015)
    assert (pairs.king_kinship < THRESHOLD).all()


def test_an_outbred_isolate_keeps_king(tmp_path):
    breeder = Breeder(6000)
    isolate = breeder.drifted(0.75)
    samples = [breeder.founder(isolate) for _ in range(42)] + [breeder.founder() for _ in range(50)]
    dosages = breeder.typed([*samples, breeder.child(samples[0], samples[1])])
    pairs = pairs_in(store_of(dosages, tmp_path / "rows"))
    assert as_set(pairs) == {(0, 92), (1, 92)}
    assert pairs.king.all()
    assert relationships(pairs).tolist() == ["parent-child"] * 2


@pytest.mark.parametrize("ploidy", [1, 4, 6])
def test_other_ploidies_list_just_their_duplicate(tmp_path, ploidy):
    breeder = Breeder(4000)
    dosages = breeder.random.binomial(ploidy, breeder.frequency[:, None], (4000, 80)) * 2 / ploidy
    dosages[:, 9] = dosages[:, 4]
    pairs = pairs_in(store_of(dosages, tmp_path / "rows"))
    assert as_set(pairs) == {(4, 9)}
    assert pairs.kinship[0] == 0.5


@pytest.mark.parametrize("min_maf", [0.01, 0.05])
def test_maize_lists_near_identical_lines_and_keeps_most(real_data, tmp_path, min_maf):
    found = read_and_prune(real_data / "maize-282" / "mdp_genotype.hmp.txt", tmp_path, min_maf)
    store = found.cohort.store
    dosages = calls_of(store, np.flatnonzero(store.offset >= 0))
    called, *calls = (kind * 1.0 for kind in [dosages >= 0, *(dosages == d for d in range(3))])
    alike = pairs_where(sum(call.T @ call for call in calls) > 0.95 * called.T @ called)
    pairs = pairs_in(store, found.kept, loci=found.cohort.loci)
    assert len(alike) >= 21
    assert alike <= as_set(pairs)
    assert unrelated_of(pairs, store.samples).in_fit.mean() > 0.8


@pytest.mark.parametrize("name", ["hexaploid_sweetpotato", "ipyrad_phylogen_3K"])
def test_a_real_cross_and_radseq_keep_most_samples(real_data, tmp_path, name):
    found = read_and_prune(real_data / "vcf" / f"{name}.vcf.gz", tmp_path)
    store = found.cohort.store
    unrelated = unrelated_of(pairs_in(store, found.kept, loci=found.cohort.loci), store.samples)
    assert unrelated.in_fit.mean() > 0.9
