import subprocess

import numpy as np
import pytest
from analyses import analyse
from hypothesis import given, settings
from hypothesis import strategies as st
from pedigrees import calls_of, read_and_prune
from stores import store_of

from blockpca.genotypes import simulate
from blockpca.genotypes import store as store_module
from blockpca.genotypes.cohort import Loci
from blockpca.selection import ld, ld_window


def pruned(store, position, chromosome=None, samples=None, variants=None, scores=None, **options):
    """`position` and `chromosome` are those of all the store's records."""
    chromosome = np.zeros(len(position), int) if chromosome is None else chromosome
    samples = np.ones(store.samples, bool) if samples is None else samples
    scores = np.ones((store.samples, 1)) if scores is None else scores
    genotypes = ld.Genotypes(store, Loci(None, chromosome, position), samples, scores)
    variants = np.arange(len(position)) if variants is None else variants
    defaults = {"grade": 0 * variants, "r2": 0.2, "window_kb": 500, "threads": 1}
    return ld.prune(genotypes, variants, **defaults | options)


def r2_matrix(dosages):
    """Over the samples called at both variants; NaN where one of them does not vary."""
    called, x = (dosages >= 0) * 1.0, np.maximum(dosages, 0) * 1.0
    shared, sums = called @ called.T, x @ called.T
    scatter = shared * (x**2 @ called.T) - sums**2
    with np.errstate(invalid="ignore"):
        return (shared * (x @ x.T) - sums * sums.T) ** 2 / (scatter * scatter.T)


def worst_r2(dosages, position, window=500_000):
    near = np.triu(abs(position[:, None] - position) <= window, 1)
    return np.nanmax(r2_matrix(dosages)[near])


def plain_prune(dosages, chromosome, position, r2, window):
    r2s, called = r2_matrix(dosages), (dosages >= 0).sum(axis=1)
    alleles = np.maximum(dosages, 0).sum(axis=1)
    maf = np.minimum(alleles, 2 * called - alleles) / np.maximum(called, 1)
    kept = np.ones(len(dosages), bool)
    for new in range(len(dosages)):
        for old in reversed(range(new)):
            near = chromosome[old] == chromosome[new] and position[new] - position[old] <= window
            if kept[new] and kept[old] and near and r2s[old, new] > r2:
                kept[old if maf[new] > maf[old] else new] = False
    return kept


def linked(samples, variants, **options):
    design = simulate.Design(simulate.populations(*samples), variants, linked=10, **options)
    return simulate.dosages(design)


@settings(max_examples=60)
@given(
    samples=st.integers(70, 700),
    missing=st.sampled_from([0, 0.005, 0.05, 0.6]),
    r2=st.sampled_from([0.0213, 0.2013, 0.8013]),
    seed=st.integers(0, 1000),
)
def test_equals_a_plain_twin(tmp_path_factory, samples, missing, r2, seed):
    random = np.random.default_rng(seed)
    dosages = linked([samples], 90, missing=missing, seed=seed)
    # Rare variants, and calls that are missing in just the carriers of another variant.
    dosages[30:50, 8:] = np.minimum(dosages[30:50, 8:], 0)
    dosages[60::2][dosages[61::2] == 2] = -1
    dosages[5], dosages[6] = -1, 1
    chosen = np.arange(samples) % 7 != seed % 9
    chromosome = np.sort(random.integers(0, 3, 90))
    position = np.arange(90) * 1000 + 1
    store = store_of(dosages, tmp_path_factory.mktemp("ld") / "rows")
    kept = pruned(store, position, chromosome, chosen, r2=r2, window_kb=7)
    expected = plain_prune(dosages[:, chosen], chromosome, position, r2, 7000)
    np.testing.assert_array_equal(kept, expected)


def test_jobs_threads_and_batches_change_nothing_and_seams_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(ld, "SEGMENT_VARIANTS", 64)
    dosages = linked([100], 1000, missing=0.01)
    store = store_of(dosages, tmp_path / "rows")
    chromosome = np.r_[np.arange(203) // 7, np.full(797, 99)]
    position = np.arange(1000) * 5000 + 1
    kept = pruned(store, position, chromosome)
    last = chromosome == 99
    assert 0.15 < kept[last].mean() < 0.5
    assert worst_r2(dosages[kept & last], position[kept & last]) <= 0.2

    monkeypatch.setattr(store_module, "BATCH_BYTES", 1)
    for job in (chromosome % 2 == 0, chromosome % 2 == 1):
        variants = np.flatnonzero(job)
        alone = pruned(store, position, chromosome, variants=variants, threads=3)
        np.testing.assert_array_equal(alone, kept[job])


@pytest.mark.parametrize("position", [np.zeros(1000, int), np.full(1000, 7), np.arange(1, 1001)])
def test_the_window_is_a_count_where_positions_say_nothing(tmp_path, position):
    dosages = np.random.default_rng(0).binomial(2, 0.4, (1000, 400))
    dosages[[ld.UNPLACED_WINDOW_VARIANTS, 999]] = dosages[[0, 1]]
    kept = pruned(store_of(dosages, tmp_path / "rows"), position)
    assert np.flatnonzero(~kept).tolist() == [ld.UNPLACED_WINDOW_VARIANTS]


def test_a_full_window_forgets_its_oldest_variant(tmp_path, monkeypatch):
    monkeypatch.setattr(ld_window, "MOST_KEPT_IN_WINDOW", 10)
    dosages = np.random.default_rng(0).binomial(2, 0.4, (40, 400))
    dosages[[10, 31]] = dosages[[0, 20]]
    kept = pruned(store_of(dosages, tmp_path / "rows"), np.arange(1, 41) * 10)
    assert np.flatnonzero(~kept).tolist() == [10]


def test_no_variants(tmp_path):
    store = store_of(np.ones((1, 4)), tmp_path / "rows")
    assert pruned(store, np.empty(0, int)).shape == (0,)


def test_linked_means_that_residuals_correlate_too(tmp_path):
    dosages, group = linked([150, 100, 50], 300, fst=0.4), np.repeat([0, 1, 2], [150, 100, 50])
    dosages = dosages[dosages.std(axis=1) > 0]
    scores, position = np.c_[np.ones(300), group == 0, group == 1], np.arange(len(dosages)) * 10 + 1
    residuals = dosages - (scores @ np.linalg.lstsq(scores, dosages.T)[0]).T
    both = np.minimum(r2_matrix(dosages), np.corrcoef(residuals) ** 2)
    left = residuals.var(axis=1) > ld_window.STRUCTURE_ERROR * dosages.var(axis=1)
    both *= np.outer(left, left)
    kept = pruned(store_of(dosages, tmp_path / "rows"), position, scores=scores)
    assert np.triu(both, 1)[np.ix_(kept, kept)].max() <= 0.2
    assert np.triu(r2_matrix(dosages), 1)[np.ix_(kept, kept)].max() > 0.4
    assert (np.sort(both[~kept])[:, -2] > 0.2).all()


def test_the_better_imputed_of_two_linked_variants_stays(tmp_path):
    dosages = np.random.default_rng(0).binomial(2, 0.3, (2, 200)).repeat(2, axis=0)
    store, position = store_of(dosages, tmp_path / "rows"), np.arange(1, 5) * 10
    kept = pruned(store, position, grade=np.array([5, 9, 20, 9]))
    assert kept.tolist() == [False, True, True, False]


@pytest.mark.parametrize(("sizes", "fst"), [((8, 9), 0.05), ((25, 25, 25), 0.1), ((60, 60), 0.5)])
def test_unlinked_variants_survive_in_tiny_and_strongly_structured_cohorts(sizes, fst):
    design = simulate.Design(simulate.populations(*sizes), 3000, fst=fst, missing=0.2)
    run = analyse(simulate.dosages(design), loci=[("1", 70 * i + 1) for i in range(3000)])
    assert run.variant_counts.get("ld_pruned", 0) < 0.1 * run.variant_counts["used"]
    assert run.advice.pcs == len(sizes) - 1
    assert run.method.r2 > 0.2 or sum(sizes) > 100


def test_fixed_differences_between_species_do_not_raise_the_limit():
    dosages = linked([240, 60], 6000, fst=0.05, missing=0.02)
    random = np.random.default_rng(0)
    fixed = np.where(random.random((1000, 300)) < 0.003, 1, np.repeat([0, 2], [240, 60]))
    dosages[::6] = np.where(dosages[::6] < 0, -1, fixed)
    run = analyse(dosages)
    assert run.method.r2 == 0.2 and np.isin(np.arange(0, 6000, 6), run.used).all()


@pytest.mark.parametrize("name", ["reference", "unphased"])
def test_dense_data_keep_as_many_as_plink(real_data, plink2, tmp_path, name):
    found = read_and_prune(real_data / "1kg-chr20-dense" / f"{name}.vcf.gz", tmp_path)
    store, position = found.cohort.store, found.cohort.loci.position
    # A few pairs correlate only through ancestry.
    near = np.triu(abs(position[found.kept, None] - position[found.kept]) <= 500_000, 1)
    assert np.mean(r2_matrix(calls_of(store, found.kept))[near] > 0.25) < 0.005

    loci = [("20", place) for place in position[found.common]]
    names = simulate.sample_names(store.samples)
    simulate.write_bed(tmp_path / "in.bed", [calls_of(store, found.common)], names, loci)
    arguments = "--bfile in --indep-pairwise 500kb 0.2 --threads 1 --memory 640"
    subprocess.run([plink2, *arguments.split()], cwd=tmp_path, check=True, capture_output=True)
    theirs = (tmp_path / "plink2.prune.in").read_text().split()
    assert len(found.kept) == pytest.approx(len(theirs), rel=0.1)


def test_a_large_clone_counts_once_and_is_listed_as_a_set():
    dosages = simulate.dosages(simulate.Design(simulate.populations(100, 100), 3000, fst=0.2))
    dosages = dosages[:, [*range(200), *[3] * 700, *[150] * 12, 7]]
    dosages[np.random.default_rng(0).random(dosages.shape) < 0.003] = 1
    run = analyse(dosages)
    assert run.having("duplicate") == list(range(200, 913))
    assert len(run.pairs) == 713 and run.advice.pcs == 1 and not run.having("outlier")
    assert run.variant_counts.get("ld_pruned", 0) < 10
