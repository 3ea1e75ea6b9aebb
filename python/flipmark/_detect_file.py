"""Finding the mark in documents, tables, mail, archives and chat logs."""

import os

from ._checker import Keys, encoder_for, new_checker, ring_of
from ._result import Result, Unchecked
from ._secrets import hides_secrets
from ._tokenizer import TokenizerSource


class DocumentError(ValueError):
    """A file holds no text that could be tested."""

    __module__ = "flipmark"


class FileResults(list[Result | Unchecked]):
    """What `flipmark detect --json` prints, in order. `skipped` has what is none of the texts."""

    def __init__(self) -> None:
        super().__init__()
        self.skipped: list[Unchecked] = []

    def add(self, found: Result | Unchecked) -> None:
        if isinstance(found, Unchecked) and found.skipped:
            self.skipped.append(found)
        else:
            self.append(found)


@hides_secrets
def detect_file(
    key: Keys,
    path: str | os.PathLike[str],
    alpha: float = 1e-6,
    whole: bool = False,
    *,
    contents: bytes | bytearray | memoryview | None = None,
    format: str | None = None,
    field: str | None = None,
    encoding: str | None = None,
    tokenizer: TokenizerSource | None = None,
    evidence: bool = False,
) -> FileResults:
    """Tests each text of a file or folder, as `flipmark detect` does.

    A part that cannot be read gives an `Unchecked` with its `error`, and the others go on. If no
    part can be read, that is a `DocumentError`. With `contents`, the path only names those bytes.
    """
    ring = ring_of(key)
    checker = new_checker(ring, encoder_for(ring, tokenizer), alpha, whole, evidence)
    if isinstance(contents, str):
        raise TypeError("contents are a file's bytes: use detect for a text")
    if contents is None and path != "-":
        os.stat(path)  # A missing file is an OSError, as it is elsewhere in Python.
    results = FileResults()
    checker.check_file(os.fsencode(path), contents, format, field, encoding, results.add)
    if not any(isinstance(each, Result) for each in results):
        causes = [each for each in results if isinstance(each, Unchecked)] + results.skipped
        if not causes:
            raise DocumentError(f"{os.fspath(path)} holds no text")
        raise DocumentError(f"{causes[0].source}: {causes[0].error or causes[0].skipped}")
    return results
