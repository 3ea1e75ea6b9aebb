"""The word splitter, on every code point, against the format's rules in plain Python."""

import hashlib
import subprocess
import unicodedata
from functools import cache

UNSPACED = {*range(0xE00, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800)}
UNSPACED |= {*range(0x3040, 0x3100), *range(0x3400, 0xA000), *range(0xF900, 0xFB00)}
UNSPACED |= {*range(0x20000, 0x40000)}
# Graphic and format characters. Those that a later Unicode adds must end a word.
CHARACTERS_IN_UNICODE_14 = 144_697
# Of the ids of all lines, from the rules below under Python 3.11, which has Unicode 14.
DIGEST = "941e3adaae5be3a1b5d1606f7795de2eb0bde03411b8649cae761c0632dd994b"


@cache
def letters_of(character):
    if "HANGUL SYLLABLE" in unicodedata.name(character, ""):
        return character
    letters = ""
    for part in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()):
        category = unicodedata.category(part)
        if category[0] == "M" or category == "Cf" or part == "\u0640":
            continue
        is_letter = category in ("Lu", "Ll", "Lt", "Lo") and part not in "\u115f\u1160"
        letters += part.replace("\u0131", "i") if is_letter else " "
    return letters


def digest(letters):
    state = 0x811C9DC5
    for letter in letters:
        state = (state ^ ord(letter)) * 0x01000193 & 0xFFFFFFFF
    return state * 0x9E3779B1 & 0xFFFFFFFF


@cache
def word_id(head):
    if ord(head[0]) in UNSPACED:
        stem = head[-3:]
    else:
        stem = head[:3]
        while len(stem[:-1].encode()) >= 3 and not head.startswith("\u0627\u0644"):
            stem = stem[:-1]
    return digest(head) >> 24 << 24 | digest(stem) >> 8


def slow_ids(text):
    heads, is_open = [], False
    for letter in "".join(map(letters_of, text)):
        if ord(letter) in UNSPACED:
            run = heads[-1] if heads and ord(heads[-1][0]) in UNSPACED else ""
            heads.append((run + letter)[-6 if letter < "\u3000" else -3 :])
        elif letter != " ":
            heads.append((heads.pop() + letter)[:6] if is_open else letter)
        is_open = letter != " " and ord(letter) not in UNSPACED
    return "".join(f"{word_id(head)} " for head in heads)


def test_every_code_point_folds_as_the_format_says(build):
    characters = [chr(code) for code in range(0xB, 0x110000) if not 0xD800 <= code < 0xE000]
    lines = "".join(f"a{character}z\n" for character in characters).encode()
    printed = subprocess.check_output(build / "word_printer", input=lines)
    assert hashlib.sha256(printed).hexdigest() == DIGEST

    apart, known, later = slow_ids("a z"), 0, 0
    for character, ids in zip(characters, printed.decode().splitlines(), strict=True):
        if unicodedata.category(character) in ("Cn", "Co", "Cc"):
            assert ids == apart
            continue
        known += 1
        if ids != slow_ids(f"a{character}z"):
            assert ids == apart, hex(ord(character))
            later += 1
    assert later <= known - CHARACTERS_IN_UNICODE_14
