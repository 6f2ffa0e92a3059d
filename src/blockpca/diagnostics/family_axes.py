"""Telling distant relatives from a small foreign group, since either lies apart on a narrow axis.

Relatives make it of their ordinary variation, and lie no farther from their cluster for it. Drift
adds at least half of what a group shares to its members' squared distances.
"""

import numpy as np

from blockpca.diagnostics.robust import MAJORITY, MAX_SHARE, deviation
from blockpca.diagnostics.subjects import Subjects
from blockpca.support.arrays import Integers, Mask


def along_family_axes(subjects: Subjects, samples: Integers, clusters: Integers) -> Mask:
    """Which subjects lie apart from their `clusters` (k, width) only as relatives do."""
    values = subjects.fit.spectrum.eigenvalues[subjects.components]
    scores = subjects.scores[: subjects.fitted]
    left = subjects.norms[: subjects.fitted] - np.sum(scores**2, axis=1)
    spread = float(deviation(left, axis=0))

    def is_family(sample: int, cluster: Integers) -> bool:
        # Narrow PCs are near ties, and mix families with foreigners. So each has its own axis.
        turn = (subjects.scores[sample] - np.median(scores[cluster], axis=0)) / np.sqrt(values)
        turn /= max(float(np.linalg.norm(turn)), 1e-12)
        squares, variance = (scores @ (turn / np.sqrt(values))) ** 2, turn**2 @ values
        if squares @ squares * MAX_SHARE * len(squares) <= 1:
            return False
        # A weak axis spreads over everyone. Fourth powers single out those who make it.
        weights = squares**2 / (squares @ squares)
        members, usual = 1 / (weights @ weights), np.median(left[cluster])
        heavy = weights >= weights.mean()
        distances = left[heavy] + variance * squares[heavy]
        own = np.quantile(distances, 0.5, weights=weights[heavy], method="inverted_cdf")
        # In doubt it is a family, whose members stay and are adjusted for.
        excess = own - usual - 2 * spread / np.sqrt(members)
        return bool(excess < MAJORITY**2 * (variance - usual) / members)

    return np.fromiter(map(is_family, samples.tolist(), clusters), np.bool_, len(samples))
