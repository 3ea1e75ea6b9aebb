"""What the model is asked, and the human text that its answers are compared with."""

import json
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from pydoc_data.topics import topics

_QUESTIONS = [
    "Why do we have seasons, and why are they reversed south of the equator?",
    "Plan a weekend in a city I have never visited, on a small budget.",
    "Tell a story about a lighthouse keeper who receives an odd parcel.",
    "What should I think about before getting a dog?",
    "How did the printing press change Europe?",
    "Explain inflation to a teenager who has just started a job.",
    "Write a letter that persuades a town council to build a library.",
    "Compare travelling by train with travelling by air.",
]
_OPENINGS = [
    "The ferry had been late all week, and by Friday the islanders had",
    "Most gardeners give up on tomatoes after one wet summer. The trouble is",
    "The council voted on Tuesday to close the old bridge, after engineers",
    "When I moved abroad at nineteen, nobody warned me that",
    "Our review of this year's small cars begins with",
    "Historians still disagree about why the city was abandoned. One view holds",
    "With ten minutes left and the score level, the visiting side",
    "Running a bakery looks simple from the other side of the counter, but",
]


@dataclass(frozen=True)
class Prompt:
    text: str
    chat: bool | None  # A message to answer, and not a document to continue. None: if it can be.


def _interleave(groups: list[list[Prompt]]) -> list[Prompt]:
    """So that the first few prompts draw on every group."""
    return [prompt for turn in zip_longest(*groups) for prompt in turn if prompt]


def _parse_row(line: str) -> tuple[Prompt, str]:
    row = json.loads(line)
    if not isinstance(row, dict) or not isinstance(row.get("prompt"), str):
        raise ValueError('it has no "prompt" string')
    human = "" if row.get("text") is None else row["text"]
    chat = row.get("chat", False if human else None)
    if not isinstance(human, str) or not isinstance(chat, bool | None):
        raise ValueError('"text" must be a string, and "chat" true or false')
    if not row["prompt"].strip():
        raise ValueError("its prompt is empty")
    (row["prompt"] + human).encode()  # JSON can spell a lone surrogate, which tokenizers refuse.
    return Prompt(row["prompt"], chat), human


def _read_file(path: Path) -> list[tuple[Prompt, str]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8: save it as that") from error
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                rows.append(_parse_row(line))
        except ValueError as error:
            cause = "it is not JSON" if isinstance(error, json.JSONDecodeError) else error
            raise ValueError(
                f'{path}, line {number}: {cause}. Each line must be like {{"prompt": "Why?"}}'
            ) from error
    if not rows:
        raise ValueError(f"{path} holds no prompts")
    return rows


def read(paths: list[Path]) -> tuple[list[Prompt], list[str]]:
    """Gives distinct prompts and human texts. Python's own manual stands in for the latter."""
    files = [_read_file(path) for path in paths]
    groups = [[prompt for prompt, _ in rows] for rows in files] or [
        [Prompt(text, None) for text in _QUESTIONS],
        [Prompt(text, False) for text in _OPENINGS],
    ]
    human = [text for rows in files for _, text in rows if text.strip()]
    return list(dict.fromkeys(_interleave(groups))), human or list(topics.values())
