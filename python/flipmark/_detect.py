"""Finding the mark."""

import os
from collections.abc import Iterable
from itertools import compress
from typing import Any

from . import _core
from ._arrays import Ids, ids_as_list
from ._key import Key, handle_of
from ._result import Result, Span
from ._tokenizer import Encoder, TokenizerSource, open_encoder

# A detector's memory grows with the text, so one that has seen more tokens is not kept.
_KEPT_TOKENS = 100_000


def detect(
    key: Key | Iterable[Key],
    content: str | Ids,
    alpha: float = 1e-6,
    whole: bool = False,
    *,
    tokenizer: TokenizerSource | None = None,
    model: Any = None,
    prompt: str | Ids | None = None,
) -> Result:
    """Tests a text, or its token ids, against one key or a ring of them.

    `alpha` is the false-positive rate of the verdict. `whole` runs the plain test, with no search
    for spans and no clean-up. `tokenizer` replaces the one that the key names.

    A transformers `model` with the key's tokenizer finds a `pf` or `gumbel` mark in far fewer
    tokens, and in fewer still given the `prompt`: the user's message, or the ids before the text.
    """
    if model is not None or prompt is not None:
        return _detect_with_model(_ring(key), content, alpha, whole, tokenizer, model, prompt)
    ring = (key,) if isinstance(key, Key) else _ring(key)
    encoders = _encoders(ring, tokenizer) if isinstance(content, str) else None
    # Taking the detector out of the key's store keeps other threads off it.
    settings = (key is ring[0] or ring[1:], encoders, alpha, whole)
    store = ring[0]._idle_detectors
    detector = store.pop(settings, None)
    if detector is None:
        store.clear()
        detector = _new_detector(ring, encoders, alpha, whole)
    result = Result(*detector.detect(content, Span))
    if result.tokens < _KEPT_TOKENS:
        store[settings] = detector
    return result


def detect_many(
    key: Key | Iterable[Key],
    contents: Iterable[str | Ids],
    alpha: float = 1e-6,
    whole: bool = False,
    *,
    tokenizer: TokenizerSource | None = None,
    attention_mask: Iterable[Ids] | None = None,
    threads: int | None = None,
) -> list[Result]:
    """Gives what `detect` gives for each item, in order, using every core by default.

    For a padded batch of ids, `attention_mask` says which ones count.
    """
    from concurrent.futures import ThreadPoolExecutor

    if isinstance(contents, str):
        raise TypeError("detect_many takes several texts: use detect for one")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    ring = _ring(key)
    items: list[Any] = list(contents)
    if attention_mask is not None:
        items = [_unpadded(ids, mask) for ids, mask in zip(items, attention_mask, strict=True)]
    encoders = _encoders(ring, tokenizer) if any(isinstance(x, str) for x in items) else None
    results: list[Any] = [None] * len(items)
    waiting = list(enumerate(items))[::-1]

    def work() -> None:
        detector = _new_detector(ring, encoders, alpha, whole)
        while True:
            try:
                place, item = waiting.pop()
            except IndexError:
                return
            try:
                results[place] = Result(*detector.detect(item, Span))
            except Exception as error:
                error.add_note(f"in item {place} of detect_many")
                waiting.clear()
                raise

    workers = max(1, min(threads or os.cpu_count() or 1, len(items)))
    with ThreadPoolExecutor(workers) as pool:
        try:
            for task in [pool.submit(work) for _ in range(workers)]:
                task.result()
        finally:
            waiting.clear()  # So that Ctrl-C stops the workers too.
    return results


def _detect_with_model(
    ring: tuple[Key, ...],
    content: str | Ids,
    alpha: float,
    whole: bool,
    tokenizer: TokenizerSource | None,
    model: Any,
    prompt: str | Ids | None,
) -> Result:
    if model is None:
        raise ValueError("a prompt is of use only to a model: pass model= too")
    from ._proxy import Proxy

    proxy = Proxy(model, tokenizer)
    proxy.set_prompt(prompt if prompt is None or isinstance(prompt, str) else ids_as_list(prompt))
    encoders = _encoders(ring, tokenizer) if isinstance(content, str) else None
    detector = _new_detector(ring, encoders, alpha, whole, proxy.describe())
    return Result(*detector.detect(content, Span))


def _unpadded(ids: Ids, mask: Ids) -> list[int]:
    row, kept = ids_as_list(ids), ids_as_list(mask)
    if len(row) != len(kept):
        raise ValueError(f"a row has {len(row)} ids, but its attention_mask has {len(kept)}")
    return list(compress(row, kept))


def _ring(keys: Key | Iterable[Key]) -> tuple[Key, ...]:
    ring: tuple[Any, ...] = tuple(keys) if isinstance(keys, Iterable) else (keys,)
    if not ring:
        raise ValueError("the ring is empty: give at least one key")
    for key in ring:
        handle_of(key)
    return ring


def _encoders(ring: tuple[Key, ...], tokenizer: TokenizerSource | None) -> tuple[Encoder, ...]:
    if tokenizer is not None:
        return (open_encoder(tokenizer),) * len(ring)
    for key in ring:
        if key.tokenizer is None:
            raise _core.TokenizerError(f"key {key.id} names no tokenizer: pass tokenizer=, or ids")
    names = [str(key.tokenizer) for key in ring]
    opened = {name: open_encoder(name) for name in set(names)}
    return tuple(map(opened.__getitem__, names))


def _new_detector(
    ring: tuple[Key, ...],
    encoders: tuple[Encoder, ...] | None,
    alpha: float,
    whole: bool,
    *model: Any,
) -> _core.Detector:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha}")
    handles = tuple(key._handle for key in ring)
    return _core.Detector(handles, encoders or (None,) * len(ring), alpha, whole, *model)
