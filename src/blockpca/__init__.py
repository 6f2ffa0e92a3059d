"""Exact, block-parallel PCA of genotypes, with explained outlier calls."""

__version__ = "0.1.0"
