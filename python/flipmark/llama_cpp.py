"""Marks everything that a llama-cpp-python model generates: `watermark(llm, key)`."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from random import Random
from typing import Any
from weakref import WeakKeyDictionary

import llama_cpp
import numpy

from ._core import UnmarkableError
from ._key import Key
from ._mark import Mark, has_grammar
from ._result import Receipt
from ._sampler import WARM_UP_BITS, Rule, Sampler
from ._vocabulary import Vocabulary

__all__ = ["Watermark", "watermark"]

_CANDIDATE = numpy.dtype([("id", numpy.int32), ("logit", numpy.float32), ("p", numpy.float32)])
_UNSEEN = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN

_vocabularies: WeakKeyDictionary[Any, dict[str | None, Vocabulary]] = WeakKeyDictionary()


def watermark(
    llm: llama_cpp.Llama,
    key: Key | None,
    *,
    payload: int | None = None,
    ensure: int | None = None,
    ensure_depth: float | None = None,
    reasoning_end: str | None = None,
    rule: Rule | None = None,
    warm_up_bits: float = WARM_UP_BITS,
) -> "Watermark":
    """Puts flipmark last in the sampler chain, until the result is removed or its block ends."""
    if key is not None and key.fingerprint:
        key._handle.check_tokenizer(lambda text, _: (llm.tokenize(text.encode(), False), []))
    return Watermark(
        llm,
        key,
        payload,
        vocabulary=_vocabulary_of(llm, reasoning_end),
        ensure=ensure,
        ensure_depth=ensure_depth,
        rule=rule,
        warm_up_bits=warm_up_bits,
    )


def _vocabulary_of(llm: llama_cpp.Llama, reasoning_end: str | None) -> Vocabulary:
    known = _vocabularies.setdefault(llm, {})
    if reasoning_end not in known:
        vocab, tokens = llama_cpp.llama_model_get_vocab(llm.model), range(llm.n_vocab())
        controls = [
            token
            for token in tokens
            if llama_cpp.llama_vocab_get_attr(vocab, token) & _UNSEEN
            or llama_cpp.llama_vocab_is_eog(vocab, token)
        ]
        spellings = [_spelling_of(vocab, token) for token in tokens]
        template = llm.metadata.get("tokenizer.chat_template")
        known[reasoning_end] = Vocabulary(spellings, controls, template, reasoning_end)
    return known[reasoning_end]


def _spelling_of(vocab: Any, token: int, room: int = 64) -> bytes:
    piece = ctypes.create_string_buffer(room)
    length = llama_cpp.llama_token_to_piece(vocab, token, piece, room, 0, True)
    return piece.raw[:length] if length >= 0 else _spelling_of(vocab, token, -length)


def _seed_after(seed: int) -> int:
    """What llama-cpp-python gives a completion that names no seed."""
    return Random(seed).randint(0, 2**32)


@cache
def _seeds_after_the_default() -> set[int]:
    """They run into a cycle, after about 100,000."""
    seeds, seed = set[int](), llama_cpp.LLAMA_DEFAULT_SEED
    while (seed := _seed_after(seed)) not in seeds:
        seeds.add(seed)
    return seeds


def _is_default(seed: int) -> bool:
    return bool(seed % 2**32 == llama_cpp.LLAMA_DEFAULT_SEED)


def _is_greedy(options: dict[str, Any]) -> bool:
    """A temperature below 0 means plain sampling, with no cuts."""
    leaves_one = options["top_k"] == 1 or options["top_p"] <= 0 or options["min_p"] >= 1
    return bool(options["temp"] == 0 or (options["temp"] > 0 and leaves_one))


def _add_cuts(chain: Any, options: dict[str, Any]) -> None:
    """As llama-cpp-python does."""
    chain.add_top_k(options["top_k"])
    chain.add_typical(options["typical_p"], 1)
    chain.add_top_p(options["top_p"], 1)
    chain.add_min_p(options["min_p"], 1)
    chain.add_temp(options["temp"])


def _candidates(array: Any) -> tuple[Any, Any]:
    """Their logits and their ids, in place."""
    rows = ctypes.cast(array.data, ctypes.POINTER(llama_cpp.llama_token_data * array.size))
    candidates = numpy.frombuffer(rows.contents, _CANDIDATE)
    return candidates["logit"], candidates["id"]


class _Response:
    """The callbacks of one chain. ctypes would swallow their errors, so the first one is kept."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler
        self.error: BaseException | None = None
        self._start: int | None = None

    def follow(self, context: Any) -> None:
        """Reads the prompt, and later any tokens that the caller has sent to the generator."""
        if self._start is None:
            self._start = len(context) - self.sampler.read_prompt(context)
        for token in context[self._start + self.sampler.position :].tolist():
            self.sampler.accept(token)

    def _guarded(self, step: Callable[[], object]) -> None:
        try:
            step()
        except BaseException as error:
            self.error = self.error or error

    def bias(self, input_ids: Any, logits: Any) -> Any:
        self._guarded(lambda: self.sampler.bias(logits))
        return logits

    def show_uncut(self, temperature: float, pointer: Any) -> None:
        logits, ids = _candidates(pointer.contents)
        self._guarded(lambda: self.sampler.show_uncut(logits, temperature, ids))

    def draw(self, pointer: Any) -> None:
        array = pointer.contents
        logits, ids = _candidates(array)
        # llama.cpp aborts unless a legal token is selected, even after a failure.
        array.selected = logits.argmax()

        def select() -> None:
            token = self.sampler.sample(logits, ids)
            array.selected = (ids == token).argmax()
            ids[array.selected] = token  # `ensure` may take one that was cut.

        self._guarded(select)


class Watermark(Mark):
    """`receipts` has one entry, for the last response."""

    def __init__(
        self, llm: llama_cpp.Llama, key: Key | None, payload: int | None, **options: Any
    ) -> None:
        super().__init__(key, payload, **options)
        self._is_seeded = not (_is_default(llm._seed) or llm._seed in _seeds_after_the_default())
        self._response: _Response | None = None
        self._chain = None
        self._attach(
            llm,
            {
                "_init_sampler": self._init_sampler,
                "sample": self._sample,
                "set_seed": self._set_seed,
            },
        )

    @property
    def receipts(self) -> list[Receipt]:
        return [] if self._response is None else [self._response.sampler.receipt()]

    def _set_seed(self, seed: int) -> None:
        """Only the user's seed may repeat the fresh noise: the default leads to public ones."""
        if seed != _seed_after(self._model._seed):
            self._is_seeded = not _is_default(seed)
        self._originals["set_seed"](seed if self._is_seeded else llama_cpp.LLAMA_DEFAULT_SEED)

    def _init_sampler(self, **options: Any) -> Any:
        self._response = None
        if options["mirostat_mode"]:
            raise UnmarkableError("mirostat makes its own draw: pass mirostat_mode=0")
        is_greedy = _is_greedy(options)
        # llama.cpp has applied the temperature and the cuts by the time of the draw.
        seed = self._model._seed % 2**32 if self._is_seeded else None
        sampler = self._new_sampler(seed=seed, temperature=0 if is_greedy else 1)
        processors = options["logits_processor"] or ()
        sampler.constrain(options["grammar"] is not None or has_grammar(processors))
        self._response = response = _Response(sampler)
        if self._key is not None and self._key.biases_logits:
            options["logits_processor"] = [*processors, response.bias]
        # At temperature 0 the chain has no cuts, so `ensure` can look before any are added.
        looks = self._options["ensure"] and options["temp"] > 0
        self._chain = chain = self._originals["_init_sampler"](
            **options | ({"temp": 0} if looks else {})
        )
        last = llama_cpp.llama_sampler_chain_n(chain.sampler) - 1
        llama_cpp.llama_sampler_free(llama_cpp.llama_sampler_chain_remove(chain.sampler, last))
        if looks and not is_greedy:
            chain.add_custom(partial(response.show_uncut, options["temp"]))
            _add_cuts(chain, options)
        chain.add_custom(response.draw)
        return chain

    def _sample(self, *arguments: Any, idx: int | None = None, **options: Any) -> Any:
        llm = self._model
        if self._response is None or llm._sampler is not self._chain:
            raise UnmarkableError(
                "sample() alone keeps no history to mark by: use generate() or create_completion()"
            )
        self._response.follow(llm.input_ids[: llm.n_tokens if idx is None else idx + 1])
        token = self._originals["sample"](*arguments, idx=idx, **options)
        if self._response.error is not None:
            raise self._response.error
        return token
