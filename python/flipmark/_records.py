"""The fields of findings, from the text library's one table. _records.pyi gives their types."""

from dataclasses import field, make_dataclass
from typing import Any, NamedTuple

from . import _core


class Field(NamedTuple):
    name: str
    type: str
    presence: str
    members: "list[Field]"


def _described(rows: list[Any]) -> list[Field]:
    return [Field(name, kind, presence, _described(inner)) for name, kind, presence, inner in rows]


def _record(name: str, fields: list[Field]) -> Any:
    def to_dict(self: Any) -> dict[str, Any]:
        """The fields that the command prints, ready for json.dumps."""
        return {
            name: [item.to_dict() for item in value] if members else value
            for name, _, presence, members in fields
            if (value := getattr(self, name)) is not None or presence == "always"
        }

    # Those at the end that are often unset may be left out.
    needed = max((n + 1 for n, each in enumerate(fields) if each.presence == "always"), default=0)
    columns: list[Any] = [each.name for each in fields[:needed]]
    columns += [(each.name, Any, field(default=None)) for each in fields[needed:]]
    made = make_dataclass(name, columns, namespace={"to_dict": to_dict}, slots=True)
    made.__module__ = __name__
    return made


FIELDS = _described(_core.finding_fields())
_MEMBERS = {each.name: each.members for each in FIELDS}

Span = _record("Span", _MEMBERS["spans"])
FoundKey = _record("FoundKey", _MEMBERS["keys"])
ResultFields = _record("ResultFields", [x for x in FIELDS if x.presence != "instead"])
UncheckedFields = _record(
    "UncheckedFields", [x for x in FIELDS if x.presence in ("any time", "instead")]
)
