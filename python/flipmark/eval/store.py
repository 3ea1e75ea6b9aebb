"""Finished work, kept on disk so that a later run does only what is new."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


def digest_of(inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


class Store:
    """A result is filed under a digest of its inputs, so other settings never get it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shelves: dict[str, dict[str, Any]] = {}

    def _path(self, shelf: str) -> Path:
        return self._folder / f"{re.sub(r'[^A-Za-z0-9.=]+', '-', shelf)[:100]}.jsonl"

    def _shelf(self, shelf: str) -> dict[str, Any]:
        if shelf not in self._shelves:
            path, results = self._path(shelf), self._shelves.setdefault(shelf, {})
            for line in path.read_bytes().splitlines() if path.exists() else []:
                with suppress(ValueError):  # A line that an interruption cut short is made again.
                    results.update(json.loads(line))
        return self._shelves[shelf]

    def get(self, shelf: str, inputs: object) -> Any:
        """None if it has not been made."""
        return self._shelf(shelf).get(digest_of(inputs))

    def put(self, shelf: str, inputs: object, result: object) -> None:
        entry = {digest_of(inputs): result}
        self._shelf(shelf).update(entry)
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._path(shelf).open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(entry)}")

    def result(self, shelf: str, inputs: object, compute: Callable[[], object]) -> Any:
        if self.get(shelf, inputs) is None:
            self.put(shelf, inputs, compute())
        return self.get(shelf, inputs)

    def key_file(self, inputs: object, generate: Callable[[], str]) -> Path:
        path = self._folder / "keys" / f"{digest_of(inputs)}.key"
        if not path.exists():
            secret = generate()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_name(f"{path.name}.partial").touch(0o600)
            write_whole(path, secret)
        return path
