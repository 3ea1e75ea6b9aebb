"""The one place where exceptions lose any secret, such as a key that was given for a path."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ._core import hide_secrets

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")


def hidden(message: str) -> str:
    """Unlike the core's function, it takes a NUL or a lone surrogate."""
    parts = message.encode(errors="backslashreplace").decode().split("\0")
    blanked = [hide_secrets(part) for part in parts]
    return message if blanked == parts else "\0".join(blanked)


def _shows_secret(value: object) -> bool:
    return any(hidden(shown) != shown for shown in (str(value), repr(value)))


def _clean(value: Any) -> Any:
    if isinstance(value, str):
        return hidden(value)
    return hidden(repr(value)) if _shows_secret(value) else value


def scrub(error: BaseException) -> None:
    """Blanks secrets in all that a traceback prints of an exception and its causes."""
    waiting, seen = [error], set()
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        each.args = tuple(map(_clean, each.args))
        for name in ("strerror", "filename", "filename2", "msg", "text"):
            if _shows_secret(value := getattr(each, name, None)):
                setattr(each, name, _clean(value))
        if hasattr(each, "__notes__"):
            each.__notes__ = list(map(_clean, each.__notes__))
        waiting += getattr(each, "exceptions", ())
        for link in ("__cause__", "__context__"):
            if (cause := getattr(each, link)) is not None:
                if _shows_secret(cause):  # It may make its message from anything.
                    cause = Exception(f"{type(cause).__name__}: {hidden(str(cause))}")
                    setattr(each, link, cause)
                waiting.append(cause)


def hides_secrets(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
    """For each public call that takes a path, a name or a key's text."""

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Returned:
        try:
            return function(*arguments, **keywords)
        except Exception as error:
            scrub(error)
            raise

    return call
