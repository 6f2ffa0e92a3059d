"""Regions that take over a PC but stay, since a population would lose its PC with them."""

import numpy as np

from blockpca.diagnostics.regions import Region
from blockpca.diagnostics.robust import MAJORITY
from blockpca.diagnostics.significance import DEVIATIONS
from blockpca.pca.fit import Fit
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Mask


def without_agreeing(regions: list[Region], spectrum: Spectrum, real: Mask) -> list[Region]:
    """Regions on several chromosomes with most of a `real` PC's signal are the structure itself.

    Ecotypes may differ in nothing else.
    """
    signal = 1 - spectrum.remainder(len(real))[0] / spectrum.eigenvalues

    def agrees(component: int) -> bool:
        own = [region for region in regions if region.component == component]
        several = len({region.chromosome for region in own}) > 1
        return several and sum(region.share for region in own) > MAJORITY * signal[component]

    structure = list(filter(agrees, np.flatnonzero(real).tolist()))
    return [region for region in regions if region.component not in structure]


def marks_population(region: Region, fit: Fit, without: Fit, structure: int) -> bool:
    """Whether other chromosomes differ along a region's axis, beyond the `structure` PCs of the
    fit `without` it. One given axis takes far less evidence than a PC does.
    """
    spectrum, layout = without.spectrum, without.layout
    weights = np.zeros((len(layout.used), 1))
    weights[region.columns, 0] = fit.loadings(region.component + 1)[region.columns, -1]
    axis, pcs = fit.matrix.times(weights), spectrum.vectors[:, :structure]
    axis -= pcs @ (pcs.T @ axis)
    others = layout.used & (layout.chromosome != region.chromosome)
    variance = np.sum(without.matrix.transposed_times(axis)[others] ** 2)

    left = spectrum.unexplained(slice(structure))
    left /= np.maximum(1 - 1 / len(left) - spectrum.leverage(structure), 1e-3)
    share = others.sum() / layout.used.sum()
    # The eigenvalues' unevenness tells how many independent variants there are in effect.
    error = spectrum.remainder(structure)[1] * np.sqrt(2 * share / len(left))
    return bool(variance > (share + DEVIATIONS * error) * (left @ axis[:, 0] ** 2))
