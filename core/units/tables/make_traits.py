"""Writes traits.inc and compositions.inc: what the clean-up knows of each character. It needs
PyICU, whose ICU holds the Unicode Character Database and the confusables of UTS #39."""

import re
import string
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

import icu
from c_arrays import array, blocks

HERE = Path(__file__).parent
# The order of fm_sort.
SORTS = re.findall(r"^  FM_([A-Z_]+),", (HERE.parent / "traits.h").read_text(), re.MULTILINE)
ALPHABETS = SORTS[SORTS.index("LATIN") : SORTS.index("ARABIC") + 1]
IN_USE, CAPITAL, SMALL, FIRST_TWIN, ASCII_TWIN = 1 << 5, 1 << 6, 1 << 7, 1 << 8, 1 << 15
BLOCK, TABLE_END, LONGEST_FORM = 64, 0x20000, 6

SPOOF = icu.SpoofChecker()
NFC, NFKC = icu.Normalizer2.getNFCInstance(), icu.Normalizer2.getNFKCInstance()
CHARACTERS = [chr(code) for code in range(TABLE_END) if not 0xD800 <= code < 0xE000]


@cache
def members(pattern: str) -> frozenset[str]:
    return frozenset(icu.UnicodeSet(f"[{pattern}]"))


def is_in_use(character: str) -> bool:
    return character in members("[:Identifier_Type=Recommended:]")


def is_ascii_letter(text: str) -> bool:
    return len(text) == 1 and text in string.ascii_letters


@cache
def small_capitals() -> dict[str, str]:
    """The small letter for each one's skeleton."""
    pattern = "LATIN LETTER SMALL CAPITAL ([A-Z])"
    names = {each: re.fullmatch(pattern, icu.Char.charName(each)) for each in members("[:Latin:]")}
    return {SPOOF.getSkeleton(0, each): name[1].lower() for each, name in names.items() if name}


@cache
def skeleton(text: str) -> str:
    """Confusables share one. What looks like a small capital passes for the small letter too."""
    found: str = SPOOF.getSkeleton(0, text)
    if found.isascii() or found not in small_capitals():
        return found
    return skeleton(small_capitals()[found])


@cache
def confusables() -> dict[str, list[str]]:
    found = defaultdict(list)
    for character in CHARACTERS:
        if is_in_use(character) or character.isascii():
            found[skeleton(character)].append(character)
    return found


def twin_among(pattern: str, character: str) -> str:
    """The first look-alike in everyday use, of the same case if there is one."""
    twins = [
        each for each in confusables().get(skeleton(character), []) if each in members(pattern)
    ]
    twin = min(twins, key=lambda each: (each.isupper() != character.isupper(), each), default="")
    return twin.lower() if character.islower() and not twin.isascii() else twin


@cache
def twins_of(character: str) -> tuple[str, ...]:
    """In each alphabet, and then among the digits."""
    is_letter = character in members("[:L:]")
    letters = [
        twin_among(f"[:sc={name}:]&[:L:]", character) if is_letter or name == "LATIN" else ""
        for name in ALPHABETS
    ]
    return (*letters, "" if character.isascii() else twin_among("0-9", character))


def compatible_form(character: str) -> tuple[str, str] | None:
    plain: str = NFKC.normalize(character)
    if name := re.fullmatch(
        "NEGATIVE (CIRCLED|SQUARED) LATIN CAPITAL LETTER ([A-Z])", icu.Char.charName(character)
    ):
        return "STYLED_LETTER", name[2]
    if plain == character or len(plain.encode()) > LONGEST_FORM or character <= "\xff":
        return None
    if is_ascii_letter(skeleton(character)) and skeleton(character) != skeleton(plain):
        return None  # Such as a lunate sigma, which passes for c.
    if character in members("[:dt=Narrow:]"):
        return "HALF_WIDTH", plain
    if character in members(r"[\uFB00-\uFDEF\uFE70-\uFEFF\u2E80-\u2FDF\uF900-\uFAFF]-[:dt=Font:]"):
        return "VARIANT", plain
    bare = plain.strip("()") or plain
    is_font = character in members("[:dt=Font:][:dt=Wide:]")
    if len(bare) == 1 and bare.isalpha() and (is_font or bare.isascii()):
        return "STYLED_LETTER", bare
    if is_font:
        return "WIDE_STOP" if plain in "!(),.:;?~%" else "STYLED_SIGN", plain
    if character in members("[:dt=Circle:]") and plain.isdigit():
        return "CIRCLED_NUMBER", plain
    return None


def punctuation_form(character: str) -> tuple[str, str] | None:
    shape = skeleton(character).replace("''", '"')
    if character in "\u2010\u2011\u2018\u2019\u201c\u201d\u2026":
        return "TYPESET", shape
    # Dashes, brackets and mathematical signs are honest, and differ from their twins in meaning.
    if character in members("[:Pd:][:Ps:][:Pe:][:Sm:][:M:][:Nd:]-[\u201a]") or is_in_use(character):
        return None
    if character in members("[:dt=Super:][:dt=Sub:]") or not shape.isascii():
        return None
    return ("PUNCTUATION_TWIN", shape) if len(shape) == 1 and shape in string.punctuation else None


def han_form(character: str) -> tuple[str, str] | None:
    if character not in members(r"[\u2E80-\u2EFF\u30A1-\u30FC]"):
        return None
    han = twin_among("[:Unified_Ideograph:]", character)
    return ("KANA_TWIN" if character >= "\u30a1" else "VARIANT", han) if han else None


def sort_of_space(character: str) -> str | None:
    if character in members(r"[:White_Space:]&[[:lb=BK:][:lb=NL:]]"):
        return "LINE_END"
    # The empty Braille cell has no property that says so.
    if character in members(r"[:White_Space:]\u2800"):
        return "BLANK"
    if character in members("[:Default_Ignorable_Code_Point:]"):
        return "FILLER" if character in members("[:L:]") else "INVISIBLE"
    return None


def sort_of_letter(character: str) -> str:
    latin, *_, digit = twins = twins_of(character)
    if character in members("[:Han:]"):
        return "HAN"
    if character in members(r"[[:Hiragana:][:Katakana:]\u30FC]"):
        return "KANA"
    if character not in members("[:L:][:M:]"):
        return "SYMBOL_TWIN" if is_ascii_letter(latin) or digit else "PLAIN"
    own = next((name for name in ALPHABETS if character in members(f"[:sc={name}:]&[:L:]")), None)
    if own == "LATIN" and (is_ascii_letter(latin) or digit):
        return "LATIN_TWIN"
    if own or is_ascii_letter(latin) or (any(twins) and character in members("[:L:]")):
        return own or "STRAY_TWIN"
    return "MARK" if character in members("[:M:]") else "OTHER_LETTER"


@cache
def compositions() -> list[tuple[int, int, int]]:
    pairs = [(unicodedata.decomposition(each).split(), each) for each in CHARACTERS[:0xAC00]]
    return sorted(
        (int(parts[0], 16), int(parts[1], 16), ord(whole))
        for parts, whole in pairs
        if len(parts) == 2 and parts[0][0] != "<" and NFC.isNormalized(whole)
    )


@cache
def composing() -> frozenset[str]:
    return members("[:hst=V:][:hst=T:]") | {chr(mark) for _, mark, _ in compositions()}


@cache
def sort_and_form(character: str) -> tuple[str, str]:
    if character.isascii():
        return "LATIN" if character.isalpha() else "PLAIN", ""
    if sort := sort_of_space(character):
        return sort, ""
    if character == "\u201e":
        return "LOW_QUOTE", ""
    if character in composing():
        return "COMPOSING", ""
    found = compatible_form(character) or han_form(character) or punctuation_form(character)
    return found or (sort_of_letter(character), "")


def has_twins(character: str) -> bool:
    sort = SORTS.index(sort_and_form(character)[0])
    return SORTS.index("LATIN") <= sort <= SORTS.index("SYMBOL_TWIN")


def traits(code: int) -> int:
    if 0xD800 <= code < 0xE000:
        return 0
    character = chr(code)
    sort = sort_and_form(character)[0]
    bits = SORTS.index(sort)
    if has_twins(character):
        twins = twins_of(character)
        bits |= IN_USE * is_in_use(character)
        bits |= CAPITAL * character.isupper() | SMALL * character.islower()
        bits |= ASCII_TWIN * (
            is_ascii_letter(twins[0]) and SPOOF.getSkeleton(0, character).isascii()
        )
        for column, twin in enumerate(twins):
            bits |= (FIRST_TWIN << column) * bool(twin)
    return bits


def plain_forms() -> list[str]:
    """Neighbours whose forms are neighbours in ASCII share a row."""
    rows: list[tuple[int, int, str]] = []
    for character in CHARACTERS:
        if not (form := sort_and_form(character)[1]):
            continue
        first, count, last = rows[-1] if rows else (0, 0, "")
        follows = len(last) == 1 and form.isascii() and form == chr(ord(last) + count)
        if follows and first + count == ord(character):
            rows[-1] = first, count + 1, last
        else:
            rows.append((ord(character), 1, form))
    return [f'{{0x{first:X},"{in_c(form)}"}}' for first, _, form in rows]


def in_c(text: str) -> str:
    plain = set(string.ascii_letters + string.digits + string.punctuation) - set('"\\')
    return "".join(chr(byte) if chr(byte) in plain else f"\\{byte:03o}" for byte in text.encode())


def twin_rows() -> list[str]:
    rows = []
    for character in filter(has_twins, CHARACTERS):
        twins = twins_of(character)
        if set(twins) - {"", character}:
            codes = re.sub("(,0)+$", "", ",".join(str(ord(twin or "\0")) for twin in twins))
            rows.append(f"{{0x{ord(character):X},{{{codes}}}}}")
    return rows


def write(name: str, *arrays: str) -> None:
    credit = (
        f"/* Made by make_traits.py from Unicode {icu.UNICODE_VERSION}, as ICU {icu.ICU_VERSION} "
        "holds it.\n * The data is copyright Unicode, Inc., under the Unicode License v3. */"
    )
    (HERE / name).write_text("\n".join([credit, *arrays, ""]))


def main() -> None:
    index, entries = blocks([traits(code) for code in range(TABLE_END)], BLOCK)
    write(
        "traits.inc",
        array("const uint16_t fm_trait_blocks[FM_TRAIT_TABLE_END / FM_TRAIT_BLOCK]", index),
        array("const fm_traits fm_trait_table[]", entries),
        array("static const plain_form plain_forms[]", plain_forms()),
        array("static const twin_row twin_rows[]", twin_rows()),
    )
    triples = [f"{{0x{base:X},0x{mark:X},0x{whole:X}}}" for base, mark, whole in compositions()]
    write("compositions.inc", array("static const composition compositions[]", triples))


if __name__ == "__main__":
    main()
