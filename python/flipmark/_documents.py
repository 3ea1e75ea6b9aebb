"""What the C readers of documents borrow from Python in the caller's own process."""

import codecs
import json
import os
import sys
from collections.abc import Callable, Iterator

# An object becomes a tuple of pairs, so that a member that comes twice can be seen.
_JSON = json.JSONDecoder(object_pairs_hook=tuple, parse_float=len)


def parse_json(text: str) -> list[object]:
    """Returns a list that holds the value."""
    value = _JSON.decode(text)
    if not isinstance(value, tuple | list | str):
        raise ValueError("a bare number is no row")
    return [value]


def without_lone_surrogates(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def decode(read: Callable[[], bytes], encoding: str) -> Iterator[bytes]:
    """Yields the bytes as UTF-8. An unknown encoding raises at once."""
    "a".encode(encoding)  # It refuses codecs that are not for text, such as zlib.
    decoder = codecs.getincrementaldecoder(encoding)()

    def chunks() -> Iterator[bytes]:
        for block in iter(read, b""):
            yield decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode()

    return chunks()


def child_command() -> tuple[bytes, bytes]:
    """The interpreter and the script of a child, which must import this very package."""
    path = [os.fspath(folder) for folder in sys.path]
    script = (
        f"import sys; sys.path[:] = {path!a}; "
        "from flipmark._documents_parsers import serve; serve()"
    )
    return os.fsencode(sys.executable), script.encode()
