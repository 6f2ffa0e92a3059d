"""Time whole commands beside the peers that are on PATH, and print the table.

python benchmarks/speed.py [CASE ...] [--data DIR] [--cores N]

Inputs are made once in DIR, and reused by later calls.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from speed_data import FIELDS, Cohort
from speed_timing import Bench, Row, Timing

import blockpca

PCA_ONLY = [
    "ld.prune=false",
    "kinship.enabled=false",
    "outliers.refit=false",
    "report.enabled=false",
]


def fitted_alone(bench: Bench, cohort: Cohort, components: int) -> tuple[str, Timing]:
    work = f"{components} PCs of a {cohort.size} bed" + ", no structure" * (cohort.kind == "flat")
    settings = [*PCA_ONLY, f"pca.components={components}"]
    return work, bench.ours("run", cohort.file("bed"), settings=settings)


def against_pcaone(
    bench: Bench, cohort: Cohort, work: str, ours: Timing, components: int, least: float = 0.999
) -> Row:
    if not shutil.which("PCAone"):
        return Row(work, ours)
    options = ["-k", components, "-m", 2, "-n", bench.cores, "-o", "one"]
    theirs = bench.timed("PCAone", "-b", cohort.stem, *options)
    agreement = bench.agreement("one.eigvecs", real=cohort.real_pcs)
    return Row(work, ours, "PCAone -m 2", theirs, agreement, least)


def pca(bench: Bench, components: int = 10) -> Iterator[Row]:
    cohort = Cohort(bench.data, 20_000, 100_000)
    yield against_pcaone(bench, cohort, *fitted_alone(bench, cohort, components), components)


def many_pcs(bench: Bench) -> Iterator[Row]:
    """15 of the 40 are real."""
    yield from pca(bench, 40)


def plink_pca(bench: Bench) -> Iterator[Row]:
    cohort = Cohort(bench.data, 20_000, 100_000)
    work, ours = fitted_alone(bench, cohort, 10)
    theirs = bench.plink("--bfile", cohort.stem, "--maf", 0.01, "--pca", "approx", "meanimpute")
    agreement = bench.agreement("peer.eigenvec", real=cohort.real_pcs)
    yield Row(work, ours, "PLINK 2 approx", theirs, agreement, least=0.999)


def flat(bench: Bench) -> Iterator[Row]:
    cohort = Cohort(bench.data, 20_000, 100_000, "flat")
    yield against_pcaone(bench, cohort, *fitted_alone(bench, cohort, 10), 10)


def chain(bench: Bench, cohort: Cohort, form: str) -> Row:
    """A default run against PLINK 2's import, pruning, KING and the faster of its two PCAs."""
    path, as_dosages = cohort.file(form), "DS" in FIELDS.get(form, "")
    work = f"Default run, {cohort.size} {form}" + ", 9 in 10 rare" * (cohort.kind == "genomes")
    ours = bench.ours("run", path, settings=["input.field=DS"] * as_dosages)
    if form == "hmp.txt":
        return Row(work, ours)
    source: list[object] = ["--bfile" if form == "bed" else "--pfile", cohort.stem]
    theirs = Timing(0, 0)
    if form not in ("bed", "pgen"):
        imports = {
            "bcf": ["--bcf", path],
            "bgen": ["--bgen", path, "ref-first", "--sample", path.with_suffix(".sample")],
        }
        read = imports.get(form, ["--vcf", path, *["dosage=DS"] * as_dosages])
        theirs += bench.plink(*read, "--make-pgen")
        source = ["--pfile", "peer"]
    theirs += bench.plink(*source, "--maf", 0.01, "--indep-pairwise", "500kb", 0.2)
    source += ["--extract", "peer.prune.in"]
    theirs += bench.plink(*source, "--king-cutoff", 0.0884)
    # PLINK refuses a PCA with a frequency under a quarter of 1 / sqrt(n).
    source += ["--maf", 0.26 * cohort.samples**-0.5]
    source += ["--keep", "peer.king.cutoff.in.id", "--pca", "meanimpute"]
    # Each of its PCAs is far the slower on the other side of these sizes.
    fitting = bench.plink(*source, *["approx"] * (cohort.samples >= 8000))
    if 2000 < cohort.samples < 8000:
        rival = bench.plink(*source, "approx", within=fitting.seconds)
        fitting = min(fitting, rival, key=lambda timing: timing.seconds)
    theirs += fitting
    agreement = bench.agreement("peer.eigenvec", real=cohort.real_pcs)
    # The two prune differently, so the PCs are near each other, not equal.
    return Row(work, ours, "PLINK 2 chain", theirs, agreement, least=0.9)


def genomes(bench: Bench) -> Iterator[Row]:
    yield chain(bench, Cohort(bench.data, 500, 5_000_000, "genomes"), "vcf.gz")


def imputed(bench: Bench) -> Iterator[Row]:
    yield chain(bench, Cohort(bench.data, 4_000, 100_000), "imputed.vcf.gz")


def bgen(bench: Bench) -> Iterator[Row]:
    yield chain(bench, Cohort(bench.data, 4_000, 100_000), "bgen")


def small(bench: Bench) -> Iterator[Row]:
    yield chain(bench, Cohort(bench.data, 3_000, 40_000), "bed")


def many_samples(bench: Bench) -> Iterator[Row]:
    yield chain(bench, Cohort(bench.data, 10_000, 200_000), "vcf.gz")


def many_variants(bench: Bench) -> Iterator[Row]:
    yield chain(bench, Cohort(bench.data, 2_504, 1_000_000), "vcf.gz")


def scaling(bench: Bench) -> Iterator[Row]:
    for samples in (10_000, 100_000):
        bed = Cohort(bench.data, samples, 100_000).file("bed")
        yield Row(f"Default run, {samples:,} x 100,000 bed", bench.ours("run", bed))


def biobank(bench: Bench) -> Iterator[Row]:
    """A default run against PCAone's PCA alone. Our row comes first, since the peer takes long."""
    cohort = Cohort(bench.data, 500_000, 50_000, "biobank")
    work = f"Default run, {cohort.size} bed, 20,000 siblings"
    ours = bench.ours("run", cohort.file("bed"))
    yield Row(work, ours)
    if shutil.which("PCAone"):
        yield against_pcaone(bench, cohort, work, ours, 10, least=0.9)


def one_core(bench: Bench) -> Iterator[Row]:
    """Whole runs, and their stages that take one core 5 s or more."""
    rules = ["convert_chunk", "prune_variants", "find_relatives", "fit_blocks", "refine_pca"]
    for samples, variants, form in ((10_000, 200_000, "vcf.gz"), (100_000, 100_000, "bed")):
        path = Cohort(bench.data, samples, variants).file(form)
        (ours, *parts), (alone, *parts_alone) = (
            [bench.ours("run", path, cores=cores), *map(bench.stage, rules)]
            for cores in (bench.cores, 1)
        )
        yield Row(f"Default run, {samples:,} x {variants:,} {form}", ours, "One core", alone)
        for rule, stage, stage_alone in zip(rules, parts, parts_alone, strict=True):
            if stage_alone.seconds >= 5:
                yield Row(f"`{rule}`", stage, "One core", stage_alone)


def stages(bench: Bench) -> Iterator[Row]:
    """Pruning, kinship and the report, as jobs of a default run."""
    for samples, variants in ((3_000, 40_000), (20_000, 100_000)):
        cohort, size = Cohort(bench.data, samples, variants), f"{samples:,} x {variants:,} bed"
        bench.ours("run", cohort.file("bed"))
        source = ["--bfile", cohort.stem]
        theirs = bench.plink(*source, "--maf", 0.01, "--indep-pairwise", "500kb", 0.2)
        yield Row(f"Pruning, {size}", bench.stage("prune_variants"), "PLINK 2", theirs)
        theirs = bench.plink(*source, "--extract", "peer.prune.in", "--king-cutoff", 0.0884)
        yield Row(f"Kinship, {size}", bench.stage("find_relatives"), "PLINK 2", theirs)
        yield Row(f"The report, {size}", bench.stage("write_report"))


def demo(bench: Bench) -> Iterator[Row]:
    yield Row("The demo", bench.ours("run"))
    empty = str(bench.scratch / "cache")
    yield Row(
        "The demo, compiling its kernels",
        bench.ours("run", NUMBA_CACHE_DIR=empty, XDG_CACHE_HOME=empty),
    )


def formats(bench: Bench) -> Iterator[Row]:
    for form in ("bed", "pgen", "vcf.gz", "bcf", "depth.vcf.gz", "ds.vcf.gz", "hmp.txt"):
        yield chain(bench, Cohort(bench.data, 3_000, 40_000), form)


def commands(bench: Bench) -> Iterator[Row]:
    """`convert` and `project`, small and large."""
    for samples, variants in ((3_000, 40_000), (10_000, 100_000)):
        cohort, size = Cohort(bench.data, samples, variants), f"{samples:,} x {variants:,} bed"
        bed, source = cohort.file("bed"), ["--bfile", cohort.stem]
        theirs = bench.plink(*source, "--export", "Av")
        yield Row(
            f"`convert`, {size}", bench.ours("convert", bed), "PLINK 2 export, not gzipped", theirs
        )
        bench.ours("run", bed)
        shutil.copy(bench.out / "model.npz", bench.scratch)
        scoring = [
            "--score",
            bench.out / "loadings.tsv.gz",
            3,
            5,
            "header-read",
            "variance-standardize",
        ]
        theirs = bench.plink(*source, *scoring, "--score-col-nums", "7-16")
        yield Row(
            f"`project`, {size}", bench.ours("project", "model.npz", bed), "PLINK 2 score", theirs
        )


def features(bench: Bench) -> Iterator[Row]:
    """Each by the command and by plain Snakemake, and the results loaded in Python."""
    for samples, variants in ((800, 25_000), (12_000, 120_000)):
        cohort = Cohort(bench.data, samples, variants)
        bed, model = str(cohort.file("bed")), str(bench.scratch / "model.npz")
        sheet, traits = map(str, cohort.sheets())
        for feature, command, settings in (
            ("Default run", "run", {}),
            ("Missing calls modelled", "run", {"pca.missing": "model"}),
            ("A sheet and phenotypes", "run", {"samples": sheet, "phenotypes": traits}),
            ("`pca.loco`", "run", {"pca.loco": True}),
            ("`reference.model`", "run", {"reference.model": model}),
            ("`groups.by`, four groups", "run", {"samples": sheet, "groups.by": "population"}),
            ("`project`", "project", {"project.model": model}),
            ("`convert`", "convert", {}),
        ):
            inputs = [model, bed] if command == "project" else [bed]
            ours = bench.ours(command, *inputs, settings=[f"{k}={v}" for k, v in settings.items()])
            if "phenotypes" in settings:
                shutil.copy(bench.out / "model.npz", model)
                loading = "import blockpca; blockpca.load_run('out').dosages()"
                yield Row(f"`load_run`, {cohort.size}", bench.timed(sys.executable, "-c", loading))
            target = "convert" if command == "convert" else "all"
            plain = bench.snakemake(target, settings | {"genotypes": bed})
            yield Row(f"{feature}, {cohort.size}", ours, "Plain Snakemake", plain)


def smartpca(bench: Bench) -> Iterator[Row]:
    """PCA with outlier rounds. smartpca stops at its first round, as it finds nobody."""
    # What Debian puts on PATH under this name is a wrapper with other options.
    program = shutil.which("smartpca", path="/usr/lib/eigensoft") or shutil.which("smartpca")
    if not program:
        return
    bed = Cohort(bench.data, 3_000, 40_000).file("bed")
    (bench.scratch / "all.fam").write_text(bed.with_suffix(".fam").read_text().replace("-9", "1"))
    names = {"genotypename": bed, "snpname": bed.with_suffix(".bim"), "indivname": "all.fam"}
    names |= {"evecoutname": "smart.evec", "evaloutname": "smart.eval", "numthreads": bench.cores}
    (bench.scratch / "par").write_text("".join(f"{key}: {value}\n" for key, value in names.items()))
    ours = bench.ours("run", bed, settings=["ld.prune=false", "kinship.enabled=false"])
    yield Row(
        "PCA and outliers, 3,000 x 40,000 bed",
        ours,
        "smartpca",
        bench.timed(program, "-p", "par"),
    )


MAIN = (genomes, imputed, bgen, small, many_pcs, pca, many_variants, many_samples)
OTHERS = (plink_pca, flat, scaling, demo, one_core, formats, stages, commands, features, smartpca)
CASES: dict[str, Sequence[Callable[[Bench], Iterator[Row]]]] = {
    "main": MAIN,
    # The biobank takes an hour and 20 GB of disk, so it runs only by name.
    "all": (*MAIN, *OTHERS),
    **{case.__name__: [case] for case in (*MAIN, *OTHERS, biobank)},
}


def describe_machine(cores: int) -> None:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"blockpca {blockpca.__version__} on {cores} cores of {processor[1] if processor else '?'}"
    )
    for peer, option in (("plink2", "--version"), ("PCAone", "--help")):
        if shutil.which(peer):
            said = subprocess.run([peer, option], capture_output=True, text=True)
            print(
                next(
                    line for line in said.stdout.splitlines() if re.search(r"\d\.\d", line)
                ).strip()
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--data", type=Path, default=Path(__file__).parent / "data")
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    if not shutil.which("plink2"):
        sys.exit("plink2 must be on PATH: it is the main peer, and exports the VCF inputs.")
    describe_machine(options.cores)
    print("\n| Work | blockpca | Memory | Disk | Peer | Its time | Ratio | CPU ratio | Agreement |")
    print("|---|--:|--:|--:|---|--:|--:|--:|--:|")
    options.data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.data) as scratch:
        bench = Bench(options.data.resolve(), Path(scratch).resolve(), options.cores)
        # Fills the compile cache for every kernel that the cases use.
        for form in ("vcf.gz", "bcf", "bgen", "hmp.txt", "bed"):
            warming = Cohort(bench.data, 2_100, 1_000).file(form)
            bench.ours("run" if form in ("bed", "bgen") else "convert", warming)
        bench.ours("run", Cohort(bench.data, 500, 20_000, "genomes").file("vcf.gz"))
        disagreeing = []
        for case in (case for name in options.cases or ["main"] for case in CASES[name]):
            for row in case(bench):
                print(row, flush=True)
                disagreeing += [row.work] * row.disagrees
    if disagreeing:
        sys.exit(f"The PCs disagree with the peer's in: {'; '.join(disagreeing)}.")


if __name__ == "__main__":
    main()
