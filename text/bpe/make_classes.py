"""Prints classes.inc: what the installed `tokenizers` takes each character for.

Its patterns, its digits and its NFC follow three versions of Unicode, and the C libraries of a
machine follow others. A table of our own gives the same ids everywhere.
"""

import textwrap
import unicodedata

from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]


def matching(pattern: str) -> set[str]:
    split = pre_tokenizers.Split(Regex(f"[{pattern}]+"), "removed", invert=True)
    return {c for run, _ in split.pre_tokenize_str("".join(CHARACTERS)) for c in run}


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


def table() -> str:
    classes = [  # In the order of the bits in unicode.h.
        matching(r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}"),
        matching(r"\p{Ll}\p{Lm}\p{Lo}"),
        matching(r"\p{M}"),
        matching(r"\p{N}"),
        matching(r"\s"),
        digits(),
        *normalization(),
    ]
    flags = bytearray(0x110000)
    for bit, members in enumerate(classes):
        for c in members:
            flags[ord(c)] |= 1 << bit
    runs = [
        f"0x{code << 8 | value:X},"
        for code, value in enumerate(flags)
        if code == 0 or value != flags[code - 1]
    ]
    heading = "/* Made by make_classes.py. Each run's first code point, then a byte of classes. */"
    return "\n".join([heading, *textwrap.wrap(" ".join(runs), 100)])


if __name__ == "__main__":
    print(table())
