"""The carrier of docs/signatures.md in slow Python, for ASCII text. It needs only the public key,
so it is also a forger's toolkit."""

import re
import struct
from itertools import product

from blake3 import blake3

TAKE_BACK = 256
WORDS = ["".join(x) for x in product("bcdfghklmnprstvz", "aeiou", "bdgklmnprst")]


def words_of(text):
    return list(re.finditer("[A-Za-z]+", text))


def stem_of(word):
    digest = 0x811C9DC5
    for letter in word[:3].lower():
        digest = (digest ^ ord(letter)) * 0x01000193 % 2**32
    return digest * 0x9E3779B1 % 2**32 >> 8


def stream(key, *message):
    return blake3(struct.pack(f"<{len(message)}I", *message), key=key).digest(64)


def likelihood(rank):
    return 16 + 2048 // (rank + 2)


class Reader:
    def __init__(self, public_key, seed_words):
        self.chain = stream(public_key, 9, *map(stem_of, seed_words))[:32]
        self.odds, self.weights, self.message, self.closed = 256, None, bytearray(), False

    def deal(self, word):
        """The next chain, and the rank of the symbol 0 and the stride to those of the others."""
        block = stream(self.chain, 10, stem_of(word))
        return block[:32], int.from_bytes(block[32:40], "little") % 257, 1 + block[40]

    def read(self, word):
        self.chain, first, stride = self.deal(word)
        if self.weights is None:
            self.odds = self.odds * likelihood(first) // 56
            self.closed = self.odds < 64
            if self.odds >= 2**16:
                self.start_symbol()
            return
        weights = [w * likelihood((first + stride * s) % 257) for s, w in enumerate(self.weights)]
        if 10 * max(weights) < 9 * sum(weights):
            shift = max(sum(weights).bit_length() - 20, 0)
            self.weights = [(w >> shift) + 1 for w in weights]
            return
        if (symbol := weights.index(max(weights))) == TAKE_BACK:
            del self.message[-1:]
        else:
            self.message.append(symbol)
        self.closed = len(self.message) > 68
        self.start_symbol()

    def start_symbol(self):
        self.weights = [2**10] * 256 + [2**14]

    def write(self, symbol):
        """Reads, and returns, a word that speaks for the symbol."""
        for word in WORDS:
            _, first, stride = self.deal(word)
            if (first + stride * symbol) % 257 < 6:
                break
        self.read(word)
        return word


def carry(public_key, opening, message_for):
    """Appends a carrier. `message_for` gets the text before the word that opens it."""
    reader = Reader(public_key, [word[0] for word in words_of(opening)[-12:]])
    words = []
    while reader.weights is None:
        words.append(reader.write(0))
    message = message_for(" ".join([opening, *words[:-1]]))
    while reader.message != message:
        is_right = message.startswith(reader.message)
        words.append(reader.write(message[len(reader.message)] if is_right else TAKE_BACK))
    return " ".join([opening, *words])


def messages_in(public_key, text):
    """Each message of 66 bytes that a carrier reaches, with where its opener starts and it ends."""
    words = words_of(text)
    for start in range(12, len(words)):
        reader = Reader(public_key, [word[0] for word in words[start - 12 : start]])
        opener = last = None
        for word in words[start:]:
            reader.read(word[0])
            if reader.closed:
                break
            if reader.weights and not opener:
                opener = word
            if len(reader.message) == 66 and reader.message != last:
                last = bytes(reader.message)
                yield last, opener.start(), word.end()


def signed_form(text):
    packed = re.sub(r"[\s*_#`]+", " ", text).strip()
    return re.sub(r"((?<=\w) (?=\w)|(?<=[.,]) (?=\d))| ", r"\1", packed)
