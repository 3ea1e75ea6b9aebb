"""How many bits of a signature each pass of a model carries, and how fast they are verified.

It takes a folder as its argument if the answers are to be kept.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

import flipmark
import numpy
from flipmark._model_vocabulary import vocabulary_of
from flipmark.eval.model import Model
from flipmark.eval.prompts import Prompt
from flipmark.eval.writers import Drawing, Logits

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fixed_secrets import signing_key_text

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SIGNATURE_BITS = 512
TOPICS = [
    "a long story about a lighthouse keeper",
    "a long essay on how cities grow",
    "a detailed guide to keeping bees",
    "a long letter to a friend about a journey",
    "a long history of the printing press",
    "a detailed review of an imaginary novel",
]


class Trial(NamedTuple):
    temperature: float
    most_tokens: int
    may_end: bool  # This model seldom goes on for long by itself.


TRIALS = [Trial(1, 1800, False), Trial(1, 1800, True), Trial(0.7, 900, False)]


def writer_for(model: Model, sampler: flipmark.Sampler, trial: Trial) -> Drawing:
    def draw(row: Logits) -> int:
        if not trial.may_end:
            row = row.copy()
            row[list(model.ends)] = -numpy.inf
        return sampler.sample(row)

    return Drawing(draw, model.ends, lambda tokens: len(tokens) >= trial.most_tokens)


def report(trial: Trial, key: flipmark.Key, answers: list[tuple[str, flipmark.Receipt]]) -> None:
    tokens = sum(receipt.tokens for _, receipt in answers)
    whole = sum(receipt.signatures for _, receipt in answers)
    sent = whole + sum(receipt.signature_sent for _, receipt in answers)
    verified = sum(len(flipmark.detect(key, text).spans) for text, _ in answers)
    cells = [trial.temperature, "allowed" if trial.may_end else "masked", tokens]
    cells += [f"{SIGNATURE_BITS * count / tokens:.3f}" for count in (sent, whole)]
    print("", *cells, whole, verified, "", sep=" | ")


def seconds_to_verify(key: flipmark.Key, text: str) -> float:
    def once() -> float:
        start = time.process_time()
        flipmark.detect(key, text)
        return time.process_time() - start

    return min(once() for _ in range(5))


def report_speed(key: flipmark.Key, marked: str) -> None:
    pages = Path(os.environ["FLIPMARK_DATA"], "web.jsonl").read_text().splitlines()
    human = " ".join(json.loads(page)["text"] for page in pages).split()[:200_000]
    page = " ".join((marked.split() + human)[:2000])
    verdict, seconds = flipmark.detect(key, page).verdict, seconds_to_verify(key, page)
    print(f"A page of 2,000 words: {verdict} in {1e3 * seconds:.1f} ms")
    rate = len(human) / seconds_to_verify(key, " ".join(human))
    print(f"Human text: {rate:,.0f} words a second")


def main() -> None:
    model, key = Model(MODEL, "cpu"), flipmark.Key.parse(signing_key_text(bytes(range(32))))
    vocabulary = vocabulary_of(model.tokenizer)
    jobs, samplers = [], []
    for trial in TRIALS:
        for topic in TOPICS:
            samplers.append(
                flipmark.Sampler(
                    key, temperature=trial.temperature, vocabulary=vocabulary, seed=len(jobs)
                )
            )
            prompt = model.encode_prompt(Prompt(f"Write {topic}.", chat=True))
            jobs.append((prompt, writer_for(model, samplers[-1], trial)))
    list(model.write(jobs, max(trial.most_tokens for trial in TRIALS)))
    answers = [
        (model.text_of(writer.tokens), sampler.receipt())
        for (_, writer), sampler in zip(jobs, samplers, strict=True)
    ]
    for number, (text, _) in enumerate(answers if sys.argv[1:] else []):
        Path(sys.argv[1], f"{number}.txt").write_text(text)

    print(" | Temperature | Ending | Tokens | Bits a token | In whole ones | Whole | Verified |")
    print(" |--:|---|--:|--:|--:|--:|--:|")
    for at, trial in enumerate(TRIALS):
        report(trial, key.public_half(), answers[at * len(TOPICS) : (at + 1) * len(TOPICS)])
    report_speed(key.public_half(), next((text for text, receipt in answers if receipt), ""))


if __name__ == "__main__":
    main()
