"""Means with 95% intervals. Episodes are taken to be independent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..recordings.runs import RATES, SHARES

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Figure:
    value: float
    low: float | None = None
    high: float | None = None
    count: int | None = None  # the denominator; None for an average whose file states none


def figure(name: str, values: Sequence[float]) -> Figure:
    """A metric's mean, with Wilson's interval for a rate and Student's for any other."""
    if name in RATES:
        return rate(round(sum(values)), len(values))
    if min(values) == max(values):  # no spread to judge by
        return Figure(values[0], count=len(values))
    return mean(values, 0, 1 if name in SHARES else math.inf)


def rate(successes: int, count: int) -> Figure:
    centre = (successes + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(successes * (count - successes) / count + Z**2 / 4) / (count + Z**2)
    return Figure(successes / count, max(0.0, centre - half), min(1.0, centre + half), count)


def mean(values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> Figure:
    value = math.fsum(values) / len(values)
    if len(values) < 2:
        return Figure(value, count=1)
    half = _student(len(values) - 1) * standard_error(values)
    return Figure(value, max(least, value - half), min(most, value + half), len(values))


def standard_error(values: Sequence[float]) -> float:
    return float(np.std(values, ddof=1)) / math.sqrt(len(values))


def _student(freedom: int) -> float:
    """The 97.5% quantile. SciPy takes longer to import than a large run to report, and a series then does."""
    if freedom >= 200:  # within 1e-6
        return Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))
