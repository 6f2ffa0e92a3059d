"""Projection on a fit with hardly more samples than PCs."""

import numpy as np
import pandas as pd
from commands import command, run, succeed, write_cohort

from blockpca import simulate

FITTED = 12


def test_strangers_and_the_fitted_samples_land_in_their_clusters(tmp_path):
    dosages = simulate.dosages(simulate.Design(np.tile(np.eye(2), (56, 1)), 5000, seed=4))
    reference = run(write_cohort(tmp_path / "few.bed", dosages[:, :FITTED]), out=tmp_path / "fit")
    everyone = write_cohort(tmp_path / "all.bed", dosages)
    succeed(command("project", reference.folder / "model.npz", everyone, out=tmp_path / "new"))
    pcs = pd.read_table(tmp_path / "new/pcs.tsv", index_col="sample").to_numpy()
    fitted = reference.pcs.to_numpy()
    np.testing.assert_allclose(pcs[:FITTED], fitted, atol=0.1 * np.abs(fitted).max())
    means = [scores[:, 0].reshape(-1, 2).mean(axis=0) for scores in (pcs[FITTED:], fitted)]
    np.testing.assert_allclose(*means, rtol=0.15)
