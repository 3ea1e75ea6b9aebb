"""What the plots share: small panels, bands, axes and the caption."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from .intervals import Estimate

STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "flipmark",
    "text.parse_math": False,  # A scheme's name is the user's text.
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eeeeee",
    "legend.frameon": False,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_CAPTION_LETTERS_AN_INCH = 14.5


def panels(titles: Sequence[str], height: float = 2.3, most: int = 4) -> tuple[Figure, list[Any]]:
    rows = -(-len(titles) // most)
    columns = -(-len(titles) // rows)
    figure = Figure((7.4 if columns < 3 else 9, 0.9 + height * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for place in range(len(titles), len(grid)):
        grid[place].remove()
        grid[place - columns].xaxis.set_tick_params(labelbottom=True)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(textwrap.fill(title, 26 if columns > 2 else 44))
    return figure, grid[: len(titles)]


def finish(figure: Figure, across: str, up: str, caption: str) -> Figure:
    """Every plot says how many answers it rests on, and what its bands or bars are."""
    entries = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=3)
    lines = textwrap.wrap(caption, int(_CAPTION_LETTERS_AN_INCH * figure.get_figwidth()))
    figure.set_figheight(figure.get_figheight() + 0.15 * len(lines))
    foot = (0.08 + 0.15 * len(lines)) / figure.get_figheight()
    figure.text(0.01, 0.01, "\n".join(lines), size=8, color="0.35", va="bottom")
    figure.supxlabel(across, size=9, y=foot)
    figure.supylabel(up, size=9)
    engine: Any = figure.get_layout_engine()
    bottom = foot + 0.2 / figure.get_figheight()
    engine.set(rect=(0, bottom, 1, 1 - bottom))
    return figure


def columns_of(estimates: Sequence[Estimate]) -> Any:
    """Values, lower ends and upper ends, with NaN for what is open."""
    return numpy.array([[x["value"], x["low"], x["high"]] for x in estimates], float).T


def bars_of(estimates: Sequence[Estimate]) -> Any:
    values, *ends = columns_of(estimates)
    return numpy.nan_to_num(abs(numpy.array(ends) - values))


def band(
    axes: Any, xs: Sequence[float], estimates: Sequence[Estimate], floor: float = 0, **look: Any
) -> None:
    """On a log axis, which has no 0, the band is taken down to `floor` and the line is broken."""
    values, lows, highs = columns_of(estimates)
    axes.plot(xs, numpy.where(values < floor, numpy.nan, values), **look)
    axes.fill_between(xs, numpy.maximum(lows, floor), highs, color=look["color"], alpha=0.15, lw=0)


def as_shares(axis: Any) -> None:
    axis.axes.set(**{f"{axis.axis_name}lim": (-0.03, 1.03)})
    axis.set_major_formatter(PercentFormatter(1, 0))


def as_logarithms(axis: Any, steps: Sequence[float] = (1,)) -> None:
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def count_of(counts: Sequence[int]) -> str:
    return f"{min(counts):,}" if len(set(counts)) == 1 else f"{min(counts):,} to {max(counts):,}"
