"""What a detector finds, and what a sampler reports."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from . import _core
from ._records import FoundKey, ResultFields, Span, UncheckedFields

Verdict = Literal["marked", "no-evidence", "too-short"]

_SHOWN_CHARACTERS = 20_000  # Of each span or gap, so that a book does not freeze a notebook.
_HIGHLIGHT = "background:#ffd54f;color:#000"


@dataclass(slots=True)
class Evidence:
    """One token's, or word's, score above chance in standard deviations. It lies as a span does."""

    start: int
    end: int
    excess: float
    scored: bool


@dataclass(slots=True)
class Receipt:
    """What a detector with this key alone would say of a response's visible tokens.

    `marked` counts those that the key helped to choose. It is true only if the mark took.
    `moved` and `nats_given_up` are what `ensure` cost. A signing key has sent `signatures` whole
    ones, and the share `signature_sent` of the next.
    """

    verdict: Verdict
    log10_p: float
    tokens: int
    marked: int
    scored: int
    moved: int = 0
    nats_given_up: float = 0.0
    signatures: int = 0
    signature_sent: float = 0.0

    def __bool__(self) -> bool:
        return self.verdict == "marked"


@dataclass(slots=True)
class Unchecked(UncheckedFields):
    """A part of a file that has no verdict: it has an `error`, or was `skipped`. It is false."""

    verdict: ClassVar[None] = None

    def __bool__(self) -> bool:
        return False


@dataclass(slots=True)
class Result(ResultFields):
    """The fields of `flipmark detect --json`. It is true only if the verdict is "marked"."""

    cleaned: bool = False
    explanation: str = field(default="", repr=False)
    text: str | None = field(default=None, repr=False, compare=False)
    evidence: list[Evidence] | None = field(default=None, repr=False, compare=False)

    error: ClassVar[None] = None

    def __bool__(self) -> bool:
        return self.verdict == "marked"

    def _repr_html_(self) -> str:
        from html import escape

        facts = f"{self.scheme} key {self.key}, {self.scored} of {self.tokens} scored"
        if self.payload is not None:
            facts += f", payload {self.payload}"
        for found in self.keys[1:]:
            facts += f"; also {found.scheme} key {found.key}"
        # The classes keep a notebook from typesetting the text's dollar signs.
        page = (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(self.verdict)}</b>: log<sub>10</sub> p = {self.log10_p:.1f} "
            f"({escape(facts)})</p><p>{escape(self.explanation)}</p>"
            f'<pre style="white-space:pre-wrap">{self._highlighted()}</pre></div>'
        )
        return page.encode(errors="replace").decode()  # A notebook cannot save a lone surrogate.

    def _highlighted(self) -> str:
        parts, done = [], 0
        spans = [(span, found.key) for found in self.keys for span in found.spans]
        for span, key in sorted(spans, key=lambda pair: pair[0].start):
            if (start := max(span.start, done)) < span.end:
                parts += [
                    self._passage(done, start),
                    f'<mark style="{_HIGHLIGHT}" title="key {key}, log10 p = {span.log10_p:.1f}">',
                    self._passage(start, span.end),
                    "</mark>",
                ]
                done = span.end
        return "".join(parts) + self._passage(done, len(self.text) if self.text else self.tokens)

    def _passage(self, start: int, end: int) -> str:
        from html import escape

        if self.text is None:
            return f"[tokens {start} to {end}]" if start < end else ""
        if (hidden := end - start - _SHOWN_CHARACTERS) <= 0:
            return escape(self.text[start:end])
        cut = start + _SHOWN_CHARACTERS // 2
        head, tail = escape(self.text[start:cut]), escape(self.text[cut + hidden : end])
        return f"{head}<i> [{hidden:,} characters not shown] </i>{tail}"


_core.set_finding_classes({"spans": Span, "keys": FoundKey}, Result, Unchecked, Evidence)
