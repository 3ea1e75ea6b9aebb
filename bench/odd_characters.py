"""What ten odd characters cost in a long unmarked text:  odd_characters.py KEY TEXTS.jsonl"""

import json
import random
import sys
import time
from pathlib import Path

import flipmark

CHANGES = {
    "None": "o",
    "Zero-width spaces": "o\u200b",
    "Cyrillic look-alikes": "\u043e",
    "Curly apostrophes": "o\u2019",
    "No-break spaces": "o\xa0",
}


def seconds(key: flipmark.Key, text: str) -> float:
    start = time.process_time()
    flipmark.detect(key, text)
    return time.process_time() - start


def main() -> None:
    key = flipmark.Key.load(sys.argv[1])
    rows = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_bytes().splitlines()]
    paragraphs = (" ".join(row.encode("ascii", "ignore").decode().split()) for row in rows)
    parts = "\n\n".join(paragraphs).split("o")
    chosen = set(random.Random(1).sample(range(len(parts)), 10))
    texts = [
        "".join(part + (odd if i in chosen else "o") for i, part in enumerate(parts))
        for odd in CHANGES.values()
    ]
    rounds = [[seconds(key, text) for text in texts] for _ in range(9)]
    least = [min(times) for times in zip(*rounds, strict=True)]
    print(f"| In {len(texts[0]):,} bytes | Milliseconds | Times a clean text |\n|---|--:|--:|")
    for name, each in zip(CHANGES, least, strict=True):
        print(f"| {name} | {each * 1e3:.1f} | {each / least[0]:.2f} |")


if __name__ == "__main__":
    main()
