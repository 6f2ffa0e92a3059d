import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from public_cohorts import bed_dosages, microarray
from refits import axes, refit_influence

from blockpca import InputError, pca_influence, two_stage_pca
from blockpca.pca import two_stage

LABELS = np.array(list("abcabcabcaab"))


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    values = random.standard_normal((40, 12)) @ random.standard_normal((12, 12)) + 50
    values.flags.writeable = False
    return values


@pytest.fixture
def frame(table):
    return pd.DataFrame(table, [f"row{i}" for i in range(40)], [f"x{j}" for j in range(12)])


def plain_two_stage(table, labels, counts):
    parts = []
    for label, count in counts.items():
        parts.append(np.zeros((table.shape[1], count)))
        parts[-1][labels == label] = axes(table[:, labels == label])[1][:, :count]
    values, mixing = axes(table @ np.hstack(parts))
    return values, np.hstack(parts) @ mixing


def test_two_stage_equals_its_plain_twin(table):
    counts = {"b": 1, "a": 3, "c": 2}
    fit = two_stage_pca(table, blocks=LABELS, components=counts)
    values, loadings = plain_two_stage(table, LABELS, counts)
    np.testing.assert_allclose(fit.eigenvalues, values)
    np.testing.assert_allclose(np.abs(loadings.T @ fit.loadings), np.eye(6), atol=1e-9)
    np.testing.assert_allclose(fit.scores, (table - table.mean(axis=0)) @ fit.loadings, atol=1e-9)
    np.testing.assert_allclose(fit.variance_explained, values / table.var(axis=0, ddof=1).sum())
    assert fit.block_components == counts
    exact_values, exact_loadings = (part[..., :6] for part in axes(table))
    compared = fit.compare()
    np.testing.assert_allclose(compared.eigenvalue, exact_values)
    np.testing.assert_allclose(compared.inner_product, np.abs(np.diag(exact_loadings.T @ loadings)))
    in_order = two_stage_pca(table, LABELS, [3, 1, 2])
    np.testing.assert_array_equal(in_order.eigenvalues, fit.eigenvalues)


@pytest.mark.parametrize("shape", [(200, 6), (8, 600), (2, 6)])
@pytest.mark.parametrize("components", [1.0, 1000])
def test_keeping_everything_is_the_ordinary_pca(shape, components):
    table = np.random.default_rng(1).standard_normal(shape)
    fit = two_stage_pca(table, np.arange(shape[1]) % 3, components)
    np.testing.assert_allclose(fit.eigenvalues, axes(table)[0][: shape[0] - 1])


def test_a_share_keeps_the_fewest_components_that_reach_it(table):
    kept = two_stage_pca(table, LABELS, 0.8).block_components
    for label, count in kept.items():
        values = axes(table[:, label == LABELS])[0]
        assert values[: count - 1].sum() < 0.8 * values.sum() <= values[:count].sum()


@pytest.mark.parametrize(("rows", "iterate"), [(100, False), (100, True), (400, False)])
def test_badly_scaled_columns_keep_their_small_components(rows, iterate, monkeypatch):
    if iterate:
        monkeypatch.setattr(two_stage, "SMALL_IF_TIGHT", 0)
    table = np.random.default_rng(2).standard_normal((rows, 80))
    table[:, 3] *= 1e8
    labels = np.arange(80) // 40
    fit = two_stage_pca(table, labels, 3)
    np.testing.assert_allclose(
        fit.eigenvalues, plain_two_stage(table, labels, {0: 3, 1: 3})[0], 1e-6
    )
    np.testing.assert_allclose(fit.transform(table), fit.scores, 1e-6, 1e-5)


def test_constant_columns_and_blocks_add_nothing(table):
    padded = np.hstack([table, np.full((40, 3), 0.1)])
    for scale in (False, True):
        fit = two_stage_pca(padded, [*LABELS, "a", "d", "d"], 2, scale=scale)
        np.testing.assert_allclose(fit.scores, two_stage_pca(table, LABELS, 2, scale=scale).scores)
        assert not fit.loadings[12:].any() and fit.block_components["d"] == 0
    pd.testing.assert_frame_equal(pca_influence(padded, 2), pca_influence(table, 2))


@pytest.mark.parametrize("rows", [10, 200])
def test_dependent_columns_lower_the_rank(rows):
    free = np.random.default_rng(4).standard_normal((rows, 3))
    table = np.column_stack([free, free.sum(axis=1), free[:, 0]])
    fit = two_stage_pca(table, [0, 0, 0, 0, 1], 4)
    assert fit.block_components == {0: 3, 1: 1}
    np.testing.assert_allclose(fit.eigenvalues, axes(table)[0][:3])


def test_scale_standardises(table):
    standard = (table - table.mean(axis=0)) / table.std(axis=0, ddof=1)
    fit = two_stage_pca(table, LABELS, 2, scale=True)
    np.testing.assert_allclose(fit.transform(table), two_stage_pca(standard, LABELS, 2).scores)
    pd.testing.assert_frame_equal(pca_influence(table, 2, scale=True), pca_influence(standard, 2))


def test_frames_keep_their_labels_and_match_by_name(frame, table):
    by_name = pd.Series(LABELS, frame.columns)[::-1]
    plain = two_stage_pca(table, LABELS, 2)
    for blocks in (LABELS, by_name, by_name.to_dict(), pd.Series(LABELS)):
        fit = two_stage_pca(frame.convert_dtypes(), blocks, 2)
        np.testing.assert_allclose(fit.scores, plain.scores)
    assert fit.loadings.index.equals(frame.columns) and fit.scores.index.equals(frame.index)
    shuffled = frame.iloc[:5, ::-1].assign(note="spare")
    pd.testing.assert_frame_equal(fit.transform(shuffled), fit.scores[:5])
    pd.testing.assert_series_equal(fit.transform(frame.loc["row3"]), fit.scores.loc["row3"])
    np.testing.assert_allclose(plain.transform(table[3]), plain.scores[3])
    assert pca_influence(frame, 2).index.equals(frame.index)
    with pytest.raises(InputError, match="lacks the fitted columns x0"):
        fit.transform(frame.iloc[:, 1:])
    with pytest.raises(InputError, match="11 columns"):
        fit.transform(table[:, 1:])


def test_influence_columns_follow_the_components_as_given(table):
    found, expected = pca_influence(table, components=[3, 1]), refit_influence(table, [2, 0])
    np.testing.assert_allclose(found.score_influence, expected["scores"], 1e-6)
    np.testing.assert_allclose(found.subspace_influence, expected["subspace"], 1e-6)
    np.testing.assert_allclose(found.eigenvalue_influence_3, expected["eigenvalues"][:, 0], 1e-6)
    np.testing.assert_allclose(found.eigenvector_influence_1, expected["eigenvectors"][:, 1], 1e-6)


@pytest.mark.parametrize("exact", [True, False])
def test_all_components_together_cannot_be_moved(table, exact):
    found = pca_influence(table, 12, exact=exact)
    np.testing.assert_allclose(found[["score_influence", "subspace_influence"]], 0, atol=1e-12)


def test_ties_are_fine_within_the_choice_and_refused_across_it():
    noise = np.random.default_rng(3).standard_normal((60, 4))
    table = np.linalg.qr(noise - noise.mean(axis=0))[0] * [3, 3, 2, 1]
    found = pca_influence(table, 3)
    np.testing.assert_allclose(
        found.score_influence, refit_influence(table, range(3))["scores"], 1e-6
    )
    for found in (pca_influence(table, 3), pca_influence(table, 3, exact=False)):
        assert found.eigenvector_influence_1.isna().all()
        assert found[["score_influence", "eigenvector_influence_3"]].lt(1e4).all(axis=None)
    with pytest.raises(InputError, match="Components 1 and 2 have tied"):
        pca_influence(table, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.mask(x == x.iloc[4, 2]), "row 'row4', column 'x2'"),
        (lambda x: x.mask(x == x.iloc[4, 2]).convert_dtypes(), "row 'row4', column 'x2'"),
        (lambda x: np.ma.masked_equal(x.to_numpy(), x.iloc[4, 2]), "row 4, column 2"),
        (lambda x: x.assign(x5="text"), "not real numbers: x5"),
        (lambda x: x.to_numpy() * 1j, "real numbers"),
        (lambda x: [[1, 2], [3]], "real numbers"),
        (lambda x: x.x0, r"shape \(40,\)"),
        (lambda x: x[:1], "1 row"),
        (lambda x: x * 0 + 0.1, "constant"),
        (lambda x: x * 1e100, "Change their unit"),
    ],
)
def test_bad_tables_are_refused(frame, change, message):
    with pytest.raises(InputError, match=message):
        pca_influence(change(frame), 1)
    with pytest.raises(InputError, match=message):
        two_stage_pca(change(frame), LABELS, 1)


@pytest.mark.parametrize(
    ("blocks", "components", "message"),
    [
        (LABELS[1:], 1, "11 labels, but x has 12"),
        (3, 1, "a label for each column"),
        ([None, *LABELS[1:]], 1, "missing label at position 0"),
        ({0: "a"}, 1, "no label for column 1"),
        (LABELS, {"a": 1, "b": 1, "z": 1}, "'c', 'z'"),
        (LABELS, [1, 2], "2 counts for 3 blocks"),
        *((LABELS, amount, "whole number from 1") for amount in (0, 2.5, True, "2", None)),
    ],
)
def test_bad_blocks_are_refused(table, blocks, components, message):
    with pytest.raises(InputError, match=message):
        two_stage_pca(table, blocks, components)


@pytest.mark.parametrize(
    ("components", "message"),
    [
        (0, "from 1"),
        ([0], "from 1"),
        ([], "from 1"),
        ([1, 1], "once"),
        (6, "rank 5"),
        (5, "only 4"),
    ],
)
def test_bad_components_are_refused(table, components, message):
    with pytest.raises(InputError, match=message):
        pca_influence(table[:6], components)


@pytest.mark.parametrize(
    ("components", "rows", "exact", "approximate"),
    [
        (1, [11, 45, 44], [7.33, 5.41, 4.88], [7.01, 4.98, 4.44]),
        (2, [57, 3, 45], [911.87, 546.49, 51.04], [372.00, 254.73, 72.51]),
        (3, [43, 46, 3], [63.79, 63.23, 52.14], [83.92, 60.82, 14.27]),
    ],
)
def test_the_colon_reference_table(real_data, components, rows, exact, approximate):
    table = microarray(real_data, "alon_colon").set_axis(range(1, 63))
    top = pca_influence(table, components).score_influence.nlargest(3)
    assert top.index.tolist() == rows
    np.testing.assert_allclose(top, exact, atol=0.0051)
    rough = pca_influence(table, components, exact=False).score_influence[rows]
    np.testing.assert_allclose(rough, approximate, atol=0.0051)


def test_a_microarray_equals_delete_and_refit(real_data):
    table = microarray(real_data, "khan_63x2308")
    expected = refit_influence(table.to_numpy(), range(3))["scores"]
    np.testing.assert_allclose(pca_influence(table, 3).score_influence, expected, 1e-6)


def test_the_ceu_and_jpt_reference_table(real_data):
    snps = pd.DataFrame(bed_dosages(real_data, "hapmap2-ceu90-jpt45")[:100].T).replace(-1, np.nan)
    compared = two_stage_pca(snps.fillna(snps.mean()), np.arange(100) // 50, 5).compare()
    expected = [
        [6.36, 1.49, 1.38, 1.24, 1.23, 1.14, 1.09, 1.01, 0.99, 0.98],
        [6.34, 1.29, 1.22, 1.05, 1.00, 0.83, 0.67, 0.64, 0.57, 0.42],
        [1.00, 0.84, 0.87, 0.82, 0.47, 0.18, 0.40, 0.07, 0.48, 0.12],
    ]
    np.testing.assert_allclose(compared.T, expected, atol=0.0051)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, blockpca; sys.exit(bool({'numpy', 'pandas'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_documented_examples_run():
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        if "load_run" not in example:
            exec(example, names)
    assert names["fit"].scores.shape == (166, 3)
    assert names["influence"].score_influence.idxmax() == "pupil7"
