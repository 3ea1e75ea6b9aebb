"""The report's plots, as SVG, drawn from report.json alone."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib
import numpy
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from . import edits, plan, theory
from .measures import Section, grouped
from .panels import (
    COLOURS,
    STYLE,
    as_logarithms,
    as_shares,
    band,
    bars_of,
    columns_of,
    count_of,
    finish,
    panels,
)
from .tables import LOOSE, STRICT, main_edits, rate_name, scheme_name, show

_LOOPING = 0.05  # Repetition above this has lowered a perplexity.
_MOST_BARS = 8  # With more, each scheme is shown at one temperature.
_BANDS, _BARS = "Bands are 95% intervals.", "Bars are 95% intervals."


def _by_scheme(arms: list[Section]) -> dict[str, list[Section]]:
    groups = grouped(arms, "name").values()
    return {scheme_name(x[0]): sorted(x, key=lambda arm: arm["temperature"]) for x in groups}


def _usual(arms: list[Section]) -> dict[str, Section]:
    """Each scheme at one temperature, which its title names."""
    chosen = {}
    for name, group in _by_scheme(arms).items():
        heat = plan.usual(arm["temperature"] for arm in group)
        chosen[f"{name}, T\xa0{heat:g}"] = next(x for x in group if x["temperature"] == heat)
    return chosen


def _about(results: Section, arms: list[Section], counts: list[int]) -> str:
    settings = results["settings"]
    is_charged = any(arm["safety_factor"] > 1 for arm in arms)
    return (
        f"{settings['model'].rstrip('/').rpartition('/')[2]}, {count_of(counts)} answers a point, "
        f"of up to {settings['token_limit']} tokens."
        + " A p marked × is multiplied by that, for a short context."
        * is_charged
    )


def _label_points(axes: Any, xs: Any, ys: Any, arms: list[Section], colour: str, rise: int) -> None:
    for x, y, arm in zip(xs, ys, arms, strict=True):
        repeats = arm["repetition"]["value"]
        text = f"{arm['temperature']:g}" + f" ({repeats:.0%})" * (repeats > _LOOPING)
        axes.annotate(text, (x, y), (4, rise), textcoords="offset points", size=7.5, color=colour)


def _trade_off(results: Section, height: Callable[[Section], Any], up: str) -> Figure | None:
    across = results["settings"]["perplexity"]
    arms = [x for x in results["answers"] if x["marked"] and x[across] and x[across]["value"]]
    if not (schemes := _by_scheme(arms)):
        return None
    figure, grid = panels(list(schemes))
    for axes, own in zip(grid, schemes.values(), strict=True):
        for group in schemes.values():
            xs, ys = [arm[across] for arm in group], [height(arm) for arm in group]
            points = columns_of(xs)[0], columns_of(ys)[0]
            if group is own:
                look = {"color": COLOURS[0], "ecolor": f"{COLOURS[0]}55", "markersize": 4}
                axes.errorbar(*points, bars_of(ys), bars_of(xs), "o-", zorder=3, **look)
                _label_points(axes, *points, group, "0.1", rise=-10)
            elif len(group) > 1 or len(schemes) < 5:
                axes.plot(*points, ".-", color="0.8", linewidth=1, markersize=3)
    low, high = grid[0].get_xlim()
    spread = high / max(low, 1)
    as_logarithms(grid[0].xaxis, (1, 2, 5) if spread > 5 else (1, 1.5, 2, 3, 4, 5, 7))
    if spread < 2:  # Round numbers on a log scale would leave it with hardly a label.
        grid[0].xaxis.set_major_locator(MaxNLocator(4))
    grid[0].set_ylim(0, None)
    grid[0].margins(x=0.12)
    reader = results["settings"]["judge"] or "the writer"
    caption = (
        f"{_about(results, arms, [arm['answers'] for arm in arms])} {_BARS} Labels give the "
        f"temperature, and repetition where it is over {_LOOPING:.0%}. Other schemes are grey."
    )
    return finish(figure, f"Perplexity under {reader.rpartition('/')[2]} (log scale)", up, caption)


def _perplexity(results: Section) -> Figure | None:
    figure = _trade_off(results, lambda x: x["found"][STRICT], f"Found at {rate_name(STRICT)}")
    if figure:
        as_shares(figure.axes[0].yaxis)
        figure.axes[0].set_ylim(-0.12, 1.03)
    return figure


def _ensure(results: Section) -> Figure | None:
    if not (deadlines := grouped(results["deadlines"], "deadline")):
        return None
    figure, grid = panels([f"Answers that reach {x} tokens" for (x,) in deadlines], 3.2, 2)
    names = list(_by_scheme(results["deadlines"]))
    for axes, arms in zip(grid, deadlines.values(), strict=True):
        for name, group in _by_scheme(arms).items():
            xs, ys = [x["nats_given_up"] for x in group], [x["missed"] for x in group]
            points, place = (columns_of(xs)[0], columns_of(ys)[0]), names.index(name)
            colour, shape = COLOURS[place % len(COLOURS)], "D" if "ensure=" in name else "o"
            look = {"color": colour, "ecolor": f"{colour}55", "markersize": 5, "label": name}
            axes.errorbar(*points, bars_of(ys), bars_of(xs), f"{shape}-", **look)
            _label_points(axes, *points, group, colour, rise=4)
    as_shares(grid[0].yaxis)
    top = min(1, 0.05 + max(arm["missed"]["high"] for arm in results["deadlines"]))
    grid[0].set(xlim=(0, None), ylim=(-0.04 * top, 1.03 * top))
    counts = [arm["answers"] for arm in results["deadlines"]]
    caption = (
        f"{_about(results, results['deadlines'], counts)} {_BARS} Labels give the temperature, "
        f"and repetition where it is over {_LOOPING:.0%}."
    )
    across = "Nats a token given up against the best token"
    return finish(figure, across, f"Missed at {rate_name(STRICT)}", caption)


def _length(results: Section, section: str) -> Figure | None:
    if not (arms := _usual(results[section])):
        return None
    figure, grid = panels(list(arms))
    for axes, arm in zip(grid, arms.values(), strict=True):
        tests = arm["tests"]
        lines = {f"found at {rate_name(x)}": ("default", x) for x in (STRICT, LOOSE)}
        if section == "with_model":
            lines = {x: (x, STRICT) for x in tests}
        for (label, (test, alpha)), colour in zip(lines.items(), COLOURS, strict=False):
            found = [each[alpha] for each in tests[test]["found"]]
            band(axes, tests[test]["lengths"], found, label=label, color=colour)
    as_shares(grid[0].yaxis)
    counts = [arm["tests"]["default"]["answers"] for arm in arms.values()]
    caption = f"{_about(results, list(arms.values()), counts)} {_BANDS}"
    up = f"Found at {rate_name(STRICT)}" if section == "with_model" else "Answers found"
    return finish(figure, "Tokens tested", up, caption)


def _survival(results: Section) -> Figure | None:
    def label(arm: Section) -> str:
        written = grouped(results["answers"], "name", "temperature")[
            arm["name"], arm["temperature"]
        ]
        perplexity = show(written[0][results["settings"]["perplexity"]], ".1f").split()[0]
        return f"{scheme_name(arm)}\nT {arm['temperature']:g}, perplexity {perplexity}"

    shown = (
        results["edits"]
        if len(results["edits"]) <= _MOST_BARS
        else _usual(results["edits"]).values()
    )
    if not (arms := {label(arm): arm for arm in shown}):
        return None
    names = list(dict.fromkeys(name for arm in arms.values() for name in main_edits(arm)))
    figure, grid = panels(names, 0.4 + 0.38 * len(arms))
    counts = []
    for axes, name in zip(grid, names, strict=True):
        groups = {y: x["edits"][name] for y, x in enumerate(arms.values()) if name in x["edits"]}
        counts += [group["answers"] for group in groups.values()]
        for alpha, colour, shift in ((LOOSE, COLOURS[1], -0.14), (STRICT, COLOURS[0], 0.14)):
            found = [group["found"][alpha] for group in groups.values()]
            look = {"color": colour, "markersize": 4, "label": f"found at {rate_name(alpha)}"}
            places = numpy.array(list(groups)) + shift
            axes.errorbar(columns_of(found)[0], places, None, bars_of(found), "o", lw=1, **look)
    grid[0].set_yticks(range(len(arms)), list(arms))
    grid[0].set(ylim=(len(arms) - 0.5, -0.5), xticks=(0, 0.5, 1))
    as_shares(grid[0].xaxis)
    grid[0].set_xlim(-0.06, 1.12)  # Keeps one panel's labels clear of the next one's.
    caption = f"{_about(results, list(arms.values()), counts)} {_BARS}"
    return finish(figure, "Answers found", "", caption)


def _edits(results: Section) -> Figure | None:
    cases = {x: [edits.name_of(x, share) for share in edits.SHARES] for x in edits.WORD_EDITS}
    needed = {case for each in cases.values() for case in each}
    if not (arms := _usual([arm for arm in results["edits"] if needed <= arm["edits"].keys()])):
        return None
    figure, grid = panels(list(arms))
    for axes, arm in zip(grid, arms.values(), strict=True):
        for place, (edit, names) in enumerate(cases.items()):
            found = [arm["edits"][name]["found"][LOOSE] for name in ("as written", *names)]
            shares = numpy.array([0, *edits.SHARES]) + 0.006 * (place - 1)
            look = {"color": COLOURS[place], "ecolor": f"{COLOURS[place]}55", "label": edit}
            axes.errorbar(shares, columns_of(found)[0], bars_of(found), **look)
    as_shares(grid[0].yaxis)
    grid[0].xaxis.set_major_formatter(PercentFormatter(1, 0))
    counts = [arm["edits"]["as written"]["answers"] for arm in arms.values()]
    caption = f"{_about(results, list(arms.values()), counts)} {_BARS}"
    return finish(figure, "Words edited", f"Found at {rate_name(LOOSE)}", caption)


def _false_positives(results: Section) -> Figure | None:
    if not (schemes := results["false_positives"]):
        return None
    figure, grid = panels(list(schemes))
    counts = [each["trials"] for sources in schemes.values() for each in sources.values()]
    floor = min(0.5 / max(counts), 5e-4)
    for axes, sources in zip(grid, schemes.values(), strict=True):
        for (source, each), colour in zip(sources.items(), COLOURS, strict=False):
            stated, found = list(map(float, each["flagged"])), list(each["flagged"].values())
            band(axes, stated, found, floor, label=f"{source} text", color=colour, marker=".")
        axes.plot(stated, stated, color="black", linewidth=0.7, label="the stated rate")
    as_logarithms(grid[0].xaxis)
    as_logarithms(grid[0].yaxis)
    grid[0].set_ylim(floor, 1)
    caption = (
        f"{count_of(counts)} trials a line, each under a new key. {_BANDS} "
        "Where no text was flagged, only the band is drawn."
    )
    return finish(figure, "Stated rate", "Share flagged", caption)


def _two_logits(results: Section) -> Figure | None:
    if not results["decoders"]:
        return None
    gaps = (1.0, 3.0, 6.0)
    figure, grid = panels([f"Two logits, {gap:g} apart" for gap in gaps])
    for axes, gap in zip(grid, gaps, strict=True):
        for rule, colour in zip(theory.RULES, COLOURS, strict=False):
            xs, ys = (
                [exact([gap, 0], heat, rule) for heat in numpy.geomspace(0.1, 20, 60)]
                for exact in (theory.suboptimality, theory.detectability)
            )
            axes.plot(xs, ys, label=rule, color=colour)
    caption = "Exact expectations over keys, as the temperature rises from 0.1 to 20."
    return finish(figure, "Nats given up", "Gain in score", caption)


PLOTS: dict[str, Callable[[Section], Figure | None]] = {
    "perplexity": _perplexity,
    "evidence": partial(_trade_off, height=lambda arm: arm["evidence"], up="Mean of -log10 p"),
    "ensure": _ensure,
    "length": partial(_length, section="length"),
    "model": partial(_length, section="with_model"),
    "survival": _survival,
    "edits": _edits,
    "false-positives": _false_positives,
    "two-logits": _two_logits,
}


def draw_all(results: Section) -> dict[str, str]:
    pictures = {}
    with matplotlib.rc_context(STYLE):
        for name, draw in PLOTS.items():
            if figure := draw(results):
                text = io.StringIO()
                figure.savefig(text, format="svg", metadata={"Date": None})
                pictures[name] = text.getvalue()
    return pictures
