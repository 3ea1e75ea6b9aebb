"""Turns the rows of answers.jsonl, and nothing else, into the figures of report.json."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy

from . import comparison, distinguish, edits, intervals, measures, ngrams, plan
from .measures import Section, grouped, values
from .rows import Row

# Zhao, Li and Wang, arXiv:2402.05864: perplexity under softmax, then under Permute-and-Flip.
PUBLISHED = [
    (False, 1.0, "Llama-2-7B on C4", 12.47, 8.94),
    (False, 0.8, "Llama-2-7B on C4", 4.23, 3.54),
    (True, 1.0, "Llama-2-7B-Chat on Alpaca", 1.74, 1.65),
]
STATED_RATES = (0.5, 0.2, 0.1, 0.03, 0.01, 0.003, 0.001)
TESTS = {
    "log10_p": "default",
    "log10_p_whole": "whole",
    "log10_p_model": "with the model",
    "log10_p_model_prompt": "with the model and prompt",
}


def _arms(rows: Sequence[Row]) -> list[tuple[Section, list[Row]]]:
    """Each scheme at each temperature: what names it, and its rows."""
    return [
        (
            {"name": name, "temperature": heat, "safety_factor": group[0]["safety_factor"] or 1},
            group,
        )
        for (name, heat), group in grouped(rows, "name", "temperature").items()
    ]


def _answers(written: list[Row], unmarked: dict[str, list[float]]) -> list[Section]:
    return [
        arm
        | {"marked": rows[0]["marked"], **measures.quality(rows)}
        | (measures.strength(rows, unmarked[arm["name"]]) if rows[0]["marked"] else {})
        for arm, rows in _arms(written)
    ]


def _length(prefixes: list[Row], whole: list[Row], tests: Sequence[str]) -> list[Section]:
    found = []
    for arm, rows in _arms([*whole, *prefixes] if prefixes else []):
        limit = rows[0]["token_limit"]
        lengths = [*plan.prefix_lengths(limit), limit]
        powers = {
            TESTS[test]: measures.power(list(measures.curves(rows, test).values()), lengths)
            for test in tests
            if test == tests[0] or values(rows, test) != values(rows, tests[0])
        }
        found.append(arm | {"tests": powers})
    return found


def _edits(edited: list[Row], whole: list[Row], unmarked: dict[str, list[float]]) -> list[Section]:
    originals = {(x["name"], x["temperature"], x["prompt"]): x["text"] for x in whole}

    def figures(rows: list[Row]) -> Section:
        texts = ((originals.get((x["name"], x["temperature"], x["prompt"]), ""), x) for x in rows)
        kept = [ngrams.shared(original, row["text"], 5) for original, row in texts]
        return {
            **measures.strength(rows, unmarked[rows[0]["name"]]),
            "kept": intervals.mean_share([share for share in kept if share is not None]),
        }

    found = []
    for arm, rows in _arms([*whole, *edited] if edited else []):
        groups = grouped(rows, "edit", "amount")
        if len(groups) > 1:
            found.append(arm | {"edits": {edits.name_of(*x): figures(groups[x]) for x in groups}})
    return found


def _deadlines(rows: list[Row]) -> list[Section]:
    """Of the answers that reach a length, those that are not found by then."""
    return [
        arm
        | {"deadline": deadline, "settings": group[0]["settings"], **measures.quality(group)}
        | {"missed": intervals.rate([x["log10_p"] > math.log10(plan.ALPHAS[-1]) for x in group])}
        for (deadline,), reached in grouped(rows, "amount").items()
        for arm, group in _arms(reached)
    ]


def _false_positives(trials: list[Row]) -> Section:
    found: Section = defaultdict(dict)
    for (name, source), rows in grouped(trials, "name", "source").items():
        log10_ps = numpy.array(values(rows, "log10_p"))
        flagged = {str(x): intervals.rate(log10_ps <= math.log10(x)) for x in STATED_RATES}
        found[name][source] = {"trials": len(rows), "flagged": flagged}
    return dict(found)


def _decoders(rows: list[Row]) -> list[Section]:
    def diversity(group: list[Row]) -> intervals.Estimate | None:
        pairs = [values(x, "text") for x in grouped(group, "prompt").values() if len(x) == 2]
        shares = [ngrams.shared(first, second, 4) for first, second in pairs]
        return intervals.mean_share([1 - x for x in shares if x is not None]) if pairs else None

    # Only first answers count for quality, as everywhere else, so that one setting has one figure.
    return [
        arm
        | measures.quality([row for row in group if not row["sample"]])
        | {"diversity": diversity(group)}
        | {"draw_microseconds": intervals.median(values(group, "draw_microseconds"))}
        for arm, group in _arms(rows)
    ]


def _beside_the_paper(rows: list[Row]) -> list[Section]:
    found = []
    for chat, temperature, source, *published in PUBLISHED:
        chosen = [
            row
            for row in rows
            if (row["chat"], row["temperature"], row["settings"]) == (chat, temperature, "top_k=0")
            and row["perplexity"]
            and not row["sample"]
        ]
        by_prompt = [
            {x["scheme"]: x["perplexity"] for x in g} for g in grouped(chosen, "prompt").values()
        ]
        if ratios := [x["permute-and-flip"] / x["softmax"] for x in by_prompt if len(x) == 2]:
            found.append(
                {
                    "kind": "chat" if chat else "continuation",
                    "temperature": temperature,
                    "published": {"source": source, "ratio": published[1] / published[0]},
                    "prompts": len(ratios),
                    "ratio": intervals.geometric_mean(ratios),
                }
            )
    return found


def _told_apart(rows: list[Row]) -> list[Section]:
    ids: dict[str, int] = {}
    sets = {
        arm: [[ids.setdefault(x, len(ids)) for x in ngrams.pieces_of(row["text"])] for row in group]
        for arm, group in grouped(rows, "name", "temperature", "scheme", "marked").items()
    }
    found = []
    for (name, heat, scheme, is_marked), answers in sets.items():
        rule = "permute-and-flip" if scheme == "pf" else "softmax"
        if is_marked:
            other, pair = f"unmarked {rule}", (answers, sets[rule, heat, rule, False])
        else:
            other, pair = "its own other half", (answers[::2], answers[1::2])
        entry = {"name": name, "temperature": heat, "compared_with": other, "answers": len(pair[0])}
        found.append(entry | {"p_value": distinguish.p_value(*pair)})
    return found


def _settings(written: list[Row]) -> Section:
    if not written:
        raise ValueError("these rows hold no answer as it was written")
    for column in ("model", "judge", "token_limit"):
        if len({row[column] for row in written}) > 1:
            raise ValueError(f"these rows differ in their {column}: report on each apart")
    if len(grouped(written, "name", "temperature", "prompt")) < len(written):
        raise ValueError("these rows hold two answers to one prompt by one scheme: keep one")
    chats = [rows[0]["chat"] for rows in grouped(written, "prompt").values()]
    return {
        **{column: written[0][column] for column in ("model", "judge", "token_limit")},
        "chats": sum(chats),
        "continuations": len(chats) - sum(chats),
        "perplexity": "judge_perplexity" if written[0]["judge"] else "perplexity",
    }


def summarise(rows: Sequence[Row]) -> Section:
    stages: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        stages[row["stage"]].append(row)
    written = [row for row in stages["answers"] if row["edit"] == "none"]
    marked = [row for row in written if row["marked"]]
    unmarked: dict[str, list[float]] = defaultdict(list)
    for row in stages["false-positives"]:
        unmarked[row["name"]].append(row["log10_p"])
    settings, (default, whole, *helped) = _settings(written), TESTS
    edited = stages["edits"] + stages["paraphrase"] + stages["attacks"]
    deadlines = [row for row in stages["answers"] if row["edit"] == "deadline" and row["marked"]]
    return {
        "settings": settings,
        "answers": _answers(written, unmarked),
        "equal_perplexity": comparison.compare(marked + stages["length"], settings["perplexity"]),
        "deadlines": _deadlines(deadlines),
        "length": _length(stages["length"], marked, [default, whole]),
        "with_model": _length(stages["model"], [], [default, *helped]),
        "long": _length(stages["long"], [], [default]),
        "edits": _edits(edited, marked, unmarked),
        "false_positives": _false_positives(stages["false-positives"]),
        "told_apart": _told_apart(stages["keyless"]),
        "decoders": _decoders(stages["decoders"]),
        "beside_the_paper": _beside_the_paper(stages["decoders"]),
    }
