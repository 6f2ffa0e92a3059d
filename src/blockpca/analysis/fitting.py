"""One fit: its real PCs, and the model of its missing calls where they matter."""

from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

import numpy as np

from blockpca.diagnostics.robust import MAJORITY
from blockpca.diagnostics.significance import FEW_SOURCES, Significance, assess
from blockpca.genotypes.packed import PackedMatrix
from blockpca.pca.decompose import Solver, solver_for
from blockpca.pca.fit import Fit, Layout
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.linkage import LinkageGroups
from blockpca.pca.missing import COMPLETE, MAX_MODELLED, completed, displacement, fit_loadings
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Floats

LEAST_COMPONENTS = 10
# `pca.missing: auto` models missing calls if that changes more of a real PC's variance than this.
MAX_DISPLACEMENT = 0.005
# `pca.tolerance: auto`. Noise PCs are near ties, so that converging them would take most passes.
TOLERANCE, NOISE_TOLERANCE = 1e-4, 1e-2
LARGE_COHORT = 5_000


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """The settings of the same names, with None for `auto`."""

    components: int | None
    scaling: str
    missing: str
    tolerance: float | None
    max_passes: int
    exact_max_samples: int

    def reported(self, structure: int) -> int:
        return self.components or max(LEAST_COMPONENTS, structure)


def tolerances(setting: float | None, samples: int) -> tuple[float, float]:
    """The residuals asked of the advised PCs, and of those after them."""
    tight = setting or TOLERANCE
    return tight, tight if setting or samples <= LARGE_COHORT else NOISE_TOLERANCE


def converged(solver: Solver, advised: int, reported: int, tight: float, loose: float) -> Spectrum:
    if advised:
        solver.leading(advised, tight)
    return solver.leading(reported, loose, resolved=loose == tight)


def fit_pca(
    calls: PackedMatrix,
    layout: Layout,
    *,
    call_rate: Floats,
    start: Floats | None,
    options: FitOptions,
    scratch: Path,
) -> tuple[Fit, Significance]:
    """`call_rate` (n,) is that of the rows. A completed matrix is written under `scratch`."""
    layout = replace(layout, used=calls.factor != 0)
    groups = LinkageGroups.of(layout.chromosome, layout.position, layout.used)
    matrix, modelled, structure, clear, path = calls, 0, 0, np.inf, scratch / uuid4().hex
    while True:
        solver = solver_for(
            matrix,
            options.reported(0),
            whole_up_to=options.exact_max_samples,
            start=start,
            max_passes=options.max_passes,
        )
        # While a PC that is still to be modelled stands so clear, a new test would tell nothing.
        if structure <= modelled or _eigenvalue(solver, modelled) < clear:
            significance = assess(matrix, groups, solver)
            structure, clear = min(significance.structure, MAX_MODELLED), 2 * significance.ceiling
        if structure <= modelled or options.missing == "mean" or call_rate.min() == 1:
            break
        spectrum = solver.leading(structure, NOISE_TOLERANCE, resolved=False)
        undecided = (options.missing, modelled) == ("auto", 0)
        if undecided and _mean_will_do(calls, spectrum, structure, call_rate):
            break
        # An echo is much weaker than its PC, and is gone once that PC is modelled.
        values = spectrum.eigenvalues[:structure]
        modelled, start = int(np.sum(values > values[modelled] / 2)), spectrum.vectors
        loadings = fit_loadings(calls, spectrum, modelled)
        matrix = completed(calls, loadings, options.scaling, str(path))
        calls = replace(calls, mean=matrix.mean, factor=matrix.factor)

    tight, loose = tolerances(options.tolerance, calls.shape[0])
    structure = significance.structure
    # The diagnostics look at the same PCs however few are reported.
    wanted = max(options.reported(structure), structure, LEAST_COMPONENTS)
    converged(solver, structure, options.reported(structure), tight, loose)
    spectrum = solver.leading(wanted, 2 * max(loose, NOISE_TOLERANCE), resolved=False)
    return Fit(calls, matrix, spectrum, layout, modelled), significance


def _mean_will_do(
    calls: PackedMatrix, spectrum: Spectrum, structure: int, call_rate: Floats
) -> bool:
    """Whether missing calls, set to the mean, neither make PCs of their own nor move a real one."""
    noise, unevenness = spectrum.remainder(structure)
    # The mean is far off for another species, so that even a few gaps add much to its noise.
    added = (1 - call_rate) * spectrum.explained(slice(structure))
    added -= np.median(added)
    return int(np.sum(added > MAJORITY * unevenness * noise)) < FEW_SOURCES and (
        call_rate.min() >= COMPLETE
        or displacement(calls, spectrum, min(structure, COLUMNS)) <= MAX_DISPLACEMENT
    )


def _eigenvalue(solver: Solver, pc: int) -> float:
    return float(solver.leading(pc + 1, NOISE_TOLERANCE, resolved=False).eigenvalues[pc])
