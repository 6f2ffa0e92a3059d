"""What a run advises, and what it warns of, for the summary, the report and the methods alike."""

import numpy as np

from blockpca.analysis.results import Advice
from blockpca.analysis.rounds import Round
from blockpca.diagnostics.outliers import default_max_group
from blockpca.diagnostics.robust import MAJORITY, most_outliers
from blockpca.diagnostics.small_groups import small_groups
from blockpca.support.arrays import Strings
from blockpca.support.errors import counted, some_of

# The bound on inflation is for a trait with this share of its variance from ancestry.
CONFOUNDED_SHARE = 0.2
# PCs may not suffice from this unevenness of the remaining eigenvalues on, or from this bound.
MOST_UNEVENNESS, MOST_INFLATION = 0.35, 1.2
# Fewer variants show only strong structure, in a cohort of any size.
FEW_VARIANTS = 1000
# Groups up to this many times the size of the largest outlying one are named.
NAMED_SIZES = 3
NAMED_GROUPS = 10

_MEANINGS = {
    "missingness": "missing calls, not ancestry: look for a batch effect",
    "region": "only a part of the genome: as a covariate, such a PC can hide true hits there",
    "few_variants": (
        "a few scattered variants, such as flipped strands, sex-linked loci or a small isolate's "
        "founder alleles: leave those in covariates/suspect_variants.txt out of the GWAS"
    ),
}
_LOSS_HINTS = {
    "duplicate": (
        " Mutations within a clonal lineage cannot be told from miscalls. To keep such isolates, "
        "set `kinship.enabled=false`."
    ),
    "low_maf": " That is usual for sequence data.",
    "ld_pruned": " That is usual for dense data, and for crosses.",
}


def advise(last: Round, names: Strings, *, mostly_related: bool, spared: int) -> Advice:
    """`names` are those of the fitted samples. `spared` counts those too many to be outliers."""
    spectrum, significance = last.fit.spectrum, last.significance
    structure, samples = significance.structure, len(names)
    unevenness = spectrum.remainder(structure)[1]
    bound = 1 + CONFOUNDED_SHARE * significance.strongest_hidden(spectrum)
    variants = int(last.fit.layout.used.sum())
    absorbed = int(np.sum(spectrum.leverage(structure) > MAJORITY))
    doubt = ""
    if significance.exhausted:
        doubt = f"The structure may go on past PC{structure}"
    elif mostly_related:
        doubt = "Most samples are related"
    elif spared:
        doubt = "A minority stands out in a way that the PCs may not show"
    elif unevenness >= MOST_UNEVENNESS and unevenness**2 > 2 * samples / variants:
        doubt = "Relatedness, linkage or uneven diversity leaves large eigenvalues after the PCs"
    elif variants < FEW_VARIANTS:
        doubt = f"{counted(variants, 'variant')} are too few to show weak structure"
    elif bound >= MOST_INFLATION:
        doubt = f"Structure too weak to show could inflate a scan by about {bound:.2f}"
    elif absorbed > most_outliers(default_max_group(samples)):
        doubt = f"The PCs take up most of what {absorbed:,} samples could add to a scan"

    largest = min(NAMED_SIZES * default_max_group(samples), samples / 10)
    vectors = spectrum.vectors[:, :structure] * significance.real
    groups = [
        f"{some_of(names[members], most=3)} (PC{np.square(vectors[members]).sum(0).argmax() + 1})"
        for members in sorted(small_groups(vectors, largest), key=len, reverse=True)
    ]
    more = [f"{len(groups) - NAMED_GROUPS:,} more groups"] * (len(groups) > NAMED_GROUPS)
    return Advice(structure, bound, doubt, groups[:NAMED_GROUPS] + more)


def verdict_warnings(verdicts: Strings) -> list[str]:
    """Of advised PCs that are not ancestry, and so may be read wrongly."""
    return [
        f"{some_of((f'PC{pc + 1}' for pc in pcs), 10)} {'reflects' if len(pcs) == 1 else 'reflect'}"
        f" {meaning}."
        for verdict, meaning in _MEANINGS.items()
        if len(pcs := np.flatnonzero(verdicts == verdict))
    ]


def loss_warnings(noun: str, counts: dict[str, int]) -> list[str]:
    """Of each step that removed most of what reached it. `counts` are by status, in step order."""
    left, said = sum(counts.values()), []
    for status, count in counts.items():
        if status in ("ok", "used"):
            continue
        if 2 * count > left and not status.startswith("excluded"):
            said.append(
                f"One step removed most {noun}s: {count:,} of {left:,} are `{status}`."
                + _LOSS_HINTS.get(status, "")
            )
        left -= count
    return said
