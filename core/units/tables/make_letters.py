"""Prints letters.inc: what each character folds to in a word. The word mark's format fixes it at
Unicode 14.0, which is that of Python 3.11, so the table never changes."""

import re
import sys
import unicodedata

from c_arrays import array, blocks

# As in letters.h.
ENDS_WORD, VANISHES, ONE_LETTER, SEVERAL = range(4)
BLOCK, TABLE_END = 64, 0x31380
# Two blank letters, the Arabic stretching stroke, and the dotless i.
EXCEPTIONS = {"\u115f": " ", "\u1160": " ", "\u0640": "", "\u0131": "i"}


def fold(character: str) -> str:
    """A space stands for the end of a word."""
    if 0xAC00 <= ord(character) <= 0xD7A3:
        return character
    folded = ""
    for part in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()):
        category = unicodedata.category(part)
        if category not in ("Mn", "Mc", "Me", "Cf"):
            folded += EXCEPTIONS.get(part, part if category in ("Lu", "Ll", "Lt", "Lo") else " ")
    return re.sub(" +", " ", folded)


def entry(code: int, sequences: dict[str, int]) -> int:
    folded = fold(chr(code))
    if folded == " ":
        digit = unicodedata.digit(chr(code), None)
        return (0 if digit is None else ord("0") + digit) * 4 + ENDS_WORD
    if not folded:
        return VANISHES
    if len(folded) == 1:
        return (ord(folded) - code) * 4 + ONE_LETTER
    if folded not in sequences:
        sequences[folded] = sum(len(earlier) + 1 for earlier in sequences)
    return sequences[folded] * 4 + SEVERAL


def main() -> None:
    if unicodedata.unidata_version != "14.0.0":
        sys.exit("run this with Python 3.11, which has Unicode 14.0")
    sequences: dict[str, int] = {}
    index, entries = blocks([entry(code, sequences) for code in range(TABLE_END)], BLOCK)
    parts = [ord(part) for sequence in sequences for part in sequence + "\0"]
    print("/* Made by make_letters.py from the Unicode Character Database 14.0. */")
    print(array("const uint16_t fm_fold_blocks[FM_FOLD_TABLE_END / FM_FOLD_BLOCK]", index))
    print(array("const int32_t fm_folds[]", entries))
    print(array("const uint16_t fm_fold_sequences[]", parts))


if __name__ == "__main__":
    main()
