"""Milliseconds a token of SmolLM2-135M: models.py NATIVE_GGML OUR_GGML [PART OF A ROW'S NAME].

Loading is left out: from the command's time we take that of a run with almost nothing to do.
llama-bench makes logits only for a text's last token, which spares it a fifth of the arithmetic.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

Clocks = list[Callable[[], float]]
NAME, GGUF = "HuggingFaceTB/SmolLM2-135M-Instruct", ".cache/SmolLM2-135M-Instruct.gguf"
START, ROUNDS = "Once upon a time", 3
NATIVE, OURS = sys.argv[1:3]
COMMAND = os.environ.get("FLIPMARK_BUILD", "build") + "/flipmark"


def rows_of(library: str, *line: object, given: list[dict[str, str]] | None = None) -> list[Any]:
    done = subprocess.run(
        list(map(str, line)),
        input="".join(json.dumps(row) + "\n" for row in given or []),
        env=os.environ | {"LD_PRELOAD": library},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1, 3), done.stderr
    return [json.loads(row) for row in done.stdout.splitlines() if row.startswith("{")]


class Clock:
    """Keeps the least time of some work and of its idle twin. Both return a count of tokens."""

    def __init__(self, work: Callable[[], int], idle: Callable[[], int] = lambda: 0) -> None:
        self.works, self.least, self.tokens = (idle, work), [math.inf] * 2, [0, 0]

    def __call__(self) -> float:
        for i, work in enumerate(self.works):
            start = time.perf_counter()
            self.tokens[i] = work()
            self.least[i] = min(self.least[i], time.perf_counter() - start)
        return (self.least[1] - self.least[0]) / (self.tokens[1] - self.tokens[0])


def native_clock(speed: str, *line: object) -> Callable[[], float]:
    speeds = []

    def measure() -> float:
        speeds.append(float(rows_of(NATIVE, *line, "-m", GGUF, "-t", 1)[0][speed]))
        return 1 / max(speeds)

    return measure


def generate(key: Path, prompts: list[str], tokens: int, *options: str) -> int:
    line = [COMMAND, "generate", "-k", key, "-m", GGUF, "-t1", "--seed=1", "-n", tokens, *options]
    rows = rows_of(OURS, *line, "--ids", "--prompts=-", given=[{"prompt": x} for x in prompts])
    return sum(len(row["ids"]) for row in rows)


def detect(key: Path, text: str) -> int:
    line = [COMMAND, "detect", "-k", key, "-m", GGUF, "-j1", "--raw", "--json", "-"]
    return int(rows_of(OURS, *line, given=[{"text": text}])[0]["tokens"])


def writing(key: Path, model: Any, start: list[int], count: int, tokens: int) -> Clocks:
    def by_transformers(length: int) -> int:
        lengths = {"min_new_tokens": length, "max_new_tokens": length}
        ids = torch.tensor([start] * count)
        model.generate(ids, attention_mask=torch.ones_like(ids), do_sample=True, **lengths)
        return length * count

    by_command = partial(generate, key, [START] * count)
    sizes = ["-npp", len(start), "-ntg", tokens, "-npl", count, "-c", 256 * count]
    return [
        Clock(partial(by_command, tokens, "--raw"), partial(by_command, 1, "--raw")),
        native_clock("speed_tg", "llama-batched-bench", *sizes, "--output-format", "jsonl"),
        Clock(partial(by_transformers, tokens), partial(by_transformers, 1)),
    ]


def reading(key: Path, model: Any, tokenizer: Any, ids: list[int]) -> Clocks:
    line = ["llama-bench", "-fa", 1, "-n", 0, "-r", 1, "--no-warmup"]
    return [
        Clock(partial(detect, key, tokenizer.decode(ids)), partial(detect, key, "A")),
        native_clock("avg_ts", *line, "-p", len(ids), "-o", "jsonl"),
        Clock(lambda: int(model(torch.tensor([ids])).logits.shape[1])),
    ]


def main(key: Path) -> None:
    rows_of(OURS, COMMAND, "keygen", "-o", key, "--tokenizer", GGUF)
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    model = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
    model.generation_config.pad_token_id = tokenizer.eos_token_id
    pages = Path(os.environ["FLIPMARK_DATA"], "web.jsonl").read_text().split("\n")[:9]
    ids = tokenizer.encode("\n\n".join(json.loads(page)["text"] for page in pages))
    start = tokenizer.encode(START)
    rows = {
        "`generate`, one answer": writing(key, model, start, 1, 96),
        "`generate`, 16 at once": writing(key, model, start, 16, 32),
        "`detect --model`, 250 tokens": reading(key, model, tokenizer, ids[:250]),
        "`detect --model`, 1,000 tokens": reading(key, model, tokenizer, ids[:1000]),
    }
    print("| ms a token | flipmark | Native llama.cpp | transformers |\n|---|--:|--:|--:|")
    for name, clocks in rows.items():
        if all(word in name for word in sys.argv[3:]):
            *_, best = ([clock() for clock in clocks] for _ in range(ROUNDS))
            print(f"| {name} |", " | ".join(f"{x * 1e3:.2f}" for x in best), "|", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        main(Path(scratch, "bench.key"))
