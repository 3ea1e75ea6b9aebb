"""The share of a token key's evidence that a word key keeps, in each of several languages.

    python bench/word_languages.py languages.jsonl folder [lang...]

Rows have `lang` and `text`. A multilingual model continues the opening of each text under either
key, and the marks are found from the text. The folder keeps the work.
"""

import json
import sys
from pathlib import Path

import numpy
from flipmark.eval import intervals, measures, run, tables

WRITER = "ibm-granite/granite-4.0-350m"
TEXTS = 20
OPENING_BYTES = 120
TOKENS = 100


def openings(corpus: Path, languages: tuple[str, ...]) -> dict[str, str]:
    """The language of each."""
    rows = map(json.loads, corpus.read_bytes().splitlines())
    return {
        row["text"].encode()[:OPENING_BYTES].decode(errors="ignore").rstrip(): language
        for (language,), group in measures.grouped(rows, "lang").items()
        if language in languages or not languages
        for row in group[:TEXTS]
    }


def main(corpus: str, folder: str, *languages: str) -> None:
    language_of, prompts = openings(Path(corpus), languages), Path(folder) / "prompts.jsonl"
    prompts.parent.mkdir(parents=True, exist_ok=True)
    prompts.write_text("\n".join(json.dumps({"prompt": x, "chat": False}) for x in language_of))
    rows = run(
        model=WRITER,
        prompts=prompts,
        count=len(language_of),
        tokens=TOKENS,
        schemes=["pf", "pf:words"],
        temperatures=[0.7],
        stages=["perplexity"],
        out=folder,
    )
    print("| Language | Token key's mean -log10 p | Word key's share of it |")
    placed = (row | {"lang": language_of[row["prompt"]]} for row in rows)
    for (language,), group in measures.grouped(placed, "lang").items():
        pairs = measures.grouped(group, "prompt").values()
        evidence = -numpy.array([measures.values(pair, "log10_p") for pair in pairs])
        share = intervals.bootstrap(evidence, lambda x: x[:, 1].sum() / x[:, 0].sum())
        print(f"| {language} | {evidence[:, 0].mean():.1f} | {tables.show(share, '.0%')} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
