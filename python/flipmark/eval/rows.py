"""answers.jsonl: one flat row for each text that was tested."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .store import write_whole

Row = dict[str, Any]

# Every row has all of these. Those from `tokens` to `draw_microseconds` describe the answer as it
# was written, whatever the edit.
COLUMNS = (
    "stage",  # "answers", or the stage that made the row.
    "model",
    "judge",
    "prompt",
    "chat",
    "name",  # The scheme and its settings, as --schemes takes them.
    "scheme",
    "settings",
    "marked",  # False for unmarked decoders, and for the texts of false-positive trials.
    "temperature",
    "top_k",
    "sample",
    "key_file",
    "source",  # In a false-positive trial, "human" or "model".
    "edit",
    "amount",  # The share of words edited or kept, or the tokens in a prefix.
    "text",
    "tokens",
    "token_limit",
    "perplexity",
    "judge_perplexity",
    "nats_given_up",
    "repetition",
    "draw_microseconds",
    "safety_factor",  # What the default test multiplies p by, for a short context.
    "log10_p",
    "log10_p_whole",
    "log10_p_model",
    "log10_p_model_prompt",
)
_WHOLE_NUMBERS = {"top_k", "sample", "amount", "tokens", "token_limit", "safety_factor"}


def _plain(column: str, value: Any) -> Any:
    """Undoes what pandas does to a column with gaps, so that its rows can be reported on."""
    if not isinstance(value, float):
        return value
    if column in _WHOLE_NUMBERS and value.is_integer():
        return int(value)
    return None if math.isnan(value) else value


def complete(rows: Iterable[Row]) -> list[Row]:
    return [{column: _plain(column, row.get(column)) for column in COLUMNS} for row in rows]


def write(path: Path, rows: Iterable[Row]) -> None:
    write_whole(path, "".join(f"{json.dumps(row, allow_nan=False)}\n" for row in rows))


def read(path: Path) -> list[Row]:
    rows = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not isinstance(row, dict) or not row.keys() >= set(COLUMNS):
            raise ValueError(f"{path}, line {number}: this is no row of an answers.jsonl")
        rows.append(row)
    return rows
