"""Finds a model's tokenizer, and keeps the core's vocabulary of it."""

import os
from functools import lru_cache
from typing import Any

from ._core import TokenizerError
from ._secrets import hidden
from ._spellings import spellings_of
from ._vocabulary import Vocabulary


def vocabulary_of(source: Any, reasoning_end: str | None = None) -> Vocabulary:
    """`source` is a loaded tokenizer, a tokenizer.json, or a model's folder or hub name."""
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        source = _load(name, os.stat(name).st_ctime_ns if os.path.exists(name) else None)
    if not hasattr(source, "decode"):
        raise TokenizerError(f"a {type(source).__name__} is no tokenizer that can decode")
    template = getattr(source, "chat_template", None)
    if isinstance(template, dict):
        template = "\n".join(template.values())
    size = len(source) if hasattr(source, "__len__") else source.get_vocab_size()
    return _spell(source, size, template, reasoning_end)


@lru_cache(maxsize=4)
def _spell(
    tokenizer: Any, size: int, template: str | None, reasoning_end: str | None
) -> Vocabulary:
    """It takes up to a second. The size tells when tokens have been added since."""
    return Vocabulary(*spellings_of(tokenizer), template, reasoning_end)


@lru_cache(maxsize=4)
def _load(name: str, version: object) -> Any:
    import tokenizers
    import transformers

    if not os.path.exists(name) and hidden(name) != name:
        raise TokenizerError("the tokenizer's name looks like a secret, so the hub was not asked")
    try:
        if os.path.isfile(name):
            return tokenizers.Tokenizer.from_file(name)
        try:
            return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (
            ValueError
        ):  # Its class is the model's own code, which a tokenizer.json does without.
            return transformers.PreTrainedTokenizerFast.from_pretrained(name)
    except Exception as error:  # The libraries' errors share no base.
        raise TokenizerError(f"no tokenizer could be loaded from {name}") from error
