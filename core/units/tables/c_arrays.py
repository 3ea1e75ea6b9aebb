"""How the generators of this folder print their tables."""

import textwrap
from collections.abc import Iterable, Sequence


def array(declaration: str, items: Iterable[object]) -> str:
    body = textwrap.wrap(" ".join(f"{item}," for item in items), 100)
    return "\n".join([f"{declaration} = {{", *(line.replace(", ", ",") for line in body), "};"])


def blocks(values: Sequence[int], size: int) -> tuple[list[int], list[int]]:
    """Returns the number of each block of values, and the distinct blocks end to end."""
    numbers: dict[tuple[int, ...], int] = {}
    index = [
        numbers.setdefault(tuple(values[first : first + size]), len(numbers))
        for first in range(0, len(values), size)
    ]
    return index, [value for block in numbers for value in block]
