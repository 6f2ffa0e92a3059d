# The default scheduler starts a solver for every round of jobs.
scheduler: greedy
# blockpca holds a lock of its own, which ends with the process. So a killed run just resumes.
nolock: true
rerun-incomplete: true
