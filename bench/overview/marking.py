"""The rows of marking: draws from GPT-2's logits, and whole answers by SmolLM2-135M."""

import json
from array import array
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import flipmark
import numpy
import torch
import transformers
from flipmark._spellings import spellings_of
from flipmark.transformers import watermark
from wrap import serving

from .detecting import texts_in
from .interfaces import by_command, write_rows
from .table import Timing, least, make_key, output_of, print_row, seconds

GPT2, WRITER = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
GGUF = ".cache/SmolLM2-135M-Instruct.gguf"
BATCH, ANSWERS, ANSWER_TOKENS = 256, 16, 32
SETTINGS = {"temperature": 1.0, "top_p": 1.0, "ensure": 0}  # In the order of library.c.
DRAWS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "Draw, token key": ([], {}),
    "Draw, top-p 0.95": ([], {"top_p": 0.95}),
    "Draw, word key": (["--words"], {}),
    "Draw, greedy with `ensure`": ([], {"temperature": 0.0, "ensure": 100}),
    "Draw, `green-red`": (["--scheme=green-red"], {}),
    "Draw, undetectable key": (["--undetectable"], {}),
    "Draw, `cgz`": (["--scheme=cgz"], {}),
    "Draw, signing key": (["--public"], {}),
}
PROMPTS = (250, 100_000)


def real_logits() -> Any:
    model = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
    ids = transformers.AutoTokenizer.from_pretrained(GPT2)(" ".join(texts_in("web.jsonl")[:3]))
    with torch.no_grad():
        return model(torch.tensor([ids.input_ids[:BATCH]])).logits[0].numpy()


def draws_in_python(start: Callable[..., flipmark.Sampler], logits: Any) -> tuple[float, float]:
    """As in library.c."""
    rounds = []
    for _ in range(5):
        sampler, times = start(seed=0), []
        for row in logits:
            row.max()
            times.append(seconds(partial(sampler.sample, row)))
        rounds.append(times)
    samplers = [start(seed=seed) for seed in range(BATCH)]
    for row in logits[: BATCH // 2]:
        for sampler in samplers:
            sampler.sample(row)
    batch = least(lambda: seconds(lambda: flipmark.sample_batch(samplers, logits)))
    return numpy.min(rounds, axis=0).mean(), batch


def print_draws(scratch: Path) -> None:
    logits = real_logits()
    logits.tofile(rows := scratch / "rows.f32")
    spellings, controls = spellings_of(transformers.AutoTokenizer.from_pretrained(GPT2))
    vocabulary, spelt = flipmark.Vocabulary(spellings, controls), scratch / "spellings"
    spelt.write_bytes(array("I", accumulate(map(len, spellings))).tobytes() + b"".join(spellings))
    for number, (feature, (key_settings, changes)) in enumerate(DRAWS.items()):
        key, settings = (
            make_key(scratch / f"draw{number}.key", GPT2, *key_settings),
            SETTINGS | changes,
        )
        line = ["build/bench_overview", "draw", key, spelt, logits.shape[1], rows]
        one, bare, peer, batch, bare_batch = map(
            float, output_of(*line, *settings.values()).split()
        )
        settings["ensure"] = settings["ensure"] or None
        start = partial(flipmark.Sampler, flipmark.Key.load(key), vocabulary=vocabulary, **settings)
        python = draws_in_python(start, logits)
        small: Timing = [one, None, python[0], None, peer, bare]
        large: Timing = [batch, None, python[1], None, BATCH * peer, bare_batch]
        print_row(feature, f"1, {BATCH} rows", small, large)
    print_ends(make_key(scratch / "ends.key", GPT2, "--words"), vocabulary, spelt, scratch)


def print_ends(key: Path, vocabulary: flipmark.Vocabulary, spelt: Path, scratch: Path) -> None:
    """What a server does once for each response."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2, model_max_length=10**9)
    pages = numpy.array(tokenizer.encode("\n".join(texts_in("web.jsonl"))), numpy.int32)
    start = partial(
        flipmark.Sampler, flipmark.Key.load(key), vocabulary=vocabulary, memory=flipmark.Memory()
    )
    timings: list[list[Timing]] = []
    for count in PROMPTS:
        (ids := pages[:count]).tofile(path := scratch / "ids")
        line = ["build/bench_overview", "ends", key, spelt, len(tokenizer), path, count]
        read_prompt = partial(seconds, lambda ids=ids: start().read_prompt(ids))
        python, sampler = [least(read_prompt)], start()
        for token in ids:
            sampler.accept(token)
        python += [least(read_prompt), least(partial(seconds, sampler.receipt))]
        both = zip(map(float, output_of(*line).split()), python, strict=True)
        timings.append([[in_c, None, in_python, None, None, None] for in_c, in_python in both])
    sizes = ", ".join(f"{count:,}" for count in PROMPTS) + " tokens"
    features = ["Read a prompt", "Continue a response", "A receipt"]
    for feature, small, large in zip(features, *timings, strict=True):
        print_row(feature, sizes, small, large)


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
    timings: list[Timing] = []
    for count in (1, ANSWERS):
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
        timings.append([None, *cells, None, served_token([], prompts, scratch)])
    print_row("A token of an answer", f"1, {ANSWERS} at once", *timings)


def print_helped_detection(key_path: Path, model: Any, scratch: Path) -> None:
    key, pages = flipmark.Key.load(key_path), texts_in("web.jsonl")
    tokenizer = transformers.AutoTokenizer.from_pretrained(WRITER)
    sizes: list[str] = []
    timings: list[Timing] = []
    for text in (pages[0], "\n\n".join(pages[:6])):
        ids = torch.tensor([tokenizer.encode(text)])
        python = least(partial(seconds, partial(flipmark.detect, key, text, model=model)))
        rows = write_rows(scratch / "one.jsonl", [{"text": text}])
        with torch.no_grad():
            forward = least(partial(seconds, partial(model, ids)))
        command = by_command([key_path], rows, "--model", GGUF)
        sizes.append(f"{ids.numel():,}")
        timings.append([None, command, python, None, None, forward])
    print_row("Detect with a model", ", ".join(sizes) + " tokens", *timings)


def print_rows(scratch: Path, wanted: Callable[[str], bool]) -> None:
    if wanted("draws"):
        print_draws(scratch)
    if wanted("models"):
        key = make_key(scratch / "writer.key", WRITER)
        model = transformers.AutoModelForCausalLM.from_pretrained(WRITER, dtype=torch.float32)
        print_generation(key, model, scratch)
        print_helped_detection(key, model, scratch)
