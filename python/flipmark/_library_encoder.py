"""`tokenizers` as an encoder, for the tokenizers that our own does not support."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any, Self, cast

# Byte-level vocabularies spell a printable byte as itself, and the others from U+0100 up.
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_BYTE_OF_LETTER = {256 + place: byte for place, byte in enumerate(_UNPRINTABLE)}
# The other kind spells text as it is, but for this.
_SPACE_SIGN = "\N{LOWER ONE EIGHTH BLOCK}"


class LibraryEncoder:
    """A private copy of a tokenizer, which adds, pads and cuts nothing. Threads may share one."""

    def __init__(self, backend: Any) -> None:
        self._backend = backend
        self._compiled = is_compiled(backend)

    @classmethod
    def parse(cls, description: str) -> Self:
        import tokenizers

        backend = cast(Any, tokenizers.Tokenizer.from_str(description))
        if hasattr(backend, "compile"):
            return cls(backend.compile())
        backend.post_processor = None  # It would trim spaces from offsets.
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True
        return cls(backend)

    def vocabulary(self) -> int:
        """One more than the greatest id."""
        return int(max(self._backend.get_vocab().values())) + 1

    def token_id(self, spelling: str) -> int | None:
        found: int | None = self._backend.token_to_id(spelling)
        return found

    def __call__(self, text: str, with_ends: bool) -> tuple[list[int], list[int]]:
        if self._compiled:
            ids = self._backend.encode(
                text,
                add_special_tokens=False,
                encode_special_tokens=True,
                padding=None,
                truncation=None,
            ).ids
            return ids, list(_align(self._pieces(ids), text.encode())) if with_ends else []
        # Only the batch calls release the GIL.
        encode = self._backend.encode_batch if with_ends else self._backend.encode_batch_fast
        (encoding,) = encode([text], add_special_tokens=False)
        return encoding.ids, _byte_ends(encoding.offsets, text) if with_ends else []

    def _pieces(self, ids: list[int]) -> Iterator[bytes]:
        added = self._backend.added_tokens
        pieces = {
            token: added[token].content.encode() if token in added else self._piece(token)
            for token in set(ids)
        }
        return map(pieces.__getitem__, ids)

    def _piece(self, token: int) -> bytes:
        spelling: str = self._backend.id_to_token(token)
        if self.token_id(_SPACE_SIGN) is None:
            return spelling.translate(_BYTE_OF_LETTER).encode("latin-1", "replace")
        if re.fullmatch("<0x[0-9A-F]{2}>", spelling):
            return bytes.fromhex(spelling[3:5])
        return spelling.replace(_SPACE_SIGN, " ").encode()


def is_compiled(backend: object) -> bool:
    """Only tokenizers 1.x compiles, to an object that is immutable."""
    return type(backend).__name__ == "CompiledTokenizer"


def _byte_ends(offsets: list[tuple[int, int]], text: str) -> list[int]:
    ends = list(accumulate((end for _, end in offsets), max))
    if text.isascii():
        return ends
    return list(accumulate(len(text[start:end].encode()) for start, end in pairwise([0, *ends])))


def _align(pieces: Iterable[bytes], text: bytes) -> Iterator[int]:
    """Finds each piece's end, since tokenizers 1.x gives no offsets.

    A tokenizer may drop a byte, add a space or normalise a letter, so a piece that is not next is
    looked for a little further on.
    """
    end = unmatched = 0
    for piece in pieces:
        if not text.startswith(piece, end):
            piece = piece.lstrip(b" ")
        start = text.find(piece, end, end + len(piece) + min(8 + 3 * unmatched, 4096))
        if start < 0:
            unmatched += len(piece)
        else:
            end, unmatched = start + len(piece), 0
        yield end
