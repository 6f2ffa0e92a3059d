"""Samples with more heterozygous calls than their ancestry allows, as when two DNAs are mixed."""

from dataclasses import replace

import numpy as np

from blockpca.diagnostics.neighbours import find_neighbours
from blockpca.diagnostics.robust import COHORT_ERROR, MAX_SHARE, deviation, discoveries
from blockpca.genotypes.packed import PackedMatrix
from blockpca.selection.kinship_estimate import MOST_HETS
from blockpca.support.arrays import Floats, Integers, Mask
from blockpca.support.errors import counted


def hybrid_blind_weights(loadings: Floats, scores: Floats) -> Floats:
    """Weights (v,) under which a hybrid's extra heterozygous calls sum to nothing.

    Those come in step with how much a variant differs between populations. Mixed DNA's do not.
    """
    differences = np.sum((np.linalg.qr(scores - scores.mean(axis=0))[1] @ loadings) ** 2, axis=0)
    return 1 - differences * differences.sum() / max(differences @ differences, 1e-12)


def excess_heterozygosity(
    hets: Floats,
    variance: Floats,
    *,
    rates: Floats,
    diversity: Floats,
    scores: Floats,
    frequency: Floats,
    relatedness: float,
) -> tuple[Mask, list[str]]:
    """Who is flagged, and notes, from each sample's heterozygous calls and squared residuals.

    `rates` are the plain heterozygosities, and `diversity` what they would be without inbreeding.
    Inbreeding is the kinship of a sample's parents, so it varies with the cohort's `relatedness`.
    """
    total = np.maximum(hets + variance, 1)
    inbreeding = (variance - hets) / total
    usual = min(np.median(inbreeding), 0)
    # Sampling error is the least spread, and is all that a poorly typed sample's is known to be.
    noise = np.hypot(total**-0.5, relatedness)
    spread = np.maximum(deviation(inbreeding, axis=0) * noise / np.median(noise), noise)
    beyond_diploid = discoveries(-inbreeding / noise, COHORT_ERROR) & (hets > MOST_HETS * variance)
    # Some weights are negative, and can make nothing of an inbred line's variance.
    beyond_diploid &= rates > diversity
    if not beyond_diploid.any():
        return beyond_diploid, []
    # A PC of relatives takes a part of their variance, and leaves their heterozygosity ordinary.
    # Without structure, the jitter makes a random choice of neighbours.
    neighbours = find_neighbours(
        scores + 1e-6 * np.random.default_rng(0).normal(size=scores.shape), [1]
    )[0]
    around = np.maximum(rates, diversity)[neighbours.nearest]
    local = deviation(around, axis=1)[neighbours.nearest].mean(axis=1)
    # A small cluster's own spread is poorly known, and may seem less than any cluster's.
    local = local.clip(max(float(np.median(local)), 1e-9))
    above = discoveries((rates - np.median(around, axis=1)) / local, COHORT_ERROR)
    flagged = beyond_diploid & above & discoveries((usual - inbreeding) / spread, COHORT_ERROR)
    hybrids = _hybrids(flagged, rates, diversity, neighbours.nearest, frequency)
    flagged &= ~hybrids
    beyond_diploid &= ~hybrids
    if flagged.mean() > MAX_SHARE:
        flagged[:] = False
    if (beyond_diploid & ~flagged).mean() <= MAX_SHARE:
        return flagged, []
    return flagged, [
        f"{counted(int((beyond_diploid & ~flagged).sum()), 'sample')} have more heterozygous calls "
        "than a diploid's spread about the leading PCs implies. That is too many to be accidents, "
        "so these are not flagged. Higher ploidy, collapsed paralogs or a contaminated "
        "batch would explain it, and so would PCs that families or replicates made."
    ]


def _hybrids(
    suspects: Mask, rates: Floats, diversity: Floats, neighbours: Integers, frequency: Floats
) -> Mask:
    """The suspects that lack a second DNA's minor alleles, as F1s among their own F2s do.

    Diversity rises with a sample's minor alleles, however they are paired. One sample shows that
    poorly, so the evidence is pooled.
    """
    extra_hets, gain = (own - np.median(own[neighbours], axis=1) for own in (rates, diversity))
    pq = frequency * (1 - frequency)
    expected = extra_hets * (pq @ (1 - 4 * pq)) / (pq @ (1 - pq))
    log_odds = expected * (expected / 2 - gain) / deviation(gain, axis=0).clip(1e-9) ** 2
    decisive = -np.log(COHORT_ERROR)
    doubtful = suspects & (log_odds > -decisive)
    return np.asarray(doubtful & (log_odds[doubtful].sum() > decisive))


def heterozygous_shares(calls: PackedMatrix) -> Floats:
    """Of the used variants at which each row of the panel has a call. Dosages are rounded."""
    calls, used = replace(calls, rows=np.arange(calls.panel.samples)), calls.factor[:, None] != 0
    hets = calls.called_sums(lambda dosage, mean: (np.abs(dosage - 1) <= 0.5) + 0 * mean, used)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(hets / (used.sum() - calls.missing_times(used)))[:, 0]
