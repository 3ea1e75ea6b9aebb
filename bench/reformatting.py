"""How the marked answers of answers.py fare after mail, PDF, a word processor, or a disguise."""

import random
import re
import statistics
import textwrap
from collections.abc import Callable

import answers
import flipmark

TWINS = str.maketrans("aceopxy", "\u0430\u0441\u0435\u043e\u0440\u0445\u0443")


def wrap(text: str, width: int, quote: str = "") -> str:
    lines = [
        part
        for line in text.split("\n")
        for part in textwrap.wrap(line, width, break_on_hyphens=False) or [""]
    ]
    return "\n".join(quote + line for line in lines)


def curl(text: str) -> str:
    opened = re.sub(r'(^|\s)"', "\\1\u201c", text)
    return opened.replace('"', "\u201d").replace("'", "\u2019").replace("...", "\u2026")


def strip_markdown(text: str) -> str:
    return re.sub(r"\*\*|`|^#+ |^ *([-*]|\d+\.) ", "", text, flags=re.MULTILINE)


def as_pdf(text: str) -> str:
    """No blank line between paragraphs, ligatures, and a hyphen at the end of some lines."""
    lines = wrap(
        curl(text).replace("fi", "\ufb01").replace("fl", "\ufb02").replace("\n\n", "\n"), 90
    )
    return re.sub(r"\n([a-z]{4})([a-z]{5})", r" \1-\n\2", lines)


def sprinkle(text: str, share: float, change: Callable[[str], str]) -> str:
    rng = random.Random(1)
    return "".join(change(letter) if rng.random() < share else letter for letter in text)


CHANGES: dict[str, Callable[[str], str]] = {
    "None": lambda text: text,
    "CRLF and a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "Wrapped at 72 columns": lambda text: wrap(text, 72),
    "Wrapped at 40 columns": lambda text: wrap(text, 40),
    "Quoted in a reply, with CRLF": lambda text: wrap(text, 72, "> ").replace("\n", "\r\n"),
    "Copied from a PDF (simulated)": as_pdf,
    "Curly quotes": curl,
    "A fifth of the spaces no-break": lambda text: sprinkle(
        text, 0.2, lambda c: c.replace(" ", "\xa0")
    ),
    "Markdown stripped": strip_markdown,
    "A zero-width space after a tenth of the characters": lambda text: sprinkle(
        text, 0.1, lambda c: c + "\u200b"
    ),
    "Cyrillic look-alikes for all of aceopxy": lambda text: text.translate(TWINS),
}


def main() -> None:
    key, rows = answers.load("report", "tokens")
    print("| Change | Found, `--whole` | By default | Median log10 p, `--whole` | By default |")
    print("|---|--:|--:|--:|--:|")
    for name, change in CHANGES.items():
        texts = [change(row.text) for row in rows]
        both = [flipmark.detect_many(key, texts, whole=whole) for whole in (True, False)]
        shares = [f"{statistics.mean(map(bool, results)):.0%}" for results in both]
        medians = [f"{statistics.median(each.log10_p for each in results):.1f}" for results in both]
        print(f"| {name} | {' | '.join(shares + medians)} |")


if __name__ == "__main__":
    main()
