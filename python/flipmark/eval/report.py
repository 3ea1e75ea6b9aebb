"""One HTML page that needs no other file, no script and no network."""

import re
from base64 import b64encode
from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from . import edits, tables
from .measures import Section

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem;
       color: #222; background: #fff; overflow-wrap: break-word }
h2 { margin-top: 2.5rem } img { max-width: 100%; display: block; margin: 1rem 0 }
div { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: left; border-bottom: 1px solid #ddd }
td { white-space: nowrap } small { color: #666 }
"""


class _Part(NamedTuple):
    title: str
    figures: str  # Its section of report.json. The part is left out if that is empty.
    table: Callable[[Any], tables.Table]
    plots: tuple[str, ...]
    method: str


_PARTS = [
    _Part(
        "Detection against perplexity",
        "answers",
        tables.strength,
        ("perplexity", "evidence"),
        "Higher and further left is better. flipmark's schemes get its default test, which pays "
        "for its searches; other schemes get their own. A p-value marked ×100 has been multiplied "
        "by that, for a short context. AUROC and the empirical rate are against the texts of the "
        "false-positive trials; that rate's interval takes its threshold as given.",
    ),
    _Part(
        "Quality",
        "answers",
        tables.quality,
        (),
        "Perplexity is e to the mean surprisal, at temperature 1. Nats given up are the best "
        "logit less the chosen one, for each token. Repetition is the share of 5-grams that came "
        "earlier in the answer; loops lower perplexity.",
    ),
    _Part(
        "At equal perplexity",
        "equal_perplexity",
        tables.equal_perplexity,
        (),
        "The first scheme's figure is interpolated between its temperatures. Evidence is the mean "
        "of -log10 p, and tokens are the median needed for 1e-6.",
    ),
    _Part(
        "Making sure",
        "deadlines",
        tables.deadlines,
        ("ensure",),
        "Only answers that reach the length count, and each is tested as it stood then.",
    ),
    _Part(
        "Detection against length",
        "length",
        tables.tokens_needed,
        ("length",),
        "The median tokens until p first falls to each rate. An answer that ends unfound counts "
        "as never found. The whole test searches for nothing, and pays no factor for its context.",
    ),
    _Part(
        "With a model's help", "with_model", tables.tokens_needed, ("model",), "It is the writer."
    ),
    _Part(
        "Seeded marks at length",
        "long",
        tables.tokens_needed,
        (),
        "End tokens are masked, and each answer goes on until it is found.",
    ),
    _Part(
        "What survives editing",
        "edits",
        tables.edited,
        ("survival", "edits"),
        "A copied answer is rendered as Markdown, and read as a browser copies it. Edits fall on "
        "random words, and new words come from the human text. A pasted answer lies among up to "
        f"{edits.SURROUNDING_WORDS:,} words of that. The judge paraphrases, or else the writer.",
    ),
    _Part(
        "False positives",
        "false_positives",
        tables.false_positives,
        ("false-positives",),
        "Each trial tests one text under a new key. Human texts are the prompts' continuations "
        "or, if they have none, pages of Python's manual. The model's texts are unmarked answers. "
        "A valid test stays on or below the diagonal.",
    ),
    _Part(
        "Can the mark be seen without the key?",
        "told_apart",
        tables.told_apart,
        (),
        "Many answers to the first prompt under one key, beside unmarked ones. A permutation test "
        "asks whether answers in a set agree unusually often on what follows a context. A no says "
        "only that this test failed.",
    ),
    _Part(
        "Decoders",
        "decoders",
        tables.decoders,
        ("two-logits",),
        "Diversity is the share of an answer's 4-grams that a second answer, under the same key, "
        "lacks. Draws are timed from Python between the model's steps, with cold caches.",
    ),
    _Part(
        "Beside the paper",
        "beside_the_paper",
        tables.beside_the_paper,
        (),
        "Perplexity under Permute-and-Flip over that under softmax, here and in Zhao, Li and Wang "
        "(arXiv:2402.05864).",
    ),
]


def _cell(text: str) -> str:
    return re.sub(r"\(\S+ to \S+\)$", r"<small>\g<0></small>", escape(text))


def _table(table: tables.Table) -> str:
    """Columns that hold nothing are left out."""
    columns = [x for x in zip(*table, strict=True) if set(x[1:]) != {"–"}]
    names, *lines = zip(*columns, strict=True)
    heading = "".join(f"<th>{escape(text)}</th>" for text in names)
    rows = ("".join(f"<td>{_cell(text)}</td>" for text in line) for line in lines)
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return f"<div><table><tr>{heading}</tr>\n{body}</table></div>"


def _text(text: str, tag: str = "p") -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _picture(svg: str, description: str) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'


def page(results: Section, pictures: dict[str, str]) -> str:
    settings = results["settings"]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        _text(f"flipmark on {settings['model']}", "title"),
        f"<style>{_STYLE}</style>",
        _text(f"Decoders and watermarks on {settings['model']}", "h1"),
        _text(
            f"{settings['chats']} chats and {settings['continuations']} continuations, of up to "
            f"{settings['token_limit']} tokens. The judge is {settings['judge'] or 'absent'}. "
            "Every prompt has keys of its own, and marks are found from the text. Brackets, bands "
            "and bars are 95% intervals; ? is an end that the data leave open, and a figure with "
            "no brackets rests on too few distinct values for any."
        ),
    ]
    for part in _PARTS:
        if results[part.figures] and len(table := part.table(results[part.figures])) > 1:
            parts += [_text(part.title, "h2"), _text(part.method)]
            parts += [_picture(pictures[x], part.title) for x in part.plots if x in pictures]
            parts.append(_table(table))
    return "\n".join([*parts, "</html>\n"])
