"""The law of a weighted count of fair coins, which is what SynthID scores."""

import math

import numpy
from numpy.typing import NDArray
from scipy import optimize, special


def log10_coin_tail(weights: NDArray[numpy.int64], total: int) -> float:
    """Of the chance that fair coins with these whole weights sum to `total` or more.

    The law is tilted to centre on `total`, and its transform is inverted on a circle of points.
    Having only so many points adds terms that are never negative, so p errs upward, by under 0.1%.
    """
    sizes, counts = numpy.unique(weights, return_counts=True)
    if total <= 0:
        return 0.0
    if total >= sizes @ counts:
        return -len(weights) * math.log10(2)

    def excess(tilt: float) -> float:
        return float(counts * sizes @ special.expit(tilt * sizes) - total)

    spread = math.sqrt(counts @ sizes**2) / 2
    tilt = optimize.brentq(excess, 0, 50, rtol=1e-3) if excess(1 / spread) < 0 else 1 / spread
    heads = special.expit(tilt * sizes)[:, None]
    points = 2 * math.ceil(4.5 * spread) + 1
    angles = 2 * numpy.pi / points * numpy.arange(points // 2 + 1)
    factors = 1 - heads + heads * numpy.exp(1j * sizes[:, None] * angles)
    logs = (counts[:, None] * numpy.log(factors)).sum(0) - 1j * total * angles
    terms = (numpy.exp(logs) / -numpy.expm1(-tilt - 1j * angles)).real
    scale = counts @ (numpy.logaddexp(0, tilt * sizes) - math.log(2)) - tilt * total
    return min(0.0, float(scale + math.log((2 * terms.sum() - terms[0]) / points)) / math.log(10))
