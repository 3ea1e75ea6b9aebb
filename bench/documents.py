"""Times `flipmark detect` on documents and compressed rows: documents.py CORPUS TOKENIZER_JSON.

The corpus is JSON Lines with a `text` field. Each figure is the best of some whole runs.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import docx

ESSAYS, ESSAY_BYTES, PARAGRAPH_WORDS = 1000, 6000, 120
RUNS = 3


def seconds(*command: str | Path) -> float:
    def once() -> float:
        start = time.perf_counter()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        assert done.returncode in (0, 1), done.stderr
        return time.perf_counter() - start

    return min(once() for _ in range(RUNS))


def detect(key: Path, path: Path, threads: int) -> float:
    return seconds("build/flipmark", "detect", "--json", f"-j{threads}", "-k", key, path)


def write_essays(corpus: Path, folder: Path) -> None:
    folder.mkdir()
    document = docx.Document()
    with corpus.open() as rows:
        texts = cycle(json.loads(row)["text"] for row in rows)
        for number in range(ESSAYS):
            essay = ""
            while len(essay) < ESSAY_BYTES:
                essay += next(texts) + " "
            words = [word for word in essay[:ESSAY_BYTES].split() if word.isprintable()]
            document.element.body.clear_content()
            for start in range(0, len(words), PARAGRAPH_WORDS):
                document.add_paragraph(" ".join(words[start : start + PARAGRAPH_WORDS]))
            document.save(str(folder / f"{number}.docx"))


def python_docx_seconds(folder: Path) -> float:
    start = time.perf_counter()
    for path in folder.iterdir():
        "\n\n".join(paragraph.text for paragraph in docx.Document(str(path)).paragraphs)
    return time.perf_counter() - start


def compare_essays(keys: dict[str, Path], corpus: Path, folder: Path) -> None:
    write_essays(corpus, folder)
    peer = python_docx_seconds(folder)
    print(f"| {ESSAYS:,} essays in .docx | Seconds | Times python-docx's speed |\n|---|--:|--:|")
    print(f"| python-docx, extracting only | {peer:.2f} | 1 |")
    for kind, key in keys.items():
        for threads in (1, 2):
            taken = detect(key, folder, threads)
            print(f"| `detect -j{threads}`, {kind} key | {taken:.2f} | {peer / taken:.0f} |")


def compare_compressed(keys: dict[str, Path], corpus: Path) -> None:
    megabytes = corpus.stat().st_size / 1e6
    print("\n| MB/s | Unpacking | Plain rows | Compressed rows | Share of the slower |")
    print("|---|--:|--:|--:|--:|")
    for program, extension in (("gzip", "gz"), ("zstd", "zst")):
        subprocess.run([program, "-qk", corpus], check=True)
        packed = Path(f"{corpus}.{extension}")
        unpacking = seconds(program, "-dc", packed)
        for kind, key in keys.items():
            for threads in (1, 2):
                plain, both = detect(key, corpus, threads), detect(key, packed, threads)
                rates = " | ".join(f"{megabytes / each:.0f}" for each in (unpacking, plain, both))
                share = max(unpacking, plain) / both
                print(f"| {program}, `-j{threads}`, {kind} key | {rates} | {share:.0%} |")


def main(corpus: str, tokenizer: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        keys = {kind: Path(scratch, f"{kind}.key") for kind in ("token", "word")}
        for kind, options in (("token", ["--tokenizer", tokenizer]), ("word", ["--words"])):
            command = ["build/flipmark", "keygen", "-o", str(keys[kind]), *options]
            subprocess.run(command, check=True, capture_output=True)
        rows = Path(shutil.copy(corpus, Path(scratch, "corpus.jsonl")))
        compare_essays(keys, rows, Path(scratch, "essays"))
        compare_compressed(keys, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
