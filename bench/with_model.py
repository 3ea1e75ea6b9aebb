"""Evidence with a model's help, on the answers that answers.py keeps for reporting.

    FLIPMARK_DATA=folder python bench/with_model.py [power | cost | validity]...

The model runs once over each answer, and the detector then tests the saved text, and its starts,
from those logits. Evidence is the mean of -ln p. Intervals are 95% ones, by resampling answers.
"""

import dataclasses
import math
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import answers
import flipmark
import numpy as np
from readings import Array, Case, Reading, read, readings_of, replaying_detector

CASES = [
    *(
        case
        for units in ("tokens", "words")
        for case in (
            Case(units),
            Case(f"{units}-gumbel"),
            Case(units, prompt="none", count=32),
            Case(units, edited=True, count=32),
            Case(f"{units}-360M"),
            Case(f"{units}-360M", prompt="none"),
            Case(f"{units}-360M", prompt="none", edited=True),
        )
    ),
    Case("tokens-cold"),
    Case("tokens-hot-cut"),
    Case("words-cut"),
    Case("tokens-360M", model="360M"),
    Case("words-granite", prompt="none"),
]
Test = Callable[[str], flipmark.Result]


def median_length(tests: Sequence[Test], readings: list[Reading]) -> str:
    """The tokens at which half the answers are found. One that has ended is tested whole."""

    def finds_half(length: int) -> bool:
        starts = [answers.load_tokenizer().decode(each.tokens[:length, 0]) for each in readings]
        found = sum(bool(test(text)) for test, text in zip(tests, starts, strict=True))
        return 2 * found >= len(readings)

    low, high = 4, answers.LENGTH
    if not finds_half(high):
        return f"over {high}"
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if finds_half(middle) else (middle, high)
    return str(high)


def surprisal(reading: Reading, group: answers.Group) -> float:
    """Under the writer's rule, with no cut. No test can get more, but by luck."""
    logits = reading.logits.astype(float)
    weights = np.exp((logits - logits.max(1, keepdims=True)) / group.temperature)
    if group.scheme == "gumbel":
        return float(-np.log(weights[:, 0] / weights.sum(1)).sum())
    nodes, shares = np.polynomial.legendre.leggauss(32)
    running = (1 - weights[:, 1:, None] * (nodes + 1) / 2).prod(1)
    return float(-np.log(weights[:, 0] * (running @ shares) / 2).sum())


def evidence(tests: Sequence[Test], readings: list[Reading]) -> Array:
    results = [test(each.text) for test, each in zip(tests, readings, strict=True)]
    return -math.log(10) * np.array([result.log10_p for result in results])


def compare(case: Case) -> list[object]:
    key, _ = answers.load("report", case.group)
    group, readings = answers.GROUPS[case.group], readings_of("report", case)
    plain = [partial(flipmark.detect, key)] * len(readings)
    helped = [replaying_detector(key, each).check for each in readings]
    alone, together = evidence(plain, readings), evidence(helped, readings)
    picks = np.random.default_rng(1).integers(len(readings), size=(4000, len(readings)))
    low, high = np.percentile(together[picks].sum(1) / alone[picks].sum(1), [2.5, 97.5])
    is_exact = (case.model, case.prompt, case.edited, group.top_p) == (
        group.writer,
        "own",
        False,
        1,
    )
    return [
        case.group + ", 10% of words replaced" * case.edited,
        len(readings),
        case.model,
        case.prompt,
        f"{alone.mean():.1f}",
        f"{together.mean():.1f}",
        f"{together.sum() / alone.sum():.2f} ({low:.2f} to {high:.2f})",
        f"{np.mean([surprisal(each, group) for each in readings]):.0f}" if is_exact else "",
        median_length(plain, readings),
        median_length(helped, readings),
    ]


def report_power() -> None:
    print(
        "| Answers | Number | Model | Prompt | Nats, plain | Helped | Ratio | Surprisal "
        "| Tokens to 1e-6, plain | Helped |\n|---|--:|---|---|--:|--:|--:|--:|--:|--:|"
    )
    for case in CASES:
        print(f"| {' | '.join(map(str, compare(case)))} |", flush=True)


def report_cost() -> None:
    model, spent = answers.load_model("135M"), [0.0]
    model.register_forward_pre_hook(lambda *_: spent.append(-time.process_time()))
    model.register_forward_hook(lambda *_: spent.append(time.process_time()))
    for units in ("tokens", "words"):
        key, rows = answers.load("report", units)
        flipmark.detect(key, "Loads the tokenizers.", model=model)
        for count in (1, 10):
            text = "\n\n".join(row.text for row in rows[-count:])
            spent.clear()
            start = time.process_time()
            length = flipmark.detect(key, text, model=model, prompt=rows[-count].prompt).tokens
            extra = (time.process_time() - start) / sum(spent) - 1
            print(f"On {length} {units}, all but the 135M model's forward pass adds {extra:.1%}.")


def report_validity(keys: int = 500) -> None:
    """The writer's own answers, under other keys, are the texts that its rerun bets on hardest."""
    right = readings_of("report", Case("tokens"))[:20]
    wrong, hostile = [], []
    for own in right:
        other = read(own.model, "Count to ten.", own.tokens[39::-1, 0].tolist())
        wrong.append(dataclasses.replace(own, logits=other["logits"]))
        rigged = np.full_like(own.logits, -np.inf)
        rigged[:, :3] = [0, 4, -30]
        hostile.append(dataclasses.replace(own, logits=rigged))
    starts = [answers.load_tokenizer().decode(each.tokens[:40, 0]) for each in right]
    levels = [0.1, 0.01, 0.001]
    print(f"\n| {len(right) * keys:,} new keys | p ≤ {' | p ≤ '.join(map(str, levels))} |")
    print("|---|--:|--:|--:|")
    for words in (False, True):
        for name, readings in ("The writer", right), ("Wrong", wrong), ("Hostile", hostile):
            found = [
                replaying_detector(flipmark.Key.generate(words=words), each).check(text).p_value
                for each, text in zip(readings, starts, strict=True)
                for _ in range(keys)
            ]
            shares = [f"{np.mean(np.array(found) <= level):.2%}" for level in levels]
            print(
                f"| {name}, {'words' if words else 'tokens'} | {' | '.join(shares)} |", flush=True
            )


if __name__ == "__main__":
    reports = {"power": report_power, "cost": report_cost, "validity": report_validity}
    for wanted in sys.argv[1:] or reports:
        reports[wanted]()
