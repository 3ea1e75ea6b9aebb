"""Exact distributions and expected scores of one draw, over keys.

Logits lie along the last axis, and -inf masks a token. The rule is "pf", or "softmax", which the
`gumbel` mark follows and which may be given by that name.
"""

from functools import cache
from typing import Literal, TypeAlias

import numpy
from numpy.polynomial import legendre
from numpy.typing import ArrayLike, NDArray
from scipy import special

Floats: TypeAlias = NDArray[numpy.float64]
Rule: TypeAlias = Literal["pf", "softmax", "gumbel"]
RULES: tuple[Rule, ...] = ("pf", "softmax")
_MOST_TOKENS = 2048  # Its quadrature takes memory by the square, and time by the cube.


@cache
def _quadrature(count: int) -> tuple[Floats, Floats, Floats]:
    """Nodes on [0, 1], and weights for f(t) and for -ln(t) f(t). Exact below degree `count`."""
    nodes, weights = legendre.leggauss(count)
    degrees = numpy.arange(1, count)
    # The integrals of -ln(t) times each shifted Legendre polynomial, over its squared norm.
    moments = [1, *((-1.0) ** degrees * (2 * degrees + 1) / (degrees * (degrees + 1)))]
    return (nodes + 1) / 2, weights / 2, weights / 2 * legendre.legval(nodes, moments)


def _gaps(logits: ArrayLike) -> Floats:
    """How far each logit lies below the best."""
    rows = numpy.asarray(logits, float)
    if not rows.ndim or not rows.shape[-1] or not numpy.isfinite(rows.max(-1)).all():
        raise ValueError("each row of logits needs a finite one, and may hold no NaN or +inf")
    return numpy.asarray(rows.max(-1, keepdims=True) - rows)


def _chances_and_scores(logits: ArrayLike, temperature: float, rule: Rule) -> tuple[Floats, Floats]:
    """Each token's probability, and that times its expected score when it is chosen."""
    if rule not in (*RULES, "gumbel"):
        raise ValueError(f'rule must be "pf", "softmax" or "gumbel", not {rule!r}')
    if not 0 < temperature < numpy.inf:
        raise ValueError(f"temperature must be finite and above 0, not {temperature}")
    coins = numpy.exp(-_gaps(logits) / temperature)
    if rule != "pf":
        # The winner's wait is its probability p times Exp(1), so it scores the harmonic number
        # of 1/p. The floor only keeps a masked token's 0 x infinity at 0.
        chances = coins / coins.sum(-1, keepdims=True)
        harmonic = special.digamma(1 + 1 / numpy.maximum(chances, 1e-300)) + numpy.euler_gamma
        return chances, chances * harmonic
    # A token with r = t x its coin wins if each other token's r is above t x that token's coin.
    if coins.shape[-1] > _MOST_TOKENS:
        raise ValueError(f"pf is computed for at most {_MOST_TOKENS} logits: keep the greatest")
    nodes, weights, log_weights = _quadrature(coins.shape[-1])
    above = 1 - coins[..., None] * nodes
    others_above = above.prod(-2, keepdims=True) / above
    chances = coins * (others_above @ weights)
    return chances, coins * (others_above @ log_weights) - special.xlogy(chances, coins)


def probabilities(logits: ArrayLike, temperature: float, rule: Rule) -> Floats:
    return _chances_and_scores(logits, temperature, rule)[0]


def suboptimality(logits: ArrayLike, temperature: float, rule: Rule) -> Floats:
    """The best logit less the chosen one, on average."""
    losses = numpy.nan_to_num(_gaps(logits), posinf=0)
    return numpy.asarray((probabilities(logits, temperature, rule) * losses).sum(-1))


def detectability(logits: ArrayLike, temperature: float, rule: Rule) -> Floats:
    """The marked token's expected score, less the 1 that an unmarked token expects."""
    return numpy.asarray(_chances_and_scores(logits, temperature, rule)[1].sum(-1) - 1)


def cgz_excess(chances: ArrayLike, bits: int) -> float:
    """A `cgz` token's expected score, less its number of binary digits."""
    given = numpy.asarray(chances, float)
    if given.ndim != 1 or not (given >= 0).all() or abs(given.sum() - 1) > 1e-4:
        raise ValueError("chances must be one row of probabilities that sum to 1")
    if not 1 <= bits <= 24 or len(given) > 2**bits:
        raise ValueError(f"bits must go from 1 to 24, and be enough for {len(given)} tokens")
    leaves = numpy.pad(given / given.sum(), (0, 2**bits - len(given)))
    score = 0.0
    for digit in range(bits):
        branches = leaves.reshape(2**digit, 2, -1).sum(-1)
        shares = branches / numpy.maximum(branches.sum(-1, keepdims=True), 1e-300)
        # Given a digit of probability q, its uniform is spread over a stretch of length q.
        score += (branches - special.xlogy(branches, shares)).sum()
    return score - bits
