"""Finds a researcher's own scheme or attack."""

import importlib
import importlib.util
import inspect
import secrets
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .store import digest_of


@dataclass(frozen=True)
class Plugin:
    name: str
    code: Any
    version: str  # Changes with its source file, so that stale results are not reused.


def _import(module: str) -> Any:
    if not module.endswith(".py"):
        return importlib.import_module(module)
    name = f"flipmark_plugin_{digest_of(Path(module).resolve())}"
    spec = importlib.util.spec_from_file_location(name, module)
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def _version(code: Any) -> str:
    """A closure, or a notebook's function, may have changed unseen, so it never matches again."""
    module, name = inspect.getmodule(code), getattr(code, "__qualname__", "")
    path = Path(getattr(module, "__file__", None) or "")
    if getattr(module, name, None) is code and path.is_file():
        return digest_of((name, path.read_bytes()))
    return secrets.token_hex(12)


def load(source: Any) -> Plugin:
    """From `module:name` or `file.py:name`, or from the class or function itself."""
    if callable(source):
        return Plugin(getattr(source, "__name__", type(source).__name__), source, _version(source))
    module, _, name = str(source).partition(":")
    if not module or not name:
        raise ValueError(f"{source!r} must be like module:name or file.py:name")
    try:
        code = getattr(_import(module), name, None)
    except (ImportError, OSError) as error:
        raise ValueError(f"cannot load {source}: {error}") from error
    if not callable(code):
        raise ValueError(f"{module} has no class or function called {name}")
    return Plugin(name, code, _version(code))
