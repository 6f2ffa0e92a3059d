# blockpca: exact PCs and explained outlier flags from genotypes.
# With no config it analyses the simulated demo cohort. docs/settings.md lists the settings.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# A clone runs its own code, installed or not.
if (source := Path(str(workflow.current_basedir)) / "src").is_dir():
    sys.path.insert(0, str(source))


include: "workflow/rules/common.smk"
include: "workflow/rules/convert.smk"
include: "workflow/rules/provenance.smk"


if SETTINGS["project"]["model"]:

    include: "workflow/rules/project.smk"

else:

    include: "workflow/rules/select.smk"
    include: "workflow/rules/pca.smk"
    include: "workflow/rules/results.smk"


rule all:
    """Everything of `blockpca run`, or of `blockpca project` if a model is set."""
    default_target: True
    input:
        final_results(),
        FOUNDATIONS,


rule convert:
    """Stop at the dosage matrix."""
    input:
        OUT / folder.DOSAGES,
        FOUNDATIONS,


onstart:
    start_run()


onsuccess:
    close_run(failed=False)


onerror:
    close_run(failed=True)
