"""Dosage stores made straight from arrays."""

import numpy as np

from blockpca.genotypes.codes import LEVELS_PER_ALLELE, MISSING_LEVEL
from blockpca.genotypes.store import Store
from blockpca.genotypes.store_writer import StoreWriter, rows_of_levels


def levels_of(dosages):
    """Dosages (variants, samples), negative or NaN where missing, as levels."""
    scaled = np.rint(np.asarray(dosages, float) * LEVELS_PER_ALLELE)
    return np.where(scaled >= 0, scaled, MISSING_LEVEL).astype(np.uint8)


def store_of(dosages, path):
    rows = rows_of_levels(levels_of(dosages))
    variants, samples = dosages.shape
    with path.open("wb") as file:
        offsets = StoreWriter(file, samples).append(rows)
    return Store([str(path)], samples, np.zeros(variants, np.int32), offsets, rows.fractional)
