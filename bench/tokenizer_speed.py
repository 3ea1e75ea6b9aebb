"""Times the encoder beside tokenizers 1.x. Every run is a new process."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from driving import pack
from vocabularies import path_of

DRIVER = "build/tokenizer_driver"
PEER = [".cache/peers-tokenizers/bin/python", "bench/tokenizer_peer.py"]
RUNS = 3
VOCABULARIES = {
    "smollm2": "SmolLM2",
    "llama3": "Llama 3",
    "qwen2": "Qwen 2",
    "tekken": "tekken",
    "mistral": "Mistral 7B",
}


class Timing(NamedTuple):
    opening: float
    encoding: float
    tokens: float
    id_sum: float


def best_of(runs: int, command: list[str | Path], given: bytes = b"") -> Timing:
    lines = (subprocess.check_output(command, input=given).split() for _ in range(runs))
    return Timing(*(min(map(float, column)) for column in zip(*lines, strict=True)))


def corpora() -> dict[str, Path]:
    found = {
        "English": Path(".cache/corpus.jsonl"),
        "Other languages": Path(".cache/corpus-languages.jsonl"),
    }
    if data := os.environ.get("FLIPMARK_DATA"):
        found["XQuAD"] = Path(data) / "languages.jsonl"
    return found


def main() -> None:
    print("| Text | Vocabulary | flipmark, MB/s | tokenizers 1.x, MB/s | Ratio |")
    print("|---|---|--:|--:|--:|")
    openings: dict[str, list[tuple[float, float]]] = {name: [] for name in VOCABULARIES}
    for corpus, rows in corpora().items():
        texts = [json.loads(row)["text"] for row in rows.read_bytes().splitlines()]
        megabytes, packed = sum(len(text.encode()) for text in texts) / 1e6, pack(texts)
        for name, title in VOCABULARIES.items():
            ours = best_of(RUNS, [DRIVER, "time", path_of(name)], packed)
            theirs = best_of(1, [*PEER, path_of(name), rows])
            if ours[2:] != theirs[2:]:
                raise SystemExit(f"the ids differ for {title} on {rows}")
            openings[name].append((ours.opening, theirs.opening))
            rates = f"{megabytes / ours.encoding:.0f} | {megabytes / theirs.encoding:.0f}"
            ratio = theirs.encoding / ours.encoding
            print(f"| {corpus}, {megabytes:.1f} MB | {title} | {rates} | {ratio:.1f} |")
    print("\n| Opening | File, MB | flipmark, ms | tokenizers 1.x, ms |")
    print("|---|--:|--:|--:|")
    for name, title in VOCABULARIES.items():
        times = " | ".join(f"{1000 * min(t):.0f}" for t in zip(*openings[name], strict=True))
        print(f"| {title} | {path_of(name).stat().st_size / 1e6:.1f} | {times} |")

    print("\n| One word, Qwen 2 | 1 MB, s | 10 MB, s |\n|---|--:|--:|")
    units = {"Letters": "a", "Spaces": " ", "Chinese": "的", "Combining marks": "\u0301\u0323"}
    for title, unit in units.items():
        words = (unit * (size // len(unit.encode())) for size in (10**6, 10**7))
        runs = (best_of(1, [DRIVER, "time", path_of("qwen2")], pack([word])) for word in words)
        print(f"| {title} |", " | ".join(f"{run.encoding:.3f}" for run in runs), "|")


if __name__ == "__main__":
    main()
