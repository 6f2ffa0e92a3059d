"""The decoders against htslib on generated files, and under fuzzing with bounds checks."""

import os
import subprocess
import sys
from pathlib import Path

from genotype_files import assert_equals_htslib, bcf_content, bgzipped, cohort_of, vcf_text, write
from hypothesis import given, settings
from hypothesis import strategies as st


def generated_call(random, keys, alts, ploidies):
    ploidy = random.choice(ploidies)
    alleles = random.choices([".", *map(str, range(alts + 1))], [1] + [6] * (alts + 1), k=ploidy)
    highest = ploidy if "GT" in keys else 2
    dosage = random.uniform(0, highest)
    values = {
        "GT": random.choice("/|").join(alleles),
        "DP": random.choice(["0", "0", ".", "7", "10", "300", "70000"]),
        "AD": ",".join(str(random.randrange(10 ** random.randrange(9))) for _ in range(alts + 1)),
        "PL": ",".join(["1000"] * random.randrange(1, 16)),
        "DS": random.choice([".", "0", f"{dosage:.3f}", f"{dosage:.2e}", repr(dosage)]),
    }
    kept = random.choice([len(keys)] * 4 + [random.randrange(len(keys)) + 1])
    return ":".join(values[key] for key in keys[:kept])


@st.composite
def generated_vcfs(draw):
    random = draw(st.randoms(use_true_random=True))
    samples = draw(st.integers(1, 70))
    rows = [["1", 1, ".", "A", "G", ".", ".", ".", "GT:DS", *["0/1:1"] * samples]]
    for _ in range(draw(st.integers(0, 15))):
        alts = random.choice([0, 1, 1, 1, 1, 2, 11])
        keys = random.choice([["GT"]] * 4 + [[]])
        keys = keys + random.sample(["DP", "AD", "PL", "DS"], random.randint(0, 4) if keys else 4)
        ploidies = random.choice([[2], [2], [1, 2], [4], [1, 2, 3, 6, 7, 17]])
        site = [random.choice("12X"), random.randint(1, 9), random.choice([".", "rs1" * 30]), "A"]
        alt = ",".join("G" * (i + 1) for i in range(alts)) or "."
        site += [alt, ".", random.choice([".", "PASS", "PASS", "q10"]), ".", ":".join(keys)]
        rows.append(site + [generated_call(random, keys, alts, ploidies) for _ in range(samples)])
    return vcf_text([f"s{i}" for i in range(samples)], rows, contigs="X21")


@settings(max_examples=80)
@given(
    generated_vcfs(), st.sampled_from(["auto", "GT", "DS"]), st.integers(1, 4), st.integers(20, 999)
)
def test_the_decoders_agree_with_htslib(tmp_path_factory, text, field, shards, block):
    folder = tmp_path_factory.mktemp("generated")
    path = write(folder / "c.vcf", text)
    for content in text.encode(), bcf_content(path):
        packed = write(folder / "c.gz", bgzipped(content, block))
        assert_equals_htslib(cohort_of(packed, folder, shards=shards, field=field), path, field)


def test_no_input_makes_a_decoder_leave_its_arrays_or_hang(tmp_path):
    checked = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_OPT": "0",
        "NUMBA_CACHE_DIR": str(tmp_path / "numba"),
    }
    command = [sys.executable, Path(__file__).with_name("fuzz_decoders.py"), tmp_path, "1400"]
    subprocess.run(command, env=os.environ | checked, check=True, timeout=900)
