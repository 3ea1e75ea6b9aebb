"""Compares decoders and watermarks on a transformers model. See docs/evaluating.md."""

from .entry import run, write_report

__all__ = ["run", "write_report"]
