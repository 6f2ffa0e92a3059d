"""One module per workflow rule: work files in, work files out."""
