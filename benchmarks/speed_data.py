"""The simulated inputs of speed.py. Each is made once and kept."""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pysam import BGZFile

from blockpca.genotypes import simulate

# Each kind's demes and continents, and the range of the demes' Fst.
POPULATIONS = {
    "demes": (16, 4, (0.003, 0.012)),
    "flat": (1, 1, (0.003, 0.003)),
    "genomes": (16, 4, (0.003, 0.012)),
    "biobank": (4, 1, (0.001, 0.004)),
}
MISSING_SHARE = 0.005
LEAST_LINKED = 10
RECORDS_PER_COMMON = 10
GENOME_SPACING_BP = 600
SIBLING_SHARE = 0.04
FIELDS = {"depth.vcf.gz": "GT:AD:DP:GQ:PL", "ds.vcf.gz": "DS", "imputed.vcf.gz": "GT:DS"}


def _plink(*words: object) -> None:
    subprocess.run(["plink2", "--silent", *map(str, words)], check=True)


@dataclass(frozen=True)
class Cohort:
    """Haplotype blocks and 0.5% missing calls.

    In `genomes`, nine records in ten are rare. In `biobank`, one sample in 25 is another's sibling.
    """

    folder: Path
    samples: int
    variants: int
    kind: str = "demes"

    @property
    def stem(self) -> Path:
        return self.folder / f"{self.kind}_{self.samples}x{self.variants}"

    @property
    def size(self) -> str:
        return f"{self.samples:,} x {self.variants:,}"

    @property
    def real_pcs(self) -> int:
        """Those that stand clear of noise and of each other. 500 samples tell only continents."""
        demes, continents, _ = POPULATIONS[self.kind]
        return (continents if self.kind == "genomes" else demes) - 1

    def batches(self) -> Iterator[simulate.Dosages]:
        demes, continents, fst = POPULATIONS[self.kind]
        common = self.variants // (RECORDS_PER_COMMON if self.kind == "genomes" else 1)
        design = simulate.Design(
            np.eye(demes)[np.arange(self.samples) % demes],
            common,
            fst=np.geomspace(*fst, demes),
            continents=continents,
            # Denser variants share a haplotype block with more neighbours.
            linked=max(LEAST_LINKED, common // 20_000),
            missing=MISSING_SHARE,
            seed=self.samples + self.variants,
            siblings=int(SIBLING_SHARE * self.samples) if self.kind == "biobank" else 0,
        )
        batches = simulate.dosage_batches(design)
        return self._among_rare(batches) if self.kind == "genomes" else batches

    def _among_rare(self, batches: Iterator[simulate.Dosages]) -> Iterator[simulate.Dosages]:
        """A rare variant has k carriers with a chance of 1/k, up to a frequency of 1%."""
        random = np.random.default_rng(0)
        carriers = np.arange(1, self.samples // 50)
        for common in batches:
            rows = np.zeros((len(common) * RECORDS_PER_COMMON, self.samples), np.int8)
            counts = random.choice(carriers, len(rows), p=1 / carriers / np.sum(1 / carriers))
            carried = np.arange(len(rows)).repeat(counts)
            rows[carried, random.integers(0, self.samples, len(carried))] = 1
            gaps = random.integers(0, rows.size, int(MISSING_SHARE * rows.size))
            rows.ravel()[gaps] = simulate.MISSING
            rows[np.sort(random.choice(len(rows), len(common), replace=False))] = common
            yield rows

    def _loci(self) -> list[tuple[str, int]]:
        loci = simulate.even_loci(self.variants)
        if self.kind == "biobank":
            # So many samples would show a haplotype block that spans two chromosomes, as a PC.
            starts = simulate.even_loci(self.variants // LEAST_LINKED)
            offsets = [step * simulate.SPACING_BP for step in range(LEAST_LINKED)]
            return [(chrom, LEAST_LINKED * pos + by) for chrom, pos in starts for by in offsets]
        if self.kind != "genomes":
            return loci
        shifts = np.random.default_rng(0).integers(0, GENOME_SPACING_BP, len(loci)).tolist()
        return [
            (chrom, position // simulate.SPACING_BP * GENOME_SPACING_BP + shift)
            for (chrom, position), shift in zip(loci, shifts, strict=True)
        ]

    def sheets(self) -> tuple[Path, Path]:
        """A sample sheet with each one's continent and plate, and two phenotypes."""
        numbers, random = np.arange(self.samples), np.random.default_rng(0)
        names = pd.Index(simulate.sample_names(self.samples), name="sample")
        tables = {
            "sheet": {"population": numbers % POPULATIONS[self.kind][1], "plate": numbers // 96},
            "traits": {"height": random.normal(size=len(names)), "case": numbers % 3 // 2},
        }
        for kind, columns in tables.items():
            pd.DataFrame(columns, names).to_csv(f"{self.stem}.{kind}.csv")
        return Path(f"{self.stem}.sheet.csv"), Path(f"{self.stem}.traits.csv")

    def file(self, form: str) -> Path:
        """`form` is the file's ending: bed, pgen, vcf.gz, bcf, bgen, hmp.txt, or one of FIELDS."""
        path = Path(f"{self.stem}.{form}")
        made = Path(f"{path}.made")
        if not made.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._write(path, form)
            made.touch()
        # So that whichever side runs first does not pay for the disk.
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
        return path

    def _write(self, path: Path, form: str) -> None:
        names, loci = simulate.sample_names(self.samples), self._loci()
        exports = {
            "pgen": ["--make-pgen"],
            "vcf.gz": ["--export", "vcf", "bgz", "id-paste=iid"],
            "bcf": ["--export", "bcf", "id-paste=iid"],
        }
        if form == "bed":
            simulate.write_bed(path, self.batches(), names, loci)
        elif form in exports:
            source = ["--bfile", self.file("bed").with_suffix("")]
            _plink(*source, *exports[form], "--out", self.stem)
        elif form == "bgen":
            # Unphased, as biobanks give it.
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                source = ["--vcf", self.file("imputed.vcf.gz"), "dosage=DS"]
                _plink(*source, "--make-pgen", "erase-phase", "--out", f"{scratch}/c")
                export = ["--export", "bgen-1.2", "bits=8", "ref-first"]
                _plink("--pfile", f"{scratch}/c", *export, "--out", self.stem)
        elif form == "hmp.txt":
            self._write_hapmap(path, names, loci)
        else:
            self._write_rich_vcf(path, names, loci, FIELDS[form])

    def _write_hapmap(self, path: Path, names: list[str], loci: list[tuple[str, int]]) -> None:
        fixed = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode"
        calls = np.array([b"\tAA", b"\tAG", b"\tGG", b"\tNN"])
        rows = (row for batch in self.batches() for row in calls[batch])
        with path.open("wb") as file:
            file.write("\t".join([*fixed.split(), *names]).encode() + b"\n")
            for i, ((chrom, pos), row) in enumerate(zip(loci, rows, strict=True)):
                file.write((f"v{i}\tA/G\t{chrom}\t{pos}\t+" + "\tNA" * 6).encode())
                file.write(row.tobytes() + b"\n")

    def _write_rich_vcf(
        self, path: Path, names: list[str], loci: list[tuple[str, int]], keys: str
    ) -> None:
        """Each call is one of 40 spellings of its dosage, so that the text is not too regular."""

        def spelling(dosage: int, noise: int) -> str:
            if dosage == simulate.MISSING:
                return {"DS": ".", "GT:DS": ".|.:."}.get(keys, "./.:0,0:0:.:0,0,0")
            if "DS" in keys:
                guess = ["0|0:", "0|1:" if noise % 2 else "1|0:", "1|1:"][dosage]
                return guess * ("GT" in keys) + f"{round(abs(dosage - noise**2 / 5000), 3):g}"
            depth, likelihoods = 8 + noise, [3 * (8 + noise) * abs(dosage - k) for k in range(3)]
            reads = f"{depth - depth * dosage // 2},{depth * dosage // 2}"
            call = ["0/0", "0/1", "1/1"][dosage]
            return f"{call}:{reads}:{depth}:{min(99, 3 * depth)}:{','.join(map(str, likelihoods))}"

        spellings = np.array([[spelling(d, k) for k in range(40)] for d in (0, 1, 2, -1)], object)
        kinds = {"GT": "1,Type=String", "AD": "R,Type=Integer", "DP": "1,Type=Integer"}
        kinds |= {"GQ": "1,Type=Integer", "PL": "G,Type=Integer", "DS": "A,Type=Float"}
        fields = {key: kinds[key] for key in keys.split(":")}
        header = ["##fileformat=VCFv4.2"]
        header += [
            f'##FORMAT=<ID={key},Number={kind},Description="">' for key, kind in fields.items()
        ]
        header += ["\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names]), ""]
        random = np.random.default_rng(0)
        rows = (
            row
            for batch in self.batches()
            for row in spellings[batch, random.integers(0, 40, batch.shape)]
        )
        with BGZFile(str(path), "wb", None) as file:
            file.write("\n".join(header).encode())
            for i, ((chrom, pos), row) in enumerate(zip(loci, rows, strict=True)):
                start = f"{chrom}\t{pos}\tv{i}\tA\tG\t.\tPASS\t.\t{keys}"
                file.write("\t".join([start, *row.tolist()]).encode() + b"\n")
