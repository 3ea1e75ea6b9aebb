"""One scheme over another at equal perplexity, since schemes are not equally greedy."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy

from . import intervals, measures, plan
from .measures import Section
from .rows import Row
from .theory import Floats

FEWEST_PROMPTS = 20
_REACH = 0.1  # How far past its ends a curve is extended, as a share of its last step.


def ratio_at_equal_surprisal(table: Floats, average: Callable[..., Floats]) -> float:
    """A curve's value over a point's, or NaN if the curve ends short of the point.

    A row is one prompt's pairs of surprisal and value: the curve's, and last the point's.
    """
    surprisals, heights = numpy.nanmean(table[..., 0], 0), average(table[..., 1], 0)
    order = numpy.argsort(surprisals[:-1])
    step = min(max(int(numpy.searchsorted(surprisals[order], surprisals[-1])), 1), len(order) - 1)
    low, high = order[step - 1], order[step]
    with numpy.errstate(all="ignore"):
        along = (surprisals[-1] - surprisals[low]) / (surprisals[high] - surprisals[low])
        logs = numpy.log(heights)
        ratio = numpy.exp(logs[low] + along * (logs[high] - logs[low]) - logs[-1])
    is_known = -_REACH <= along <= 1 + _REACH and numpy.isfinite(logs[[low, high, -1]]).all()
    return float(ratio) if is_known else math.nan


def _figures(rows: Sequence[Row], perplexity: str) -> dict[str, list[float]]:
    """For each prompt: the surprisal, the evidence and the tokens needed."""
    curves = measures.curves(rows, "log10_p")
    return {
        row["prompt"]: [
            math.log(row[perplexity] or math.nan),
            -row["log10_p"],
            measures.tokens_needed(curves[row["prompt"]], plan.ALPHAS[-1]),
        ]
        for row in rows
        if row["edit"] == "none"
    }


def compare(rows: Sequence[Row], perplexity: str) -> list[Section]:
    """The first mark that has several temperatures, over each other mark at each of its own."""
    arms = {
        arm: _figures(group, perplexity)
        for arm, group in measures.grouped(rows, "name", "temperature").items()
    }
    names = [name for name, _ in arms]
    reference = next((name for name in names if names.count(name) > 1), None)
    curve = [figures for (name, _), figures in arms.items() if name == reference]
    has_prefixes = any(row["edit"] == "prefix" for row in rows)
    found = []
    for (name, temperature), point in arms.items():
        if reference in (None, name):
            continue
        prompts = [prompt for prompt in point if all(prompt in each for each in curve)]
        table = numpy.array([[each[prompt] for each in (*curve, point)] for prompt in prompts])
        entry = {"reference": reference, "name": name, "temperature": temperature}
        entry |= {"prompts": len(prompts), "evidence": None, "tokens_needed": None}
        if len(prompts) >= FEWEST_PROMPTS:
            over = ratio_at_equal_surprisal
            entry["evidence"] = intervals.bootstrap(
                table[..., :2], partial(over, average=numpy.mean)
            )
            if has_prefixes:
                by_median = partial(over, average=numpy.median)
                entry["tokens_needed"] = intervals.bootstrap(table[..., ::2], by_median)
        found.append(entry)
    return found
