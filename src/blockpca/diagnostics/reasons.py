"""Why each outlier was flagged, in words."""

import numpy as np

from blockpca.diagnostics.outliers import Outliers
from blockpca.pca.fit import Fit


def explain(fit: Fit, outliers: Outliers) -> list[str]:
    """One sentence per flagged sample, in sample order."""
    vectors = fit.spectrum.vectors[outliers.flagged, : outliers.components]
    return [f"far from other samples on PC{pc + 1}" for pc in np.abs(vectors).argmax(axis=1)]
