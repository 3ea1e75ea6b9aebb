"""Times whole runs of `flipmark detect` beside its peers: detect.py SMOLLM2_JSON QWEN2_JSON.

It also reads the folder in FLIPMARK_DATA and what bench/answers.py wrote, if they are there.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import torch
import vllm_peer
from tokenizers import Tokenizer

CORPORA = {
    "English": ".cache/corpus.jsonl",
    "other languages": ".cache/corpus-languages.jsonl",
    "code": ".cache/corpus-code.jsonl",
}
SAMPLES = {"C4's web pages": "web.jsonl", "XQuAD's 12 languages": "languages.jsonl"}
ANSWERS = Path(".cache/answers")
AVX2 = {"FLIPMARK_BACKEND": "avx2", "SIMDJSON_FORCE_IMPLEMENTATION": "haswell"}
RUNS = 5
PEER_RUNS = 2
VLLM_STRIDE = 40  # vLLM's detector gets one text in this many; all would take a minute a row.


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


# A child's peak memory starts at its parent's, so a bare interpreter starts the command.
LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
assert os.waitstatus_to_exitcode(status) in (0, 1, 3), "flipmark detect failed"
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
"""


def detect(key: Path, *inputs: str | Path, threads: int = 1, runs: int = RUNS) -> Cost:
    command = ["build/flipmark", "detect", "--json", f"-j{threads}", "-k", key, *inputs]
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    costs = [map(float, subprocess.check_output(launch).split()) for _ in range(runs)]
    return Cost(*map(min, zip(*costs, strict=True)))


def tokenizers_seconds(tokenizer: str, corpus: str) -> float:
    peer = [".cache/peers-tokenizers/bin/python", "bench/tokenizer_peer.py", tokenizer, corpus]
    return float(subprocess.check_output(peer).split()[1])


def vllm_seconds_a_byte(tokenizer: str, texts: list[str]) -> float:
    encodings = Tokenizer.from_file(tokenizer).encode_batch(texts, add_special_tokens=False)
    rows = [encoding.ids for encoding in encodings]
    detector = vllm_peer.load().GumbelWatermarkDetector(key=42)
    detector.detect(rows[0])
    start = time.process_time()
    for ids in rows:
        detector.detect(ids)
    return (time.process_time() - start) / size_of(texts)


def texts_of(corpus: str) -> list[str]:
    with open(corpus, encoding="utf-8") as rows:
        return [json.loads(row)["text"] for row in rows]


def size_of(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def small_corpora(scratch: Path) -> dict[str, str]:
    data = os.environ.get("FLIPMARK_DATA")
    found = {name: f"{data}/{file}" for name, file in SAMPLES.items() if data}
    answers = [
        row for path in sorted(ANSWERS.glob("*.json")) for row in json.loads(path.read_bytes())
    ]
    if answers:
        rows = (json.dumps({"text": row["text"]}, ensure_ascii=False) + "\n" for row in answers)
        (scratch / "answers.jsonl").write_text("".join(rows), encoding="utf-8")
        found["chat answers"] = str(scratch / "answers.jsonl")
    return found


def print_throughput(tokenizers: dict[str, str], keys: dict[str, Path], scratch: Path) -> None:
    """The peer's loading is not timed. On a small corpus, where it would show, nor is ours."""
    peers = ["tokenizers 1.x alone", "Ratio", "On AVX2", "with vLLM's detector", "Ratio"]
    print_row("MB of text a second", "flipmark", "On AVX2", *peers)
    print("|---" + "|--:" * (2 + len(peers)) + "|")
    one_word = scratch / "one-word.jsonl"
    one_word.write_text('{"text": "word"}\n')
    for language, corpus in {**CORPORA, **small_corpora(scratch)}.items():
        texts = texts_of(corpus)
        size = size_of(texts)
        for name, tokenizer in tokenizers.items():
            loading = 0 if language in CORPORA else detect(keys[name], one_word).cpu
            ours = [detect(keys[name], corpus).cpu - loading]
            with patch.dict(os.environ, AVX2 if platform.machine() == "x86_64" else {}):
                ours.append(detect(keys[name], corpus).cpu - loading)
            tokenizing = min(tokenizers_seconds(tokenizer, corpus) for _ in range(PEER_RUNS))
            both = tokenizing + size * vllm_seconds_a_byte(tokenizer, texts[::VLLM_STRIDE])
            print_row(
                f"{language}, {name}",
                *(f"{size / seconds / 1e6:.0f}" for seconds in (*ours, tokenizing)),
                *(f"{tokenizing / seconds:.2f}" for seconds in ours),
                f"{size / both / 1e6:.2f}",
                f"{both / ours[0]:.0f}",
            )


def print_word_keys(key: Path, token_key: Path) -> None:
    print_row("MB of text a second", "A word key", "SmolLM2's token key")
    print("|---|--:|--:|")
    for language, corpus in CORPORA.items():
        size = size_of(texts_of(corpus))
        print_row(
            language, *(f"{size / detect(x, corpus).cpu / 1e6:.0f}" for x in (key, token_key))
        )


def print_scaling(keys: dict[str, Path], scratch: Path) -> None:
    corpus, key = CORPORA["English"], keys["SmolLM2"]
    short = scratch / "short.txt"
    short.write_text(texts_of(corpus)[0][:1000])
    one, two, tenfold = detect(key, corpus), detect(key, corpus, threads=2), scratch / "ten.jsonl"
    tenfold.write_bytes(10 * Path(corpus).read_bytes())
    ten = detect(key, tenfold)
    print_row("Work", "Measured", "Target")
    print("|---|--:|--:|")
    print_row("Two threads against one", f"{one.wall / two.wall:.2f} times", "1.8 times")
    print_row("Their CPU time against one's", f"{two.cpu / one.cpu:.2f} times", "")
    start_up = detect(keys["Qwen 2"], short).wall
    print_row("One short text from process start, Qwen 2", f"{start_up:.3f} s", "under 0.2 s")
    with patch.dict(os.environ, FLIPMARK_CACHE="off"):
        unprepared = detect(keys["Qwen 2"], short).wall
    print_row("The same with no prepared tokenizer", f"{unprepared:.3f} s", "under 0.2 s")
    print_row("Ten times the corpus: time", f"{ten.cpu / one.cpu:.1f} times", "10 times")
    memory = f"{ten.megabytes:.1f} MB against {one.megabytes:.1f} MB"
    print_row("Ten times the corpus: peak memory", memory, "the same")


def print_awkward_texts(key: Path, scratch: Path) -> None:
    from awkward_texts import UNITS, repeated

    print_row("One text of", "10 MB, s", "100 MB, s", "Ratio (target: 10)", "Memory for each byte")
    print("|---|--:|--:|--:|--:|")
    path, costs = scratch / "awkward.txt", {}
    for name in UNITS:
        for size in (10**7, 10**8):
            path.write_bytes(repeated(name, size))
            costs[size] = detect(key, path, runs=2)
        small, large = costs.values()
        memory = f"{(large.megabytes - small.megabytes) / 90:.0f}"
        print_row(
            name, f"{small.cpu:.2f}", f"{large.cpu:.2f}", f"{large.cpu / small.cpu:.1f}", memory
        )


def main(smollm2: str, qwen2: str) -> None:
    torch.set_num_threads(1)
    tokenizers = {"SmolLM2": smollm2, "Qwen 2": qwen2}
    with tempfile.TemporaryDirectory() as scratch:
        keys = {name: Path(scratch) / f"{name}.key" for name in tokenizers}
        for name, key in keys.items():
            keygen = ["build/flipmark", "keygen", "-o", str(key), "--tokenizer", tokenizers[name]]
            subprocess.run(keygen, check=True, capture_output=True)
        print("## Detection, from JSON Lines to verdicts\n")
        print_throughput(tokenizers, keys, Path(scratch))
        print()
        words = Path(scratch) / "words.key"
        keygen = ["build/flipmark", "keygen", "--words", "-o", str(words)]
        subprocess.run(keygen, check=True, capture_output=True)
        print_word_keys(words, keys["SmolLM2"])
        print()
        print_scaling(keys, Path(scratch))
        print()
        print_awkward_texts(keys["Qwen 2"], Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
