"""Marked chat answers by small models, which the measurements on real text share.

    FLIPMARK_DATA=folder python bench/answers.py [fit | report] [GROUP...]

The folder holds questions.jsonl, with a `prompt` field. The answers are kept in .cache/answers,
with their keys. Those for fitting and those for reporting share no question or key.
"""

import json
import os
import sys
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import flipmark
import torch
import transformers
from flipmark._key import Scheme
from flipmark.eval.shortcuts import new_cache, pack_weights, use_grouped_attention
from flipmark.transformers import watermark

FOLDER = Path(".cache/answers")
HALVES = ("fit", "report")
BATCH = 48
LENGTH = 256


@dataclass(frozen=True)
class Group:
    words: bool = False
    scheme: Scheme = "pf"
    temperature: float = 0.7
    top_p: float = 1
    writer: str = "135M"
    count: int = 32


GROUPS = {
    "tokens": Group(count=95),
    "words": Group(words=True, count=95),
    "tokens-gumbel": Group(scheme="gumbel"),
    "words-gumbel": Group(words=True, scheme="gumbel"),
    "tokens-cold": Group(temperature=0.4),
    "tokens-hot-cut": Group(temperature=1, top_p=0.9),
    "words-cut": Group(words=True, top_p=0.9),
    "tokens-360M": Group(writer="360M", top_p=0.95),
    "words-360M": Group(words=True, writer="360M", top_p=0.95),
    "words-granite": Group(words=True, writer="granite", temperature=1, top_p=0.95),
}
MODELS = {
    "135M": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "360M": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "granite": "ibm-granite/granite-4.0-350m",
}


@dataclass(frozen=True)
class Answer:
    prompt: str
    text: str


@cache
def load_tokenizer(name: str = "135M") -> Any:
    return transformers.AutoTokenizer.from_pretrained(MODELS[name], padding_side="left")


def load_model(name: str) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(MODELS[name], dtype=torch.bfloat16)


def read_field(name: str, field: str) -> list[str]:
    lines = (Path(os.environ["FLIPMARK_DATA"]) / name).read_text(encoding="utf-8").split("\n")
    return [json.loads(line)[field] for line in lines if line]


def load(half: str, name: str) -> tuple[flipmark.Key, list[Answer]]:
    path = FOLDER / f"{half}-{name}.json"
    if not path.exists():
        write(half, GROUPS[name], path)
    rows = json.loads(path.read_text(encoding="utf-8"))
    return flipmark.Key.load(path.with_suffix(".key")), [Answer(**row) for row in rows]


def write(half: str, group: Group, path: Path) -> None:
    tokenizer, model = load_tokenizer(group.writer), load_model(group.writer)
    use_grouped_attention(model)
    pack_weights(model, BATCH)
    key = flipmark.Key.generate(
        group.scheme, None if group.words else MODELS[group.writer], words=group.words
    )
    questions = read_field("questions.jsonl", "prompt")[HALVES.index(half) :: 2]
    prompts, texts = sorted(questions[: group.count], key=len), []
    transformers.set_seed(zlib.crc32(path.stem.encode()))
    settings = {"temperature": group.temperature, "top_p": group.top_p, "top_k": 0}
    for first in range(0, len(prompts), BATCH):
        chats = [[{"role": "user", "content": text}] for text in prompts[first : first + BATCH]]
        inputs = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        inputs["past_key_values"] = new_cache(model)
        with watermark(model, key):
            ids = model.generate(**inputs, **settings, do_sample=True, max_new_tokens=LENGTH)
        texts += tokenizer.batch_decode(
            ids[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )
        print(f"{path.stem}: {len(texts)} of {len(prompts)}", file=sys.stderr)
    FOLDER.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".key").unlink(missing_ok=True)
    key.save(path.with_suffix(".key"))
    rows = [{"prompt": prompt, "text": text} for prompt, text in zip(prompts, texts, strict=True)]
    path.write_text(json.dumps(rows), encoding="utf-8")


if __name__ == "__main__":
    for each_half in sys.argv[1:2] or HALVES:
        for each_name in sys.argv[2:] or GROUPS:
            load(each_half, each_name)
