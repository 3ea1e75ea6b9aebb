"""How much a text repeats itself, or another."""

import re
from collections.abc import Hashable, Sequence
from typing import TypeVar

Unit = TypeVar("Unit", bound=Hashable)


def pieces_of(text: str) -> list[str]:
    """Words and single signs: close to a model's tokens, and known from the text alone."""
    return re.findall(r"[\u3040-\u9fff]|\w+|\S", text)


def runs_of(units: Sequence[Unit], width: int) -> list[tuple[Unit, ...]]:
    return [tuple(units[end - width : end]) for end in range(width, len(units) + 1)]


def repetition(tokens: Sequence[Unit]) -> float:
    """The share of 5-grams that came earlier in the answer."""
    runs = runs_of(tokens, 5)
    return 1 - len(set(runs)) / len(runs) if runs else 0.0


def shared(text: str, other: str, width: int) -> float | None:
    """The share of one text's distinct n-grams that the other has too. None if it has none."""
    runs = set(runs_of(pieces_of(text), width))
    return len(runs.intersection(runs_of(pieces_of(other), width))) / len(runs) if runs else None
