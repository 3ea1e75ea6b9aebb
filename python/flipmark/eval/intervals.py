"""Estimates with 95% intervals. None stands for a value beyond what was measured."""

import math
from collections.abc import Callable
from typing import TypedDict

import numpy
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from .theory import Floats

_RESAMPLES = 1000
_FEWEST_FOR_STUDENT = 5


class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None


def _estimate(*numbers: float) -> Estimate:
    value, low, high = (float(number) if numpy.isfinite(number) else None for number in numbers)
    return {"value": value, "low": low, "high": high}


def rate(outcomes: ArrayLike) -> Estimate:
    """The share that are true, with Clopper and Pearson's exact interval."""
    hits, count = numpy.count_nonzero(outcomes), numpy.size(outcomes)
    low = special.betaincinv(hits, count - hits + 1, 0.025) if hits else 0
    high = special.betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1
    return _estimate(hits / count, low, high)


def median(values: ArrayLike) -> Estimate:
    """The interval runs between order statistics, so infinity may stand for "never"."""
    ordered = numpy.array([-numpy.inf, *numpy.sort(numpy.asarray(values, float)), numpy.inf])
    rank = int(stats.binom.ppf(0.025, len(ordered) - 2, 0.5))
    return _estimate(numpy.median(ordered[1:-1]), ordered[rank], ordered[-1 - rank])


def _mean_and_margin(values: ArrayLike) -> tuple[float, float]:
    """Student's. A few values, or values that are all alike, say nothing of the spread."""
    sample = numpy.asarray(values, float)
    if len(sample) < _FEWEST_FOR_STUDENT or sample.min() == sample.max():
        return sample.mean() if len(sample) else math.nan, math.nan
    error = sample.std(ddof=1) / math.sqrt(len(sample))
    return sample.mean(), special.stdtrit(len(sample) - 1, 0.975) * error


def positive_mean(values: ArrayLike, then: Callable[[float], float] = float) -> Estimate:
    """Student's interval on the log scale, so that it stays above 0, through the rising `then`."""
    centre, margin = _mean_and_margin(values)
    factor = math.exp(margin / centre) if centre > 0 else math.nan
    with numpy.errstate(over="ignore"):
        return _estimate(then(centre), then(centre / factor), then(centre * factor))


def perplexity(perplexities: ArrayLike) -> Estimate:
    return positive_mean(numpy.log(perplexities), numpy.exp)


def mean_share(shares: ArrayLike) -> Estimate:
    """Student's interval on the scale of log odds, so that it stays between 0 and 1."""
    centre, margin = _mean_and_margin(shares)
    step = margin / (centre * (1 - centre)) if 0 < centre < 1 else math.nan
    return _estimate(centre, *special.expit(special.logit(centre) + numpy.array([-step, step])))


def geometric_mean(ratios: ArrayLike) -> Estimate:
    centre, margin = _mean_and_margin(numpy.log(ratios))
    return _estimate(*numpy.exp([centre, centre - margin, centre + margin]))


def auroc(marked: ArrayLike, unmarked: ArrayLike) -> Estimate:
    """The chance that a marked text has the smaller p, where a tie counts half.

    The interval is Newcombe's, which stays open below a perfect score.
    """
    ours, others = numpy.asarray(marked, float), numpy.sort(numpy.asarray(unmarked, float))
    ranks = numpy.searchsorted(others, ours) + numpy.searchsorted(others, ours, "right")
    area, half = 1 - ranks.mean() / (2 * len(others)), (len(ours) + len(others)) / 2 - 1

    def excess(truth: float) -> float:
        spread = 1 + half * ((1 - truth) / (2 - truth) + truth / (1 + truth))
        variance = truth * (1 - truth) * spread / (len(ours) * len(others))
        return float((area - truth) ** 2 - 1.96**2 * variance)

    inner = min(max(area, 1e-9), 1 - 1e-9)
    low = optimize.brentq(excess, 0, inner) if area > 0 else 0
    return _estimate(area, low, optimize.brentq(excess, inner, 1) if area < 1 else 1)


def bootstrap(rows: Floats, statistic: Callable[[Floats], float]) -> Estimate:
    """The percentile interval over resampled rows. It is open if the statistic is often NaN."""
    picks = numpy.random.default_rng(0).integers(len(rows), size=(_RESAMPLES, len(rows)))
    values = numpy.array([statistic(rows[pick]) for pick in picks])
    margin = _RESAMPLES // 40
    low = numpy.sort(numpy.where(numpy.isnan(values), -numpy.inf, values))[margin]
    return _estimate(statistic(rows), low, numpy.sort(values)[-1 - margin])
