"""What each token of a `transformers` or `tokenizers` tokenizer spells, for the core.

A tokenizer's own decoder is asked, with each token between two others, so that no family's rules
for spaces and suffixes are written here. Only a token that is part of a character, which decoders
replace or drop, is read from its name.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ._core import TokenizerError
from ._library_encoder import _BYTE_OF_LETTER

_BYTE_LEVEL_SPACE = "\N{LATIN CAPITAL LETTER G WITH DOT ABOVE}"
_PROBE = "The unaffordable café opened: naïve Привет, 世界鬱 ภาษา ꙮ 🦩 again"

_Decode = Callable[[list[list[int]]], list[str]]


class Spellings(NamedTuple):
    """`controls` are the tokens that a reader never gets, and the ids that have no token."""

    tokens: list[bytes]
    controls: set[int]


def spellings_of(tokenizer: Any) -> Spellings:
    """Each token's bytes in the middle of a text."""
    names, added = _names_of(tokenizer), _added_tokens(tokenizer)
    ordinary = sorted(names.keys() - added.keys())
    if not ordinary:
        raise TokenizerError("this tokenizer has only added tokens: is it the model's own?")
    anchor = next((token for token in ordinary if _is_plain_word(names[token])), ordinary[0])
    decode = _decoder_of(tokenizer)
    is_byte_level = _BYTE_LEVEL_SPACE in names.values() and "▁" not in names.values()

    tokens = [b""] * (max(names | added) + 1)
    for token, text in zip(ordinary, _between(decode, anchor, ordinary), strict=True):
        is_whole = text and "\N{REPLACEMENT CHARACTER}" not in text
        tokens[token] = text.encode() if is_whole else _part(names[token], text, is_byte_level)
    controls = set(range(len(tokens))).difference(ordinary)
    shown = _between(_reader_of(tokenizer), anchor, list(added))
    for (token, name), text in zip(added.items(), shown, strict=True):
        tokens[token] = (text or name).encode()
        if text:
            controls.remove(token)
    _check(tokenizer, decode, tokens, controls)
    return Spellings(tokens, controls)


def _is_plain_word(name: str | bytes) -> bool:
    return name.isascii() and name.isalpha()


def _names_of(tokenizer: Any) -> dict[int, str | bytes]:
    names = {token: name for name, token in tokenizer.get_vocab().items()}
    # Mistral's own classes give all the parts of characters one name, but have their bytes.
    inner = getattr(getattr(tokenizer, "tokenizer", None), "instruct_tokenizer", tokenizer)
    tekken: Any = getattr(inner, "tokenizer", None)
    if hasattr(tekken, "id_to_byte_piece"):
        ordinary = range(tekken.num_special_tokens, tekken.n_words)
        names.update((token, tekken.id_to_byte_piece(token)) for token in ordinary)
    return names


def _added_tokens(tokenizer: Any) -> dict[int, str]:
    if hasattr(tokenizer, "get_added_tokens_decoder"):
        return {token: x.content for token, x in tokenizer.get_added_tokens_decoder().items()}
    special = list(tokenizer.all_special_ids)
    names = tokenizer.convert_ids_to_tokens(special, skip_special_tokens=False)
    added = {token: name for name, token in getattr(tokenizer, "get_added_vocab", dict)().items()}
    return dict(zip(special, names, strict=True)) | added


def _decoder_of(tokenizer: Any) -> _Decode:
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if hasattr(backend, "decode_batch"):
        return lambda rows: list(backend.decode_batch(rows, skip_special_tokens=True))
    return _reader_of(tokenizer)


def _reader_of(tokenizer: Any) -> _Decode:
    """Slower, but a class of transformers may hide more, as Whisper's does with timestamps."""
    options = {"skip_special_tokens": True}
    if getattr(tokenizer, "clean_up_tokenization_spaces", False):
        options["clean_up_tokenization_spaces"] = False
    return lambda rows: [tokenizer.decode(row, **options) for row in rows]


def _between(decode: _Decode, anchor: int, tokens: list[int]) -> list[str]:
    rows = [[anchor], [anchor, anchor], *([anchor, token, anchor] for token in tokens)]
    single, double, *texts = decode(rows)
    head, tail = len(single), double[len(single) :]
    if not all(text.endswith(tail) for text in texts):  # The space belongs to the token before.
        head, tail = head + 1, tail[1:]
    return [text[head : len(text) - len(tail)] for text in texts]


def _part(name: str | bytes, text: str, is_byte_level: bool) -> bytes:
    if isinstance(name, bytes):
        return name
    if re.fullmatch("<0x[0-9A-Fa-f]{2}>", name):
        return bytes.fromhex(name[3:5])
    if is_byte_level:
        name = name.translate(_BYTE_OF_LETTER)
    if (is_byte_level or len(name) == 1) and max(name, default="") <= "\xff":
        return name.encode("latin-1")
    return text.encode()


def _check(tokenizer: Any, decode: _Decode, tokens: list[bytes], controls: set[int]) -> None:
    """Decoders tidy the spaces around punctuation, so only the words are compared."""
    encoded = tokenizer.encode(_PROBE, add_special_tokens=False)
    ids = [token for token in getattr(encoded, "ids", encoded) if token not in controls]
    spelled = b"".join(tokens[token] for token in ids).decode(errors="replace")
    if re.findall(r"\w+", spelled) != re.findall(r"\w+", decode([ids])[0]):
        raise TokenizerError(
            f"the tokens of this {type(tokenizer).__name__} do not spell what it decodes: use the "
            "model's tokenizer.json, or a key on tokens"
        )
