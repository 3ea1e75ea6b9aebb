"""Intervals, measures, edits and the test that has no key."""

import math
import random

import numpy
import pytest
from flipmark import Key, Sampler
from flipmark.eval import distinguish, edits, intervals, plan, summary, tables


def numbers(estimate):
    return list(estimate.values())


def test_intervals_have_their_textbook_values():
    assert numbers(intervals.rate([False] * 20)) == pytest.approx([0, 0, 1 - 0.025 ** (1 / 20)])
    assert numbers(intervals.median(range(1, 101))) == [50.5, 40, 61]
    assert numbers(intervals.mean([1, 2, 3])) == pytest.approx([2, -0.4841, 4.4841], abs=1e-4)
    assert numbers(intervals.mean([1], math.exp)) == [math.e, None, None]
    rows = numpy.random.default_rng(0).normal(size=400)
    expected = pytest.approx(numbers(intervals.mean(rows)), abs=0.015)
    assert numbers(intervals.bootstrap(rows, numpy.mean)) == expected


@pytest.mark.parametrize(
    ("needed", "shown"),
    [
        ([10, 20, 30], "20 (? to ?)"),
        ([10, 20, 30, 40, 50, math.inf, math.inf], "40 (10 to >99)"),
        ([10, 20, *[math.inf] * 5], ">99 (10 to >99)"),
        ([math.inf] * 7, ">99"),
    ],
)
def test_an_answer_that_is_never_found_counts_against_the_median(needed, shown):
    assert tables.show(intervals.median(needed), ".0f", ">99" if len(needed) > 3 else "?") == shown


def test_tokens_needed_is_the_first_crossing():
    assert summary.tokens_needed([10, 20, 30], [-1, -5, -9], 1e-6) == 22.5
    assert summary.tokens_needed([10, 20, 30], [-4, -1, -9], 1e-2) == 5
    assert summary.tokens_needed([10, 20], [-1, -5.9], 1e-6) == math.inf


def test_repetition_and_sharing_count_n_grams():
    assert summary.repetition([1, 2, 3] * 4) == 5 / 8
    assert summary.shared([1, 2, 3, 4, 5], [9, 1, 2, 3, 4], 4) == 1 / 2


def test_marks_are_compared_at_equal_surprisal_and_never_beyond_the_data():
    rows = numpy.array([[(1, 10), (2, 30), (1.5, 16), (2.5, 40)]], float)
    assert summary.ratio_at_equal_surprisal(rows, 2, 0) == 20 / 16
    assert math.isnan(summary.ratio_at_equal_surprisal(rows, 2, 1))


def test_edits_touch_the_share_that_they_name():
    text = "\n".join(f"a{i} b{i}" for i in range(50))
    edited = edits.all_edits(text, [" human"] * 3000, random.Random(0))

    def counts(name):
        words = edited[name].split()
        return len(words) - words.count("human"), words.count("human")

    assert counts("30% deleted") == (70, 0)
    assert counts("5% inserted") == (100, 5)
    assert counts("50% replaced") == (50, 50)
    assert counts("quarter excerpted") == (25, 0) and edited["quarter excerpted"] in text
    assert counts("pasted") == (100, 1000) and text in edited["pasted"]


@pytest.fixture(scope="module")
def answers():
    """By a model that sees only the last token, and gives about 1.5 nats a token."""
    logits = numpy.random.default_rng(0).normal(0, 2.5, (24, 24)).astype(numpy.float32)

    def write(key, first_seed, count=60, **options):
        samplers = [Sampler(key, seed=first_seed + i, **options) for i in range(count)]
        for sampler in samplers:
            token = 0
            for _ in range(150):
                token = sampler.sample(logits[token])
        return [sampler.tokens for sampler in samplers]

    return write


@pytest.mark.parametrize("name", [name for name in plan.MAIN_MARKS if name in plan.KEYS])
def test_only_seeded_marks_hide_from_someone_without_the_key(answers, name):
    """A sound mark fails all three tries for one set of keys in a million."""
    rule = "pf" if plan.KEYS[name]["scheme"] == "pf" else "softmax"

    def is_caught(trial):
        key = Key.generate(**plan.KEYS[name], vocabulary=24 if name == "cgz" else None)
        marked, unmarked = answers(key, 1000 * trial), answers(None, 1000 * trial + 500, rule=rule)
        return distinguish.p_value(marked, unmarked) <= (0.01 if name in plan.SEEDED else 1e-4)

    caught = map(is_caught, range(3))
    assert not all(caught) if name in plan.SEEDED else any(caught)


def test_the_keyless_test_is_calibrated(answers, monkeypatch):
    monkeypatch.setattr(distinguish, "PERMUTATIONS", 199)
    p_values = [
        distinguish.p_value(answers(None, 100 * trial, 6), answers(None, 100 * trial + 50, 6))
        for trial in range(100)
    ]
    assert 10 <= sum(p <= 0.2 for p in p_values) <= 30
    assert distinguish.p_value([[1] * 20] * 5, [[1] * 20] * 5) == 1
