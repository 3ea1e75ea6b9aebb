"""Rings of keys, and the text library's checkers for them."""

import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from . import _core
from ._key import Key, handle_of
from ._secrets import hides_secrets
from ._tokenizer import Encoder, TokenizerSource, open_encoder

Keys: TypeAlias = Key | Iterable[Key]


@hides_secrets
def load_keys(path: str | os.PathLike[str]) -> list[Key]:
    """A ring, from a key file or a folder of them, as `flipmark detect -k` reads it."""
    return [Key.load(each) for each in _core.Checker.key_files(os.fsencode(path))]


def ring_of(keys: Keys) -> tuple[Key, ...]:
    ring: tuple[Any, ...] = tuple(keys) if isinstance(keys, Iterable) else (keys,)
    if not ring:
        raise ValueError("the ring is empty: give at least one key")
    for key in ring:
        handle_of(key)
    return ring


def encoder_for(ring: tuple[Key, ...], tokenizer: TokenizerSource | None) -> Encoder | None:
    """Word keys need none, so for them nothing is opened."""
    if tokenizer is None or all(key.words for key in ring):
        return None
    return open_encoder(tokenizer)


def new_checker(
    ring: tuple[Key, ...],
    encoder: Encoder | None,
    alpha: float,
    whole: bool,
    evidence: bool,
    *model: Any,
) -> _core.Checker:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha}")
    handles = tuple(key._handle for key in ring)
    return _core.Checker(handles, encoder, alpha, whole, evidence, *model)
