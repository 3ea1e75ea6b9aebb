"""The rows of marking: draws from GPT-2's logits, and whole answers by SmolLM2-135M."""

import json
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import flipmark
import numpy
import torch
import transformers
from flipmark.transformers import watermark
from wrap import serving

from .detecting import texts_in
from .interfaces import by_command, write_rows
from .table import least, make_key, output_of, print_row, seconds

GPT2, WRITER = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
GGUF = ".cache/SmolLM2-135M-Instruct.gguf"
BATCH, ANSWERS, ANSWER_TOKENS = 256, 16, 32
DRAWS = {
    "A `pf` draw": ([], 1.0),
    "With top-p 0.95": ([], 0.95),
    "A `green-red` draw": (["--scheme=green-red"], 1.0),
    "An undetectable draw": (["--undetectable"], 1.0),
    "A `cgz` draw": (["--scheme=cgz"], 1.0),
}


def real_logits() -> Any:
    model = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
    ids = transformers.AutoTokenizer.from_pretrained(GPT2)(" ".join(texts_in("web.jsonl")[:3]))
    with torch.no_grad():
        return model(torch.tensor([ids.input_ids[:BATCH]])).logits[0].numpy()


def draws_in_python(key: flipmark.Key, logits: Any, top_p: float) -> tuple[float, float]:
    """As in library.c. Drawing flat rows first gets each sampler past its warm-up and seed."""
    samplers = [flipmark.Sampler(key, top_p=top_p, seed=seed) for seed in range(BATCH)]
    for _ in range(16):
        flipmark.sample_batch(samplers, numpy.zeros((BATCH, 1000), numpy.float32))
    batch = least(lambda: seconds(lambda: flipmark.sample_batch(samplers, logits)))
    sampler, forces = samplers[0], not key.seed_bits

    def draw_from(row: Any) -> float:
        forced = random.sample(range(len(row)), 10)

        def work() -> None:
            for token in forced:
                chosen = sampler.choose(row)
                sampler.accept(token if forces else chosen)

        return seconds(work) / len(forced)

    return sum(min(draw_from(row) for _ in range(5)) for row in logits) / BATCH, batch


def print_draws(scratch: Path) -> None:
    logits = real_logits()
    logits.tofile(rows := scratch / "rows.f32")
    for number, (feature, (settings, top_p)) in enumerate(DRAWS.items()):
        key = make_key(scratch / f"draw{number}.key", GPT2, *settings)
        printed = output_of("build/bench_overview", "draw", rows, logits.shape[1], key, top_p)
        one, bare, peer, batch, bare_batch = map(float, printed.split())
        python = draws_in_python(flipmark.Key.load(key), logits, top_p)
        print_row(feature, "1 row", one, None, python[0], None, peer, bare)
        print_row("", f"{BATCH} rows", batch, None, python[1], None, BATCH * peer, bare_batch)


def served_token(prefix: list[str], prompts: list[str], scratch: Path) -> float:
    with serving(prefix, GGUF, scratch / "server.sock", len(prompts)) as client:

        def answer(prompt: str) -> None:
            request = {"prompt": prompt, "n_predict": ANSWER_TOKENS, "ignore_eos": True}
            client.post("/completion", json=request).raise_for_status()

        with ThreadPoolExecutor(len(prompts)) as pool:
            taken = least(lambda: seconds(lambda: list(pool.map(answer, prompts))))
    return taken / ANSWER_TOKENS / len(prompts)


def generated_token(key: Path, prompts: list[str], scratch: Path) -> float:
    rows = write_rows(scratch / "prompts.jsonl", [{"prompt": prompt} for prompt in prompts])
    line = ["build/flipmark", "generate", "-k", key, "-m", GGUF, "-t1", "--raw", "--prompts", rows]

    def once() -> float:
        printed: list[str] = []
        taken = seconds(
            lambda: printed.extend(output_of(*line, "--ids", f"-n{ANSWER_TOKENS}").splitlines())
        )
        return taken / sum(len(json.loads(each)["ids"]) for each in printed)

    return least(once)


def print_generation(key_path: Path, model: Any, scratch: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(WRITER)
    lengths = {"min_new_tokens": ANSWER_TOKENS, "max_new_tokens": ANSWER_TOKENS}
    for feature, count in [("A token of an answer", 1), ("", ANSWERS)]:
        prompts = ["Once upon a time"] * count
        ids = tokenizer(prompts, return_tensors="pt")
        with watermark(model, flipmark.Key.load(key_path)):
            python = least(
                partial(seconds, partial(model.generate, **ids, do_sample=True, **lengths))
            )
        wrapped = served_token(
            ["build/flipmark", "wrap", "-k", str(key_path), "--"], prompts, scratch
        )
        cells = [
            generated_token(key_path, prompts, scratch),
            python / ANSWER_TOKENS / count,
            wrapped,
        ]
        size = f"{count} at once" if count > 1 else "1 answer"
        print_row(feature, size, None, *cells, None, served_token([], prompts, scratch))


def print_helped_detection(key_path: Path, model: Any, scratch: Path) -> None:
    key, pages = flipmark.Key.load(key_path), texts_in("web.jsonl")
    tokenizer = transformers.AutoTokenizer.from_pretrained(WRITER)
    for feature, text in [("Detect with a model", pages[0]), ("", "\n\n".join(pages[:6]))]:
        ids = torch.tensor([tokenizer.encode(text)])
        python = least(partial(seconds, partial(flipmark.detect, key, text, model=model)))
        rows = write_rows(scratch / "one.jsonl", [{"text": text}])
        with torch.no_grad():
            forward = least(partial(seconds, partial(model, ids)))
        command = by_command([key_path], rows, "--model", GGUF)
        print_row(feature, f"{ids.numel():,} tokens", None, command, python, None, None, forward)


def print_rows(scratch: Path, wanted: Callable[[str], bool]) -> None:
    if wanted("draws"):
        print_draws(scratch)
    if wanted("models"):
        key = make_key(scratch / "writer.key", WRITER)
        model = transformers.AutoModelForCausalLM.from_pretrained(WRITER, dtype=torch.float32)
        print_generation(key, model, scratch)
        print_helped_detection(key, model, scratch)
