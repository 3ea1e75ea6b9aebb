"""Tokenizers as the core wants them: the text's own ids, and the byte where each one ends."""

import mmap
import os
import stat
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
    name = os.fspath(source)
    try:
        status = os.stat(name)
    except (OSError, ValueError):
        if os.path.isabs(name) or name.lower().endswith((".json", ".gguf")):
            raise TokenizerError(f"the tokenizer {name} does not exist. {_WAY_OUT}") from None
        return _download(name)
    if stat.S_ISDIR(status.st_mode):
        return open_encoder(os.path.join(name, "tokenizer.json"))
    if not stat.S_ISREG(status.st_mode):
        raise TokenizerError(f"the tokenizer {name} is not a regular file. {_WAY_OUT}")
    return _read(name, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))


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
def _read(path: str, version: object) -> Encoder:
    with open(path, "rb") as file:
        if file.peek(4).startswith(b"GGUF"):
            return _read_gguf(path, file.fileno())
        description = file.read()
    try:
        return _parse(description.decode("utf-8-sig"))
    except ImportError:
        raise
    except Exception as error:  # tokenizers 0.x raises nothing narrower.
        raise TokenizerError(f"{path} is not a tokenizer.json ({error}). {_WAY_OUT}") from error


def _read_gguf(path: str, descriptor: int) -> Encoder:
    """Mapping the file leaves the model's weights unread."""
    with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as contents:
        try:
            return Tokenizer(contents)
        except TokenizerError as error:
            raise TokenizerError(f"cannot use {path}: {error}. {_WAY_OUT}") from None


@lru_cache(maxsize=8)
def _download(name: str) -> Encoder:
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(name, "tokenizer.json")
    except Exception as error:  # The hub's errors share no base, and vary with its version.
        raise TokenizerError(
            f"{name} is no file, and the hub gave no tokenizer.json for it. {_WAY_OUT}"
        ) from error
    return open_encoder(path)
