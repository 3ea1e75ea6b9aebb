"""The split patterns of text/bpe/families.c in `re`, which lacks Unicode's categories."""

import re
import sys
import unicodedata
from functools import cache
from itertools import accumulate, groupby

# Unlike `re`'s own, it leaves out U+001C to U+001F.
_WHITE_SPACE = "\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"


@cache
def _category_runs() -> list[tuple[str, str]]:
    runs = []
    for category, group in groupby(map(chr, range(sys.maxunicode + 1)), unicodedata.category):
        first, *rest = group
        runs.append((category, f"{re.escape(first)}-{re.escape(rest[-1] if rest else first)}"))
    return runs


def _members(escape: re.Match[str]) -> str:
    if not escape[1]:
        return _WHITE_SPACE
    return "".join(run for category, run in _category_runs() if category.startswith(escape[1]))


def _spell_out(part: re.Match[str]) -> str:
    """A class in brackets, or an escape that stands for one."""
    listed = re.sub(r"\\p\{(\w+)\}|\\[sS]", _members, part[0])
    if part[0].startswith("["):
        return listed
    return f"[^{listed}]" if part[0] == r"\S" else f"[{listed}]"


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    spelled = re.sub(r"\[[^]]*\]|\\p\{\w+\}|\\[sS]", _spell_out, pattern)
    return re.compile(f"({spelled})")


def piece_ends(pattern: str, text: str) -> list[int]:
    """The byte where each match, and each gap between two, ends."""
    return list(accumulate(len(piece.encode()) for piece in _compile(pattern).split(text) if piece))
