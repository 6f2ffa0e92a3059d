"""Influence by deleting each row and fitting again."""

import numpy as np


def axes(table):
    """Eigenvalues and eigenvectors (p, rank) of the covariance."""
    _, lengths, rows = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)
    return lengths**2 / (len(table) - 1), rows.T


def refit_influence(table, chosen):
    """The four measures, under the names of `Influence`; components count from 0."""
    steps, chosen = len(table) - 1, list(chosen)
    centred = table - table.mean(axis=0)
    values, vectors = (part[..., chosen] for part in axes(table))
    span = np.linalg.qr(centred @ vectors)[0]
    found = []
    for row in range(len(table)):
        new_values, new = (part[..., chosen] for part in axes(np.delete(table, row, axis=0)))
        new_span = np.linalg.qr(centred @ new)[0]
        new = new * np.copysign(1, np.sum(new * vectors, axis=0))
        found.append(
            (
                steps**2 * np.sum((new_span - span @ (span.T @ new_span)) ** 2) / len(chosen),
                steps**2 * np.sum((new - vectors @ (vectors.T @ new)) ** 2) / len(chosen),
                steps * (values - new_values),
                steps * np.linalg.norm(new - vectors, axis=0),
            )
        )
    names = ("scores", "subspace", "eigenvalues", "eigenvectors")
    return dict(zip(names, map(np.array, zip(*found, strict=True)), strict=True))
