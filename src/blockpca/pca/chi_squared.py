"""Chi-squared quantiles without SciPy, whose import would slow every job."""


def mean_square_quantile(freedom: float, deviates: float) -> float:
    """Of chi-squared over its degrees of freedom, at a normal quantile (Wilson and Hilferty)."""
    variance = 2 / (9 * freedom)
    return float((1 - variance + deviates * variance**0.5) ** 3)
