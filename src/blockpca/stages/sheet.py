"""The sample sheet, read early so that a mistake in it stops the run before the fit."""

import json
from pathlib import Path

import numpy as np

from blockpca import records
from blockpca.formats.sheets import Sheet, read_sample_sheet
from blockpca.genotypes.cohort import Samples


def run(*, cohort: str, samples: str, sheet: str) -> None:
    read = read_sample_sheet(samples, records.load(cohort, Samples, "samples"))
    Path(sheet).write_text(json.dumps(vars(read), default=np.ndarray.tolist))


def saved_sheet(paths: list[str]) -> Sheet:
    """The sheet that `run` saved, or an empty one if there is no path."""
    if not paths:
        return Sheet({}, None, [])
    saved = json.loads(Path(paths[0]).read_text())
    columns = {title: np.array(cells, dtype=object) for title, cells in saved["columns"].items()}
    return Sheet(**saved | {"columns": columns})
