"""Writes classes.inc and kinds.inc: what the installed `tokenizers` takes each character for.

Its patterns, its digits and its NFC follow three versions of Unicode, and the C libraries of a
machine follow others. A table of our own gives the same ids everywhere.
"""

import textwrap
import unicodedata
from pathlib import Path

from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]


def matching(pattern: str) -> set[str]:
    split = pre_tokenizers.Split(Regex(f"[{pattern}]+"), "removed", invert=True)
    return {c for run, _ in split.pre_tokenize_str("".join(CHARACTERS)) for c in run}


def in_words() -> set[str]:
    """The characters that leave no word boundary after a digit."""
    split = pre_tokenizers.Split(Regex(r"0\B[\s\S]  "), "removed", invert=True)
    pieces = split.pre_tokenize_str("".join(f"0{c}  " for c in CHARACTERS))
    return {piece[1] for piece, _ in pieces}


def digits() -> set[str]:
    pieces = pre_tokenizers.Digits(True).pre_tokenize_str("xx".join(["", *CHARACTERS, ""]))
    return {piece for piece, _ in pieces if len(piece) == 1}


def normalization() -> tuple[set[str], set[str]]:
    """The characters that NFC may change or move, and those that a later one may change."""
    nfd, nfc = normalizers.NFD().normalize_str, normalizers.NFC().normalize_str
    unstable, bases = set(), set()
    for c in CHARACTERS:
        if unicodedata.combining(c):
            between_marks = f"\u0345{c}\u0334"
            if nfd(between_marks) != between_marks:
                unstable.add(c)
        if unicodedata.normalize("NFD", c) != c and (parts := nfd(c)) != c:
            if nfc(c) == c:
                bases |= {c, parts[0]}
                unstable |= set(parts[1:])
            else:
                unstable.add(c)
    return unstable, bases


def classes() -> list[set[str]]:
    return [
        matching(r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}"),
        matching(r"\p{Ll}\p{Lm}\p{Lo}"),
        matching(r"\p{M}"),
        matching(r"\p{N}"),
        matching(r"\s"),
        digits(),
        *normalization(),
    ]


def kinds() -> list[set[str]]:
    return [matching(r"\p{P}\p{S}"), matching(r"\p{Han}"), matching(r"\d"), in_words()]


def table(sets: list[set[str]]) -> str:
    """The sets are in the order of their bits in unicode.h."""
    flags = bytearray(0x110000)
    for bit, members in enumerate(sets):
        for c in members:
            flags[ord(c)] |= 1 << bit
    runs = [
        f"0x{code << 8 | value:X},"
        for code, value in enumerate(flags)
        if code == 0 or value != flags[code - 1]
    ]
    heading = "/* Made by make_classes.py. Each run's first code point, then a byte of classes. */"
    return "\n".join([heading, *textwrap.wrap(" ".join(runs), 100), ""])


if __name__ == "__main__":
    Path(__file__).with_name("classes.inc").write_text(table(classes()))
    Path(__file__).with_name("kinds.inc").write_text(table(kinds()))
