"""What ten odd characters cost in a long text:  odd_characters.py KEY TEXTS.jsonl

Marked text is timed too if the key's tokenizer is a tokenizer.json of the byte-level kind.
"""

import json
import random
import sys
import time
from pathlib import Path

import flipmark
import numpy
from tokenizers import Tokenizer

PASSAGE = 2000
CHANGES = {
    "Zero-width spaces": "o\u200b",
    "Cyrillic look-alikes": "\u043e",
    "Curly apostrophes": "o\u2019",
    "No-break spaces": "o\xa0",
}


def seconds(key: flipmark.Key, text: str) -> float:
    start = time.process_time()
    flipmark.detect(key, text)
    return time.process_time() - start


def marked_like(key: flipmark.Key, tokenizer: Tokenizer, text: str) -> str:
    """As many tokens as the text has. Each is drawn, under the key, from eight of its words."""
    encoded, source = tokenizer.encode(text, add_special_tokens=False), numpy.random.default_rng(1)
    spelled = zip(encoded.ids, encoded.tokens, strict=True)
    words = numpy.unique([i for i, word in spelled if word[0] == "Ġ" and word[1:].isalpha()])
    sampler, even = flipmark.Sampler(key, seed=1), numpy.zeros(8, numpy.float32)
    for _ in encoded.ids:
        sampler.sample(even, source.choice(words, 8, replace=False))
    return str(tokenizer.decode(sampler.tokens))


def print_row(key: flipmark.Key, name: str, text: str) -> None:
    parts = text.split("o")
    chosen = set(random.Random(1).sample(range(len(parts)), 10))
    texts = [
        "".join(part + (odd if i in chosen else "o") for i, part in enumerate(parts))
        for odd in ["o", *CHANGES.values()]
    ]
    rounds = [[seconds(key, text) for text in texts] for _ in range(10)]
    del rounds[0]  # The word cache may still be warm from the row before.
    clean, *others = (min(times) for times in zip(*rounds, strict=True))
    ratios = " | ".join(f"{each / clean:.2f}" for each in others)
    print(f"| {name} | {len(text):,} | {clean * 1e3:.1f} | {ratios} |")


def main() -> None:
    key = flipmark.Key.load(sys.argv[1])
    rows = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_bytes().splitlines()]
    text = "\n\n".join(" ".join(row.encode("ascii", "ignore").decode().split()) for row in rows)
    print("| Times a clean text | Bytes | Clean, ms |", " | ".join(CHANGES), "|")
    print("|---|--:|--:|" + "--:|" * len(CHANGES))
    print_row(key, "Unmarked", text)
    if key.tokenizer and key.tokenizer.endswith(".json"):
        marked = marked_like(key, Tokenizer.from_file(key.tokenizer), text)
        middle = len(text) // 2
        print_row(key, "One marked passage", text[:middle] + marked[:PASSAGE] + text[middle:])
        print_row(key, "Marked", marked)


if __name__ == "__main__":
    main()
