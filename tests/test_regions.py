from dataclasses import replace

import numpy as np
import pytest
from analyses import analyse
from fits import fit_of, packed
from genomes import coalescent, drifted, inverted
from public_cohorts import bed_dosages

from blockpca.diagnostics.regions import find_regions
from blockpca.pca.decompose import whole_spectrum
from blockpca.pca.fit import Fit

# On the sixth of 22 chromosomes of 200 variants.
INVERSION = np.arange(1050, 1110)


def refitted(fit, regions):
    used = fit.layout.used.copy()
    for region in regions:
        used[region.columns] = False
    matrix = replace(fit.matrix, factor=fit.matrix.factor * used)
    return Fit(matrix, matrix, whole_spectrum(matrix), replace(fit.layout, used=used))


def relaid(fit, **changes):
    return replace(fit, layout=replace(fit.layout, **changes))


def assert_covers(region, rows):
    assert np.isin(rows, region.columns).all() and len(region.columns) < 1.6 * len(rows)


@pytest.fixture(scope="module")
def with_inversion():
    return fit_of(inverted(drifted(150, 150, fst=0.02), INVERSION))


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("divergence", [0.35, 0.95])
def test_an_inversion_leaves_every_pc_after_one_round(divergence, whole):
    dosages = inverted(drifted(100, 100, 100, linked=3), INVERSION, divergence=divergence)
    fit = fit_of(dosages, whole=whole)
    assert fit.layout.block_shares(fit.loadings(10))[5].max() > 0.2
    (region,) = find_regions(fit, 10)
    assert_covers(region, INVERSION)
    assert region.chromosome == 5
    assert [region.start, region.end] == fit.layout.position[region.columns[[0, -1]]].tolist()
    squares = fit.loadings(10)[region.columns] ** 2
    assert region.share == pytest.approx(squares[:, region.component].sum())
    after = refitted(fit, [region])
    assert after.layout.block_shares(after.loadings(10))[5].max() < 0.12
    assert find_regions(after, 10) == []


def test_islands_that_agree_across_chromosomes_stay_and_a_lone_inversion_goes():
    dosages, random = inverted(drifted(300), INVERSION), np.random.default_rng(0)
    islands = np.add.outer([50, 1650, 2450, 3850], np.arange(30)).ravel()
    ecotypes = random.beta(0.5, 0.5, (len(islands), 2)).repeat(150, axis=1)
    dosages[islands] = random.binomial(2, ecotypes)
    run = analyse(dosages, {"ld.prune": False})
    assert not np.isin(INVERSION, run.used).any() and np.isin(islands, run.used).mean() > 0.9
    assert run.advice.pcs == 1 and run.verdicts[0] == "region"
    assert abs(np.corrcoef(run.advised_pcs[:, 0], np.arange(300) < 150)[0, 1]) > 0.9


def test_a_region_stays_if_the_rest_of_the_genome_is_too_weak_to_show_its_population():
    dosages, chromosome = drifted(270, 30, fst=0.003, variants=8800), np.arange(400)
    dosages[chromosome] = drifted(270, 30, fst=0.2, variants=400)
    run = analyse(dosages)
    assert np.isin(chromosome, run.used).mean() > 0.9 and run.advice.pcs == 1
    assert abs(np.corrcoef(run.advised_pcs[:, 0], np.arange(300) < 270)[0, 1]) > 0.9


@pytest.mark.parametrize("carried", [(0.2, 0.5), (0.1, 0.9)])
def test_an_inversion_goes_if_its_populations_keep_their_pc_without_it(carried):
    dosages, random = drifted(150, 150, fst=0.03), np.random.default_rng(0)
    forms = random.beta(0.5, 0.5, (len(INVERSION), 2))
    carriers = random.random((2, 300)) < np.repeat(carried, 150)
    dosages[INVERSION] = random.binomial(1, forms[:, carriers * 1]).sum(axis=1)
    run = analyse(dosages, {"ld.prune": False})
    assert np.isin(INVERSION, run.used).mean() < 0.2 and run.advice.pcs == 1


@pytest.mark.parametrize("seed", [0, 1])
def test_ordinary_ld_stays_and_an_inversion_among_it_goes(seed):
    assert find_regions(fit_of(coalescent(seed)), 10) == []
    rows = np.arange(1550, 1720)
    (region,) = find_regions(fit_of(inverted(coalescent(seed), rows, divergence=0.9)), 10)
    assert_covers(region, rows)


@pytest.mark.parametrize(
    ("sizes", "design"),
    [
        ((300,), {"linked": 20}),
        ((20,) * 16, {"linked": 10, "continents": 4}),
        ((17,), {}),
        ((600,), {"variants": 110}),
        ((30, 30), {"variants": 22}),
    ],
)
def test_no_region_without_an_inversion(sizes, design):
    assert find_regions(fit_of(drifted(*sizes, **design)), 10) == []


def test_no_region_in_hapmap(real_data):
    assert find_regions(fit_of(bed_dosages(real_data, "hapmap2-279")[:8700]), 10) == []


def test_a_rare_combination_of_inversions_is_no_outlier():
    dosages, random = drifted(400, variants=13_200), np.random.default_rng(3)
    for start in (100, 700, 1300):
        forms = random.beta(0.5, 0.5, (250, 2))
        carried = random.random((2, 400)) < np.repeat([0.1, 0.9], 200)
        dosages[start : start + 250] = random.binomial(1, forms[:, carried * 1]).sum(axis=1)
    run = analyse(dosages)
    assert run.advice.pcs and not run.having("outlier")


def test_inversions_of_equal_strength_are_all_found():
    dosages, places = drifted(300), [INVERSION, INVERSION + 80, INVERSION + 2000]
    places[1] = places[1][:40] + 10
    for seed, rows in enumerate(places):
        dosages = inverted(dosages, rows, seed=seed)
    regions = find_regions(fit_of(dosages), 10)
    assert [region.chromosome for region in regions] == [5, 5, 15]
    for region, rows in zip(regions, places, strict=True):
        assert_covers(region, rows)


def test_one_chromosome_with_unknown_positions(with_inversion):
    zeros = np.zeros(4400, int)
    (region,) = find_regions(relaid(with_inversion, chromosome=zeros, position=zeros), 10)
    assert_covers(region, INVERSION)
    assert region.start == region.end == 0


def test_a_region_stays_on_its_scaffold(with_inversion):
    scaffold = np.arange(4400) // 2
    scaffold[INVERSION] = scaffold[INVERSION[0]]
    (region,) = find_regions(relaid(with_inversion, chromosome=scaffold), 10)
    np.testing.assert_array_equal(region.columns, INVERSION)


def test_blocks_out_of_genome_order(with_inversion):
    order = np.r_[1080:4400, :1080]
    layout, matrix = with_inversion.layout, packed(with_inversion.matrix.dosages()[order])
    layout = replace(layout, chromosome=layout.chromosome[order], position=layout.position[order])
    (region,) = find_regions(Fit(matrix, matrix, with_inversion.spectrum, layout), 10)
    (expected,) = find_regions(with_inversion, 10)
    np.testing.assert_array_equal(np.sort(order[region.columns]), expected.columns)


def test_a_large_part_of_the_data_is_never_dropped():
    for rows in (np.arange(700), np.arange(1600)):
        assert find_regions(fit_of(inverted(drifted(200), rows)), 10) == []
    dosages = drifted(200)
    for chromosome in range(0, 20, 2):
        dosages = inverted(dosages, np.arange(150) + 200 * chromosome, seed=chromosome)
    fit = fit_of(dosages)
    for _ in range(3):
        fit = refitted(fit, find_regions(fit, 10))
    assert 0.75 <= fit.layout.used.mean() < 0.9
