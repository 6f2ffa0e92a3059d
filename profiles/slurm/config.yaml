# Needs the `slurm` extra. Copy this folder to add your site's partition and account.
executor: slurm
jobs: 100
# For the few rules that run where Snakemake itself does.
local-cores: 2
# Each retry doubles a job's memory and time.
retries: 2
# Seconds to wait for a finished job's files to show on the shared file system.
latency-wait: 120
slurm-init-seconds-before-status-checks: 10
# default-resources:
#   slurm_partition: short
#   slurm_account: my_group
