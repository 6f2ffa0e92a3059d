"""What the diagnostics' tests have in common."""

import math
from statistics import NormalDist

import numpy as np

from blockpca.support.arrays import Floats, Mask

# The chance that a test flags anyone in a cohort of ordinary people.
COHORT_ERROR = 0.002
# If more of the cohort than this is unusual in one way, such samples are what the study is made of.
MAX_SHARE = 0.1
# Wherever a rule asks whether one cause explains most of something.
MAJORITY = 0.5
# Sums over fewer variants are too far from normal to test.
MIN_VARIANTS = 100
NORMAL_PER_MEDIAN_DEVIATION = 1.4826
# A median deviation from n values is as good as a standard deviation from this share of them.
MEDIAN_EFFICIENCY = 0.37


def most_outliers(max_group: int) -> int:
    """Samples that would fill over three outlying groups, of five at least, belong to the study."""
    return 3 * max(max_group, 5)


def deviation(values: Floats, *, axis: int) -> Floats:
    """The median absolute deviation, scaled to be the standard deviation of normal values."""
    centred = values - np.median(values, axis=axis, keepdims=True)
    return np.asarray(NORMAL_PER_MEDIAN_DEVIATION * np.median(np.abs(centred), axis=axis))


def limit(samples: int, skew: float = 0.0) -> float:
    """The number of deviations that marks one of so many samples.

    It is Bonferroni's, widened for `skew` (Cornish and Fisher) and for an estimated deviation (as
    for Student's t).
    """
    normal, freedom = -NormalDist().inv_cdf(COHORT_ERROR / samples), MEDIAN_EFFICIENCY * samples
    return math.sqrt(freedom * math.expm1(normal**2 / freedom)) + skew * (normal**2 - 1) / 6


def discoveries(deviates: Floats, error: float) -> Mask:
    """Which standard normal values are too high, at this false discovery rate."""
    high = np.sort(deviates[deviates > -NormalDist().inv_cdf(error)])[::-1]
    p_values = np.array([math.erfc(value / 2**0.5) / 2 for value in high.tolist()])
    passed = high[p_values <= error * np.arange(1, len(high) + 1) / len(deviates)]
    return deviates >= passed.min(initial=np.inf)
