from unittest.mock import patch

import numpy as np
import pytest
from fits import standardised
from hypothesis import given, settings
from hypothesis import strategies as st
from stores import store_of

from blockpca.genotypes.packed import PackedMatrix, standardisation
from blockpca.genotypes.panel import plan_panel, repack
from blockpca.pca.projection import least_squares_scores


def packed(dosages, folder, *, edges, held, fitted, scaling="binomial", threads=1):
    store = store_of(dosages, folder / "store")
    panel = plan_panel(str(folder / "panel"), store.fractional, np.array(edges), held.sum())
    moments = np.concatenate(
        [
            repack(piece, store, np.arange(piece.start, piece.stop), held=held, counted=fitted)
            for piece in panel.pieces(0, len(dosages))
        ]
    )
    rows = np.flatnonzero(fitted[held])
    return PackedMatrix(panel, rows, *standardisation(moments, scaling), threads), moments


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-5 * np.abs(expected).max() + 1e-6)


@settings(max_examples=40)
@given(
    samples=st.integers(4, 90),
    variants=st.integers(2, 120),
    ploidy=st.sampled_from([2, 6]),
    kept=st.sampled_from([0.5, 0.9, 1.0]),
    scaling=st.sampled_from(["binomial", "none"]),
    seed=st.integers(0, 1000),
)
def test_every_product_equals_its_dense_twin(
    tmp_path_factory, samples, variants, ploidy, kept, scaling, seed
):
    random = np.random.default_rng(seed)
    dosages = random.integers(0, 3, (variants, samples)).astype(float)
    dosages[variants // 2 :] = random.integers(0, ploidy + 1, dosages[variants // 2 :].shape)
    dosages[variants // 2 :] *= 2 / ploidy
    dosages[:, 2:][random.random((variants, samples - 2)) < 0.2] = -1
    held, fitted = random.random((2, samples)) < kept
    held[:2] = fitted[:2] = True
    fitted &= held
    matrix, moments = packed(
        dosages,
        tmp_path_factory.mktemp("packed"),
        edges=[0, variants // 2, variants],
        held=held,
        fitted=fitted,
        scaling=scaling,
    )
    z = standardised(dosages[:, fitted], binomial=scaling == "binomial")
    vectors, weights = random.normal(size=(len(z), 19)), random.normal(size=(variants, 19))
    start, stop = np.sort(random.choice(variants + 1, 2, replace=False))

    assert_close(matrix.dense(), z)
    assert_close(matrix.gram(), z @ z.T)
    assert_close(matrix.times(weights), z @ weights)
    assert_close(matrix.transposed_times(vectors), z.T @ vectors)
    assert_close(matrix.squares_transposed_times(vectors), z.T**2 @ vectors)
    assert_close(matrix.gram_times(vectors), z @ z.T @ vectors)
    assert_close(matrix.squared_norms(), (z**2).sum(axis=1))
    assert_close(matrix.missing_times(weights), (dosages[:, fitted] < 0).T @ weights)
    part = z[:, start:stop]
    with patch("blockpca.genotypes.packed.UNPACKED_SAMPLES", 0):
        assert_close(matrix.columns(start, stop).gram_times(vectors), part @ part.T @ vectors)
    np.testing.assert_array_equal(matrix.moments(), moments)


@pytest.mark.parametrize(("samples", "variants"), [(40_000, 40), (50, 9_000), (600, 5_000)])
def test_tiles_segments_and_threads_change_nothing(tmp_path, monkeypatch, samples, variants):
    monkeypatch.setattr("blockpca.genotypes.panel.SEGMENT_GENOTYPES", 1 << 17)
    random = np.random.default_rng(0)
    dosages = random.integers(-1, 3, (variants, samples))
    everyone = np.ones(samples, bool)
    options = {"edges": [0, variants], "held": everyone, "fitted": everyone}
    vectors = random.normal(size=(samples, 3))
    one, three = (
        packed(dosages, tmp_path, threads=threads, **options)[0].gram_times(vectors)
        for threads in (1, 3)
    )
    z = standardised(dosages)
    assert_close(one, z @ (z.T @ vectors))
    np.testing.assert_array_equal(one, three)


def test_nearly_complete_samples_are_placed_on_many_pcs_of_few_variants(tmp_path):
    random, everyone = np.random.default_rng(0), np.ones(200, bool)
    dosages = random.integers(0, 3, (160, 200))
    dosages[:10, 0] = dosages[40:, 1] = -1
    matrix = packed(dosages, tmp_path, edges=[0, 160], held=everyone, fitted=everyone)[0]
    scores = least_squares_scores(matrix, np.linalg.qr(random.normal(size=(160, 80)))[0])[0]
    assert np.flatnonzero(np.isnan(scores).any(axis=1)).tolist() == [1]
