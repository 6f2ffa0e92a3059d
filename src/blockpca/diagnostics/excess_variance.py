"""Samples with more variance than the rest, as inbred ones have among outbred ones.

Each makes an eigenvalue which the sign flips keep, and which would hide any weaker structure.
"""

import numpy as np

from blockpca.diagnostics.robust import deviation
from blockpca.pca.decompose import Solver
from blockpca.pca.spectrum import Spectrum
from blockpca.support.arrays import Floats

# Above the median squared norm.
ORDINARY_DEVIATIONS = 4.0
# Of a real axis that is spread over many PCs, no more than this is left unadvised.
MOST_SPILLED = 0.1


def excess_norms(spectrum: Spectrum, removed: int) -> Floats:
    """What the `removed` PCs leave of a sample's squared norm, beyond what is ordinary (n,)."""
    left = spectrum.unexplained(slice(removed))
    ordinary = np.median(left) + ORDINARY_DEVIATIONS * deviation(left, axis=0)
    return np.asarray(left - ordinary).clip(0)


def shared_eigenvalues(spectrum: Spectrum, excess: Floats, most: int) -> Floats:
    """The leading eigenvalues, less what the samples' own `excess` adds to them."""
    return spectrum.eigenvalues[:most] - excess @ spectrum.vectors[:, :most] ** 2


def all_above(
    solver: Solver, threshold: float, removed: int, most: int, tolerance: float
) -> Spectrum:
    """Samples with an excess make a PC each, and a real one may come after all of those."""
    asked, above = removed, removed + 1
    while above > asked:
        asked, spectrum = above, solver.leading(above + 1, tolerance, resolved=False)
        above = int(np.sum(spectrum.eigenvalues[:most] > threshold))
    return spectrum


def passing(spectrum: Spectrum, excess: Floats, threshold: float, tested: slice) -> list[bool]:
    """Whether each `tested` PC passes, as far as it takes to hold every real axis.

    An axis as strong as some samples' excess is mixed into all of their PCs, and no one of those
    may pass. Taking the excess off within their span brings it out again.
    """
    above = np.flatnonzero(spectrum.eigenvalues[tested] > threshold) + tested.start
    vectors = spectrum.vectors[:, above]
    scatter = np.diag(spectrum.eigenvalues[above]) - vectors.T @ (excess[:, None] * vectors)
    passed, (values, axes) = np.diag(scatter) > threshold, np.linalg.eigh(scatter)
    enough = len(np.trim_zeros(passed, "b"))
    spilled = np.sum(axes[enough:, values > threshold] ** 2, axis=0)
    return list(map(bool, passed if np.any(spilled > MOST_SPILLED) else passed[:enough]))
