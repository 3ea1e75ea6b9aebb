"""Prints rows of bench/ray.sh's table: ray_speed.py TOKENIZER_JSON."""

import contextlib
import io
import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
import pyarrow.json
import pyarrow.parquet
from flipmark.ray.__main__ import main as scan_files
from local_cluster import local_cluster

CORPUS = Path(".cache/corpus.jsonl")
NODES, FILES, COPIES = 2, 8, 16


def cpu_seconds() -> float:
    """Of every process in this namespace, and of those that have ended."""
    return float(
        sum(sum(each.info["cpu_times"][:4]) for each in psutil.process_iter(["cpu_times"]))
    )


def rates(work: Callable[[], int], rows: int, cores: int) -> tuple[float, float]:
    start, cpu = time.perf_counter(), cpu_seconds()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        assert work() in (0, 1), said.getvalue()
    return rows / cores / (time.perf_counter() - start), rows / (cpu_seconds() - cpu)


def write_inputs(scratch: Path, lines: list[bytes]) -> None:
    for kind in ("jsonl", "parquet"):
        (scratch / kind).mkdir()
    for part in range(FILES):
        path = scratch / "jsonl" / f"{part}.jsonl"
        path.write_bytes(b"".join(lines[part * len(lines) // FILES :][: len(lines) // FILES]))
        table = pyarrow.json.read_json(path)
        pyarrow.parquet.write_table(table, scratch / "parquet" / f"{part}.parquet")


def main(scratch: Path, tokenizer: str) -> None:
    lines = CORPUS.read_bytes().splitlines(keepends=True) * COPIES
    rows, key = len(lines) // FILES * FILES, str(scratch / "my.key")
    write_inputs(scratch, lines)
    keygen = ["build/flipmark", "keygen", "-o", key, "--tokenizer", tokenizer]
    subprocess.run(keygen, check=True, capture_output=True)
    detect = ["build/flipmark", "detect", "--json", "-j1", "-k", key, str(scratch / "jsonl")]
    quiet = partial(subprocess.call, detect, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    found = {"`flipmark detect`": (command := max(rates(quiet, rows, 1) for _ in range(2)))}
    with local_cluster(NODES):
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        # The first job pays for starting the workers.
        (scratch / "warm").mkdir()
        for part in range(FILES):
            (scratch / "warm" / f"{part}.jsonl").write_bytes(b"".join(lines[:100]))
        for kind in ("warm", "jsonl", "parquet"):
            line = ["-k", key, str(scratch / kind), "-o", str(scratch / f"{kind}-out")]
            measured = rates(partial(scan_files, line), rows, NODES)
            if kind != "warm":
                found[f"Ray, .{kind}"] = measured
    for name, (wall, cpu) in found.items():
        share = f"{wall / command[0]:.0%}; {cpu / command[1]:.0%}"
        hours = f"{1e9 / wall / 3600:,.0f}; {1e9 / cpu / 3600:,.0f}"
        print(f"| {name}, {rows:,} rows | {wall:,.0f}; {cpu:,.0f} | {share} | {hours} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
