"""A scheme of your own: python -m flipmark.eval --scheme examples/eval_scheme.py:Bigram"""

from typing import Any

import numpy
from scipy import stats


class Bigram:
    """A Gumbel mark whose noise is keyed by the last token alone."""

    def __init__(self, secret: int, tokenizer: Any) -> None:
        self.secret, self.tokenizer = secret, tokenizer

    def wait(self, before: int, token: int) -> float:
        return numpy.random.default_rng([self.secret, before, token]).exponential()

    def draw(self, logits: Any, tokens: list[int], temperature: float) -> int:
        ids = numpy.flatnonzero(logits > -numpy.inf)
        waits = [self.wait(tokens[-1] if tokens else 0, token) for token in ids]
        return int(ids[numpy.argmax(logits[ids] - temperature * numpy.log(waits))])

    def log10_p(self, text: str) -> float:
        ids = self.tokenizer.encode(text, add_special_tokens=False)
        waits = numpy.array([self.wait(*pair) for pair in set(zip(ids, ids[1:], strict=False))])
        score = -numpy.log(-numpy.expm1(-waits)).sum()
        return float(stats.gamma.logsf(score, len(waits)) / numpy.log(10)) if len(waits) else 0.0
