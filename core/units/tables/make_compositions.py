"""Prints compositions.inc: the pairs of characters that Unicode's NFC writes as one."""

import unicodedata

from c_arrays import array


def compositions() -> list[tuple[int, int, int]]:
    found = []
    for whole in range(0x10000):
        parts = unicodedata.decomposition(chr(whole)).split()
        if len(parts) == 2 and unicodedata.is_normalized("NFC", chr(whole)) and parts[0][0] != "<":
            found.append((int(parts[0], 16), int(parts[1], 16), whole))
    return sorted(found)


if __name__ == "__main__":
    rows = compositions()
    print(f"/* Made by make_compositions.py from Unicode {unicodedata.unidata_version}. */")
    triples = [f"{{0x{base:X},0x{mark:X},0x{whole:X}}}" for base, mark, whole in rows]
    print(array("static const composition compositions[]", triples))
    endings = [f"[0x{low:X}]=1" for low in sorted({mark % 0x1000 for _, mark, _ in rows})]
    print(array("const bool fm_mark_endings[0x1000]", endings))
