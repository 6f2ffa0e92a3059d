"""Merge the block PCAs, refine them, go through the rounds, and place every sample."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from blockpca.analysis import describe
from blockpca.analysis.block_shards import BlockShard, block_tolerance
from blockpca.analysis.converted import saved_store
from blockpca.analysis.plan import Plan
from blockpca.analysis.reported import refined, unrefined
from blockpca.analysis.rounds import Options, fit_in_rounds
from blockpca.analysis.suspects import suspect_records
from blockpca.diagnostics.verdicts import judge
from blockpca.genotypes.cohort import Samples
from blockpca.genotypes.moments import varies
from blockpca.genotypes.packed import PackedMatrix, standardisation
from blockpca.genotypes.panel import join_panels
from blockpca.pca.krylov import block_width
from blockpca.pca.two_stage import TIGHT_TOLERANCE, merge_scores
from blockpca.selection.qc import Selection, require_variants
from blockpca.support import records


def run(
    *,
    cohort: str,
    selection: str,
    plan: str,
    panels: list[str],
    fitted: list[str],
    settings: dict[str, Any],
    threads: int,
    results: str,
    fit: str,
) -> None:
    planned, chosen = records.load(plan, Plan), records.load(selection, Selection)
    shards = [records.load(path, BlockShard) for path in fitted]
    blocks = [block for shard in shards for block in shard.blocks()]
    moments = np.concatenate([shard.moments for shard in shards])
    options, held = _options(settings), planned.held
    require_variants(describe.variant_status(planned, varies(moments), []))

    panel = join_panels([shard.panel for shard in shards], panels)
    rows, call_rate = np.flatnonzero(planned.unrelated.in_fit[held]), chosen.call_rate[held]
    calls = PackedMatrix(panel, rows, *standardisation(moments, options.scaling), threads)
    wanted = options.reported(0)
    start = merge_scores(blocks, wanted, pairs=block_width(wanted)).spectrum.vectors
    with TemporaryDirectory(dir=Path(fit).parent) as scratch:
        first, last, findings = fit_in_rounds(
            calls,
            moments,
            planned,
            start=start,
            call_rate=call_rate,
            options=options,
            scratch=Path(scratch),
        )
        structure = last.significance.structure
        shown = options.reported(structure)
        verdicts, faulty = judge(
            last.fit,
            last.significance,
            last.regions,
            components=shown,
            call_rate=call_rate[last.rows],
        )
        count = max(shown, structure)
        reported = refined(
            first, last, findings, verdicts, count=count, blocks=blocks, planned=planned
        )
        if not settings["pca"]["refine"]:
            tolerance = (
                block_tolerance(settings["blocks"]["tolerance"], refine=False) or TIGHT_TOLERANCE
            )
            reported = unrefined(
                reported, findings, blocks=blocks, planned=planned, tolerance=tolerance
            )

        status = describe.variant_status(planned, last.fit.layout.used, findings.regions)
        suspects = suspect_records(
            saved_store(cohort),
            faulty.values(),
            columns=planned.variants,
            status=status,
            fitted=np.flatnonzero(held)[last.rows],
        )
        everyone = records.load(cohort, Samples, "samples")
        outcome = describe.run(
            everyone, chosen, planned, reported, findings, blocks, options, status, len(suspects)
        )
        records.save(results, outcome)
        records.save(fit, describe.fit(reported, status, suspects))


def _options(settings: dict[str, Any]) -> Options:
    pca = settings["pca"]
    given = {name: pca[name] for name in ("components", "scaling", "tolerance", "max_passes")}
    given |= settings["influence"] | settings["outliers"]
    given |= {name: None for name, value in given.items() if value == "auto"}
    return Options(
        **given,
        missing=pca["missing"],
        long_range=settings["ld"]["long_range"],
    )
