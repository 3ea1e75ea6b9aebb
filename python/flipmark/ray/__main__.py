"""Scans Parquet, JSON Lines or documents on a Ray cluster, and writes the results."""

import argparse
import os
import sys
from collections import Counter
from typing import NoReturn

from .._secrets import hidden
from ._files import SKIPPED, Folder, Source
from ._scan import Scanner

EXIT_ERROR = 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hidden(message))


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="python -m flipmark.ray",
        description=__doc__,
        epilog="RAY_ADDRESS names the cluster; with none, Ray runs on this machine. Exit status: 0 "
        "if any row is marked, 1 if none is, 2 after any error, and 3 if every row is too short.",
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a file, a folder or a URI such as s3://...")
    add("-k", "--key", action="append", required=True, help="a key, or folder, on every machine")
    add("-o", "--output", required=True, help="a new folder, for Parquet or JSON Lines")
    add("--alpha", type=float, default=1e-6, help="the false-positive rate of a verdict (1e-6)")
    add("--whole", action="store_true", help="the plain test: no search for spans, no clean-up")
    add("--field", help="the column, or JSON path, to test (text, or else ids)")
    add(
        "--documents",
        action="store_true",
        help="read even Parquet and JSON as `flipmark detect` does",
    )
    add("--tokenizer", help="use this copy of the keys' tokenizer")
    add("--prefix", default="", help="starts the name of each new column")
    return parser.parse_args(arguments)


def run(given: argparse.Namespace) -> Counter[str | None]:
    scanner = Scanner.prepare(
        given.key, given.alpha, given.whole, given.field, given.tokenizer, given.prefix
    )
    source = Source(given.inputs, given.documents)
    folder = Folder(given.output, source.is_parquet, given.prefix + "verdict")
    rows = source.scan(scanner)
    folder.start()
    rows.write_datasink(folder)
    return folder.tally + Counter({SKIPPED: len(source.skipped)})


def main(arguments: list[str] | None = None) -> int:
    given = parse(arguments)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        tally = run(given)
    except Exception as error:  # Python's own status, 1, would read as "none is marked".
        print(hidden(f"flipmark: {getattr(error, 'cause', None) or error}"), file=sys.stderr)
        return EXIT_ERROR
    errors, skipped = tally.pop(None, 0), tally.pop(SKIPPED, 0)
    tested = tally.total()
    print(
        f"{tally['marked']} of {tested} rows marked; chance alone would flag at most "
        f"{given.alpha * tested:.2g} on average.\nNo evidence: {tally['no-evidence']}. Too short: "
        f"{tally['too-short']}. Not checked, because of an error: {errors}. Skipped: {skipped}.",
        file=sys.stderr,
    )
    if errors or not tested:
        return EXIT_ERROR
    return 0 if tally["marked"] else 1 if tally["no-evidence"] else 3


if __name__ == "__main__":
    sys.exit(main())
