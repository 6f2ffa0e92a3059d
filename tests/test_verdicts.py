import numpy as np
import pytest
from analyses import analyse
from fits import fit_of
from genomes import coalescent, drifted, inverted

from blockpca.genotypes.simulate import even_loci

SAMPLES, VARIANTS = 300, 4400
BATCH = np.arange(SAMPLES) % 3 == 0


def analysed(dosages, components=6, *, whole=True, chromosomes=22, missing="mean"):
    """On all samples and common variants."""
    settings = {
        "ld": {"prune": False, "long_range": False},
        "kinship.enabled": False,
        "outliers.refit": False,
        "influence.exact_max_samples": 2000 * whole,
        "pca": {"components": components, "missing": missing},
        "qc.max_sample_missing": 0.9,
    }
    return analyse(dosages, settings, loci=even_loci(len(dosages), chromosomes))


def judged(dosages, components=6, **options):
    run = analysed(dosages, components, **options)
    return run.components.verdicts, run.advice.pcs


def assert_verdicts(dosages, *leading, **options):
    verdicts, _ = judged(dosages, **options)
    expected = [*leading, *["noise"] * (6 - len(leading))]
    assert verdicts.verdict.tolist() == expected, verdicts.evidence
    return verdicts


def blanked(dosages, chance):
    return np.where(np.random.default_rng(1).random(dosages.shape) < chance, -1, dosages)


def some_variants(share):
    return np.random.default_rng(2).random((VARIANTS, 1)) < share


@pytest.mark.parametrize("whole", [True, False])
def test_populations_are_ancestry(whole):
    dosages = drifted(150, 130, 20, fst=0.03, linked=4, missing=0.02)
    verdicts = assert_verdicts(dosages, "ancestry", "ancestry", whole=whole)
    assert verdicts.stability[:2].min() > 0.99 and verdicts.p_value[:2].max() < 1e-6
    np.testing.assert_allclose(verdicts.evenness[:2], 1, atol=0.1)


def test_many_small_populations_are_ancestry():
    assert_verdicts(drifted(*[8] * 25), *["ancestry"] * 6)


@pytest.mark.parametrize(
    "dosages",
    [
        lambda: drifted(SAMPLES),
        lambda: drifted(SAMPLES, linked=20),
        lambda: drifted(17),
        lambda: blanked(drifted(SAMPLES), 0.4 * BATCH),
        lambda: blanked(drifted(SAMPLES), some_variants(0.3) * BATCH),
        lambda: coalescent(0),
        lambda: coalescent(1),
    ],
)
def test_no_structure_gives_no_ancestry(dosages):
    verdicts, recommended = judged(dosages(), 10)
    assert "ancestry" not in verdicts.verdict and recommended == 0


def test_an_inversion_is_a_region():
    dosages = inverted(drifted(150, 150), np.arange(1050, 1110))
    verdicts = assert_verdicts(dosages, "ancestry", "region")
    assert verdicts.evidence[1].startswith("Region 6:")
    assert verdicts.stability[1] < 0.55 < verdicts.top_block_share[1]


@pytest.mark.parametrize("foreigners", [1, 3, 5])
def test_a_few_foreigners_are_few_samples(foreigners):
    dosages = drifted(150, 150, foreigners, fst=np.array([0.05, 0.05, 0.4]))
    assert assert_verdicts(dosages, "ancestry", "few_samples").carriers[1] == foreigners


def test_like_groups_of_five_are_few_samples():
    dosages = drifted(300, 5, 5, 5, fst=np.array([1e-3, 0.2, 0.2, 0.2]))
    assert_verdicts(dosages, *["few_samples"] * 3)


def test_many_duplicate_pairs_are_few_samples():
    dosages = drifted(200, variants=11_000)
    assert_verdicts(np.hstack([dosages, dosages[:, :10]]), *["few_samples"] * 6)


@pytest.mark.parametrize(
    "chance",
    [
        pytest.param(lambda g: 0.8 * (g == 1) * BATCH * some_variants(0.2), id="heterozygotes"),
        pytest.param(
            lambda g: 0.7 * (g > 0) * BATCH * (np.arange(VARIANTS) < 800)[:, None], id="run"
        ),
        pytest.param(lambda g: 0.4 * (g > 0) * BATCH, id="ALT everywhere"),
        pytest.param(lambda g: 0.5 * (g == 1) * BATCH, id="heterozygotes everywhere"),
        pytest.param(lambda g: (g == 2) * np.linspace(0, 0.7, SAMPLES), id="gradient"),
        pytest.param(
            lambda g: 0.6 * (g > 0) * some_variants(0.4) * (some_variants(0.2) == BATCH),
            id="two batches of equal call rate",
        ),
    ],
)
def test_calls_lost_by_genotype_are_missingness(chance):
    dosages = drifted(SAMPLES, missing=0.01)
    assert_verdicts(blanked(dosages, chance(dosages)), "missingness")


def test_a_poorly_called_batch_with_miscalled_variants_is_few_variants():
    dosages = drifted(SAMPLES)
    dosages = np.where(some_variants(0.05) & BATCH, np.minimum(dosages + 1, 2), dosages)
    assert_verdicts(blanked(dosages, 0.1 * BATCH), "few_variants")


def test_an_echo_of_ancestry_in_a_batch_is_missingness():
    dosages = blanked(drifted(150, 150, fst=0.2), some_variants(0.4) * BATCH)
    verdicts, recommended = judged(dosages)
    assert verdicts.verdict[:2].tolist() == ["ancestry", "missingness"] and recommended == 2


@pytest.mark.parametrize("fst", [0.01, 0.1, 0.4])
@pytest.mark.parametrize("loci", [0.3, 1])
def test_ancestry_that_goes_with_call_rate_stays_ancestry(fst, loci):
    chance = 0.1 + 0.4 * some_variants(loci) * (np.arange(SAMPLES) < 150)
    verdicts, _ = judged(blanked(drifted(150, 150, fst=fst), chance))
    assert verdicts.call_rate_r2[0] > 0.8 and verdicts.verdict[0] == "ancestry"


def test_the_recommendation_reaches_the_end_of_the_structure():
    dosages = drifted(*[50] * 6)
    assert judged(dosages, 10)[1] == judged(dosages, 3)[1] == 5


@pytest.mark.parametrize(("samples", "variants"), [(3, 50), (5, 3), (40, 2)])
def test_tiny_fits_are_judged(samples, variants):
    dosages = np.random.default_rng(0).integers(0, 3, (variants, samples))
    verdicts, recommended = judged(dosages, 10, chromosomes=1)
    assert len(verdicts.verdict) == min(samples - 1, variants) and recommended == 0


@pytest.mark.parametrize("fst", [0.002, 0.05])
def test_flipped_strands_are_few_variants_and_are_named(fst):
    dosages, flipped = drifted(150, 150, fst=fst), np.flatnonzero(some_variants(0.015))
    dosages[np.ix_(flipped, BATCH)] = 2 - dosages[np.ix_(flipped, BATCH)]
    run = analysed(dosages)
    pc = np.abs(np.corrcoef(run.samples.pcs.T, BATCH)[-1, :-1]).argmax()
    assert run.verdicts[pc] == "few_variants" and pc < run.advice.pcs
    assert len(np.intersect1d(run.fit.suspects, flipped)) > 0.65 * len(flipped)
    assert len(np.setdiff1d(run.fit.suspects, flipped)) <= 3


def test_suspects_include_pruned_variants():
    dosages, linked = drifted(SAMPLES), np.arange(20, 4400, 100)[:, None] + np.arange(2)
    miscalled = np.random.default_rng(0).random((len(linked), SAMPLES)) < 0.05
    dosages[linked.ravel()] = (BATCH ^ miscalled).repeat(2, axis=0)
    run = analyse(dosages)
    assert not np.isin(linked, run.used).all()
    assert np.isin(linked, run.fit.suspects).all() and run.verdicts[0] == "few_variants"


@pytest.mark.parametrize("fst", [0.005, 0.05])
def test_ancestry_with_selected_loci_stays_ancestry(fst):
    dosages, selected = drifted(150, 150, fst=fst), some_variants(0.01)[:, 0]
    frequency = np.where(np.arange(SAMPLES) < 150, 0.1, 0.9)
    dosages[selected] = np.random.default_rng(0).binomial(2, frequency, (selected.sum(), SAMPLES))
    assert_verdicts(dosages, "ancestry")


def test_block_shares_are_sums_of_squared_loadings():
    fit = fit_of(drifted(40, 40))
    axes = np.linalg.svd(fit.matrix.dense(), full_matrices=False)[2][:3].T
    shares = fit.layout.block_shares(fit.loadings(3))
    np.testing.assert_allclose(shares, (axes**2).reshape(22, 200, 3).sum(axis=1), rtol=1e-3)
