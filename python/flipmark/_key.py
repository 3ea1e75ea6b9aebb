"""Keys: the secret, and every setting that a writer and a detector must share."""

import os
import warnings
from typing import Any, Literal, NoReturn, Self

from . import _core
from ._secrets import hides_secrets
from ._tokenizer import TokenizerSource, name_of, open_encoder

Scheme = Literal["pf", "gumbel", "green-red", "unigram", "cgz"]
ImportedScheme = Literal[
    "vllm-gumbel",
    "vllm-dual-gumbel",
    "sglang-gumbel",
    "sglang-dual-gumbel",
    "sglang-synthid",
    "transformers-synthid",
]


class Key:
    """Immutable, so threads may share one. A setting that the scheme lacks is 0 or None."""

    id: str
    scheme: Scheme | ImportedScheme
    context: int
    variants: int
    seed_bits: int
    bits: int
    gamma: float
    delta: float
    tokenizer: str | None
    fingerprint: str | None
    splitting: str | None
    biases_logits: bool
    words: bool
    signs: bool
    is_public: bool
    rule: Literal["pf", "softmax"] | None
    gpu_kernel: str | None
    warning: str | None

    _handle: _core.Key
    _idle_checkers: dict[object, _core.Checker]

    def __init__(self, handle: _core.Key) -> None:
        if not isinstance(handle, _core.Key):
            raise TypeError("make a key with Key.generate, Key.load or Key.parse")
        vars(self).update(handle.describe(), _handle=handle, _idle_checkers={})

    @classmethod
    @hides_secrets
    def generate(
        cls,
        scheme: Scheme | None = None,
        tokenizer: TokenizerSource | None = None,
        *,
        words: bool = False,
        public: bool = False,
        context: int | None = None,
        variants: int | None = None,
        gamma: float | None = None,
        delta: float | None = None,
        undetectable: bool = False,
        seed_bits: int | None = None,
        vocabulary: int | None = None,
    ) -> Self:
        """Makes a new secret. A token key with no tokenizer is for token ids only.

        With `public` the key signs words, and its `public_half()` verifies them.
        """
        # The core would read a zero as "the default".
        given = dict(
            context=context, variants=variants, gamma=gamma, delta=delta, seed_bits=seed_bits
        )
        for name, value in given.items():
            if value is not None and value <= 0:
                raise ValueError(
                    f"{name} must be above 0, not {value}. Leave it out for the default"
                )
        encoder = None if tokenizer is None else open_encoder(tokenizer)
        handle = _core.Key.generate(
            scheme,
            context or 0,
            variants or 0,
            gamma or 0,
            delta or 0,
            undetectable,
            seed_bits or 0,
            vocabulary or (encoder.vocabulary() if encoder and scheme == "cgz" else 0),
            encoder,
            None if tokenizer is None else name_of(tokenizer),
            words,
            public,
        )
        return cls(handle)

    @classmethod
    @hides_secrets
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls(_core.Key.load(os.fsencode(path)))._warned()

    @classmethod
    @hides_secrets
    def parse(cls, text: str | bytes) -> Self:
        """Reads the text of a key file, for keys that live in a secret store."""
        return cls(_core.Key.parse(text))._warned()

    def _warned(self) -> Self:
        if self.warning:
            warnings.warn(self.warning, stacklevel=4)
        return self

    @hides_secrets
    def save(self, path: str | os.PathLike[str]) -> None:
        """Creates the file with mode 0600, or 0644 if it is public. It never overwrites."""
        self._handle.save(os.fsencode(path))

    def public_half(self) -> Self:
        """The half of a signing key that anyone may have. It verifies, and cannot mark."""
        return type(self)(self._handle.public_half())

    def export(self) -> str:
        """The text of the key file, secret included."""
        return self._handle.export()

    @hides_secrets
    def check_tokenizer(self, tokenizer: TokenizerSource) -> None:
        """Raises TokenizerError if the key was made for another tokenizer."""
        self._handle.check_tokenizer(open_encoder(tokenizer))

    def __repr__(self) -> str:
        units = "words" if self.words else f"tokenizer={self.tokenizer!r}"
        return _core.hide_secrets(f"<flipmark.Key {self.id}, scheme={self.scheme!r}, {units}>")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a key cannot be changed: generate another")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "pickling would write out the key's secret. Send its path, or Key.export(); "
            "to pickle a marked model, call remove() first"
        )


def handle_of(key: Key) -> _core.Key:
    if not isinstance(key, Key):
        raise TypeError(f"expected a Key, not {type(key).__name__}: Key.load reads a key file")
    return key._handle


def secret_of(key: Key) -> bytes:
    if key.is_public:
        raise ValueError(f"this is the public file of key {key.id}: to mark, give the private one")
    fields = dict(line.split(" = ", 1) for line in key.export().splitlines() if " = " in line)
    return bytes.fromhex(fields["secret"])
