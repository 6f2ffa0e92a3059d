"""Whether the calls (members, variants) of a group can be those of diploid siblings.

Where two siblings are opposite homozygotes, their common parent is heterozygous. So each other
sibling is heterozygous there by the toss of a coin, whatever its other parent.
"""

import numpy as np

from blockpca.selection.sample_planes import call_counts, count_pairs, unpacked
from blockpca.support.arrays import Floats, Integers

# Among polyploids it is over 0.7.
MOST_HETS_BETWEEN = 0.65
# What a few percent of miscalls make. The F1s of two breeds have 0.04 or more.
MOST_AGREEMENT = 0.02
# Of the pairs' opposite homozygotes: 0.1 in a sibship or a cross, and over 0.3 in a pedigree.
MOST_VARIATION = 0.2
STRETCHES = 32


def polyploid(planes: Integers) -> bool:
    # The middle generation of a pedigree is often heterozygous there, but the others are not.
    return bool(np.quantile(hets_between(unpacked(planes)), 0.25) > MOST_HETS_BETWEEN)


def without_common_parent(planes: Integers) -> bool:
    """Whether all pairs are alike, as in a sibship or a population, and it is no sibship."""
    counts = count_pairs(planes, *np.triu_indices(len(planes), 1))
    opposite = counts.opposite / counts.shared.clip(1)
    correlation, error = agreement(unpacked(planes))
    alike = opposite.std() < MOST_VARIATION * opposite.mean()
    return bool(alike and correlation > MOST_AGREEMENT + 2 * error)


def hets_between(calls: Integers) -> Floats:
    """How often each member is heterozygous where two others are opposite homozygotes."""
    low, het, high = (calls == dosage for dosage in range(3))
    opposite = (low.sum(axis=0) - low) * (high.sum(axis=0) - high) * (low | het | high)
    return np.asarray(np.sum(opposite * het, axis=1) / np.maximum(opposite.sum(axis=1), 1))


def agreement(calls: Integers) -> tuple[float, float]:
    """The correlation of two members' tosses, which is 0 for siblings, and its standard error.

    Opposite homozygotes without any heterozygote are taken for a miscall. That leaves out some
    tosses that all agree, which is allowed for.
    """
    low, het, high = 1.0 * call_counts(calls)
    weight, rest = low * high * (het > 0), low + het + high - 2
    products, pairs = weight * ((2 * het - rest) ** 2 - rest), weight * rest * (rest - 1)
    products += pairs / (2**rest - 1).clip(1)
    total = max(pairs.sum(), 1)
    correlation = products.sum() / total
    # Linked variants share their tosses.
    parts = [part.sum() for part in np.array_split(products - correlation * pairs, STRETCHES)]
    return float(correlation), float(np.linalg.norm(parts) / total)
