"""What each PC stands for. A verdict describes a PC, and does not decide how many are advised."""

from dataclasses import dataclass

import numpy as np

from blockpca.diagnostics.few_variants import Suspects, few_variants
from blockpca.diagnostics.missingness import missingness_causes, r2
from blockpca.diagnostics.outliers import default_max_group
from blockpca.diagnostics.regions import Region, taken_over
from blockpca.diagnostics.robust import MAJORITY, MAX_SHARE
from blockpca.diagnostics.significance import FEW_SOURCES, Significance, concentration
from blockpca.diagnostics.small_groups import small_groups
from blockpca.pca.fit import Fit
from blockpca.pca.krylov import COLUMNS
from blockpca.support.arrays import Floats, Integers, Strings
from blockpca.support.errors import counted


@dataclass(frozen=True)
class Verdicts:
    """One entry per PC."""

    verdict: Strings  # ancestry, region, few_samples, few_variants, missingness, batch or noise
    evidence: Strings
    p_value: Floats
    stability: Floats  # the worst correlation with itself when one linkage group is left out
    evenness: Floats  # signal in the median linkage group over the mean; 1 if genome-wide
    top_block_share: Floats  # the largest block's share of its squared loadings
    carriers: Integers  # samples at least a third as far out as the farthest
    carrier_share: Floats  # their share of its variance
    call_rate_r2: Floats  # its squared correlation with the samples' call rates


def judge(
    fit: Fit,
    significance: Significance,
    regions: list[Region],
    *,
    components: int,
    call_rate: Floats,
) -> tuple[Verdicts, dict[int, Suspects]]:
    """Verdicts on the leading PCs, and the variants behind any that few variants carry.

    `call_rate` (n,) is that of the samples in the fit.
    """
    spectrum, structure = fit.spectrum, significance.structure
    components = min(components, len(spectrum.eigenvalues))
    judged = max(components, structure)
    vectors, real = spectrum.vectors[:, :judged], np.flatnonzero(significance.real)
    squares, p_values = vectors**2, significance.p_values_of(spectrum, judged)
    carrying = squares >= squares.max(axis=0) / 9
    places = _dominant_places(fit, regions, judged)
    causes = missingness_causes(fit, real, call_rate)
    tiny = min(max(FEW_SOURCES, default_max_group(len(vectors))), len(vectors) / 10)
    groups = small_groups(vectors[:, real], tiny)
    # A study may be made of tiny populations. Pairs and trios are then still few samples.
    if sum(map(len, groups)) > MAX_SHARE * len(vectors):
        groups = [group for group in groups if len(group) <= 3]
    members = np.concatenate([real[:0], *groups])
    # In a small cohort, noise too gathers on a few samples.
    few = (
        np.where(
            np.arange(judged) < structure,
            squares[members].sum(axis=0),
            squares.max(axis=0) * (tiny >= FEW_SOURCES),
        )
        > MAJORITY
    )
    # The rare alleles that cousins share would pass for a few faulty variants.
    suspects = few_variants(fit, np.setdiff1d(real[~few[real]], [*places, *causes]))

    def verdict_on(pc: int) -> tuple[str, str]:
        chance = "p < 1e-10" if p_values[pc] < 1e-10 else f"p = {p_values[pc]:.2g}"
        if pc in causes:
            return "missingness", f"Missing calls made it: {causes[pc]}."
        if pc in places:
            return "region", f"{places[pc]} of its squared loadings."
        if pc in suspects:
            carry = f"{counted(len(suspects[pc].columns), 'scattered variant')} carry it"
            return "few_variants", f"{carry}, and the others do not differ along it."
        if few[pc]:
            return "few_samples", "It sets apart one sample or tiny groups, such as relatives."
        if pc < structure and pc not in real:
            return "few_samples", (
                "Samples that vary more than the rest make it, such as inbred or wild ones. "
                "A real axis may be mixed into it."
            )
        if pc >= structure:
            return "noise", f"The chromosomes agree on it no more than by chance ({chance})."
        return "ancestry", f"The chromosomes agree on it ({chance})."

    verdict, evidence = np.array([verdict_on(pc) for pc in range(components)], dtype=object).T
    verdicts = Verdicts(
        verdict,
        evidence,
        p_values[:components],
        *_agreement(fit, components, structure),
        top_block_share=fit.layout.block_shares(fit.loadings(components)).max(axis=0),
        carriers=carrying.sum(axis=0)[:components],
        carrier_share=np.sum(squares * carrying, axis=0)[:components],
        call_rate_r2=np.array([r2(vector, call_rate) for vector in vectors.T[:components]]),
    )
    return verdicts, suspects


def _agreement(fit: Fit, components: int, structure: int) -> tuple[Floats, Floats]:
    """Stability and evenness (components,)."""
    values, loadings = fit.spectrum.eigenvalues[:components], fit.loadings(components)
    shares, stability = fit.groups.shares, np.ones(components)
    # Any variants give a vector back about this much variance, which is no sign of agreement.
    level = np.minimum(fit.spectrum.remainder(structure)[0], 0.9 * values)
    for start in range(0, components, COLUMNS):
        pcs = slice(start, min(start + COLUMNS, components))
        vectors, weights = fit.spectrum.vectors[:, pcs], loadings[:, pcs] * np.sqrt(values[pcs])
        parts = fit.groups.times(fit.matrix, weights)
        for part, share in zip(parts, shares, strict=True):
            rest = vectors * (values[pcs] - level[pcs] * (1 - share)) - part
            cosine = np.sum(rest * vectors, axis=0) / np.maximum(
                np.linalg.norm(rest, axis=0), 1e-12
            )
            stability[pcs] = np.minimum(stability[pcs], cosine.clip(0))
    typical = np.median(fit.groups.sums(loadings**2)[shares > 0] / shares[shares > 0, None], axis=0)
    # The lower bound keeps chance from deciding for a PC that has next to no signal.
    return stability, 1 - (1 - typical) / np.maximum(1 - level / values, MAJORITY)


def _dominant_places(fit: Fit, regions: list[Region], components: int) -> dict[int, str]:
    """'Region 6:100-900 holds 80%' for each PC that a few places in the genome make."""
    layout, squares, places = fit.layout, fit.loadings(components) ** 2, {}
    for pc in np.flatnonzero(concentration(fit.groups, squares) > 1 / FEW_SOURCES).tolist():
        shares = np.bincount(layout.chromosome, squares[:, pc])
        places[pc] = f"Chromosome {layout.chromosomes[shares.argmax()]} holds {shares.max():.0%}"
    for pc in np.flatnonzero(taken_over(regions, squares)).tolist():
        shares = np.array([squares[region.columns, pc].sum() for region in regions])
        top = regions[shares.argmax()]
        span = f":{top.start}-{top.end}" if top.start else ""
        places[pc] = (
            f"Region {layout.chromosomes[top.chromosome]}{span} holds {shares.max():.0%}"
            if shares.max() > MAJORITY * shares.sum()
            else f"{len(regions)} regions hold {shares.sum():.0%}"
        )
    return places
