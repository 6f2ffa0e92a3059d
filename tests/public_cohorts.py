"""Plain readers of the public test data."""

import numpy as np
import pandas as pd


def bed_dosages(real_data, name):
    """Dosages (variants, samples), -1 where missing."""
    stem = real_data / name / name
    samples = len(stem.with_suffix(".fam").read_text().splitlines())
    packed = np.fromfile(stem.with_suffix(".bed"), np.uint8)[3:].reshape(-1, -(-samples // 4))
    codes = packed[:, :, None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3
    return np.array([2, -1, 1, 0], np.int8)[codes.reshape(len(packed), -1)[:, :samples]]


def microarray(real_data, name):
    return pd.read_csv(real_data / "microarray" / f"{name}.tsv.gz", sep="\t", index_col=0)
