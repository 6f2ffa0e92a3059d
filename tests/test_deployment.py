"""The workflow away from its checkout, and inside other Snakemake features."""

import os
import site
import sys

import yaml
from commands import BIN, ROOT, succeed

from blockpca import load_run


def test_a_wheel_runs_from_anywhere_and_writes_only_its_folder(tmp_path):
    environment, home, elsewhere = (
        tmp_path / name for name in ("environment", "home", "elsewhere")
    )
    succeed([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT)
    succeed([sys.executable, "-m", "venv", "--without-pip", environment])
    install = ["--python", environment / "bin/python", "install", "--no-deps", "--no-index"]
    succeed([sys.executable, "-m", "pip", *install, *tmp_path.glob("*.whl")])
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    home.mkdir()
    elsewhere.mkdir()
    installed = set(environment.rglob("*"))

    variables = {"PATH": os.defpath, "HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
    succeed([environment / "bin/blockpca", "run", "--out", "out"], cwd=elsewhere, env=variables)
    assert (load_run(elsewhere / "out").samples["status"] == "outlier").sum() == 4
    assert str(environment) in (elsewhere / "out/provenance.json").read_text()
    assert [path.name for path in elsewhere.iterdir()] == ["out"]
    assert [str(path.relative_to(home)) for path in home.glob("*/*")] == [".cache/blockpca"]
    assert set(environment.rglob("*")) == installed


def test_it_runs_as_a_module_on_a_file_that_another_rule_makes(tmp_path):
    (tmp_path / "Snakefile").write_text(
        f"""
rule mine:
    default_target: True
    input: "structure/pcs.tsv"

rule call_genotypes:
    output: "calls.vcf.gz"
    shell: "cp {ROOT}/resources/demo/demo.vcf.gz {{output}}"

module blockpca:
    snakefile: "{ROOT}/Snakefile"
    config: {{"genotypes": "calls.vcf.gz", "out": "structure", "pca": {{"components": 3}}}}

use rule * from blockpca as blockpca_*
"""
    )
    succeed([BIN / "snakemake", "--cores", "2"], cwd=tmp_path)
    assert (tmp_path / "structure/pcs.tsv").read_text().startswith("sample\tPC1\tPC2\tPC3\n")
    assert "Nothing to be done" in succeed([BIN / "snakemake", "--cores", "2"], cwd=tmp_path)


def test_snakemake_lint_is_clean(tmp_path):
    said = succeed([BIN / "snakemake", "--lint", "--directory", tmp_path], cwd=ROOT)
    assert "Congratulations" in said


def test_the_conda_environment_has_the_pinned_versions():
    *_, from_pip = yaml.safe_load((ROOT / "envs/blockpca.yaml").read_text())["dependencies"]
    assert set(from_pip["pip"]) <= set((ROOT / "envs/constraints.txt").read_text().split())
