"""The 95% interval for a mean of independent samples."""

import math
from statistics import NormalDist


def student_factor(degrees: int) -> float:
    """The 97.5% point of Student's t: exact for one or two degrees, then by Fisher's expansion."""
    if degrees <= 2:
        return math.tan(0.475 * math.pi) if degrees == 1 else 0.95 * math.sqrt(2 / (1 - 0.95**2))
    z = NormalDist().inv_cdf(0.975)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return sum(term / degrees**power for power, term in enumerate(terms))


def mean_interval(n: int, total: float, total_of_squares: float) -> tuple[float, float]:
    """The mean of `n` >= 2 samples, and the half-width of its interval."""
    variance = max(n * total_of_squares - total * total, 0) / (n * (n - 1))
    return total / n, student_factor(n - 1) * math.sqrt(variance / n)


def skewed_interval(n: int, total: float, total_of_squares: float) -> tuple[float, float, float]:
    """The mean of `n` >= 2 samples, none negative and not all zero, and the two ends of its interval.

    A few large samples may carry most of the total, and then the truth is more often above the mean than
    below. So the total is taken for a Poisson count of equal lumps, as many as give the same variance,
    and its gamma quantiles come from Wilson and Hilferty's cube. With many lumps this is `mean_interval`.
    """
    mean, half = mean_interval(n, total, total_of_squares)
    factor = student_factor(n - 1)
    # Samples that all agree may still hide an outcome that comes three times in n.
    lumps = (factor * mean / (half or 3 * mean / n)) ** 2

    def quantile(shape: float, deviations: float) -> float:
        return shape * max(1 - 1 / (9 * shape) + deviations / (3 * math.sqrt(shape)), 0) ** 3

    # A few lumps also say little about how large the next could be, so only they count as degrees of freedom.
    upward = student_factor(max(min(int(total * total / total_of_squares), n - 1), 1))
    return mean, mean * quantile(lumps, -factor) / lumps, mean * quantile(lumps + 1, upward) / lumps
