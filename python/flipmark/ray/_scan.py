"""Adds the result columns to a dataset. Tasks keep no state, so Ray may rerun any of them."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import pyarrow as pa

from .. import Key, KeyFileError, TokenizerError, _core, detect
from .._checker import encoder_for, new_checker
from .._records import FIELDS, Field
from .._secrets import hides_secrets

if TYPE_CHECKING:
    from ray.data import Dataset

FilePath: TypeAlias = str | os.PathLike[str]

_TYPES = {"str": pa.string(), "int": pa.int64(), "float": pa.float64()}


def _struct(fields: Iterable[Field]) -> pa.StructType:
    return pa.struct(
        [(x.name, pa.list_(_struct(x.members)) if x.members else _TYPES[x.type]) for x in fields]
    )


# A row is its own source, and none is skipped.
COLUMNS = _struct(each for each in FIELDS if each.name not in ("source", "skipped"))
_COLUMN_NAMES = [column.name for column in COLUMNS]
FILE_COLUMNS = _struct(FIELDS)


@hides_secrets
def scan(
    dataset: "Dataset",
    key: FilePath | Iterable[FilePath],
    alpha: float = 1e-6,
    whole: bool = False,
    *,
    field: str | None = None,
    tokenizer: FilePath | None = None,
    prefix: str = "",
) -> "Dataset":
    """Adds what `flipmark.detect` gives for each row, or else its `error`, as columns.

    `key` is the path of a key file or folder, or several. Every machine must have them there, so
    that no secret passes through Ray, which may spill it to disk. `field` names the column to test;
    the default is `text`, or else `ids`. `prefix` starts each new column's name.
    """
    return Scanner.prepare(key, alpha, whole, field, tokenizer, prefix).scan(dataset)


@dataclass(frozen=True)
class Scanner:
    """All that travels to a worker."""

    keys: tuple[tuple[str, str], ...]  # Each key's path and id.
    alpha: float
    whole: bool
    field: str | None
    tokenizer: str | None
    prefix: str

    @classmethod
    def prepare(
        cls,
        key: FilePath | Iterable[FilePath],
        alpha: float,
        whole: bool,
        field: str | None,
        tokenizer: FilePath | None,
        prefix: str,
    ) -> Self:
        """Bad keys and settings fail here, before any work is sent out."""
        paths: list[Any] = [key] if isinstance(key, str | os.PathLike | Key) else list(key)
        if any(isinstance(path, Key) for path in paths):
            raise TypeError("give the key file's path, not a Key: secrets are not sent through Ray")
        paths = [each for path in paths for each in _core.Checker.key_files(os.fsencode(path))]
        ring = [Key.load(path) for path in paths]
        name = None if tokenizer is None else os.fspath(tokenizer)
        if name and os.path.exists(name):
            name = os.path.abspath(name)
        detect(ring, "" if name or all(k.words for k in ring) else [], alpha, whole, tokenizer=name)
        keys = tuple((os.path.abspath(path), k.id) for path, k in zip(paths, ring, strict=True))
        return cls(keys, alpha, whole, field, name, prefix)

    def scan(self, dataset: "Dataset") -> "Dataset":
        # With no batch size, a task's rows do not depend on the order in which others end.
        return dataset.map_batches(self.add_columns, batch_format="pyarrow", batch_size=None)

    @property
    def lack(self) -> str:
        return f"no {self.field!r}" if self.field else "no 'text' and no 'ids'"

    def refuse_taken(self, names: Sequence[str], new_names: Iterable[str]) -> None:
        for name in new_names:
            if self.prefix + name in names:
                raise ValueError(
                    f"the data already has {self.prefix + name!r}, which a result would "
                    "replace; give the new columns a prefix, such as 'mark_'"
                )

    def tested_columns(self, names: Sequence[str]) -> list[str]:
        """The columns that may hold a row's content, best first. Letter case is ignored."""
        self.refuse_taken(names, _COLUMN_NAMES)
        wanted = [self.field.lower()] if self.field else ["text", "ids"]
        found = [name for each in wanted for name in names if name.lower() == each]
        if len({name.lower() for name in found}) < len(found):
            raise ValueError(f"the columns {found} differ only in letter case; rename one")
        return found

    def judge(self, row: dict[str, Any]) -> dict[str, Any]:
        """The result for a row's tested columns. A fault of the keys or tokenizer is raised."""
        # A string under 'ids' is some other kind of id, and no text.
        usable = (v for k, v in row.items() if self.field or k.lower() != "ids" or type(v) is list)
        content = next((value for value in usable if value is not None), None)
        if content is None:
            return {"error": f"the row has {self.lack}"}
        if not isinstance(content, str | list):
            return {"error": f"expected a string or a list of ids, not {type(content).__name__}"}
        ring = _load_ring(self.keys)
        try:
            result = detect(ring, content, self.alpha, self.whole, tokenizer=self.tokenizer)
        except TokenizerError:
            raise
        except (ValueError, TypeError, OverflowError) as error:
            return {"error": str(error)}
        return result.to_dict()

    @hides_secrets
    def judge_file(
        self, name: str, contents: bytes | None, format: str | None = None
    ) -> list[dict[str, Any]]:
        """The same for each text of a file, with its source."""
        found: list[dict[str, Any]] = []
        _checker(self, threading.get_ident()).check_file(
            os.fsencode(name),
            contents,
            format,
            self.field,
            None,
            lambda x: found.append(x.to_dict()),
        )
        return found

    @hides_secrets
    def add_columns(self, batch: pa.Table) -> pa.Table:
        names = self.tested_columns(batch.column_names)
        if not names:
            raise ValueError(f"the data has {self.lack}; name one of {batch.column_names} as field")
        rows = batch.select(names).to_pylist()
        results = pa.array([self.judge(row) for row in rows], COLUMNS)
        for column, values in zip(COLUMNS, results.flatten(), strict=True):
            batch = batch.append_column(self.prefix + column.name, values)
        return batch


@lru_cache(maxsize=4)
def _checker(scanner: Scanner, thread: int) -> _core.Checker:
    ring = _load_ring(scanner.keys)
    encoder = encoder_for(ring, scanner.tokenizer)
    return new_checker(ring, encoder, scanner.alpha, scanner.whole, False)


@lru_cache(maxsize=4)
def _load_ring(keys: tuple[tuple[str, str], ...]) -> tuple[Key, ...]:
    ring = tuple(Key.load(path) for path, _ in keys)
    for key, (path, expected) in zip(ring, keys, strict=True):
        if key.id != expected:
            raise KeyFileError(
                f"{path} is key {key.id} on this worker, but was {expected} where the job began; "
                "copy the same file to every machine"
            )
    return ring
