"""What models make of the answers in answers.py, kept in .cache so that each is worked out once."""

import pickle
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import answers
import flipmark
import numpy as np
import torch
from flipmark._model_vocabulary import vocabulary_of
from flipmark._tokenizer import open_encoder
from flipmark.eval.shortcuts import pack_weights

RIVALS = 63
VOCABULARY = 49152
Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Case:
    group: str
    model: str = "135M"
    prompt: str = "own"  # Or "none", or "wrong".
    edited: bool = False
    count: int = 95


@dataclass
class Reading:
    """A row for each token of the text. Column 0 is that token, and the rest its rivals."""

    model: str
    prompt: str
    text: str
    tokens: Array
    logits: Array


@cache
def load_reader(size: str) -> Any:
    model = answers.load_model(size)
    pack_weights(model, answers.LENGTH)
    return model


def replace_words(texts: list[str], share: float) -> list[str]:
    rng, pool = random.Random(1), re.findall("[a-z]+", " ".join(texts))
    return [
        re.sub(
            "[A-Za-z]+", lambda word: rng.choice(pool) if rng.random() < share else word[0], text
        )
        for text in texts
    ]


def read(model: str, prompt: str, ids: list[int]) -> dict[str, Array]:
    tokenizer, chat = answers.load_tokenizer(), [{"role": "user", "content": prompt}]
    before = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    with torch.inference_mode():
        run = load_reader(model)(torch.tensor([before + ids[:-1]]), logits_to_keep=len(ids))
        logits, own = run.logits[0].float(), torch.tensor(ids)[:, None]
        tokens = torch.cat([own, logits.scatter(1, own, -torch.inf).topk(RIVALS).indices], 1)
        return {"tokens": tokens.int().numpy(), "logits": logits.gather(1, tokens).numpy()}


def readings_of(half: str, case: Case) -> list[Reading]:
    _, rows = answers.load(half, case.group)
    rows = random.Random(1).sample(rows, len(rows))[: case.count]
    texts = replace_words([row.text for row in rows], 0.1 * case.edited)
    prompts = {
        "own": [row.prompt for row in rows],
        "wrong": [row.prompt for row in rows[1:] + rows[:1]],
        "none": [flipmark._core.NEUTRAL_PROMPT] * len(rows),
    }[case.prompt]
    path = answers.FOLDER / ("-".join(map(str, [half, *vars(case).values()])) + ".pickle")
    if not path.exists():
        ids = answers.load_tokenizer()(texts, add_special_tokens=False)["input_ids"]
        found = [read(case.model, *pair) for pair in zip(prompts, ids, strict=True)]
        path.write_bytes(pickle.dumps(found))
    return [
        Reading(case.model, prompt, text, saved["tokens"], saved["logits"])
        for prompt, text, saved in zip(prompts, texts, pickle.loads(path.read_bytes()), strict=True)
    ]


def replaying_detector(key: flipmark.Key, reading: Reading) -> Any:
    """The product's detector, for the reading's text or a start of it, with the saved logits."""

    def replay(ids: list[int], first: int) -> Iterator[Array]:
        tokens, logits = reading.tokens[: len(ids)], reading.logits[: len(ids)]
        if ids != tokens[:, 0].tolist():  # The detector has chosen a cleaned form.
            tokens, logits = read(reading.model, reading.prompt, ids).values()
        rows = np.full((len(ids), VOCABULARY), -np.inf, np.float32)
        np.put_along_axis(rows, tokens, logits, 1)
        yield rows[first:]

    tokenizer = answers.load_tokenizer()
    spellings = vocabulary_of(tokenizer) if key.words else None
    model = (replay, open_encoder(tokenizer), VOCABULARY, 1024, spellings)
    encoder = None if key.words else open_encoder(tokenizer)
    return flipmark._core.Checker((key._handle,), encoder, 1e-6, False, False, model)
