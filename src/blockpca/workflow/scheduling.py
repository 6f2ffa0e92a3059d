"""How many jobs a stage gets, and what they ask a cluster for.

Shard counts follow the data, never the cores: a cluster job reads the Snakefile again on another
machine and must find the same jobs.
"""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

# Under this much work, starting a second job costs more than it saves.
SECONDS_WORTH_SPLITTING = 1.0
SECONDS_PER_SHARD = 60.0
MAX_AUTO_SHARDS = 256
MAX_THREADS = 8
BASE_MEMORY_MB = 1000
# A slow node or file system may be several times slower than the rates below.
TIME_MARGIN = 5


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

    def costs(self, components: int) -> dict[str, Cost]:
        """Rough rates per stage, on the safe side."""
        genotypes = self.samples * self.variants
        index_mb = self.records * 2e-4
        fit = Cost(
            genotypes * 4e-9 * max(components, 10),
            500 + index_mb + (self.samples * 10 + self.variants) * max(components, 16) * 1e-4,
        )
        return {
            "prune": Cost(genotypes * 2e-9, index_mb + self.samples * 4e-3, self.chromosomes),
            "kinship": Cost(self.samples**2 * 1e-8, index_mb + self.samples * 1.5e-2),
            "blocks": Cost(genotypes * 2e-9, index_mb + self.samples * 2e-2, self.chromosomes),
            "fit": fit,
            "loco": Cost(fit.seconds * min(self.chromosomes, 100) / 4, fit.memory_mb),
            "tables": Cost(self.records * 5e-6, 3 * index_mb + self.samples * components * 1e-3),
        }
