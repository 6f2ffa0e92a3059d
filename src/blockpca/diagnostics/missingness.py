"""Whether missing calls made a PC.

Calls lost at random shift nobody, and a PC that merely goes with call rate may be real. Each test
here asks whether one way in which they do make a PC explains most of it.
"""

import numpy as np

from blockpca.diagnostics.robust import MAJORITY, MIN_VARIANTS
from blockpca.diagnostics.scan import variant_squares
from blockpca.pca.fit import Fit
from blockpca.pca.missing import COMPLETE
from blockpca.support.arrays import Floats, Integers

FREQUENCY_BINS = 8


def missingness_causes(fit: Fit, components: Integers, call_rate: Floats) -> dict[int, str]:
    """How missing calls made those of the `components` that they made."""
    used = fit.layout.used
    calls, vectors = fit.calls, fit.spectrum.vectors[:, components]
    complete = call_rate.min() >= COMPLETE
    linked = any(r2(vector, call_rate) > MAJORITY**2 for vector in vectors.T)
    if not len(components) or used.sum() < MIN_VARIANTS or (complete and not linked):
        return {}
    loadings = fit.loadings(components[-1] + 1)
    losses = calls.missing_transposed_times(vectors)
    deviations = np.sqrt(np.maximum(variant_squares(fit.matrix), 1e-9) / (len(vectors) - 1))
    # Standard normal at a variant that has nothing to do with the PC.
    effects = (
        loadings[:, components]
        * np.sqrt(fit.spectrum.eigenvalues[components])
        / deviations[:, None]
    )
    gaps = [calls.missing_times(weights) for weights in (effects, effects**2 * used[:, None])]
    causes = {}
    for place, pc in enumerate(components.tolist()):
        follows = max(
            r2(vectors[:, place], values)
            for values in (call_rate, *(gap[:, place] for gap in gaps))
        )
        if not complete and _is_echo(fit, loadings, pc):
            causes[pc] = "it repeats an earlier PC in samples that lack the same variants"
        elif follows > MAJORITY**2 and (
            cause := _calling_cause(effects[used, place], losses[used, place], calls.mean[used])
        ):
            causes[pc] = cause
    return causes


def r2(first: Floats, second: Floats) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    return float(np.corrcoef(first, second)[0, 1] ** 2)


def _is_echo(fit: Fit, loadings: Floats, pc: int) -> bool:
    """Where missing calls are set to the mean, samples that lack the same ones lose alike."""
    values = fit.spectrum.eigenvalues
    # An echo is much weaker than its source, and no one source among many leaves one.
    sources = np.flatnonzero(values[:pc] > values[pc] / MAJORITY)[:FREQUENCY_BINS]
    if fit.modelled or not len(sources):
        return False
    scores = fit.spectrum.vectors[:, [*sources, pc]] * np.sqrt(values[[*sources, pc]])
    lost = fit.calls.missing_times(loadings[:, sources] * loadings[:, [pc]])
    shift, own = -np.sum(scores[:, :-1] * lost, axis=1), scores[:, -1]
    return bool(shift @ own > MAJORITY**2 * (own @ own) and r2(shift, own) > MAJORITY**2)


def _calling_cause(effects: Floats, losses: Floats, mean: Floats) -> str:
    """Drift moves all variants, each its own way. Faulty calls move the poorly called ones."""
    signals = effects**2 - 1
    if signals.mean() <= 0:
        return ""
    clean = np.abs(losses) <= np.quantile(np.abs(losses), MAJORITY**2)
    if signals[clean].mean() < MAJORITY * signals.mean():
        return "it fades at the variants that are called equally well along it"
    systematic = sum(
        (losses[part] @ effects[part]) ** 2 / (losses[part] @ losses[part]) - 1
        for part in np.array_split(np.argsort(mean), FREQUENCY_BINS)
        if losses[part].any()
    )
    if systematic > MAJORITY * signals.sum():
        return "its loadings follow the lost calls and allele frequency, as when one genotype fails"
    return ""
