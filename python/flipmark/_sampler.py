"""Marking, for those who run their own decoding loop."""

from collections.abc import Iterable
from operator import index
from typing import Any, Literal, NamedTuple, Self

from . import _core
from ._arrays import Array
from ._key import Key, handle_of
from ._result import Receipt
from ._vocabulary import Memory, Vocabulary

Rule = Literal["pf", "softmax"]
WARM_UP_BITS = 8.0
GPU_TOKENS = 2**17

_RULES: tuple[Rule | None, ...] = (None, "pf", "softmax")  # In the order of flipmark_rule.


class Sampler(_core.Sampler):
    """One response's state, used by one thread at a time. With no key, decoding is unmarked.

    The order is temperature, top-k, top-p, min-p. The prompt goes only to `read_prompt`. CUDA
    logits give a token on their device, where the response has room for `gpu_tokens`.
    """

    __slots__ = ("_gpu_tokens",)

    def __init__(
        self,
        key: Key | None,
        *,
        temperature: float = 1.0,
        top_k: int = 0,
        top_p: float = 1.0,
        min_p: float = 0.0,
        seed: int | None = None,
        payload: int | None = None,
        rule: Rule | None = None,
        warm_up_bits: float = WARM_UP_BITS,
        vocabulary: Vocabulary | None = None,
        memory: Memory | None = None,
        ensure: int | None = None,
        ensure_depth: float | None = None,
        gpu_tokens: int = GPU_TOKENS,
    ) -> None:
        if not 0 <= index(gpu_tokens) <= 2**30:
            raise ValueError(f"gpu_tokens must go from 0 to 2^30, not {gpu_tokens}")
        self._gpu_tokens = gpu_tokens
        if rule not in _RULES:
            raise ValueError(f'rule must be "pf" or "softmax", not {rule!r}')
        if seed is not None and not 0 <= seed < 2**64:
            raise ValueError(f"seed must go from 0 to 2^64 - 1, not {seed}")
        if ensure_depth == 0:  # The core would read a zero as "the default".
            raise ValueError("ensure_depth must be above 0. Leave it out for the default")
        self._create(
            (None if key is None else handle_of(key), vocabulary, memory),
            temperature,
            top_k,
            top_p,
            min_p,
            warm_up_bits,
            payload,
            _RULES.index(rule),
            None if seed is None else index(seed),
            ensure or 0,
            ensure_depth or 0,
        )

    def clone(self) -> Self:
        """A sampler that goes on exactly as this one would, until one of them is reseeded."""
        clone = type(self).__new__(type(self))
        clone._copy_from(self)
        clone._gpu_tokens = self._gpu_tokens
        if self._twin is not None:
            clone._hand_over(self._twin.clone())
        return clone

    __copy__ = clone

    def receipt(self) -> Receipt:
        """Whether the mark took. It costs one detection of the visible tokens."""
        return Receipt(*self._receipt_fields())


class Options(NamedTuple):
    key: Key | None
    rule: Rule | None
    temperature: float
    top_k: int
    top_p: float
    min_p: float
    warm_up_bits: float
    payload: int  # -1 if there is none.
    seed: int | None
    ensure: int = 0
    ensure_depth: float = 0
    vocabulary: Vocabulary | None = None
    memory: Memory | None = None


def options_of(sampler: Sampler) -> Options:
    (handle, vocabulary, memory), rule, *others = sampler._options()
    options = Options(None if handle is None else Key(handle), _RULES[rule], *others)
    return options._replace(vocabulary=vocabulary, memory=memory)


def _draw_on_gpu(samplers: Iterable[Sampler], logits: Any, *, accepts: bool) -> Any:
    from ._cuda.samplers import draw_batch

    return draw_batch(tuple(samplers), logits, accepts)


def choose_batch(samplers: Iterable[Sampler], logits: Array) -> list[int] | Any:
    """Chooses a token for each row of (rows, vocabulary) logits, and accepts none."""
    if getattr(logits, "is_cuda", False):
        return _draw_on_gpu(samplers, logits, accepts=False)
    return _core.choose_batch(tuple(samplers), logits)


def sample_batch(samplers: Iterable[Sampler], logits: Array) -> list[int] | Any:
    """Chooses and accepts a token for each row. If a row is bad, no sampler accepts one.

    The CUDA kernel gives a tensor, where a bad row has -1 and the others go on.
    """
    if getattr(logits, "is_cuda", False):
        return _draw_on_gpu(samplers, logits, accepts=True)
    samplers = tuple(samplers)
    tokens = _core.choose_batch(samplers, logits)
    for sampler, token in zip(samplers, tokens, strict=True):
        sampler.accept(token)
    return tokens
