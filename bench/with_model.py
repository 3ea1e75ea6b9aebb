"""Tokens to p < 1e-6 with a model's help, on the answers that answers.py keeps for reporting.

    FLIPMARK_DATA=folder python bench/with_model.py

The model runs once over each answer, and the core then tests each prefix from those logits.
"""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import answers
import flipmark
import numpy as np
from flipmark._tokenizer import open_encoder
from readings import (
    Array,
    Case,
    Reading,
    first_occurrences,
    load_model,
    load_tokenizer,
    read,
    readings_of,
    texts_of,
)
from scipy.stats import gamma

ALPHA = 1e-6
VOCABULARY = 49152
MAIN = [
    Case("pf-0.7", "135M", "none", length=130),
    Case("pf-0.7", "360M", "none", length=100),
    Case("pf-0.7", "360M", "own", length=80),
]
TARGETS = [1.5, 2, 3]
OTHERS = [
    Case("pf-0.7", "360M", "wrong", count=50, length=120),
    Case("pf-0.7", "135M", "none", edited=True, count=50),
    Case("pf-0.7", "360M", "own", edited=True, count=50),
    *(
        Case(group, *how, length=length)
        for group, length in (("gumbel-0.7", 100), ("pf-1.0", 80), ("pf-0.3", 500))
        for how in (("135M", "none"), ("360M", "own"))
    ),
]
Finder = Callable[[int], bool]


def median_length(finders: list[Finder], longest: int) -> float:
    """The length at which half the answers are found. One that has ended is tested whole."""
    low, high = 4, longest
    if 2 * sum(found(high) for found in finders) < len(finders):
        return math.inf
    while high - low > 1:
        middle = (low + high) // 2
        half = 2 * sum(found(middle) for found in finders) >= len(finders)
        low, high = (low, middle) if half else (middle, high)
    return high


def plain_finder(key: flipmark.Key, ids: list[int], whole: bool = False) -> Finder:
    return lambda length: bool(flipmark.detect(key, ids[:length], whole=whole))


def replaying_detector(key: flipmark.Key, reading: Reading, whole: bool = False) -> Any:
    def replay(ids: list[int], first: int) -> Iterator[Array]:
        rows = np.full((len(ids), VOCABULARY), -np.inf, np.float32)
        np.put_along_axis(rows, reading.tokens[: len(ids)], reading.logits[: len(ids)], 1)
        yield rows[first:]

    model = (replay, open_encoder(answers.WRITER), VOCABULARY, 1024)
    return flipmark._core.Checker((key._handle,), None, ALPHA, whole, False, model)


def replayed(detector: Any, reading: Reading, length: int | None = None) -> flipmark.Result:
    return detector.check(reading.tokens[:length, 0].tolist())


def model_finder(key: flipmark.Key, reading: Reading) -> Finder:
    detector = replaying_detector(key, reading)
    return lambda length: bool(replayed(detector, reading, length))


def entropy_finder(reading: Reading) -> Finder:
    """Weights from 0.1 to 1, linear in the entropy, against the Gamma law of the same moments."""
    new = first_occurrences(reading, with_token=True)
    scores = -np.log(-np.expm1(-reading.waits[:, 0]))

    def found(length: int) -> bool:
        kept = new & (np.arange(len(new)) < length)
        if kept.sum() < 2:
            return False
        entropy = reading.entropy[kept]
        weights = np.interp(entropy, [entropy.min(), entropy.max()], [0.1, 1])
        scale = (weights**2).sum() / weights.sum()
        return bool(gamma.sf(weights @ scores[kept], weights.sum() / scale, scale=scale) <= ALPHA)

    return found


def limit_finder(reading: Reading, temperature: float) -> Finder:
    """Whether the text has ln(1 / alpha) nats of surprisal under Permute-and-Flip."""
    weights = np.exp((reading.logits - reading.logits.max(1, keepdims=True)) / temperature)
    ahead = ((weights[:, None, :] > weights[:, :, None]) * weights[:, None, :]).sum(2)
    rivals = (weights * (ahead < answers.TOP_P * weights.sum(1, keepdims=True)))[:, 1:]
    places = (np.arange(100) + 0.5) / 100
    chances = weights[:, 0] * (1 - rivals[:, :, None] * places).prod(1).mean(1)
    return lambda length: bool(-np.log(chances[:length]).sum() >= -math.log(ALPHA))


def shown(length: float, longest: int) -> str:
    return f"over {longest}" if length == math.inf else str(length)


def compare(case: Case) -> tuple[str, float]:
    key, _ = answers.load(case.group)
    longest = next(group.length for group in answers.GROUPS if group.name == case.group)
    plain = median_length([plain_finder(key, ids) for _, ids in texts_of(case)], longest)
    readings = readings_of(case)
    helped = median_length(
        [model_finder(key, each) for each in readings], min(case.length, longest)
    )
    gain = min(plain, longest) / helped
    remark = f"{'over ' * (plain == math.inf)}{gain:.2f}"
    if plain == helped == math.inf:
        alone = np.median([flipmark.detect(key, ids).log10_p for _, ids in texts_of(case)])
        together = np.median(
            [replayed(replaying_detector(key, each), each).log10_p for each in readings]
        )
        gain, remark = float(together / alone), f"median log10 p: {alone:.1f}, then {together:.1f}"
    text = f"{case.group}{', 10% of words replaced' * case.edited}"
    cells = [
        text,
        len(readings),
        case.model,
        case.prompt,
        shown(plain, longest),
        shown(helped, min(case.length, longest)),
    ]
    return f"| {' | '.join(map(str, cells))} | {remark} |", gain


def report_power() -> None:
    print("| Answers | Number | Model | Prompt | Plain | With the model | Times fewer | Target |")
    print("|---|--:|---|---|--:|--:|--:|---|")
    for case, target in [*zip(MAIN, TARGETS, strict=True), *((case, 1) for case in OTHERS)]:
        row, gain = compare(case)
        print(f"{row} {target}: {'met' if gain >= target else '**missed**'} |", flush=True)
    key, _ = answers.load("pf-0.7")
    whole = median_length([plain_finder(key, ids, True) for _, ids in texts_of(MAIN[0])], 240)
    entropy = median_length([entropy_finder(each) for each in readings_of(MAIN[0])], MAIN[0].length)
    limit = median_length(
        [limit_finder(each, 0.7) for each in readings_of(MAIN[2])], MAIN[2].length
    )
    print(
        f"\nOn pf-0.7, the plain test with `--whole` needs {whole} tokens, and entropy weights "
        f"from the 135M model need {shown(entropy, MAIN[0].length)}. The limit is {limit}.\n"
    )


def report_cost() -> None:
    key, rows = answers.load("pf-0.7")
    model, spent = load_model("135M"), [0.0]
    model.register_forward_pre_hook(lambda *_: spent.append(-time.process_time()))
    model.register_forward_hook(lambda *_: spent.append(time.process_time()))
    flipmark.detect(key, "Loads the tokenizers.", model=model)
    for count in (1, 5, 25):
        text = "\n\n".join(row.text for row in rows[:count])
        spent.clear()
        start = time.process_time()
        tokens = flipmark.detect(key, text, model=model).tokens
        extra = (time.process_time() - start) / sum(spent) - 1
        print(f"On {tokens} tokens, all but the 135M model's forward pass adds {extra:.1%} to it.")


def report_validity(pages: int = 20, keys: int = 500) -> None:
    """A hostile model gives every token the same two rivals, one far likelier and one masked."""
    texts = answers.read_field("web.jsonl", "text")[:pages]
    ids = [load_tokenizer().encode(text, add_special_tokens=False)[:40] for text in texts]
    right = [read("135M", flipmark._core.NEUTRAL_PROMPT, each, bytes(32)) for each in ids]
    wrong, hostile = [], []
    for own, other in zip(right, right[1:] + right[:1], strict=True):
        wrong.append(
            Reading(
                np.c_[own.tokens[:, 0], other.tokens[:, 1:]], other.logits, own.entropy, own.waits
            )
        )
        rigged = np.full_like(own.logits, -np.inf)
        rigged[:, :3] = [0, 4, -30]
        hostile.append(Reading(own.tokens, rigged, own.entropy, own.waits))
    levels = [0.1, 0.01, 0.001]
    print(f"\n| {pages * keys:,} trials, `--whole` | p ≤ {' | p ≤ '.join(map(str, levels))} |")
    print("|---|--:|--:|--:|")
    for name, readings in (
        ("The 135M model", right),
        ("Its logits for another page", wrong),
        ("Hostile logits", hostile),
    ):
        found = []
        for _ in range(keys):
            for each in readings:
                detector = replaying_detector(flipmark.Key.generate(), each, whole=True)
                found.append(replayed(detector, each).p_value)
        shares = [f"{np.mean(np.array(found) <= level):.2%}" for level in levels]
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    report_power()
    report_cost()
    report_validity()
