"""Every sample's PCs in one fit: fitted samples as they are, the others projected."""

from dataclasses import replace

import numpy as np

from blockpca.analysis.plan import Plan
from blockpca.analysis.rounds import Round
from blockpca.diagnostics.influence import leave_one_out_scores
from blockpca.genotypes.packed import PackedMatrix
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.projection import (
    CLEAR_EXCESS,
    Axes,
    NoiseAxes,
    gains,
    least_squares_scores,
    maskable_axes,
)
from blockpca.support.arrays import Floats

HELD_OUT_SAMPLES = 300
SLIGHT_SHRINKAGE = 0.9


def axes_of(loadings: Floats, shrinkage: Floats, *, call_rate: Floats, modelled: int) -> Axes:
    """`call_rate` (p,) is that of each variant in the fit. It does not shrink `modelled` PCs."""
    completeness = call_rate @ loadings**2
    completeness[:modelled] = 1
    return Axes(loadings, completeness, shrinkage)


def noise_axes(last: Round, axes: Axes) -> NoiseAxes:
    """PCs past the structure.

    There are none if the model could not share them, if no PC shrinks much, or if strangers would
    score on them like fitted samples.
    """
    reported = len(axes.shrinkage)
    spectrum, fitted = last.fit.spectrum, len(last.rows)
    start = max(COLUMNS, reported, last.significance.structure)
    both = np.hstack([spectrum.vectors[:, :reported], spectrum.vectors[:, start : start + COLUMNS]])
    stop = start + maskable_axes(both) - reported
    if stop - start >= COLUMNS // 2 and axes.shrinkage.min() < SLIGHT_SHRINKAGE:
        variances = spectrum.eigenvalues[start:stop] / fitted
        held_out = leave_one_out_scores(
            spectrum, stop, structure=0, every=-(-fitted // HELD_OUT_SAMPLES)
        )
        stranger = float(np.mean(held_out[:, start:] ** 2 / variances))
        if CLEAR_EXCESS * stranger < 1:
            units = spectrum.vectors[:, start:stop] / np.sqrt(spectrum.eigenvalues[start:stop])
            loadings = last.fit.matrix.transposed_times(units)
            scale = last.variant_call_rate @ loadings**2 / np.sqrt(variances)
            return NoiseAxes((loadings * scale).astype(np.float32), stranger)
    return NoiseAxes(np.zeros((last.fit.matrix.shape[1], 0), np.float32), 0.0)


def place_everyone(matrix: PackedMatrix, scores: Floats, axes: Axes, planned: Plan) -> Floats:
    """PCs (n, k) of all input samples on the reported scale, NaN for those that are excluded.

    `scores` are those of the matrix's rows, and the panel's other samples are projected.
    """
    samples = np.flatnonzero(planned.held)
    others = np.setdiff1d(np.arange(len(samples)), matrix.rows, assume_unique=True)
    pcs = np.full((len(planned.held), scores.shape[1]), np.nan)
    pcs[samples[matrix.rows]] = scores
    if len(others):
        plain = least_squares_scores(replace(matrix, rows=others), axes.loadings)[0]
        shared = planned.kin(others, matrix.rows).share_in_fit(len(others))
        pcs[samples[others]] = plain * gains(axes, shared)
    return pcs / np.sqrt(np.count_nonzero(matrix.factor))
