"""The files of `python -m flipmark.ray`.

Ray's own JSON reader retypes strings that look like dates, and stops at a bad line. Its Parquet
reader shares out the work in a task whose order may differ when it is rerun. Its writers report no
counts. So each file gets one task, fixed at the start, which always writes the same parts.
"""

import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count, repeat
from typing import Any

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet
import ray.data
from ray.data.datasource import FileBasedDatasource, Partitioning

from .._secrets import hides_secrets
from ._scan import FILE_COLUMNS, FilePath, Scanner

_PARQUET = (".parquet", ".pq")
_LINES = tuple(
    kind + packing for kind in (".jsonl", ".ndjson", ".json") for packing in ("", ".gz", ".zst")
)
_BATCH_BYTES, _BATCH_ROWS = 1 << 22, 1024
_FILES_A_TASK, _ENOUGH_TASKS = 100, 64  # Of documents, which are mostly small.
SKIPPED = "skipped"  # In place of a verdict, in the tally.
_RUNNING, _SUCCESS = "_RUNNING", "_SUCCESS"


def _locate(place: str) -> tuple[Any, str]:
    if "://" not in place:
        return pyarrow.fs.LocalFileSystem(), os.path.abspath(place)
    filesystem, path = pyarrow.fs.FileSystem.from_uri(place)
    return filesystem, path.rstrip("/")


def _files_under(filesystem: Any, path: str) -> dict[str, str]:
    """Each file's path, and the part of it that lies inside the folder."""
    found = filesystem.get_file_info(path)
    if found.is_file:
        return {path: ""}
    if found.type == pyarrow.fs.FileType.NotFound:
        raise ValueError(f"{path} does not exist")
    everything = filesystem.get_file_info(pyarrow.fs.FileSelector(path, recursive=True))
    files = sorted(x.path for x in everything if x.type != pyarrow.fs.FileType.Directory)
    return {each: each[len(path) :] for each in files}


class Source:
    """Files in one store: all Parquet, all JSON Lines, or else documents of any kind."""

    def __init__(self, places: list[str], as_documents: bool = False) -> None:
        located = [_locate(place) for place in places]
        self.filesystem = located[0][0]
        if not all(filesystem.equals(self.filesystem) for filesystem, _ in located):
            raise ValueError("the inputs lie in different stores; scan each store on its own")
        files = {path: part for each in located for path, part in _files_under(*each).items()}
        visible = [path for path, part in files.items() if "/." not in part]
        # Beside a data set, a name that starts with _ is a note of the job that wrote it.
        data = [path for path in visible if "/_" not in files[path]]
        may_be_rows = bool(data) and not as_documents
        self.is_parquet = may_be_rows and all(x.lower().endswith(_PARQUET) for x in data)
        self.is_lines = may_be_rows and all(x.lower().endswith(_LINES) for x in data)
        self.paths = data if self.is_parquet or self.is_lines else visible
        self.skipped = sorted(files.keys() - set(self.paths))
        if not self.paths:
            raise ValueError("the input holds no file")

    def scan(self, scanner: Scanner) -> ray.data.Dataset:
        """For Parquet, the rows with their results. Otherwise verdicts, and lines of output."""
        if not self.is_parquet and not self.is_lines:
            return self.scan_documents(scanner, lambda found: _as_lines(scanner, found))
        reader = _Tables(self) if self.is_parquet else _Lines(self, scanner)
        rows = ray.data.read_datasource(reader, override_num_blocks=len(self.paths))
        return scanner.scan(rows) if self.is_parquet else rows

    def scan_documents(
        self, scanner: Scanner, tabulate: Callable[[list[dict[str, Any]]], pa.Table]
    ) -> ray.data.Dataset:
        filesystem = self.filesystem

        def check_documents(batch: pa.Table) -> Iterator[pa.Table]:
            for path in batch["item"].to_pylist():
                yield tabulate(_judge_document(scanner, filesystem, path))

        tasks = max(min(len(self.paths), _ENOUGH_TASKS), len(self.paths) // _FILES_A_TASK)
        paths = ray.data.from_items(self.paths, override_num_blocks=tasks)
        return paths.map_batches(check_documents, batch_format="pyarrow", batch_size=None)


@hides_secrets
def scan_files(
    paths: FilePath | Iterable[FilePath],
    key: FilePath | Iterable[FilePath],
    alpha: float = 1e-6,
    whole: bool = False,
    *,
    field: str | None = None,
    tokenizer: FilePath | None = None,
) -> ray.data.Dataset:
    """A row for each text that `flipmark.detect_file` finds in these files, folders or URIs.

    A part with an `error`, or that was `skipped`, has a row too. The rest is as for `scan`.
    """
    scanner = Scanner.prepare(key, alpha, whole, field, tokenizer, "")
    places = [paths] if isinstance(paths, str | os.PathLike) else paths
    source = Source([os.fspath(place) for place in places], as_documents=True)
    rows = source.scan_documents(scanner, _as_table)
    hidden = [{"source": path, "skipped": "it is hidden"} for path in source.skipped]
    return rows.union(ray.data.from_arrow(_as_table(hidden))) if hidden else rows


def _judge_document(scanner: Scanner, filesystem: Any, path: str) -> list[dict[str, Any]]:
    if isinstance(filesystem, pyarrow.fs.LocalFileSystem):
        return scanner.judge_file(path, None)
    try:
        with filesystem.open_input_file(path) as file:
            contents = file.read()
    except OSError as error:
        return [{"source": path, "error": str(error)}]
    return scanner.judge_file(path, contents)


def _as_table(found: list[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_struct_array(pa.array(found, FILE_COLUMNS))


def _as_lines(
    scanner: Scanner, found: list[dict[str, Any]], starts: Iterable[bytes] = repeat(b"{")
) -> pa.Table:
    """Each result's members follow its start. What was skipped is only counted."""
    verdicts = [SKIPPED if "skipped" in each else each.get("verdict") for each in found]
    named = (
        [{scanner.prefix + k: v for k, v in x.items()} for x in found] if scanner.prefix else found
    )
    lines = [
        b"" if verdict == SKIPPED else start + json.dumps(each)[1:].encode() + b"\n"
        for verdict, each, start in zip(verdicts, named, starts, strict=False)
    ]
    return pa.table(
        {
            scanner.prefix + "verdict": pa.array(verdicts, pa.string()),
            "line": pa.array(lines, pa.large_binary()),
        }
    )


class _Tables(FileBasedDatasource):  # type: ignore[misc,unused-ignore]
    def __init__(self, source: Source) -> None:
        by_folder = Partitioning("hive")
        super().__init__(source.paths, filesystem=source.filesystem, partitioning=by_folder)

    def _open_input_source(self, filesystem: Any, path: str, **options: Any) -> Any:
        return filesystem.open_input_file(path)

    def _read_stream(self, f: Any, path: str) -> Iterator[pa.Table]:
        for batch in pyarrow.parquet.ParquetFile(f).iter_batches(_BATCH_ROWS):
            yield pa.Table.from_batches([batch])


class _Lines(FileBasedDatasource):  # type: ignore[misc,unused-ignore]
    """Gives each row's verdict, and its line of output."""

    def __init__(self, source: Source, scanner: Scanner) -> None:
        super().__init__(source.paths, filesystem=source.filesystem)
        self.scanner = scanner

    def _read_stream(self, f: Any, path: str) -> Iterator[pa.Table]:
        reader, numbers = io.BufferedReader(f, 1 << 16), count(1)
        while lines := reader.readlines(_BATCH_BYTES):
            found, starts = [], []
            for line, number in zip(lines, numbers, strict=False):
                if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                    start, results = self._answer(line, f"{path}:{number}")
                    found += results
                    starts += [start] * len(results)
            yield _as_lines(self.scanner, found, starts)

    @hides_secrets
    def _answer(self, line: bytes, place: str) -> tuple[bytes, list[dict[str, Any]]]:
        """The row's own bytes, left open for more members, and a result for each of its texts."""
        try:
            row = json.loads(line.decode())
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            return b"{", [{"error": f"{place}: the line is not one JSON object in UTF-8"}]
        tested = {name: row[name] for name in self.scanner.tested_columns([*row])}
        results = [self.scanner.judge(tested)]
        if "error" in results[0]:  # The library also knows chats, and paths.
            results = self.scanner.judge_file("row", line, "jsonl")
        for result in results:
            inner = result.pop("source", "").removeprefix("row:1")
            if "error" in result:
                result["error"] = f"{place}{inner}: {result['error']}"
            elif inner:
                self.scanner.refuse_taken([*row], ["source"])
                result["source"] = place + inner
        return line[:-1] + b", " if row else b"{", results


class Folder(ray.data.Datasink):  # type: ignore[misc,type-arg,unused-ignore]
    """A task that is rerun replaces its own files, so no row is there twice."""

    def __init__(self, place: str, is_parquet: bool, verdict_column: str) -> None:
        self.filesystem, self.path = _locate(place)
        self.is_parquet, self.verdict_column = is_parquet, verdict_column
        self.tally: Counter[str | None] = Counter()
        inside = pyarrow.fs.FileSelector(self.path, allow_not_found=True)
        if self.filesystem.get_file_info(self.path).is_file or self.filesystem.get_file_info(
            inside
        ):
            raise ValueError(
                f"{self.path} is in use, and nothing is overwritten; name a new folder"
            )

    def start(self) -> None:
        self.filesystem.create_dir(self.path)
        self.filesystem.open_output_stream(f"{self.path}/{_RUNNING}").close()

    def write(self, blocks: Iterable[Any], ctx: Any) -> Counter[str | None]:
        if not self.filesystem.get_file_info(f"{self.path}/{_RUNNING}").is_file:
            raise ValueError(f"a worker cannot see {self.path}; write to a store that all share")
        tally: Counter[str | None] = Counter()
        for number, table in enumerate(block for block in blocks if len(block)):
            name = f"{self.path}/part-{ctx.task_idx:06}-{number:04}"
            if self.is_parquet:
                pyarrow.parquet.write_table(table, name + ".parquet", filesystem=self.filesystem)
            else:
                with self.filesystem.open_output_stream(name + ".jsonl") as file:
                    for batch in table.to_batches(_BATCH_ROWS):
                        file.write(b"".join(batch["line"].to_pylist()))
            tally.update(table[self.verdict_column].to_pylist())
        return tally

    def on_write_complete(self, write_result: Any) -> None:
        self.tally = sum(write_result.write_returns, Counter())
        self.filesystem.move(f"{self.path}/{_RUNNING}", f"{self.path}/{_SUCCESS}")
