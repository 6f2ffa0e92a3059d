"""Timing a whole command, and a row of speed.py's table."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import blockpca
from blockpca.workflow import ROOT

BIN = Path(sys.executable).parent
TIMED_OUT = 124
# Some machines pin OpenBLAS to a slow kernel, which would handicap either side.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float  # of the largest process
    cpu_seconds: float = 0
    disk_gigabytes: float = 0  # of the results folder

    def __add__(self, other: "Timing") -> "Timing":
        gigabytes = max(self.gigabytes, other.gigabytes)
        return Timing(self.seconds + other.seconds, gigabytes, self.cpu_seconds + other.cpu_seconds)


@dataclass(frozen=True)
class Row:
    work: str
    ours: Timing
    peer: str = ""
    theirs: Timing | None = None
    agreement: float | None = None
    least: float = 0  # what the agreement must reach

    @property
    def disagrees(self) -> bool:
        return self.agreement is not None and self.agreement < self.least

    def __str__(self) -> str:
        ours, theirs = self.ours, self.theirs
        cells = [self.work, f"{ours.seconds:.1f} s"]
        cells += [
            f"{size:.2f} GB" if size else "" for size in (ours.gigabytes, ours.disk_gigabytes)
        ]
        cells += [self.peer, "", "", "", f"{self.agreement:.4f}" if self.agreement else ""]
        if theirs:
            cells[5:7] = f"{theirs.seconds:.1f} s", f"{theirs.seconds / ours.seconds:.1f}x"
        if theirs and ours.cpu_seconds:
            cells[7] = f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}x"
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    cores: int

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def timed(self, *words: object, **variables: str) -> Timing:
        environment = {key: value for key, value in os.environ.items() if key not in UNSET}
        os.sync()
        # GNU time, since a child of this process would inherit its peak memory.
        measured = ["time", "--format", "%e %M %U %S", "--output", "usage", *map(str, words)]
        with (self.scratch / "log").open("w+") as log:
            done = subprocess.run(
                measured, stdout=log, stderr=log, cwd=self.scratch, env=environment | variables
            )
        if words[0] == "timeout" and done.returncode == TIMED_OUT:
            return Timing(np.inf, 0)
        if done.returncode:
            sys.exit(f"{words} failed:\n{(self.scratch / 'log').read_text()[-2000:]}")
        seconds, kilobytes, *cpu = map(float, (self.scratch / "usage").read_text().split())
        return Timing(seconds, kilobytes / 1e6, sum(cpu))

    def ours(
        self, *words: object, settings: Sequence[str] = (), cores: int = 0, **variables: str
    ) -> Timing:
        shutil.rmtree(self.out, ignore_errors=True)
        options = [
            "--out",
            self.out,
            "--cores",
            cores or self.cores,
            *(f"--set={s}" for s in settings),
        ]
        timing = self.timed(BIN / "blockpca", *words, *options, **variables)
        size = sum(path.stat().st_size for path in self.out.rglob("*"))
        return replace(timing, disk_gigabytes=size / 1e9)

    def snakemake(self, target: str, settings: dict[str, object]) -> Timing:
        shutil.rmtree(self.out, ignore_errors=True)
        (self.scratch / "config.json").write_text(json.dumps(settings | {"out": str(self.out)}))
        options = ["--snakefile", ROOT / "Snakefile", "--configfile", "config.json"]
        return self.timed(BIN / "snakemake", target, "--cores", self.cores, *options)

    def stage(self, rule: str) -> Timing:
        """From the start of a rule's first job to the end of its last, in our latest run."""
        files = (self.out / ".snakemake/metadata").iterdir()
        jobs = [job for file in files if (job := json.loads(file.read_text()))["rule"] == rule]
        return Timing(
            max(job["endtime"] for job in jobs) - min(job["starttime"] for job in jobs), 0
        )

    def plink(self, *words: object, within: float = 0) -> Timing:
        """With `within`, it is stopped after so many seconds, and then took for ever."""
        limit = ["timeout", within] if within else []
        return self.timed(*limit, "plink2", "--threads", self.cores, *words, "--out", "peer")

    def agreement(self, file: str, *, real: int) -> float | None:
        """The worst cosine between one of our `real` leading PCs and the span of the peer's."""
        theirs = pd.read_csv(self.scratch / file, sep=r"\s+", header=0 if "peer" in file else None)
        pcs = blockpca.load_run(self.out).pcs
        # PLINK names its samples and may leave some out. PCAone has all, in order.
        if names := [column for column in ("#IID", "IID") if column in theirs]:
            pcs, theirs = pcs.loc[theirs[names[0]]], theirs.filter(like="PC")
        ours, span = pcs.to_numpy()[:, : min(real, theirs.shape[1])], np.linalg.qr(theirs)[0]
        cosines = np.linalg.norm(span.T @ ours, axis=0) / np.linalg.norm(ours, axis=0)
        return float(cosines.min()) if real else None
