"""Check that the cluster ran several jobs, and gave the PCs and flags of the local run."""

import subprocess
import sys

import numpy as np

from blockpca import load_run

local, cluster = map(load_run, sys.argv[1:])
states = subprocess.check_output(["squeue", "-h", "--states=all", "--format=%T"], text=True).split()
assert len(states) >= 10, states
assert set(states) <= {"COMPLETED", "COMPLETING"}, states
assert cluster.samples["status"].equals(local.samples["status"])
np.testing.assert_allclose(cluster.pcs, local.pcs, atol=1e-5)
print(f"{len(states)} SLURM jobs gave the PCs of the local run.")
