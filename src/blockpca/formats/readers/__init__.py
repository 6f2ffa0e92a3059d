"""Genotype files of every format, read in batches. `detect.open_source` is the way in."""
