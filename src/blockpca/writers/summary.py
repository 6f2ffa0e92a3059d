"""The closing summary of a command."""

import json
import textwrap
from itertools import groupby

from blockpca.analysis.results import RunResults
from blockpca.support.errors import counted, some_of

WIDTH = 100


def funnel(noun: str, counts: dict[str, int]) -> str:
    """'Variants   1,000 in: 900 used, 100 low_maf'."""
    fates = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    return entry(noun, f"{sum(counts.values()):,} in: {fates}")


def entry(label: str, text: str) -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=f"{label:<11}",
        subsequent_indent=" " * 11,
        break_long_words=False,
        break_on_hyphens=False,
    )


def summary(entries: list[str], *, notes: list[str], warnings: list[str], files: str) -> str:
    worries, remarks = [entry("Warning", w) for w in warnings], [entry("Note", n) for n in notes]
    return "\n".join([*worries, *entries, *remarks, entry("Files", files), ""])


def run_summary(run: RunResults, notes: list[str], *, report: bool) -> str:
    samples, components, method = run.samples, run.components, run.method
    flagged = samples.name[samples.status == "outlier"]
    regions = zip(run.regions.chromosome, run.regions.start, run.regions.end, strict=True)
    entries = [
        funnel("Samples", run.sample_counts),
        funnel("Variants", run.variant_counts),
        entry(
            "Fit",
            f"{counted(int(samples.in_fit.sum()), 'sample')} in the last of "
            f"{counted(method.fits, 'fit')}; {counted(len(run.blocks.name), 'block')}, to a "
            f"residual of {method.block_residual:.1g}; final residual "
            f"{components.residual.max():.1g}; influence {method.influence}",
        ),
        entry("PCs", _verdicts(list(components.verdicts.verdict))),
        entry("GWAS", run.advice.sentence),
        entry("Missing", f"calls {method.missing_calls}"),
        entry("Flagged", some_of(flagged, most=10) or "nobody"),
    ]
    if groups := run.advice.small_groups:
        entries.append(entry("Distinct", f"small groups, adjusted for: {'; '.join(groups)}"))
    if dropped := [f"{chrom}:{start}-{end}" for chrom, start, end in regions]:
        caution = "No PC adjusts for them, so a hit there may only mark who carries which form."
        entries.append(
            entry("Regions", f"dropped for long-range LD: {some_of(dropped, most=6)}. {caution}")
        )
    return summary(
        entries,
        notes=notes,
        warnings=run.warnings,
        files="report.html (start here), "
        * report
        + "pcs.tsv (the PCs), samples.tsv (flags and reasons), eigenvalues.tsv (verdicts), "
        "covariates/ (for the GWAS), and more beside them",
    )


def summary_json(run: RunResults, notes: list[str]) -> str:
    advice = run.advice
    facts = {
        "recommended_pcs": advice.pcs,
        "mixed_model_advised": bool(advice.doubt),
        "inflation_bound": round(advice.inflation_bound, 3),
        "small_groups": advice.small_groups,
        "verdicts": run.components.verdicts.verdict.tolist(),
        "missing_calls": "model" if run.method.modelled else "mean",
        "ld_r2": run.method.r2,
        "samples": run.sample_counts,
        "variants": run.variant_counts,
        "suspect_variants": run.suspect_variants,
        "warnings": run.warnings,
        "notes": notes,
    }
    return json.dumps(facts, indent=2, ensure_ascii=False) + "\n"


def _verdicts(verdicts: list[str]) -> str:
    """'PC1-3 ancestry, PC4 region'."""
    runs, last = [], 0
    for verdict, alike in groupby(verdicts):
        first, last = last + 1, last + len(list(alike))
        runs.append(f"PC{first}{f'-{last}' if last > first else ''} {verdict}")
    return ", ".join(runs)
