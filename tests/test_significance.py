from itertools import islice

import cyvcf2
import msprime
import numpy as np
import pytest
from analyses import analyse
from fits import even_layout, packed
from pedigrees import Breeder

from blockpca.diagnostics.sign_flips import SignFlips
from blockpca.diagnostics.significance import assess
from blockpca.genotypes.simulate import Design, dosages, populations
from blockpca.pca.decompose import solver_for, whole_spectrum
from blockpca.pca.linkage import LinkageGroups


def groups_of(matrix, chromosomes=22):
    layout = even_layout(matrix, chromosomes)
    return LinkageGroups.of(layout.chromosome, layout.position, layout.used)


def assessed(calls, *, chromosomes=22, whole=True):
    matrix = packed(calls)
    solver = solver_for(matrix, 10, whole_up_to=2000 * whole)
    return assess(matrix, groups_of(matrix, chromosomes), solver)


def common(calls):
    frequency = calls.mean(axis=1) / 2
    return calls[np.abs(frequency - 0.5) < 0.49]


@pytest.mark.parametrize("removed", [0, 2])
def test_the_draws_equal_those_of_a_dense_flipped_matrix(removed):
    matrix = packed(dosages(Design(populations(40, 40, 40), 1_100, linked=5, missing=0.1)))
    groups, vectors = groups_of(matrix), whole_spectrum(matrix).vectors
    flips, taken, z = SignFlips(matrix, groups), vectors[:, :removed], matrix.dense()
    others = np.eye(120) - 1 / 120 - taken @ taken.T
    level, excess, left = 900.0, np.linspace(0, 50, len(z)), others.diagonal()
    parts = [
        others @ (part @ part.T - level * share * np.eye(120)) @ others
        for group, share in enumerate(groups.shares)
        for part in [z[:, groups.group == group]]
    ]
    plain = [
        np.linalg.eigvalsh(
            np.einsum("gi,gij,gj->ij", signs, parts, signs) + np.diag(level - excess / left)
        )[-1]
        for signs in flips.signs.transpose(2, 0, 1) / np.sqrt(left)
    ]
    steps = flips.largest_eigenvalues(taken, vectors[:, removed : removed + 16], level, excess)
    np.testing.assert_allclose(next(islice(steps, 50, None)), plain, rtol=1e-3)


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ((300,), {}),
        ((300,), {"linked": 10}),
        ((150, 150), {"fst": 0.008}),
        ((270, 20, 10), {"fst": 0.1, "linked": 4}),
        ((20,) * 16, {"fst": 0.04, "continents": 4}),
        ((8,) * 25, {"fst": 0.08}),
    ],
)
def test_structure_counts_the_populations(sizes, options, whole):
    found = assessed(dosages(Design(populations(*sizes), 4_000, **options)), whole=whole)
    assert found.real.tolist() == [True] * (len(sizes) - 1)
    assert (found.p_values < 0.005).all()


def test_a_small_groups_pc_does_not_hide_the_split_within_it():
    ancestry = np.repeat([[1, 0, 0, 0], [0, 0.6, 0.4, 0], [0, 0.6, 0, 0.4]], [40, 3, 3], axis=0)
    for seed in range(4):
        calls = common(dosages(Design(ancestry, 20_000, fst=0.15, seed=seed)))
        assert assessed(calls).real.tolist() == [True, True]


def test_null_p_values_are_not_too_small():
    small = 0
    for seed in range(60):
        calls = common(dosages(Design(populations(60), 1_000, linked=5, seed=seed)))
        found = assessed(calls)
        assert not found.structure
        small += found.p_values_of(whole_spectrum(packed(calls)), 1)[0] < 0.05
    assert small <= 7


def test_coalescent_ld_is_not_structure():
    options = {"sequence_length": 5e5, "recombination_rate": 1e-8, "population_size": 10_000}
    parts = [
        msprime.sim_mutations(trees, 5e-9, model="binary", random_seed=1).genotype_matrix()
        for trees in msprime.sim_ancestry(200, num_replicates=22, random_seed=1, **options)
    ]
    alleles = np.concatenate(parts)
    calls = common(alleles[:, ::2] + alleles[:, 1::2])
    assert assessed(calls).structure == 0


def test_real_ld_is_not_structure(real_data):
    variants = cyvcf2.VCF(str(real_data / "1kg-chr20-dense" / "reference.vcf.gz"), gts012=True)
    calls = common(np.array([variant.gt_types.copy() for variant in variants]))
    random = np.random.default_rng(0)
    for parts in (10, 20, 50):
        # Shuffling the people stretch by stretch keeps the LD and leaves no ancestry.
        stretches = [random.permutation(part, axis=1) for part in np.array_split(calls, parts)]
        assert assessed(np.concatenate(stretches), chromosomes=parts).structure == 0


@pytest.mark.parametrize("fst", [1e-6, 0.012])
def test_one_locus_is_not_structure_and_hides_none(fst):
    calls = common(dosages(Design(populations(100, 100), 3_000, fst=fst)))
    calls[1_000:1_080] = np.random.default_rng(0).binomial(2, 0.4, 200)
    assert assessed(calls).real.tolist() == ([False, True] if fst > 0.01 else [])


def test_a_run_of_one_locus_pcs_is_stepped_over_at_once(monkeypatch):
    calls = common(dosages(Design(populations(100, 100), 6_600, fst=0.012)))
    random, tested = np.random.default_rng(0), []
    for locus in range(5):
        start = 10 + locus * len(calls) // 22
        calls[start : start + 270 - 40 * locus] = random.binomial(2, 0.4, 200)
    draws = SignFlips.largest_eigenvalues

    def recorded(flips, removed, *rest):
        tested.append(removed.shape[1])
        return draws(flips, removed, *rest)

    monkeypatch.setattr(SignFlips, "largest_eigenvalues", recorded)
    assert assessed(calls).real.tolist() == [False] * 5 + [True]
    assert tested[:2] == [0, 5]


@pytest.mark.parametrize("chromosomes", [5, 10, 12])
def test_the_chromosomes_of_a_cross_are_not_structure(chromosomes):
    switches = np.random.default_rng(0).random((chromosomes, 60, 300, 2)) < 0.8 / 60
    switches[:, 0] = np.random.default_rng(1).random((chromosomes, 300, 2)) < 0.5
    f2 = (switches.cumsum(axis=1) % 2).sum(axis=3).reshape(-1, 300)
    assert assessed(f2, chromosomes=chromosomes).structure == 0


def test_a_spectrum_without_a_step_still_has_real_pcs():
    design = Design(populations(*[6] * 60), 4_000, fst=np.linspace(0.005, 0.2, 60))
    assert 15 <= assessed(dosages(design)).structure < 60


def test_noise_pcs_do_not_pass_along_with_a_strong_one():
    breeder = Breeder(8000, 1)
    mainland, breeder.frequency = breeder.frequency, breeder.drifted(0.7).clip(1e-4, 1 - 1e-4)
    demes = [mainland] * 250 + [breeder.drifted(0.2), breeder.drifted(0.2)] * 20
    assert analyse(breeder.typed([breeder.founder(deme) for deme in demes])).advice.pcs == 2
