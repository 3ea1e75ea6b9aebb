"""The two watermarks in transformers, as classes for `--scheme`.

As in `generate`, the mark comes after temperature and top-k. Each tests the whole text, by its
exact law, since the p-values of transformers' own detectors are not valid.
"""

import math
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any

import numpy
import torch
import transformers
from scipy import special, stats

from .._sampler import Sampler
from .ngrams import runs_of
from .tails import log10_coin_tail
from .writers import Logits


class _Processor(ABC):
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._sampler = Sampler(None, rule="softmax")

    @abstractmethod
    def marked(self, tokens: list[int], ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """What the processor gives for these candidates."""

    def draw(self, logits: Logits, tokens: list[int], temperature: float) -> int:
        if temperature == 0:
            raise ValueError("transformers' schemes are run only above temperature 0")
        ids = numpy.flatnonzero(logits[: len(self._tokenizer)] > -numpy.inf)
        marked = self.marked(tokens, torch.from_numpy(ids), torch.tensor(logits[ids] / temperature))
        return self._sampler.sample(marked, ids=ids.astype(numpy.int32))

    def _runs(self, text: str, width: int) -> list[tuple[int, ...]]:
        return runs_of(self._tokenizer.encode(text, add_special_tokens=False), width)


class GreenRed(_Processor):
    """Its default settings, with the binomial tail over distinct pairs."""

    trial_share = 0.1

    def __init__(self, secret: int, tokenizer: Any, gamma: float = 0.25, delta: float = 2) -> None:
        super().__init__(tokenizer)
        self.processor: Any = transformers.WatermarkLogitsProcessor(
            len(tokenizer), "cpu", gamma, delta, hashing_key=secret
        )
        self._greens_after = lru_cache(maxsize=1024)(self._find_greens)

    def _find_greens(self, token: int) -> Any:
        return self.processor(torch.tensor([[token]]), torch.zeros(1, len(self._tokenizer)))[0] > 0

    def marked(self, tokens: list[int], ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        return logits + (self.processor.bias * self._find_greens(tokens[-1])[ids] if tokens else 0)

    def log10_p(self, text: str) -> float:
        # transformers seeds the list after token 0 with 0, whatever the key is.
        pairs = {pair for pair in self._runs(text, 2) if pair[0]}
        green = sum(bool(self._greens_after(before)[token]) for before, token in pairs)
        share = self.processor.greenlist_size / self.processor.vocab_size
        tail = stats.binom.logpmf(numpy.arange(green, len(pairs) + 1), len(pairs), share)
        return float(special.logsumexp(tail)) / math.log(10)


class SynthID(_Processor):
    """Tested by the weighted mean of Dathathri et al., with their weights rounded.

    The g-values are entries of a table of fair coins that the secret seeds, and their places do
    not depend on that table. So the sum's law is known, once an entry that is read twice is taken
    as one coin of twice the weight. Their Bayesian detector, which must be trained, is not run.
    """

    def __init__(self, secret: int, tokenizer: Any, context: int = 4, layers: int = 30) -> None:
        super().__init__(tokenizer)
        if context < 1 or layers < 1:
            raise ValueError("context and layers must be at least 1")
        chance = numpy.random.default_rng(secret)
        config = transformers.SynthIDTextWatermarkingConfig(
            ngram_len=context + 1,
            keys=chance.integers(2**31, size=layers).tolist(),
            sampling_table_seed=int(chance.integers(2**32)),
        )
        self.processor: Any = config.construct_processor(len(tokenizer), "cpu")
        self._context, self._weights = context, numpy.linspace(10, 1, layers).round()

    def _hashes(self, runs: torch.Tensor) -> Any:
        """As `compute_ngram_keys`, whose use of vmap takes most of its time."""
        hashes = self.processor.accumulate_hash(torch.ones(1, dtype=torch.long), runs)
        return self.processor.accumulate_hash(hashes[:, None], self.processor.keys[:, None])

    def marked(self, tokens: list[int], ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        *earlier, context = runs_of([0] * self._context + tokens, self._context)
        if context in earlier[-self.processor.context_history_size :]:
            return logits
        runs = torch.column_stack([torch.tensor(context).expand(len(ids), -1), ids])
        values = self.processor.sample_g_values(self._hashes(runs)[None])
        marked: torch.Tensor = self.processor.update_scores(logits[None], values.float())[0]
        return marked

    def log10_p(self, text: str) -> float:
        first_of_context = {run[:-1]: run for run in reversed(self._runs(text, self._context + 1))}
        if not first_of_context:
            return 0.0
        table = self.processor.sampling_table.numpy()
        places = self._hashes(torch.tensor(list(first_of_context.values()))).numpy() % len(table)
        entries, which = numpy.unique(places.ravel(), return_inverse=True)
        weights = numpy.bincount(which, numpy.tile(self._weights, len(places))).astype(numpy.int64)
        return log10_coin_tail(weights, int(weights @ table[entries]))
