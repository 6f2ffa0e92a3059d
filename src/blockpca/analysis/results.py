"""What a run found, on the scales that are reported. The tables and the report are made from it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from blockpca.diagnostics.associations import Associations
from blockpca.diagnostics.verdicts import Verdicts
from blockpca.pca.projection import Axes, NoiseAxes
from blockpca.support.arrays import Floats, Integers, Mask, Strings
from blockpca.support.errors import counted, some_of


@dataclass(frozen=True)
class SampleResults:
    """Every input sample. A row of PCs is NaN where the sample has none."""

    name: Strings
    status: Strings  # the names of SampleStatus
    in_fit: Mask
    reason: Strings  # "" for ok
    call_rate: Floats
    influence: Floats  # NaN for a sample that no fit held
    outlier_tests: Strings  # those that flagged it, with commas between them
    heterozygosity: Floats  # the share of its calls, at the used variants
    pcs: Floats  # (n, K) of the last fit
    first_pcs: Floats  # (n, K) of the first fit, for the samples that it held

    def warnings(self) -> list[str]:
        unplaced = self.name[np.isnan(self.pcs[:, 0]) & (self.status != "excluded")]
        return [f"Too few calls for any PCs: {some_of(unplaced)}."] if len(unplaced) else []


@dataclass(frozen=True)
class ComponentResults:
    """The K reported PCs of the last fit."""

    eigenvalue: Floats
    variance_explained: Floats
    residual: Floats
    verdicts: Verdicts
    in_model: int  # how many the saved model holds
    first_variance_explained: Floats  # in the first fit


@dataclass(frozen=True)
class Advice:
    pcs: int  # to use as covariates: enough to hold every real axis
    inflation_bound: float  # of a scan, from structure too weak to show
    doubt: str  # why PCs may not suffice, or ""
    small_groups: list[str]  # distinct ones that stay, each with its PC

    @property
    def sentence(self) -> str:
        if self.pcs:
            role = "a covariate" if self.pcs == 1 else "covariates"
            return f"Use {counted(self.pcs, 'PC')} as {role}."
        return (
            "No PC stands out from chance. Structure too weak to show could still inflate a scan "
            f"by about {self.inflation_bound:.2f}."
        )

    def warnings(self) -> list[str]:
        remedy = "Use a mixed model, with covariates/keep_mixed_model.txt."
        return [f"{self.doubt}, so PCs alone may not suffice. {remedy}"] * bool(self.doubt)


@dataclass(frozen=True)
class TwoStageResults:
    """The first fit's two-stage estimate against its exact PCA, which is NaN if not refined."""

    eigenvalue: Floats
    two_stage_eigenvalue: Floats
    inner_product: Floats
    pcs: Floats  # (n, K)


@dataclass(frozen=True)
class BlockResults:
    name: Strings
    chromosome: Strings  # "" for a block that spans several
    start: Integers  # position of its first variant
    end: Integers
    variants: Integers  # used in the last fit
    shares: Floats  # (blocks, K) of each PC's squared loadings, in the last fit
    first_shares: Floats  # the same in the first fit, before any region was dropped


@dataclass(frozen=True)
class RegionResults:
    """Regions dropped for long-range LD."""

    chromosome: Strings
    start: Integers
    end: Integers
    block: Integers  # index of the block that holds its first variant
    pc: Integers  # from 1, in the fit that found it
    share: Floats  # of that PC's squared loadings
    variants: Integers


@dataclass(frozen=True)
class RelativeResults:
    first: Integers  # index into the samples
    second: Integers
    relationship: Strings
    kinship: Floats
    ibs0: Floats
    identical: Floats
    variants: Integers
    king: Mask  # whether the kinship is KING-robust, rather than from residuals or distance
    king_kinship: Floats


@dataclass(frozen=True)
class Method:
    """How the numbers came about."""

    fits: int
    influence: str  # "exact", "approximate" or "on the merged scores"
    influence_components: int
    block_components: int  # summed over the blocks
    block_residual: float  # the worst of the block PCAs
    r2: float  # at which pruning cut
    modelled: int  # the PCs that predicted missing calls; 0 if those were set to the mean

    @property
    def missing_calls(self) -> str:
        if self.modelled:
            return f"predicted from {counted(self.modelled, 'PC')}"
        return "set to the mean"


@dataclass(frozen=True)
class ColumnResults:
    """The PCs against the columns of the sheet and the phenotypes."""

    associations: Associations
    batch_pcs: Integers  # from 0
    batch_evidence: Strings
    suspects: Integers  # the records behind a faulty PC, those that the fit found included
    traits: Strings
    lambdas: Floats  # (traits, advised PCs + 1)
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class RunResults:
    samples: SampleResults
    components: ComponentResults
    advice: Advice
    advised_pcs: Floats  # (n, advice.pcs) however few are reported
    two_stage: TwoStageResults
    blocks: BlockResults
    regions: RegionResults
    relatives: RelativeResults
    suspect_variants: int
    method: Method
    variant_counts: dict[str, int]  # by status: `used`, then the steps in their order
    sample_counts: dict[str, int]  # by status: `ok`, then the others in their order
    notes: list[str]  # sentences: what was left out, and how the input was read
    warnings: list[str]  # sentences: what the user should act on
    # The rest is filled in after the fit, so that changing a sheet fits nothing again.
    columns: ColumnResults | None = None
    more_columns: dict[str, np.ndarray] = field(default_factory=dict)  # (n,) each, of samples.tsv
    sheet: dict[str, Strings] = field(default_factory=dict)  # (n,) each; "" for no value
    population: str | None = None  # the sheet's column of population labels
    settings: dict[str, Any] = field(default_factory=dict)  # nested, as in the schema
    group: str = ""  # its label, unless this is the whole cohort


@dataclass(frozen=True)
class FitResults:
    """The last fit's side in variant space. Columns are those of the panel."""

    variant_status: Integers  # (m,) of every input record
    suspects: Integers  # the records behind a faulty PC
    mean: Floats  # (p,)
    factor: Floats  # (p,) 0 for a column that was dropped
    call_rate: Floats  # (p,) among the fitted samples
    axes: Axes
    noise: NoiseAxes
    noise_scores: Floats  # (fitted, j) on the noise axes
    held_out_pcs: Floats  # (fitted, K) where each fitted sample would land as a new one
