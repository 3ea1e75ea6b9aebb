"""Intervals, measures, edits and the test that has no key."""

import math
import random

import numpy
import pytest
from flipmark import Key, Sampler
from flipmark.eval import (
    comparison,
    distinguish,
    edits,
    intervals,
    measures,
    ngrams,
    panels,
    tables,
)
from flipmark.eval.copying import copied
from flipmark.eval.tails import log10_coin_tail
from matplotlib.figure import Figure
from scipy import stats


def numbers(estimate):
    return list(estimate.values())


def test_intervals_have_their_textbook_values():
    assert numbers(intervals.rate([False] * 20)) == pytest.approx([0, 0, 1 - 0.025 ** (1 / 20)])
    assert numbers(intervals.median(range(1, 101))) == [50.5, 40, 61]
    rows = numpy.random.default_rng(0).normal(0.5, 0.1, size=400)
    expected = pytest.approx(
        [rows.mean(), *stats.ttest_1samp(rows, 0).confidence_interval()], abs=2e-3
    )
    assert numbers(intervals.positive_mean(rows)) == expected
    assert numbers(intervals.mean_share(rows)) == expected
    assert numbers(intervals.bootstrap(rows, numpy.mean)) == expected


@pytest.mark.parametrize("count", [1, 2, 3, 5, 8])
def test_small_samples_give_no_interval_that_cannot_be(count):
    for sample in numpy.random.default_rng(count).random((50, count)) ** 6:
        for estimate, least, most in (
            (intervals.positive_mean(sample), 0, math.inf),
            (intervals.perplexity(numpy.exp(9 * sample)), 1, math.inf),
            (intervals.mean_share(1 - sample), 0, 1),
            (intervals.auroc(-sample, [-0.1, 0]), 0, 1),
        ):
            assert all(least <= x <= most for x in numbers(estimate) if x is not None)
    assert numbers(intervals.mean_share([0] * count)) == [0, None, None]


def test_auroc_and_the_empirical_rate_count_ties_fairly():
    chance = numpy.random.default_rng(0)
    marked, unmarked = -chance.poisson(4, 50), -chance.poisson(1, 200)
    expected = stats.mannwhitneyu(unmarked, marked).statistic / 10_000
    assert intervals.auroc(marked, unmarked)["value"] == pytest.approx(expected)
    assert intervals.auroc([-9] * 5, [0] * 100)["low"] < 0.9
    unmarked = [-5, -3, -3, *[0] * 197]
    assert measures.found_empirically([-6, -4, -3, 0], unmarked)["value"] == 0.5
    assert measures.found_empirically([-6], unmarked[:99]) is None


def test_the_tail_of_weighted_coins_is_exact_and_never_too_small():
    weights, law = numpy.random.default_rng(0).integers(1, 11, 400), numpy.ones(1)
    for weight in weights:
        law = (numpy.pad(law, (0, weight)) + numpy.pad(law, (weight, 0))) / 2
    for total in (0, 900, 1100, 1150, 1400, 2000, weights.sum() - 1, weights.sum()):
        assert -1e-9 < log10_coin_tail(weights, total) - math.log10(law[total:].sum()) < 5e-4


def test_a_band_whose_lower_end_is_0_stays_whole_on_a_log_axis():
    axes = Figure().subplots()
    rates = [intervals.rate([True] * hits + [False] * 99) for hits in (9, 0, 3, 0)]
    panels.band(axes, [4, 3, 2, 1], rates, 1e-3, color="red")
    (outline,) = axes.collections[0].get_paths()
    assert outline.vertices[:, 1].min() == 1e-3 and set(outline.vertices[:, 0]) == {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("needed", "shown"),
    [
        ([10, 20, 30], "20"),
        ([10, 20, 30, 40, 50, math.inf, math.inf], "40 (10 to >99)"),
        ([10, 20, *[math.inf] * 5], ">99 (10 to >99)"),
        ([math.inf] * 7, ">99"),
    ],
)
def test_an_answer_that_is_never_found_counts_against_the_median(needed, shown):
    assert tables.show(intervals.median(needed), ".0f", ">99" if len(needed) > 3 else "?") == shown


def test_tokens_needed_is_the_first_crossing_and_never_less_than_was_tested():
    assert measures.tokens_needed([(10, -1), (20, -5), (30, -9)], 1e-6) == 22.5
    assert measures.tokens_needed([(10, -4), (20, -1), (30, -9)], 1e-2) == 10
    assert measures.tokens_needed([(10, -1), (20, -5.9)], 1e-6) == math.inf


def test_repetition_and_sharing_count_n_grams():
    assert ngrams.repetition([1, 2, 3] * 4) == 5 / 8
    assert ngrams.shared("a b, c d", "z a b, c", 4) == 1 / 2
    assert ngrams.repetition([1]) == 0 and ngrams.shared("", "a", 4) is None


def test_marks_are_compared_at_equal_surprisal_and_never_far_beyond_the_data():
    def ratio(point):
        table = numpy.array([[(2, 40), (1, 10), (3, 50), point]], float)
        return comparison.ratio_at_equal_surprisal(table, numpy.mean)

    assert ratio((1.5, 16)) == pytest.approx(20 / 16)
    assert math.isnan(ratio((3.5, 40))) and math.isnan(ratio((1.5, math.inf)))


def test_a_copied_answer_is_what_a_browser_shows():
    markdown = "## Tea\n\nIt is **hot**\nand [wet](x).\n\n1. `Boil` it\n2. Pour &amp; wait\n\nDone"
    assert copied(markdown) == "Tea\nIt is hot and wet.\n\nBoil it\nPour & wait\nDone"


def test_edits_touch_the_share_that_they_name():
    text = "\n".join(f"a{i} b{i}" for i in range(50))
    made = edits.all_edits(text, [" human"] * 3000, random.Random(0))
    edited = {edits.name_of(*edit): each for edit, each in made.items()}

    def counts(name):
        words = edited[name].split()
        return len(words) - words.count("human"), words.count("human")

    assert counts("30% deleted") == (70, 0)
    assert counts("5% inserted") == (100, 5)
    assert counts("50% replaced") == (50, 50)
    assert counts("25% excerpted") == (25, 0) and edited["25% excerpted"] in text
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


@pytest.mark.parametrize(
    ("scheme", "undetectable"),
    [
        *((x, False) for x in ("pf", "gumbel", "green-red", "unigram", "cgz")),
        ("pf", True),
        ("gumbel", True),
    ],
)
def test_only_seeded_marks_hide_from_someone_without_the_key(answers, scheme, undetectable):
    """A sound mark fails all three tries for one set of keys in a million."""
    rule, is_seeded = "pf" if scheme == "pf" else "softmax", undetectable or scheme == "cgz"

    def is_caught(trial):
        vocabulary = 24 if scheme == "cgz" else None
        key = Key.generate(scheme, undetectable=undetectable, vocabulary=vocabulary)
        marked, unmarked = answers(key, 1000 * trial), answers(None, 1000 * trial + 500, rule=rule)
        return distinguish.p_value(marked, unmarked) <= (0.01 if is_seeded else 1e-4)

    caught = map(is_caught, range(3))
    assert not all(caught) if is_seeded else any(caught)


def test_the_keyless_test_is_calibrated(answers, monkeypatch):
    monkeypatch.setattr(distinguish, "PERMUTATIONS", 199)
    p_values = [
        distinguish.p_value(answers(None, 100 * trial, 6), answers(None, 100 * trial + 50, 6))
        for trial in range(100)
    ]
    assert 10 <= sum(p <= 0.2 for p in p_values) <= 30
    assert distinguish.p_value([[1] * 20] * 5, [[1] * 20] * 5) == 1
    assert distinguish.p_value([[], [1]], [[2], []]) == 1
