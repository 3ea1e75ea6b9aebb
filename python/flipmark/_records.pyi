from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

_Verdict: TypeAlias = Literal["marked", "no-evidence", "too-short"]

class Field(NamedTuple):
    name: str
    type: str
    presence: str
    members: list[Field]

FIELDS: list[Field]

@dataclass
class Span:
    """A marked passage, half-open. It counts characters in a text, and tokens in ids."""

    start: int
    end: int
    log10_p: float
    page: int | None = None
    last_page: int | None = None
    def to_dict(self) -> dict[str, Any]: ...

@dataclass
class FoundKey:
    key: str
    scheme: str
    log10_p: float
    payload: int | None
    share: float
    spans: list[Span]
    def to_dict(self) -> dict[str, Any]: ...

@dataclass
class ResultFields:
    source: str | None
    verdict: _Verdict
    p_value: float
    log10_p: float
    alpha: float
    key: str
    scheme: str
    tokens: int
    scored: int
    score: float
    payload: int | None
    spans: list[Span]
    share: float
    keys: list[FoundKey]
    tag: Literal["valid", "altered", "unknown-key"] | None = None
    words_verdict: _Verdict | None = None
    def to_dict(self) -> dict[str, Any]: ...

@dataclass
class UncheckedFields:
    source: str | None = None
    error: str | None = None
    skipped: str | None = None
    def to_dict(self) -> dict[str, Any]: ...
