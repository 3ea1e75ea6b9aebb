"""The report's tables, as rows of plain text. The first row is the heading."""

from collections.abc import Callable

from . import comparison, distinguish, edits, measures, plan
from .intervals import Estimate
from .measures import Section

Table = list[list[str]]
LOOSE, STRICT = map(str, plan.ALPHAS)
_CAUGHT = 0.001


def rate_name(alpha: float | str) -> str:
    return (
        f"{float(alpha):.0%}"
        if float(alpha) >= 0.01
        else f"{float(alpha):.0e}".replace("e-0", "e-")
    )


def scheme_name(arm: Section) -> str:
    """With the factor that its p-values have been charged, if any."""
    factor = arm.get("safety_factor", 1)
    return f"{arm['name']} (p ×{factor:g})" if factor > 1 else str(arm["name"])


def show(estimate: Estimate | None, form: str = ".2f", beyond: str = "?") -> str:
    if estimate is None:
        return "–"
    numbers = estimate["value"], estimate["low"], estimate["high"]
    value, low, high = (beyond if x is None else format(x, form) for x in numbers)
    if estimate["low"] is None and estimate["value"] is not None:
        low = "?"
    is_bare = estimate["low"] is None and estimate["high"] is None
    return value if is_bare else f"{value} ({low} to {high})"


def _percent(estimate: Estimate | None) -> str:
    return show(estimate, ".0%")


def _table(heading: list[str], arms: list[Section], lines: Callable[[Section], Table]) -> Table:
    rows = [[scheme_name(x), f"{x['temperature']:g}", *line] for x in arms for line in lines(x)]
    return [["Scheme", "T", *heading], *rows]


_QUALITY = [
    "Answers",
    "Median tokens",
    "Perplexity",
    "Judge's perplexity",
    "Nats given up",
    "Repetition",
]
_STRENGTH = [
    "Mean -log10 p",
    *(f"Found at {rate_name(alpha)}" for alpha in plan.ALPHAS),
    f"Found at an empirical {rate_name(measures.EMPIRICAL_RATE)}",
    "AUROC",
]


def _quality(arm: Section) -> list[str]:
    return [
        str(arm["answers"]),
        show(arm["tokens"], ".0f"),
        *(show(arm[x]) for x in ("perplexity", "judge_perplexity", "nats_given_up")),
        show(arm["repetition"], ".1%"),
    ]


def _strength(group: Section) -> list[str]:
    is_few = group["auroc"] and not group["found_empirically"]
    return [
        show(group["evidence"], ".1f"),
        *map(_percent, group["found"].values()),
        "too few trials" if is_few else _percent(group["found_empirically"]),
        show(group["auroc"], ".3f"),
    ]


def quality(arms: list[Section]) -> Table:
    return _table(_QUALITY, arms, lambda arm: [_quality(arm)])


def strength(arms: list[Section]) -> Table:
    return _table(_STRENGTH, arms, lambda arm: [_strength(arm)] if arm["marked"] else [])


def equal_perplexity(entries: list[Section]) -> Table:
    def line(entry: Section) -> list[str]:
        if entry["evidence"] is None:
            return [f"too few answers: {entry['prompts']} of {comparison.FEWEST_PROMPTS}"] * 2
        if entry["evidence"]["value"] is None:
            return [f"no temperatures of {entry['reference']} enclose it"] * 2
        return [show(entry["evidence"]), show(entry["tokens_needed"], beyond="?")]

    reference = entries[0]["reference"]
    heading = [f"{reference}'s evidence over this", f"{reference}'s tokens over this"]
    return _table(heading, entries, lambda entry: [line(entry)])


def deadlines(arms: list[Section]) -> Table:
    return _table(
        ["By token", "Missed", *_QUALITY],
        arms,
        lambda arm: [[str(arm["deadline"]), _percent(arm["missed"]), *_quality(arm)]],
    )


def tokens_needed(arms: list[Section]) -> Table:
    def line(test: str, power: Section) -> list[str]:
        medians = (
            show(x, ".0f", f">{power['lengths'][-1]}") for x in power["tokens_needed"].values()
        )
        return [test, str(power["answers"]), *medians]

    heading = ["Test", "Answers", *(f"Tokens to {rate_name(alpha)}" for alpha in plan.ALPHAS)]
    return _table(heading, arms, lambda arm: [line(*each) for each in arm["tests"].items()])


def main_edits(arm: Section) -> list[str]:
    """Random edits of words at one share, and every other kind."""
    lesser = [edits.name_of(x, y) for x in edits.WORD_EDITS for y in edits.SHARES if y != 0.3]
    return [name for name in arm["edits"] if name not in lesser]


def edited(arms: list[Section]) -> Table:
    def line(name: str, group: Section) -> list[str]:
        return [name, str(group["answers"]), *_strength(group), _percent(group["kept"])]

    return _table(
        ["Edit", "Answers", *_STRENGTH, "5-grams kept"],
        arms,
        lambda arm: [line(name, arm["edits"][name]) for name in main_edits(arm)],
    )


def false_positives(schemes: Section) -> Table:
    return [
        ["Scheme", "Text", "Trials", "Flagged at a stated 10%", "Flagged at a stated 1%"],
        *(
            [
                name,
                source,
                f"{x['trials']:,}",
                *(show(x["flagged"][y], ".1%") for y in ("0.1", LOOSE)),
            ]
            for name, sources in schemes.items()
            for source, x in sources.items()
        ),
    ]


def told_apart(entries: list[Section]) -> Table:
    def line(entry: Section) -> list[str]:
        verdict = "yes" if entry["p_value"] <= _CAUGHT else "no"
        return [entry["compared_with"], str(entry["answers"]), f"{entry['p_value']:.2g}", verdict]

    least = 1 / (distinguish.PERMUTATIONS + 1)
    heading = ["Compared with", "Answers", f"p (at least {least})", f"Told apart at {_CAUGHT}"]
    return _table(heading, entries, lambda entry: [line(entry)])


def decoders(arms: list[Section]) -> Table:
    return _table(
        [*_QUALITY, "Diversity", "Draw, µs"],
        arms,
        lambda x: [[*_quality(x), _percent(x["diversity"]), show(x["draw_microseconds"], ".0f")]],
    )


def beside_the_paper(entries: list[Section]) -> Table:
    def line(entry: Section) -> list[str]:
        is_few = entry["prompts"] < comparison.FEWEST_PROMPTS
        few = f"too few answers: {entry['prompts']} of {comparison.FEWEST_PROMPTS}"
        paper = f"{entry['published']['ratio']:.2f}, for {entry['published']['source']}"
        return [
            entry["kind"],
            f"{entry['temperature']:g}",
            few if is_few else show(entry["ratio"]),
            paper,
        ]

    return [["Prompts", "T", "Here", "Published"], *map(line, entries)]
