"""Figures of one group of rows. Each is worked out here alone, so tables and plots agree."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy

from . import intervals, plan
from .intervals import Estimate
from .rows import Row

Section = dict[str, Any]
Curve = list[tuple[float, float]]  # Lengths in tokens, rising, and log10 p at each.
EMPIRICAL_RATE = 0.01


def grouped(rows: Iterable[Row], *columns: str) -> dict[tuple[Any, ...], list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return groups


def values(rows: Iterable[Row], column: str) -> list[Any]:
    return [row[column] for row in rows if row[column] is not None]


def quality(answers: Sequence[Row]) -> Section:
    judged = values(answers, "judge_perplexity")
    return {
        "answers": len(answers),
        "tokens": intervals.median(values(answers, "tokens")),
        "perplexity": intervals.perplexity(values(answers, "perplexity")),
        "judge_perplexity": intervals.perplexity(judged) if judged else None,
        "nats_given_up": intervals.positive_mean(values(answers, "nats_given_up")),
        "repetition": intervals.mean_share(values(answers, "repetition")),
    }


def found(log10_ps: Sequence[float]) -> dict[str, Estimate]:
    return {str(x): intervals.rate(numpy.array(log10_ps) <= math.log10(x)) for x in plan.ALPHAS}


def found_empirically(marked: Sequence[float], unmarked: Sequence[float]) -> Estimate | None:
    """At the loosest threshold that flags at most that share of the unmarked texts."""
    allowed = math.floor(EMPIRICAL_RATE * len(unmarked))
    return intervals.rate(numpy.array(marked) < sorted(unmarked)[allowed]) if allowed else None


def strength(rows: Sequence[Row], unmarked: Sequence[float]) -> Section:
    log10_ps = values(rows, "log10_p")
    return {
        "answers": len(rows),
        "evidence": intervals.positive_mean(numpy.abs(log10_ps)),
        "found": found(log10_ps),
        "found_empirically": found_empirically(log10_ps, unmarked),
        "auroc": intervals.auroc(log10_ps, unmarked) if unmarked else None,
    }


def curves(rows: Iterable[Row], test: str) -> dict[str, Curve]:
    """For each prompt, from the rows of its answer and of that answer's prefixes."""
    return {
        prompt: sorted((row["amount"] or row["tokens"], row[test]) for row in group)
        for (prompt,), group in grouped(rows, "prompt").items()
    }


def tokens_needed(curve: Curve, alpha: float) -> float:
    """Where log p first falls to alpha, and never short of what was tested. Infinite for never."""
    goal = math.log10(alpha)
    for place, (length, log10_p) in enumerate(curve):
        if log10_p <= goal:
            if not place:
                return length
            shorter, weaker = curve[place - 1]
            return shorter + (length - shorter) * (weaker - goal) / (weaker - log10_p)
    return math.inf


def power(answers: Sequence[Curve], lengths: Sequence[int]) -> Section:
    """An answer that ends short of a length counts as it stands."""

    def at(curve: Curve, length: int) -> float:
        return next((log10_p for tested, log10_p in curve if tested >= length), curve[-1][1])

    return {
        "answers": len(answers),
        "lengths": list(lengths),
        "found": [found([at(curve, length) for curve in answers]) for length in lengths],
        "tokens_needed": {
            str(alpha): intervals.median([tokens_needed(curve, alpha) for curve in answers])
            for alpha in plan.ALPHAS
        },
    }
