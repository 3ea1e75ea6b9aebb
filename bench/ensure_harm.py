"""Whether `ensure` spoils answers that have one right form: greedy decoding with and without it.

Arguments pick rows by a part of their name, or "open" for the count of untouched answers.
"""

import json
import os
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

import flipmark
from flipmark._model_vocabulary import vocabulary_of
from flipmark.eval.model import Model
from flipmark.eval.prompts import Prompt
from flipmark.eval.writers import Drawing

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fixed_secrets import with_secret

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
COUNT, LONGEST = 24, 160
DEADLINES = (None, 200, 100)
CAPITALS = (
    "France Paris, Japan Tokyo, Egypt Cairo, Kenya Nairobi, Peru Lima, Norway Oslo, Canada Ottawa, "
    "Poland Warsaw, Cuba Havana, Greece Athens, Iran Tehran, Chile Santiago, Ghana Accra, "
    "Nepal Kathmandu, Austria Vienna, Turkey Ankara, Vietnam Hanoi, Portugal Lisbon, Iraq Baghdad, "
    "Hungary Budapest, Finland Helsinki, Senegal Dakar, Australia Canberra, Morocco Rabat"
)

Task = tuple[str, Callable[[str], bool]]


def copying(passage: str) -> Task:
    prompt = f"Copy this passage exactly, word for word:\n\n{passage}"
    return prompt, lambda answer: passage in " ".join(answer.split())


def a_sum(chance: random.Random) -> Task:
    had, bought = chance.randrange(20, 60), chance.randrange(5, 30)
    prompt = f"Tom has {had} apples and buys {bought} more. How many apples does he have now?"
    return prompt, lambda answer: re.findall(r"\d+", answer)[-1:] == [str(had + bought)]


def a_fact(country: str, capital: str) -> Task:
    return f"Name the capital city of {country}.", lambda answer: capital in answer


def a_record(country: str, capital: str, age: int) -> Task:
    def is_right(answer: str) -> bool:
        try:
            found, _ = json.JSONDecoder().raw_decode(answer[answer.find("{") :])
        except ValueError:
            return False
        return bool(found == {"age": age, "city": capital, "country": country})

    prompt = (
        f"Someone is {age} years old, and lives in {capital}, {country}. "
        'Give this as a JSON object with the keys "age", "city" and "country".'
    )
    return prompt, is_right


def all_tasks() -> dict[str, list[Task]]:
    chance = random.Random(1)
    pages = Path(os.environ["FLIPMARK_DATA"], "web.jsonl").read_text().splitlines()
    passages = [" ".join(json.loads(page)["text"].split()[1:71]) for page in pages[:COUNT]]
    places = [place.split() for place in CAPITALS.split(", ")]
    return {
        "Copying 70 words": [copying(passage) for passage in passages],
        "Sums": [a_sum(chance) for _ in range(COUNT)],
        "Short facts": [a_fact(*place) for place in places],
        "JSON": [a_record(*place, chance.randrange(18, 90)) for place in places],
    }


def print_untouched(model: Model, vocabulary: flipmark.Vocabulary, key: flipmark.Key) -> None:
    questions = Path(os.environ["FLIPMARK_DATA"], "questions.jsonl").read_text().splitlines()
    jobs, samplers = [], []
    for number, line in enumerate(questions[: 2 * COUNT]):
        own = with_secret(key, bytes([number + 1]) * 32)
        sampler = flipmark.Sampler(
            own, temperature=0.7, top_k=50, ensure=200, vocabulary=vocabulary, seed=number
        )
        prompt = model.encode_prompt(Prompt(json.loads(line)["prompt"], chat=True))
        sampler.read_prompt(prompt)
        jobs.append((prompt, Drawing(sampler.sample, model.ends)))
        samplers.append(sampler)
    list(model.write(jobs, 200))
    moved = sorted(sampler.receipt().moved for sampler in samplers)
    print(
        f"\nAt 0.7, {moved.count(0)} of {len(moved)} open answers were never touched. "
        f"The median had {moved[len(moved) // 2]} tokens moved."
    )


def is_wanted(name: str) -> bool:
    return any(part in name for part in sys.argv[1:] or [""])


def main() -> None:
    model = Model(MODEL, "cpu")
    vocabulary, key = vocabulary_of(model.tokenizer), flipmark.Key.generate(words=True)
    tasks = {kind: asked for kind, asked in all_tasks().items() if is_wanted(kind)}
    jobs, results = [], {}
    for kind, asked in tasks.items():
        for number, (text, is_right) in enumerate(asked):
            prompt = model.encode_prompt(Prompt(text, chat=True))
            for deadline in DEADLINES:
                own = with_secret(key, bytes([number + 1]) * 32) if deadline else None
                sampler = flipmark.Sampler(
                    own, temperature=0, ensure=deadline, vocabulary=vocabulary
                )
                sampler.read_prompt(prompt)
                writer = Drawing(sampler.sample, model.ends)
                jobs.append((prompt, writer))
                results.setdefault((kind, deadline), []).append((writer, is_right, sampler))
    list(model.write(jobs, LONGEST))

    print(f"| Right, of {COUNT} (touched) | Greedy | `ensure` 200 | `ensure` 100 |")
    print("|---|--:|--:|--:|")
    for kind in tasks:
        cells = []
        for deadline in DEADLINES:
            found = results[kind, deadline]
            right = sum(is_right(model.text_of(writer.tokens)) for writer, is_right, _ in found)
            touched = sum(sampler.receipt().moved > 0 for _, _, sampler in found)
            cells.append(f"{right} ({touched})" if deadline else str(right))
        print(f"| {kind} | {' | '.join(cells)} |", flush=True)
    if is_wanted("open"):
        print_untouched(model, vocabulary, key)


if __name__ == "__main__":
    main()
