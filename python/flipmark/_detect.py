"""Finding the mark."""

import os
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

from . import _core
from ._arrays import Ids, ids_as_list
from ._checker import Keys, encoder_for, new_checker, ring_of
from ._key import Key
from ._result import Result
from ._secrets import hides_secrets, scrub
from ._tokenizer import TokenizerSource

# A checker's memory grows with the text, so one that has seen more tokens is not kept.
_KEPT_TOKENS = 100_000


def detect(
    key: Keys,
    content: str | Ids,
    alpha: float = 1e-6,
    whole: bool = False,
    *,
    tokenizer: TokenizerSource | None = None,
    model: Any = None,
    prompt: str | Ids | None = None,
    evidence: bool = False,
) -> Result:
    """Tests a text, or its token ids, against one key or a ring of them.

    `alpha` is the false-positive rate of the verdict. `whole` runs the plain test, with no search
    for spans and no clean-up. `tokenizer` replaces the one that the key names. `evidence`
    adds each token's score to the result.

    A transformers `model` finds a `pf` or `gumbel` mark in far fewer tokens, and in fewer still
    given the `prompt`: the user's message, or the ids before the text. A token key needs a model
    with its tokenizer, and a word key takes any.
    """
    try:  # As `hides_secrets` does, whose extra call would slow a short text by a tenth.
        ring = (key,) if isinstance(key, Key) else ring_of(key)
        is_wanted = tokenizer is not None and isinstance(content, str)
        encoder = encoder_for(ring, tokenizer) if is_wanted else None
        if model is not None or prompt is not None:
            reader = _model_reader(ring, model, tokenizer, prompt)
            return new_checker(ring, encoder, alpha, whole, evidence, reader).check(content)
        # Taking the checker out of the key's store keeps other threads off it.
        settings = (key is ring[0] or ring[1:], encoder, alpha, whole, evidence)
        store = ring[0]._idle_checkers
        checker = store.pop(settings, None)
        if checker is None:
            store.clear()
            checker = new_checker(ring, encoder, alpha, whole, evidence)
        result = checker.check(content)
    except Exception as error:
        scrub(error)
        raise
    if result.tokens < _KEPT_TOKENS:
        store[settings] = checker
    return result


@hides_secrets
def detect_many(
    key: Keys,
    contents: Iterable[str | Ids],
    alpha: float = 1e-6,
    whole: bool = False,
    *,
    tokenizer: TokenizerSource | None = None,
    attention_mask: Iterable[Ids] | None = None,
    threads: int | None = None,
    evidence: bool = False,
) -> list[Result]:
    """Gives what `detect` gives for each item, in order, using every core by default.

    For a padded batch of ids, `attention_mask` says which ones count.
    """
    from concurrent.futures import ThreadPoolExecutor

    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    ring, items = ring_of(key), _items_of(contents)
    if attention_mask is not None:
        items = [_unpadded(ids, mask) for ids, mask in zip(items, attention_mask, strict=True)]
    has_text = any(isinstance(item, str) for item in items)
    encoder = encoder_for(ring, tokenizer) if has_text else None
    workers = max(1, min(threads or os.cpu_count() or 1, len(items)))
    checkers = [new_checker(ring, encoder, alpha, whole, evidence) for _ in range(workers)]
    if has_text:
        checkers[0].check("")  # So that a tokenizer is fetched once, and not by every thread.
    results: list[Any] = [None] * len(items)
    waiting = list(enumerate(items))[::-1]
    failures: list[Exception] = []

    def stop() -> None:
        waiting.clear()
        for checker in checkers:
            checker.cancel()

    def work(checker: _core.Checker) -> None:
        while True:
            try:
                place, item = waiting.pop()
            except IndexError:
                return
            try:
                results[place] = checker.check(item)
            except Exception as error:
                error.add_note(f"in item {place} of detect_many")
                failures.append(error)
                stop()

    with ThreadPoolExecutor(workers) as pool:
        try:
            list(pool.map(work, checkers))
        finally:
            stop()  # So that Ctrl-C stops the workers too.
    if failures:
        raise failures[0]
    return results


def _items_of(contents: Any) -> list[Any]:
    if isinstance(contents, str | bytes | bytearray | os.PathLike):
        raise TypeError("detect_many takes several texts: use detect for one, or detect_file")
    # Iterating over these gives their names.
    if isinstance(contents, Mapping) or hasattr(contents, "columns"):
        raise TypeError(
            f"detect_many takes a sequence, not a {type(contents).__name__}: "
            "pass its values, or one column"
        )
    return list(contents)


def _model_reader(
    ring: tuple[Key, ...], model: Any, tokenizer: TokenizerSource | None, prompt: str | Ids | None
) -> tuple[Any, ...]:
    if model is None:
        raise ValueError("a prompt is of use only to a model: pass model= too")
    from ._model_reader import ModelReader

    reader = ModelReader(model, tokenizer)
    reader.set_prompt(prompt if prompt is None or isinstance(prompt, str) else ids_as_list(prompt))
    return reader.describe(any(key.words for key in ring))


def _unpadded(ids: Ids, mask: Ids) -> list[int]:
    row, kept = ids_as_list(ids), ids_as_list(mask)
    if len(row) != len(kept):
        raise ValueError(f"a row has {len(row)} ids, but its attention_mask has {len(kept)}")
    return list(compress(row, kept))
