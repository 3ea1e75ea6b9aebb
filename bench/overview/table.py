"""The table's rows, and the clock."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS = 3
COLUMNS = ["C", "Command", "Python", "HTTP", "Fastest peer", "Limit"]

Timing = list[float | None]  # Seconds, for each column.


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def least(measure: Callable[[], float]) -> float:
    return min(measure() for _ in range(ROUNDS))


def output_of(*line: object) -> str:
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True)
    assert done.returncode in (0, 1, 3), done.stderr
    return done.stdout


def command_seconds(*arguments: object) -> float:
    return least(lambda: seconds(lambda: output_of("build/flipmark", *arguments)))


def make_key(path: Path, tokenizer: object, *settings: str) -> Path:
    units = [] if {"--words", "--public"} & {*settings} else ["--tokenizer", tokenizer]
    output_of("build/flipmark", "keygen", "-o", path, *units, *settings)
    return path


def shown(taken: float) -> str:
    scale, unit = next(
        x for x in [(1e6, "µs"), (1e3, "ms"), (1, "s")] if taken * x[0] < 999.5 or x[0] == 1
    )
    return f"{taken * scale:.{0 if taken * scale >= 9.95 else 1}f}{unit}"


def print_header() -> None:
    print("| Feature | Input |", " | ".join(COLUMNS), "|\n|---|---|" + "--:|" * len(COLUMNS))


def print_row(feature: str, sizes: str, small: Timing, large: Timing) -> None:
    assert len(small) == len(large) == len(COLUMNS)
    cells = (", ".join(shown(x) for x in both if x) for both in zip(small, large, strict=True))
    print(f"| {feature} | {sizes} |", " | ".join(cells), "|", flush=True)
