"""The command line."""

import argparse
import sys
from pathlib import Path
from typing import Any, NoReturn

from .._secrets import hidden
from . import plan, run, write_report


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hidden(message))


def _parse(argv: list[str] | None) -> dict[str, Any]:
    parser = _Parser(
        prog="python -m flipmark.eval",
        description="Compare decoders and watermarks on one model, and write report.html, "
        "report.json and answers.jsonl. Work that an earlier run in --out finished is reused.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add("--model", metavar="NAME", help=f"a hub name or folder (default: {plan.WRITER})")
    add(
        "--judge",
        metavar="NAME",
        help="a larger model with the same tokenizer, which scores and paraphrases the answers "
        f"(default: {plan.JUDGE} in the default model's full report, and otherwise none)",
    )
    add(
        "--prompts",
        metavar="FILE",
        help='JSON Lines with a "prompt". A row whose "text" is its human continuation is '
        'continued, and any other is asked in a chat, unless "chat" says otherwise',
        **several,
    )
    add("--count", metavar="N", type=int, help="the most prompts to use (default: 12)")
    add("--tokens", metavar="N", type=int, help="the most in an answer (default: 128)")
    add(
        "--schemes",
        metavar="NAME[:SETTINGS]",
        help=f"from {', '.join([*plan.KEYED, *plan.BASELINES, *plan.UNMARKED])}; "
        "as in pf:words or pf:ensure=100,temperature=0",
        **several,
    )
    add("--temperatures", metavar="T", help="(default: 0.5 0.7 1)", **several)
    add(
        "--stages",
        metavar="STAGE",
        help=f"from {', '.join(plan.STAGES)} (default: all; the first four if work is chosen)",
        **several,
    )
    add("--scheme", dest="own_schemes", metavar="MODULE:CLASS", help="add your own", **several)
    add("--attack", dest="attacks", metavar="MODULE:FUNCTION", help="from text to text", **several)
    add("--top-k", metavar="N", type=int, help="0 cuts nothing (default: 50)")
    add("--trials", metavar="N", type=int, help="on each kind of unmarked text (default: 500)")
    add("--device", help="a torch device (default: cpu)")
    add("--from", dest="rows", metavar="FILE", help="only make the report, from an answers.jsonl")
    add("--out", metavar="DIR", type=Path, default="flipmark-eval", help="(default: %(default)s)")
    options = vars(parser.parse_args(argv))
    if "rows" in options and len(options) > 2:
        parser.error("--from runs nothing, so it takes only --out")
    return options


def main(argv: list[str] | None = None) -> int:
    options = _parse(argv)
    try:
        (write_report if "rows" in options else run)(**options)
    except ModuleNotFoundError as error:
        print(f'{error}: install flipmark with its extra, "flipmark[eval]"', file=sys.stderr)
        return 2
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        return 130
    print(options["out"] / "report.html")
    return 0


if __name__ == "__main__":
    sys.exit(main())
