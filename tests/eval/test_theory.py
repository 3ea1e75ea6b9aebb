"""The exact curves, against closed forms, the rule's definition and samples from the core."""

from itertools import permutations

import blake3
import flipmark
import numpy
import pytest
from flipmark.eval import theory
from scipy import integrate, stats

SCHEMES = {"pf": "pf", "softmax": "gumbel"}


def random_logits(seed, rows=300, size=12):
    chance = numpy.random.default_rng(seed)
    return chance.normal(size=(rows, size)) * chance.uniform(0.1, 5, (rows, 1))


def assert_mean_is(samples, expected):
    assert abs(numpy.mean(samples) - expected) < 5 * stats.sem(samples)


def test_gumbel_is_softmax():
    assert theory.detectability([3, 1, 0, 2.5], 0.8, "gumbel") == pytest.approx(0.674, abs=1e-3)


@pytest.mark.parametrize(
    "exact", [theory.probabilities, theory.suboptimality, theory.detectability]
)
@pytest.mark.parametrize(
    ("logits", "temperature", "rule", "message"),
    [
        ([1, 0], 1, "green-red", "rule must be"),
        *(([1, 0], heat, "pf", "temperature") for heat in (-1, 0, numpy.nan, numpy.inf)),
        *((x, 1, "softmax", "logits") for x in ([], 3, [numpy.nan, 0], [numpy.inf], [-numpy.inf])),
        ([0] * 50_000, 1, "pf", "at most 2048"),
    ],
)
def test_what_has_no_answer_is_refused(exact, logits, temperature, rule, message):
    with pytest.raises(ValueError, match=message):
        exact(logits, temperature, rule)


@pytest.mark.parametrize(("chances", "bits"), [([2, -1], 1), ([0.2, 0.2], 1), ([0.25] * 4, 1)])
def test_cgz_needs_probabilities_and_enough_bits(chances, bits):
    with pytest.raises(ValueError, match="must"):
        theory.cgz_excess(chances, bits)


def test_permute_and_flip_is_a_shuffle_then_coins():
    logits = numpy.array([1.5, 0.2, -1, 1.5, -numpy.inf])
    coins, expected = numpy.exp((logits - 1.5) / 0.7), numpy.zeros(5)
    for order in permutations(range(5)):
        reached = 1 / 120
        for token in order:
            expected[token] += reached * coins[token]
            reached *= 1 - coins[token]
    assert theory.probabilities(logits, 0.7, "pf") == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(("gap", "temperature"), [(0, 1), (0.5, 1), (3, 1), (3, 0.4), (2, 5)])
def test_two_logits_have_their_closed_forms(gap, temperature):
    logits, coin = numpy.array([gap, 0.0]), numpy.exp(-gap / temperature)
    worse = coin / (1 + coin)
    assert theory.suboptimality(logits, temperature, "pf") == pytest.approx(gap * coin / 2)
    assert theory.suboptimality(logits, temperature, "softmax") == pytest.approx(gap * worse)
    gain = coin * (1 + gap / temperature) / 2
    assert theory.detectability(logits, temperature, "pf") == pytest.approx(gain)

    def score_of(p):
        return integrate.quad(lambda e: -numpy.log(-numpy.expm1(-p * e)) * numpy.exp(-e), 0, 50)[0]

    gain = worse * score_of(worse) + (1 - worse) * score_of(1 - worse) - 1
    assert theory.detectability(logits, temperature, "softmax") == pytest.approx(gain, abs=1e-7)


@pytest.mark.parametrize("rule", theory.RULES)
@pytest.mark.parametrize(
    ("logits", "temperature"),
    [([0.5, 0], 1), ([3, 0], 1), ([3, 0], 2.5), ([2, 1.5, 1, 1, 0, -1, -3], 0.8)],
)
def test_samples_from_the_core_match_the_curves(rule, logits, temperature):
    key, row = flipmark.Key.generate(SCHEMES[rule]), numpy.array(logits, numpy.float32)
    sampler = flipmark.Sampler(key, temperature=temperature, warm_up_bits=0)
    losses, gains = [], []
    for trial in range(20_000):
        sampler.rollback(sampler.position)
        for token in (trial, 1, 2, 3):
            sampler.accept(token)
        losses.append(logits[0] - logits[sampler.sample(row)])
        gains.append(flipmark.detect(key, sampler.tokens, whole=True).score - 1)
    assert_mean_is(losses, theory.suboptimality(row.astype(float), temperature, rule))
    assert_mean_is(gains, theory.detectability(row.astype(float), temperature, rule))


@pytest.mark.parametrize("temperature", [0.3, 1, 3])
def test_permute_and_flip_is_never_more_suboptimal(temperature):
    pf, softmax = (theory.suboptimality(random_logits(0), temperature, x) for x in theory.RULES)
    assert (pf <= softmax + 1e-12).all()
    assert (pf < 0.6 * softmax).any()


@pytest.mark.parametrize("rule", theory.RULES)
@pytest.mark.parametrize(("move", "temperature"), [(0.01, 1), (0.5, 0.5), (2, 2)])
def test_log_probabilities_move_by_at_most_2d_over_t(rule, move, temperature):
    logits = random_logits(1)
    moved = logits + move * numpy.random.default_rng(2).choice([-1, 1], logits.shape)
    before, after = (theory.probabilities(x, temperature, rule) for x in (logits, moved))
    greatest = abs(numpy.log(after / before)).max() / (2 * move / temperature)
    assert 0.95 < greatest <= 1 + 1e-9


@pytest.mark.parametrize("rule", theory.RULES)
@pytest.mark.parametrize("temperature", [0.5, 2])
def test_close_logits_have_close_log_probabilities(rule, temperature):
    logits = random_logits(3)
    logs = numpy.log(theory.probabilities(logits, temperature, rule))
    gaps, log_gaps = (abs(x[:, None] - x[:, :, None]) for x in (logits, logs))
    assert (log_gaps <= 2 * gaps / temperature + 1e-9).all()


@pytest.mark.parametrize("rule", theory.RULES)
@pytest.mark.parametrize("cut", [{"top_k": 2}, {"top_p": 0.6}])
def test_under_a_cut_the_least_move_takes_a_probability_to_zero(rule, cut):
    def drawn(logits):
        sampler = flipmark.Sampler(None, rule=rule, seed=0, **cut)
        return {sampler.sample(numpy.array(logits, numpy.float32)) for _ in range(500)}

    assert drawn([0.2, 1e-3, 0]) == {0, 1}
    assert drawn([0.2, 0, 1e-3]) == {0, 2}


@pytest.mark.parametrize("bits", [4, 9])
def test_the_excess_of_cgz_is_the_entropy(bits):
    for chances in theory.probabilities(random_logits(4, rows=20), 1, "softmax"):
        assert theory.cgz_excess(chances, bits) == pytest.approx(stats.entropy(chances))


def test_cgz_samples_from_the_core_have_that_excess():
    key = flipmark.Key.generate("cgz", vocabulary=16, seed_bits=8)
    secret = bytes.fromhex(key.export().split("secret = ")[1][:64])

    def stream(secret, message, size):
        return blake3.blake3(numpy.array(message, "<u4").tobytes(), key=secret).digest(size)

    flat, row = numpy.zeros(16, numpy.float32), numpy.linspace(0, 9, 16, dtype=numpy.float32)
    excesses = []
    for trial in range(10_000):
        sampler = flipmark.Sampler(key, seed=trial)
        seed = [sampler.sample(flat) for _ in range(8)]
        digits = sampler.sample(row) >> numpy.arange(4)[::-1] & 1
        words = stream(stream(secret, [4, *seed], 32), [3, 0], 8 * 4)
        uniforms = numpy.frombuffer(words, "<u8") / 2**64
        excesses.append(-numpy.log(numpy.where(digits, uniforms, 1 - uniforms)).sum() - 4)
    assert_mean_is(excesses, stats.entropy(numpy.exp(row)))
