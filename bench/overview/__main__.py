"""Prints the table that docs/performance.md abridges. Arguments pick rows by part of their name."""

import sys
import tempfile
from pathlib import Path

import torch

from . import detecting, marking
from .table import print_header


def wanted(name: str) -> bool:
    return any(part in name for part in sys.argv[1:] or [""])


torch.set_num_threads(1)
print("## Every feature through every interface\n")
print_header()
with tempfile.TemporaryDirectory() as folder:
    marking.print_rows(Path(folder), wanted)
    detecting.print_rows(Path(folder), wanted)
