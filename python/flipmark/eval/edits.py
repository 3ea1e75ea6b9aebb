"""Random changes to the evaluation's own answers. None looks at a key or a score."""

import random
import re

from .copying import copied

SHARES = (0.05, 0.1, 0.2, 0.3, 0.5)
WORD_EDITS = ("deleted", "inserted", "replaced")
SURROUNDING_WORDS = 1000


def name_of(edit: str, share: float | None) -> str:
    return "as written" if edit == "none" else edit if share is None else f"{share:.0%} {edit}"


def words_of(text: str) -> list[str]:
    """Each keeps the space before it, so that joining them changes no line break."""
    return re.findall(r"\s*\S+", text)


def edit_words(text: str, edit: str, share: float, human: list[str], chance: random.Random) -> str:
    words = words_of(text)
    for place in chance.sample(range(len(words)), round(share * len(words))):
        kept = words[place] if edit == "inserted" else ""
        words[place] = kept if edit == "deleted" else f"{kept} {chance.choice(human).strip()}"
    return "".join(words)


def excerpt(text: str, share: float, chance: random.Random) -> str:
    words = words_of(text)
    count = round(share * len(words))
    start = chance.randint(0, len(words) - count)
    return "".join(words[start : start + count]).lstrip()


def paste(text: str, human: list[str], chance: random.Random) -> str:
    start = chance.randint(0, max(0, len(human) - SURROUNDING_WORDS))
    around = human[start : start + SURROUNDING_WORDS]
    cut = chance.randint(0, len(around))
    return "\n\n".join(["".join(around[:cut]), text, "".join(around[cut:])])


def all_edits(
    text: str, human: list[str], chance: random.Random
) -> dict[tuple[str, float | None], str]:
    """By the edit and its share of the words. `human` holds the words of human text, in order."""
    return {
        ("copied", None): copied(text),
        **{
            (edit, share): edit_words(text, edit, share, human, chance)
            for edit in WORD_EDITS
            for share in SHARES
        },
        **{("excerpted", share): excerpt(text, share, chance) for share in (0.5, 0.25)},
        ("pasted", None): paste(text, human, chance),
    }
