"""Tokenizers as the core wants them: the text's own ids, and the byte where each one ends."""

import os
from functools import lru_cache
from typing import Any, Protocol, TypeAlias

from ._core import Tokenizer, TokenizerError
from ._library_encoder import LibraryEncoder, is_compiled


class LiveTokenizer(Protocol):
    """A tokenizer from `tokenizers` or `transformers`."""

    def get_vocab(self) -> dict[str, int]: ...


TokenizerSource: TypeAlias = str | os.PathLike[str] | LiveTokenizer

_WAY_OUT = "Pass tokenizer= the model's hub name, its tokenizer.json or a loaded tokenizer"


class Encoder(Protocol):
    """Threads may share one."""

    def __call__(self, text: str, with_ends: bool, /) -> tuple[list[int], list[int]]: ...

    def vocabulary(self) -> int:
        """One more than the greatest id."""

    def token_id(self, spelling: str, /) -> int | None: ...


def open_encoder(source: TokenizerSource) -> Encoder:
    """Loading takes a tenth of a second or more, so the last few are kept."""
    if not isinstance(source, str | os.PathLike):
        backend: Any = getattr(source, "backend_tokenizer", source)
        if not hasattr(backend, "to_str") and not is_compiled(backend):
            raise TokenizerError(f"{type(source).__name__} has no tokenizer.json. {_WAY_OUT}")
        # The size tells when tokens have been added since.
        sized = hasattr(backend, "get_vocab_size")
        return _copy(backend, backend.get_vocab_size() if sized else backend.to_str())
    name = os.fsencode(source)
    if b"\0" in name:
        raise TokenizerError(f"a tokenizer's name cannot hold a NUL. {_WAY_OUT}")
    return _open(name, Tokenizer.version(name))


def name_of(source: TokenizerSource) -> str | None:
    """Where a key should say that its tokenizer is."""
    is_name = isinstance(source, str | os.PathLike)
    name = str(source if is_name else getattr(source, "name_or_path", ""))
    return os.path.abspath(name) if os.path.exists(name) else name or None


def _parse(description: str) -> Encoder:
    """Ours is many times faster, and refuses what it might read differently."""
    try:
        return Tokenizer(description)
    except TokenizerError:
        return LibraryEncoder.parse(description)


@lru_cache(maxsize=8)
def _copy(backend: Any, version: object) -> Encoder:
    return LibraryEncoder(backend) if is_compiled(backend) else _parse(backend.to_str())


@lru_cache(maxsize=8)
def _open(name: bytes, version: int) -> Encoder:
    encoder: Encoder = Tokenizer.open(name, _fall_back)
    return encoder


def _fall_back(contents: bytes) -> Encoder | None:
    try:
        return LibraryEncoder.parse(contents.decode("utf-8-sig"))
    except ImportError:
        raise
    except Exception:  # tokenizers 0.x raises nothing narrower.
        return None
