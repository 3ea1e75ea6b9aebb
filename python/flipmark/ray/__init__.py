"""Detection on Ray Data. `python -m flipmark.ray` does it from files to files."""

from ._files import scan_files
from ._scan import scan

__all__ = ["scan", "scan_files"]
