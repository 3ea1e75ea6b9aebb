"""Draws the charts of docs/schemes.md from the rows of `python -m flipmark.eval`.

python bench/scheme_charts.py answers.jsonl...
"""

import sys
from collections.abc import Callable
from pathlib import Path

from flipmark.eval import plots, rows, summary

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def shows_words(row: rows.Row) -> bool:
    is_edit = row["edit"] in ("replaced", "deleted") and row["amount"] == 0.3
    is_scheme = row["name"] in ("pf:words", "pf", "synthid") and row["temperature"] == 0.7
    return is_scheme and (is_edit or row["edit"] in ("none", "copied"))


def shows_perplexity(row: rows.Row) -> bool:
    return row["name"] in ("pf", "synthid", "green-red") and row["edit"] == "none"


def shows_ensure(row: rows.Row) -> bool:
    return (
        row["name"] in ("pf:ensure=200", "pf:ensure=200,words", "pf", "green-red")
        and row["stage"] == "answers"
    )


# The plot that each chart is, and the rows that it shows.
CHARTS: dict[str, tuple[str, Callable[[rows.Row], bool]]] = {
    "words": ("survival", shows_words),
    "perplexity": ("evidence", shows_perplexity),
    "ensure": ("ensure", shows_ensure),
}


def main(*paths: str) -> None:
    # The charts show the writer's perplexity, so that runs with and without a judge can be joined.
    everything = [row | {"judge": None} for path in paths for row in rows.read(Path(path))]
    for name, (plot, shows) in CHARTS.items():
        pictures = plots.draw_all(summary.summarise(list(filter(shows, everything))))
        (IMAGES / f"schemes-{name}.svg").write_text(pictures[plot], encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
