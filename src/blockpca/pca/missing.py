"""Missing calls, predicted from the PCs.

Set to the mean, they pull a sample towards the origin, and samples that lack the same variants
make an echo of each PC. Least squares on the called genotypes alone does neither.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from blockpca.genotypes.codes import LEVELS_PER_ALLELE
from blockpca.genotypes.packed import PackedMatrix, scaling_factor
from blockpca.genotypes.panel import Piece, level_strips, plan_panel
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Bytes, Floats
from blockpca.support.compiled import kernel
from blockpca.support.threads import in_order

# A sample with this share of its calls is hardly moved by the rest.
COMPLETE = 0.95
# The cost grows with the square of this.
MAX_MODELLED = 31
MAX_ALTERNATIONS = 20
# They stop once no PC has more than this share of its variance outside the last one's span.
SETTLED = 5e-5
BATCH_VALUES, CACHED_VALUES = 1 << 22, 1 << 19


def regress_on_called(
    products: Floats, missing_sums: Callable[[Floats], Floats], basis: Floats, ridge: Floats | float
) -> Floats:
    """Coefficients (r, k) of r rows on `basis` (m, k), each over the entries that it has.

    `products` (r, k) are the rows times the basis, and `missing_sums` sums weights (m, j) over
    each row's missing entries.
    """
    normal = np.tile(basis.T @ basis + ridge * np.eye(basis.shape[1]), (len(products), 1, 1))
    rows, columns = np.triu_indices(basis.shape[1])
    for start in range(0, len(rows), COLUMNS):
        i, j = rows[start : start + COLUMNS], columns[start : start + COLUMNS]
        normal[:, i, j] -= missing_sums(basis[:, i] * basis[:, j])
        normal[:, j, i] = normal[:, i, j]
    return np.linalg.solve(normal, products[:, :, None])[:, :, 0]


def displacement(calls: PackedMatrix, spectrum: Spectrum, components: int) -> float:
    """The largest share of a leading PC's variance that least squares would change."""
    vectors = spectrum.vectors[:, :components]
    loadings = calls.transposed_times(vectors) / np.sqrt(spectrum.eigenvalues[:components])
    scores = regress_on_called(calls.times(loadings), calls.missing_times, loadings, 1e-6)
    scores -= scores.mean(axis=0)
    return float(np.max(1 - np.sum(scores * vectors, axis=0) ** 2 / np.sum(scores**2, axis=0)))


def fit_loadings(calls: PackedMatrix, spectrum: Spectrum, components: int) -> Floats:
    """Each variant's offset and loadings (p, 1 + k), by alternating least squares."""
    vectors = spectrum.vectors[:, :components]
    # The prior of probabilistic PCA, for a variant that a whole population lacks.
    ridge = np.r_[0, spectrum.remainder(components)[0] / spectrum.eigenvalues[:components]] + 1e-6
    constant = np.full((len(vectors), 1), len(vectors) ** -0.5)
    step = max(BATCH_VALUES // (components + 1) ** 2, 1)
    starts = range(0, calls.shape[1], step)
    parts = [calls.columns(start, start + step) for start in starts]
    for _ in range(MAX_ALTERNATIONS):
        basis = np.hstack([constant, vectors])
        loadings = np.concatenate(
            [
                regress_on_called(
                    part.transposed_times(basis), part.missing_transposed_times, basis, ridge
                )
                for part in parts
            ]
        )
        loadings[:, 0] *= constant[0]
        vectors = np.linalg.qr(np.hstack([constant, fit_scores(calls, loadings)]))[0][:, 1:]
        if np.min(np.sum((basis.T @ vectors) ** 2, axis=0)) > 1 - SETTLED:
            break
    return loadings


def fit_scores(calls: PackedMatrix, loadings: Floats) -> Floats:
    """Scores (n, k) on the result of `fit_loadings`, for any rows."""
    offset = np.divide(loadings[:, 0], calls.factor, where=calls.factor != 0, out=0 * calls.mean)
    centred, basis = replace(calls, mean=calls.mean + offset), loadings[:, 1:]
    # As if a sample had one more call, at the mean.
    ridge = np.mean(basis**2, axis=0)
    return regress_on_called(centred.times(basis), calls.missing_times, basis, ridge)


def completed(calls: PackedMatrix, loadings: Floats, scaling: str, path: str) -> PackedMatrix:
    """The rows of `calls` with each missing call predicted, as a panel written to `path`."""
    samples, variants = calls.shape
    scores = np.c_[np.ones(samples), fit_scores(calls, loadings)].astype(np.float32)
    effects = loadings / np.where(calls.factor != 0, calls.factor, 1)[:, None]
    effects[:, 0] += calls.mean
    panel = plan_panel(path, np.ones(variants, np.bool_), np.array([0, variants]), samples)
    step, single = 16 * max(CACHED_VALUES // (16 * samples), 1), replace(calls, threads=1)

    def write(piece: Piece) -> Floats:
        means = []
        with Path(path).open("r+b") as file:
            file.seek(piece.offset)
            for start in range(piece.start, piece.stop, step):
                stop = min(start + step, piece.stop)
                predicted = effects[start:stop].astype(np.float32) @ scores.T
                levels = np.empty(predicted.shape, np.uint8)
                _fill(single.columns(start, stop).dosages(), predicted, levels)
                means.append(levels.sum(axis=1, dtype=np.uint32) / (samples * LEVELS_PER_ALLELE))
                file.write(level_strips(levels).data)
        return np.concatenate(means)

    mean = np.concatenate(list(in_order(write, panel.pieces(0, variants), calls.threads)))
    factor = scaling_factor(mean / 2, calls.factor != 0, scaling)
    return PackedMatrix(panel, np.arange(samples), mean, factor, calls.threads)


@kernel
def _fill(dosages: Floats, predicted: Floats, levels: Bytes) -> None:
    f = np.float32
    for variant in range(len(levels)):
        called, guesses, row = dosages[variant], predicted[variant], levels[variant]
        for i in range(len(row)):
            dosage = min(max(guesses[i], f(0)), f(2)) if np.isnan(called[i]) else called[i]
            row[i] = np.int32(dosage * f(LEVELS_PER_ALLELE) + f(0.5))
