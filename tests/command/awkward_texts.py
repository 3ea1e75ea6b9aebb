"""Texts that would make a careless detector quadratic, as units to repeat."""

UNITS = {
    "one enormous word": "a",
    "one token repeated": " the",
    "invisible characters": "\u200b\u200d\ufeff\u00ad",
    "one word of two alphabets": "a\u0430",
    "combining marks": "\u0301\u0323",
    "decomposed letters": "e\u0301\u1112\u1161",
    "line ends": "\r\n\n",
    "quoting": "> ",
    "wrapped lines": "a line that was wrapped in the mid-\n",
    "tag lines": "flipmark-tag:\n",
}


def repeated(name, size):
    unit = UNITS[name].encode()
    return unit * (size // len(unit))
