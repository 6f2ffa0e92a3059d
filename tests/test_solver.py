"""The iterative solvers against NumPy's dense ones."""

import numpy as np
import pytest
from commands import assert_same_pcs
from fits import standardised
from hypothesis import given, settings
from hypothesis import strategies as st

from blockpca.genotypes import simulate
from blockpca.pca import two_stage
from blockpca.pca.decompose import Eigensolver, leading_spectrum, whole_spectrum
from blockpca.pca.matrix import DenseMatrix


def centred(samples, variables, rank, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(samples, rank)) @ random.normal(size=(rank, variables))
    return DenseMatrix(values - values.mean(axis=0))


@settings(max_examples=40)
@given(st.integers(3, 150), st.integers(1, 150), st.integers(1, 200), st.integers(1, 30))
def test_any_shape_and_rank(samples, variables, rank, components):
    matrix = centred(samples, variables, rank, seed=rank)
    vectors, values, _ = np.linalg.svd(matrix.centred, full_matrices=False)
    count = min(components, samples - 1, variables, rank)
    for spectrum in (whole_spectrum(matrix), leading_spectrum(matrix, components)):
        assert min(len(spectrum.eigenvalues), components) == count
        assert_same_pcs(
            spectrum.vectors[:, :count], spectrum.eigenvalues[:count], vectors, values**2
        )
        first = spectrum.vectors[:, 0]
        assert first.max() >= -first.min() * (1 - 1e-6)


def test_residuals_are_honest_when_passes_run_out():
    matrix = DenseMatrix(np.random.default_rng(0).normal(size=(700, 1500)))
    for passes, converged in ((6, False), (300, True)):
        spectrum = leading_spectrum(matrix, 10, max_passes=passes)
        errors = matrix.gram_times(spectrum.vectors) / spectrum.eigenvalues - spectrum.vectors
        np.testing.assert_allclose(spectrum.residuals, np.linalg.norm(errors, axis=0), atol=1e-9)
        assert (spectrum.residuals[:10].max() <= 1e-4) == converged


def test_the_solver_goes_on_when_asked_for_more():
    design = simulate.Design(simulate.populations(*[15] * 45), 3000, fst=0.2)
    matrix = DenseMatrix(standardised(simulate.dosages(design)))
    solver, whole = Eigensolver(matrix, 2), whole_spectrum(matrix)
    assert len(solver.leading(2, 1e-4).eigenvalues) < 44
    leading = solver.leading(44, 1e-3)
    np.testing.assert_allclose(leading.eigenvalues[:44], whole.eigenvalues[:44], rtol=1e-3)
    tail = whole.eigenvalues[len(leading.eigenvalues) :]
    assert leading.tail_squares == pytest.approx(np.sum(tail**2), rel=0.02)


@pytest.mark.parametrize("shape", [(300, 200), (200, 300)])
@pytest.mark.parametrize("components", [4, 0.3])
def test_iterated_block_pca_equals_the_dense_one(monkeypatch, shape, components):
    matrix = centred(*shape, rank=400, seed=1)
    dense = two_stage.fit_block(matrix, components, tolerance=1e-8)
    monkeypatch.setattr(two_stage, "SMALL_IF_TIGHT", 0)
    iterated = two_stage.fit_block(matrix, components, tolerance=1e-8)
    np.testing.assert_allclose(np.abs(iterated.scores), np.abs(dense.scores), atol=1e-3)


def test_a_loose_estimate_is_still_a_projection():
    matrix = centred(400, 600, rank=500, seed=2)
    parts = [matrix.columns(0, 150), matrix.columns(150, 600)]
    merged = two_stage.merge_scores(
        [two_stage.fit_block(part, 5, tolerance=None) for part in parts]
    )
    exact = whole_spectrum(matrix)
    np.testing.assert_allclose(merged.loadings.T @ merged.loadings, np.eye(10), atol=1e-9)
    np.testing.assert_allclose(matrix.times(merged.loadings), merged.spectrum.scores, atol=1e-7)
    assert (merged.spectrum.eigenvalues <= exact.eigenvalues[:10]).all()
    loadings = matrix.transposed_times(exact.vectors[:, :10]) / np.sqrt(exact.eigenvalues[:10])
    expected = np.abs(np.sum(loadings * merged.loadings, axis=0))
    products = two_stage.inner_products(merged.spectrum, exact, 10)
    np.testing.assert_allclose(products, expected, atol=1e-9)


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
def test_a_spectrum_cut_short_sums_up_the_rest(shape):
    values = np.random.default_rng(0).standard_normal(shape)
    matrix = DenseMatrix(values - values.mean(axis=0))
    whole, cut = whole_spectrum(matrix), whole_spectrum(matrix, 5)
    np.testing.assert_allclose(cut.scores, whole.scores[:, :5])
    np.testing.assert_allclose(cut.remainder(2), whole.remainder(2))
