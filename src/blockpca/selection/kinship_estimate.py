"""The kinship of a pair, and whether it is more than ancestry or chance.

With D the sum of squared dosage differences, less what ancestry explains, and S the smaller count
of heterozygous calls, KING-robust kinship is 1/2 - D / (4 S). It holds for outbred diploids however
their populations drifted. The correlation of residuals holds at any ploidy, but takes drift that
no PC shows for kinship. So a pair counts only where the two agree.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from blockpca.genotypes.store import Store
from blockpca.selection.own_population import as_far_as_neighbours
from blockpca.selection.pairs import COPY, DUPLICATE, Pairs
from blockpca.selection.residuals import residual_kinship
from blockpca.selection.sample_planes import PairCounts, planes_of
from blockpca.selection.shared_stretches import differ_in_stretches
from blockpca.selection.sketch import Sketch
from blockpca.support.arrays import Floats, Integers

Ends = tuple[Integers, Integers]
# An unrelated pair's kinship has a standard error of about this over the root of its scale.
NOISE = 0.6
# The pairs per sample that chance may list.
CHANCE_PAIRS = 0.005
# Heterozygosity over variance is 1 in outbred diploids. Above this, the variance is the scale.
MOST_HETS = 1.1
# Of a distance. Between species it is nearly all ancestry, and the rest would be lost in its error.
MOST_EXPLAINED = 0.5
# Of the cohort's variance. Without heterozygous calls, samples this alike are copies in any cohort.
LEAST_LINE_SCALE = 0.03
# Of the usual variance. A set of replicates makes a PC, which leaves them only their miscalls.
LEAST_OWN_VARIANCE = 0.25
_UNDECIDED = (
    "A group of nearly identical samples differs at the same variants again and again. But for "
    "its closest pairs it counts as a population or a family, and not as a clone. It could be "
    "replicates typed with faulty assays. "
    "If a tight cluster in the PCs is replicates, exclude all but one."
)


@dataclass(frozen=True)
class Scales:
    """What turns the distance between two samples into a kinship. Rates are per variant."""

    outbred: Floats  # (n,) the factor from a sample's heterozygous calls to its scale
    ancestry: Floats  # (n, K)
    lines: float  # half the distance of unrelated inbred lines, as far as the cohort is inbred
    inbred: Floats  # (n,) each sample's factor on that, up to 1

    @classmethod
    def of(cls, sketch: Sketch, members: Integers, diversity: float) -> "Scales":
        """On variants with `diversity` times that of the sketch's."""
        hets, variance = sketch.heterozygosity, sketch.variance
        ratio = np.divide(variance, hets, out=np.ones(len(hets)), where=hets > 0)
        outbred = np.where(ratio * MOST_HETS < 1, ratio, ratio.clip(1, sketch.het_deficit))
        usual_hets, usual = float(np.median(hets[members])), float(np.median(variance[members]))
        inbreeding = max(usual - usual_hets, 0) / max(usual + usual_hets, 1e-9)
        least = LEAST_LINE_SCALE * (usual + sketch.ancestry[members].var(axis=0).sum())
        lines = max(inbreeding**2 * usual, least, 1e-9)
        # Outbred samples are far more alike than lines, without being copies.
        own = 1 - 2 * hets / (hets + variance.clip(LEAST_OWN_VARIANCE * usual + 1e-9))
        inbred = np.sqrt((own.clip(0) ** 2 * usual).clip(least, lines) / lines)
        ancestry = np.ascontiguousarray(sketch.ancestry * diversity**0.5)
        return cls(outbred, ancestry, float(diversity * lines), inbred)

    def only(self, samples: Integers) -> "Scales":
        return Scales(
            self.outbred[samples], self.ancestry[samples], self.lines, self.inbred[samples]
        )

    def least(self, threshold: float) -> float:
        """The scale on which two lines that are just duplicates have the threshold's kinship."""
        return self.lines * (0.5 - DUPLICATE) / (0.5 - min(threshold, DUPLICATE))


def chance_kinship(sketch: Sketch, scale: Floats) -> Floats:
    """What ordinary pairs with this scale reach CHANCE_PAIRS times per sample."""
    samples = np.count_nonzero(sketch.scores[:, 0])
    deviates = -NormalDist().inv_cdf(2 * CHANCE_PAIRS / samples)
    cohort = min(sketch.relatedness, DUPLICATE / deviates)
    sampling = deviates * NOISE / np.sqrt(scale)
    return np.maximum(sampling, np.minimum(np.hypot(sampling, deviates * cohort), COPY))


def confirmed_pairs(
    store: Store,
    sketch: Sketch,
    scales: Scales,
    ends: Ends,
    counts: PairCounts,
    *,
    threshold: float,
) -> Pairs:
    """Those of the pairs of samples with `ends` and `counts` that reach the threshold."""
    a, b = ends
    hets = np.minimum(counts.first_hets, counts.second_hets)
    scale = np.minimum(
        scales.outbred[a] * counts.first_hets, scales.outbred[b] * counts.second_hets
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        king = np.where(hets > 0, 0.5 - counts.distance / (4 * hets), np.nan)
        as_outbred = 0.5 - _own_distance(sketch, scales, ends, counts) / (4 * scale)
        least = np.maximum(threshold, chance_kinship(sketch, scale))
        as_outbred = _with_second_opinion(store, sketch, ends, as_outbred, least)
        as_lines = _as_lines(sketch, scales, ends, counts, threshold)
        ibs0, one_het = counts.opposite / counts.shared, counts.one_het / counts.shared

    clone = sketch.original[a] == sketch.original[b]
    alike = (np.isfinite(as_lines) | (as_outbred > DUPLICATE)) & ~clone
    other_lines, other_genotypes = doubted = np.zeros((2, len(a)), np.bool_)
    doubted[:, alike] = as_far_as_neighbours(store, sketch, a[alike], b[alike])
    other_lines = np.where(king > DUPLICATE, other_genotypes, other_lines)
    undecided = np.any(other_lines & (as_lines > COPY) | other_genotypes & (as_outbred > COPY))
    as_lines[other_lines] = -np.inf

    kinship = np.maximum(as_outbred, as_lines)
    same_genotype = (kinship > COPY) & ~other_genotypes | clone
    duplicate = same_genotype | (kinship > DUPLICATE) & ~other_genotypes
    near = np.flatnonzero(duplicate & ~same_genotype)
    planes, _, rows = planes_of(store, sketch.variants, np.array(ends)[:, near])
    duplicate[near] = ~differ_in_stretches(planes, *rows, lines=(as_lines > as_outbred)[near])
    return Pairs(
        first=np.minimum(a, b),
        second=np.maximum(a, b),
        kinship=kinship,
        ibs0=ibs0,
        identical=1 - one_het - ibs0,
        variants=counts.shared,
        king=(as_outbred >= as_lines) & (scale == hets),
        king_kinship=king,
        duplicate=duplicate,
        same_genotype=same_genotype,
        notes=[_UNDECIDED] if undecided else [],
    ).only(np.isfinite(kinship))


def _own_distance(sketch: Sketch, scales: Scales, ends: Ends, counts: PairCounts) -> Floats:
    """What the two samples' ancestries leave of it."""
    a, b = ends
    apart = sum((axis[a] - axis[b]) ** 2 for axis in scales.ancestry.T)
    # The tracts of the more admixed sample add to its variance, which the smaller scale misses.
    apart += np.minimum(apart, np.abs(sketch.variance[a] - sketch.variance[b]))
    explained = np.minimum(apart * counts.shared, MOST_EXPLAINED * counts.distance)
    return np.asarray(counts.distance - explained)


def _with_second_opinion(
    store: Store, sketch: Sketch, ends: Ends, kinship: Floats, least: Floats
) -> Floats:
    """The kinship, or -inf unless the residuals too reach `least`."""
    likely = np.flatnonzero(kinship >= least)
    planes, involved, rows = planes_of(store, sketch.variants, np.array(ends)[:, likely])
    second_opinion = residual_kinship(planes, sketch.scores[involved], sketch.loadings, *rows)
    # Half a degree of relationship allows for its error. Copies may have a PC to themselves.
    agreed = likely[(second_opinion >= least[likely] / 2**0.5) | (kinship[likely] > COPY)]
    confirmed = np.full(len(kinship), -np.inf)
    confirmed[agreed] = kinship[agreed]
    return confirmed


def _as_lines(
    sketch: Sketch, scales: Scales, ends: Ends, counts: PairCounts, threshold: float
) -> Floats:
    """The kinship of two inbred lines, or -inf unless they are nearly identical.

    Shared parents are the very structure of a breeding panel.
    """
    lines = scales.lines * counts.shared
    kinship = 0.5 - counts.distance / (4 * lines * scales.inbred[ends[0]] * scales.inbred[ends[1]])
    chance = chance_kinship(sketch, lines)
    alike = max(threshold, min(DUPLICATE + 2 * sketch.relatedness, COPY))
    return np.where((kinship >= np.maximum(alike, chance)) & (chance < 0.5), kinship, -np.inf)
