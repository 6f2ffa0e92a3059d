"""Making the sketch, from some thousand variants of about a thousand unrelated samples."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from blockpca.diagnostics.robust import MAJORITY, deviation
from blockpca.diagnostics.significance import assess
from blockpca.genotypes.cohort import Loci
from blockpca.genotypes.packed import PackedMatrix, standardisation
from blockpca.genotypes.panel import plan_panel, repack
from blockpca.genotypes.status import SampleStatus
from blockpca.genotypes.store import Store
from blockpca.pca.decompose import solver_for
from blockpca.pca.krylov import COLUMNS
from blockpca.pca.linkage import LinkageGroups
from blockpca.pca.missing import fit_loadings, fit_scores
from blockpca.selection.clones import originals
from blockpca.selection.differentiation import REFERENCE_SAMPLES, drawn_from
from blockpca.selection.families import Thinned, without_small_families
from blockpca.selection.het_deficit import het_deficits
from blockpca.selection.heterozygosity import excess_heterozygosity, hybrid_blind_weights
from blockpca.selection.kinship_estimate import NOISE
from blockpca.selection.qc import MIN_SAMPLES, Selection, with_frequencies_among
from blockpca.selection.residuals import residual_kinship, weighted_sums
from blockpca.selection.sample_planes import read_planes
from blockpca.selection.sketch import Sketch, SketchedSelection
from blockpca.selection.unrelated import ENOUGH_SAMPLES
from blockpca.support.arrays import Floats, Integers, Mask

SKETCH_VARIANTS = 8192
# Up to this many samples, the whole spectrum is quicker than an iteration.
WHOLE_SAMPLES = 400
ORDINARY_PAIRS = 2000


@dataclass(frozen=True)
class _Residuals:
    hets: Floats  # (n, 2) plain, and blind to hybrids
    squares: Floats  # (n, 2) likewise
    heterozygosity: Floats  # (n,) per variant
    variance: Floats  # (n,)
    leverage: Floats  # (n,)
    effects: Floats  # (1 + K,) each PC's root mean square effect on a dosage, less its noise

    @classmethod
    def of(
        cls, planes: Integers, scores: Floats, loadings: Floats, reference: Mask
    ) -> "_Residuals":
        leverage = np.sum(scores**2, axis=1) / reference.sum()
        blind = hybrid_blind_weights(loadings, scores[reference])
        called, hets, squares = weighted_sums(
            planes, scores, loadings, np.stack([1 + 0 * blind, blind])
        )
        squares /= np.where(reference, np.maximum(1 - leverage, 1e-3), 1 + leverage)[:, None]
        heterozygosity, variance = (
            sums[:, 0] / np.maximum(called[:, 0], 1) for sums in (hets, squares)
        )
        signal = np.mean(loadings**2, axis=1) - np.mean(variance[reference]) / reference.sum()
        return cls(hets, squares, heterozygosity, variance, leverage, np.sqrt(signal.clip(0)))


def with_clones_counted_once(
    store: Store, chosen: Selection, min_maf: float
) -> tuple[Integers, Selection]:
    """For each sample itself or the member that stands for its clone, and the new selection."""
    members, original = np.flatnonzero(chosen.samples), np.arange(store.samples)
    planes = read_planes(store, _evenly_spaced(chosen.variants, SKETCH_VARIANTS // 4), members)
    original[members] = members[originals(planes, chosen.call_rate[members])]
    distinct = chosen.samples & (original == np.arange(store.samples))
    if not MIN_SAMPLES <= distinct.sum() < len(members):
        return np.arange(store.samples), chosen
    return original, with_frequencies_among(store, chosen, distinct, min_maf=min_maf)


def with_sketch(
    store: Store,
    loci: Loci,
    chosen: Selection,
    original: Integers,
    check_samples: bool,
    scratch: Path,
) -> SketchedSelection:
    """To `check_samples` is to flag excess heterozygosity. `scratch` is a folder."""
    distinct = chosen.samples & (original == np.arange(store.samples))
    passed, variants = chosen.samples, _evenly_spaced(chosen.variants, SKETCH_VARIANTS)
    held = chosen.sample_status != SampleStatus.EXCLUDED
    planes = read_planes(store, variants, np.arange(store.samples))
    drawn = drawn_from(np.flatnonzero(distinct), REFERENCE_SAMPLES)

    het_deficit = het_deficits(planes, np.flatnonzero(distinct))
    thinned = without_small_families(
        store, variants, planes[drawn], drawn, call_rate=chosen.call_rate, het_deficit=het_deficit
    )
    reference = thinned.unrelated
    with TemporaryDirectory(dir=scratch) as folder:
        calls = _packed(store, variants, reference, f"{folder}/sketch.bin")
        groups = LinkageGroups.of(
            loci.chromosome[variants], loci.position[variants], calls.factor > 0
        )
        loadings, scores = _structure(calls, groups)
    scores *= held[:, None]

    residuals = _Residuals.of(planes, scores, loadings, reference)
    families = _from_families(residuals, scores, thinned)
    if families.any():
        scores, loadings = scores[:, ~families], loadings[~families]
        residuals = _Residuals.of(planes, scores, loadings, reference)
    sketch = Sketch(
        variants,
        loadings,
        scores,
        scores[:, 1:] * residuals.effects[1:],
        residuals.heterozygosity,
        residuals.variance,
        het_deficit,
        _relatedness(planes, scores, loadings, drawn, residuals.squares[:, 0]),
        original,
    )

    # Nothing is known of the variance of a sample that a PC holds almost alone.
    tested = np.flatnonzero(distinct & (residuals.leverage < MAJORITY))
    status, notes = chosen.sample_status.copy(), chosen.notes
    if check_samples and len(tested) >= MIN_SAMPLES:
        flagged, remarks = excess_heterozygosity(
            residuals.hets[tested, 1],
            residuals.squares[tested, 1],
            rates=sketch.heterozygosity[tested],
            diversity=(sketch.heterozygosity + sketch.variance)[tested] / 2,
            scores=scores[tested],
            frequency=loadings[0] / 2,
            relatedness=sketch.relatedness,
        )
        status[passed & np.isin(original, tested[flagged])] = SampleStatus.EXCESS_HETEROZYGOSITY
        notes = [*notes, *remarks]
    return SketchedSelection(
        **vars(replace(chosen, sample_status=status, notes=notes)), sketch=sketch
    )


def _from_families(residuals: _Residuals, scores: Floats, thinned: Thinned) -> Mask:
    """The PCs that small families made. A population's PC brings its members' variance down to
    their heterozygosity, and a family's takes it below. So does that of hybrids or polyploids, but
    they are no less diverse than the cohort, or are known to be populations.
    """
    distinct, reference, populations = thinned
    hets, variance = residuals.heterozygosity[reference], residuals.variance[reference]
    diversity = hets + variance
    hets = hets / max(float(np.median(hets / np.maximum(variance, 1e-9))), 1)
    # A large family may have lost its closest pairs from the reference.
    carriers = np.sum(scores[distinct] ** 2, axis=0) ** 2 / np.sum(scores[distinct] ** 4, axis=0)
    scores = scores[reference]
    weights = scores**2 / len(scores)
    taken = np.sum(weights * (scores * residuals.effects) ** 2, axis=0)
    narrow = carriers < min(ENOUGH_SAMPLES, len(scores) / 2)
    narrow &= diversity @ weights < np.median(diversity)
    narrow &= populations[reference] @ weights < MAJORITY
    return np.asarray(narrow & ((hets - variance) @ weights > MAJORITY * taken))


def _evenly_spaced(variants: Integers, most: int) -> Integers:
    return variants[np.unique(np.linspace(0, len(variants) - 1, most, dtype=np.int64))]


def _packed(store: Store, variants: Integers, reference: Mask, path: str) -> PackedMatrix:
    """Rounded calls, as LD and kinship see them, and unscaled, so that rare alleles make no PC."""
    whole, everyone = np.zeros(len(variants), np.bool_), np.ones(store.samples, np.bool_)
    panel = plan_panel(path, whole, np.array([0, len(variants)]), store.samples)
    moments = [
        repack(piece, store, variants[piece.start : piece.stop], held=everyone, counted=reference)
        for piece in panel.pieces(0, len(variants))
    ]
    mean = standardisation(np.concatenate(moments), "none")[0]
    return PackedMatrix(panel, np.flatnonzero(reference), mean, np.ones(len(variants)))


def _structure(calls: PackedMatrix, groups: LinkageGroups) -> tuple[Floats, Floats]:
    """Loadings (1 + K, v) and everyone's scores (n, 1 + K), of unit variance in the reference."""
    solver = solver_for(calls, COLUMNS - 4, whole_up_to=WHOLE_SAMPLES)
    real = assess(calls, groups, solver, most=COLUMNS - 1).real
    if not real.any():
        return calls.mean[None], np.ones((calls.panel.samples, 1))
    loadings = fit_loadings(calls, solver.leading(len(real), 0.01, resolved=False), len(real))
    scores = fit_scores(replace(calls, rows=np.arange(calls.panel.samples)), loadings)
    # A PC that one locus made is LD, and must not explain that away.
    scores, effects = scores[:, real], loadings[:, 1:].T[real]
    centre = scores[calls.rows].mean(axis=0)
    _, lengths, turn = np.linalg.svd(scores[calls.rows] - centre, full_matrices=False)
    spread = np.maximum(lengths / len(calls.rows) ** 0.5, 1e-9)
    return (
        np.vstack(
            [calls.mean + loadings[:, 0] + centre @ effects, spread[:, None] * turn @ effects]
        ),
        np.c_[np.ones(len(scores)), (scores - centre) @ turn.T / spread],
    )


def _relatedness(
    planes: Integers, scores: Floats, loadings: Floats, samples: Integers, scale: Floats
) -> float:
    a, b = np.random.default_rng(0).choice(samples, (2, ORDINARY_PAIRS))
    spread = float(
        deviation(residual_kinship(planes, scores, loadings, a[a != b], b[a != b]), axis=0)
    )
    return float(max(spread**2 - NOISE**2 / max(float(np.median(scale[samples])), 1), 0) ** 0.5)
