"""How many jobs a stage gets, and what they ask a cluster for.

Shard counts follow the data, never the cores: a cluster job reads the Snakefile again on another
machine and must find the same jobs.
"""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from blockpca.readers.inputs import conversion_seconds
from blockpca.workflow.record_count import most_records

# Under this much work, starting a second job costs more than it saves.
SECONDS_WORTH_SPLITTING = 1.0
SECONDS_PER_SHARD = 60.0
MAX_AUTO_SHARDS = 256
# Each shard of the search for relatives first reads all samples, which must stay a small part.
SAMPLES_PER_TWO_SHARDS = 500_000
MAX_THREADS = 8
BASE_MEMORY_MB = 1000
# A slow node or file system may be several times slower than the rates below.
TIME_MARGIN = 5
# What `pca.components: auto` is reckoned to need, given ten samples for each.
AUTO_COMPONENTS = 32


@dataclass(frozen=True)
class Cost:
    seconds: float  # on one core, over all shards
    memory_mb: float = 0  # per job, beyond BASE_MEMORY_MB
    most_shards: int = MAX_AUTO_SHARDS

    def shards(self, setting: int | str) -> int:
        if setting != "auto":
            return int(setting)
        if self.seconds < SECONDS_WORTH_SPLITTING:
            return 1
        return min(2 * math.ceil(self.seconds / (2 * SECONDS_PER_SHARD)), self.most_shards)

    def threads(self, shards: int) -> int:
        """To ask a cluster for, per job."""
        return min(MAX_THREADS, 1 + int(self.seconds / shards / SECONDS_WORTH_SPLITTING))

    def memory(self, attempt: int) -> int:
        """In MB, doubling on each retry."""
        return int(BASE_MEMORY_MB + self.memory_mb) * 2 ** (attempt - 1)

    def minutes(self, cores: int, attempt: int) -> int:
        """For work spread over `cores`, doubling on each retry."""
        return math.ceil(10 + TIME_MARGIN * self.seconds / cores / 60) * 2 ** (attempt - 1)


@dataclass(frozen=True)
class Sizes:
    """What the checkpoint tells the workflow about the data."""

    records: int
    samples: int
    variants: int  # that passed QC
    chromosomes: int

    def write(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps(asdict(self)))

    @classmethod
    def read(cls, path: str | Path) -> "Sizes":
        return cls(**json.loads(Path(path).read_text()))

    def costs(self, settings: dict[str, Any], *, used: int) -> dict[str, Cost]:
        """By stage, on the safe side. `used` variants are left after pruning.

        benchmarks/memory.py checks the memory against measured peaks.
        """
        asked, samples = settings["pca"]["components"], self.samples
        components = max(min(AUTO_COMPONENTS, samples // 10) if asked == "auto" else asked, 10)
        genotypes, index_mb = samples * self.variants, self.variants * 2e-4 + self.records * 2e-5
        is_exact = samples <= settings["influence"]["exact_max_samples"]
        # Relatives and outliers may take a somewhat larger cohort under the limit.
        exact = min(samples, settings["influence"]["exact_max_samples"])
        exact_mb = exact**2 * 5e-5 if is_exact or samples < 2 * exact else 0
        fit = Cost(
            genotypes * 4e-9 * components + is_exact * samples**3 * 1e-9,
            index_mb + exact_mb + (samples * 10 + used) * max(components, 16) * 1e-4,
        )
        tables = Cost(self.records * 5e-6, 5 * index_mb + samples * components * 1e-3)
        return {
            "read_sheet": Cost(0, samples * 2e-3),
            "prune_variants": Cost(genotypes * 2e-9, index_mb + samples * 4e-3, self.chromosomes),
            "find_relatives": Cost(
                samples**2 * 5e-9,
                index_mb + samples * 1e-2,
                2 * math.ceil(samples / SAMPLES_PER_TWO_SHARDS),
            ),
            "plan_fit": Cost(0, 2 * index_mb + samples * 2e-3),
            "fit_blocks": Cost(genotypes * 2e-9, index_mb + samples * 2e-2, self.chromosomes),
            "refine_pca": fit,
            "relate_columns": Cost(fit.seconds / 4, fit.memory_mb),
            "fit_loco": Cost(fit.seconds * min(self.chromosomes, 100) / 4, fit.memory_mb),
            "write_tables": Cost(tables.seconds, samples * components * 1e-3),
            "write_variants": tables,
            "write_model": Cost(tables.seconds, tables.memory_mb + used * components * 5e-5),
            "write_report": Cost(tables.seconds, samples * components * 1e-3),
        }


def conversion_cost(genotypes: list[str], setting: int | str) -> Cost:
    """A job holds the records of its share, compressed."""
    seconds = conversion_seconds(genotypes)
    return Cost(seconds, 300 + most_records(genotypes, Cost(seconds).shards(setting)) * 5e-5)


def join_cost(seconds: float, chunk_bytes: int, store_bytes: int = 0) -> Cost:
    """Of the stages that come before the checkpoint knows the sizes.

    The sketch takes 5 kB a sample, and never more than twice the store. A chunk takes 12 bytes.
    """
    return Cost(seconds, chunk_bytes * 2e-5 + min(store_bytes * 2e-6, chunk_bytes * 4e-4, 10_000))
