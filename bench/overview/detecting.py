"""The rows of detection, on web pages and Wikipedia with Llama 3's tokenizer."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import flipmark
import numpy
import vllm_peer
import vocabularies
from driving import Driver
from tokenizers import Tokenizer

from core import blake3_nanoseconds

from . import interfaces
from .interfaces import Row, write_rows
from .table import command_seconds, least, make_key, output_of, print_row, seconds

TOKENIZER = vocabularies.path_of("llama3")
PEER_TOKENS = 30_000  # The peer's time is scaled up from this many.


@dataclass
class Job:
    feature: str
    keys: list[Path]
    texts: list[str]
    as_ids: bool = False
    has_peer: bool = True
    has_limit: bool = True
    is_seeded: bool = False  # A short text then needs fewer compressions than a long one.
    hashes: float = 2  # The compressions that a token needs under one key.


def texts_in(name: str) -> list[str]:
    with open(Path(os.environ["FLIPMARK_DATA"], name), encoding="utf-8") as lines:
        return [row.get("prompt", "") + row["text"] for row in map(json.loads, lines)]


def marked_like(key_path: Path, pages: list[str], tokenizer: Tokenizer) -> list[str]:
    """As long as the pages. Each word is drawn, under the key, from eight of theirs."""
    key, random, written = flipmark.Key.load(key_path), numpy.random.default_rng(1), []
    encoded = tokenizer.encode_batch(pages, add_special_tokens=False)
    spelled = (pair for page in encoded for pair in zip(page.ids, page.tokens, strict=True))
    words = numpy.unique(
        [token for token, word in spelled if word[0] == "Ġ" and word[1:].isalpha()]
    )
    for page in encoded:
        sampler, even = flipmark.Sampler(key, seed=1), numpy.zeros(8, numpy.float32)
        for _ in page.ids:
            sampler.sample(even, random.choice(words, 8, replace=False))
        written.append(tokenizer.decode(sampler.tokens))
    return written


def peer_seconds(job: Job, ids: list[list[int]], rows: Path) -> float:
    detector, sample, room = vllm_peer.load().GumbelWatermarkDetector(key=42), [], PEER_TOKENS
    for each in ids:
        if room > 0:
            sample.append(each[:room])
            room -= len(sample[-1])
    taken = least(lambda: seconds(lambda: [detector.detect(each) for each in sample]))
    taken *= len(job.keys) * sum(map(len, ids)) / sum(map(len, sample))
    peer = [".cache/peers-tokenizers/bin/python", "bench/tokenizer_peer.py", TOKENIZER, rows]
    return taken + (0 if job.as_ids else float(output_of(*peer).split()[1]))


def limit_seconds(job: Job, texts: list[str], tokens: int) -> float:
    hashing = tokens * len(job.keys) * job.hashes * blake3_nanoseconds() / 2e9
    driver = Driver("build/tokenizer_driver")
    if job.as_ids:
        return hashing
    return hashing + least(lambda: float(driver.run("time", TOKENIZER, texts).stdout.split()[1]))


def print_job(job: Job, tokenizer: Tokenizer, scratch: Path) -> None:
    first, *pages = job.texts
    for texts in (pages, ["\n\n".join(pages)]):
        ids = [each.ids for each in tokenizer.encode_batch(texts, add_special_tokens=False)]
        rows: list[Row] = [{"ids": x} for x in ids] if job.as_ids else [{"text": x} for x in texts]
        warm_up: Row = {"ids": [1] * 99} if job.as_ids else {"text": first}
        alone = write_rows(scratch / "alone.jsonl", rows)
        warmed = write_rows(scratch / "warmed.jsonl", [warm_up, *rows])
        tokens, count = sum(map(len, ids)), len(rows)
        has_limit = job.has_limit and (count == 1 or not job.is_seeded)
        totals = [
            interfaces.in_c(job.keys, warmed),
            count * interfaces.by_command(job.keys, write_rows(scratch / "one.jsonl", rows[:1])),
            interfaces.in_python(job.keys, warmed),
            interfaces.over_http(job.keys, warmed),
            peer_seconds(job, ids, alone) if job.has_peer else None,
            limit_seconds(job, texts, tokens) if has_limit else None,
        ]
        cells = (total and total / count for total in totals)
        print_row(job.feature if count > 1 else "", f"{tokens // count:,} tokens", *cells)


def print_extras(key: Path, pages: list[str], scratch: Path) -> None:
    """What only the command or the service offers."""
    text, report = scratch / "text.txt", scratch / "report.html"
    for feature, options in [
        ("`detect --html`", ["detect", "--html", report]),
        ("`tag`", ["tag"]),
    ]:
        for name, content in [(feature, pages[0]), ("", "\n\n".join(pages))]:
            text.write_text(content)
            taken = command_seconds(*options, "-k", key, text)
            print_row(name, f"{len(content.encode()):,} bytes", None, taken, *[None] * 4)
    for name, texts in [("A signed result", pages), ("", ["\n\n".join(pages)])]:
        rows = write_rows(scratch / "warmed.jsonl", [{"text": x} for x in ["Ready?", *texts]])
        taken = interfaces.over_http([key], rows, "?signed=true") / len(texts)
        size = len("".join(texts).encode()) // len(texts)
        print_row(name, f"{size:,} bytes", None, None, None, taken, None, None)


def print_rows(scratch: Path, wanted: Callable[[str], bool]) -> None:
    def keys(name: str, *settings: str, count: int = 1) -> list[Path]:
        return [make_key(scratch / f"{name}{i}.key", TOKENIZER, *settings) for i in range(count)]

    tokenizer, web, pf = Tokenizer.from_file(str(TOKENIZER)), texts_in("web.jsonl"), keys("pf")
    words = keys("words", "--words")
    (scratch / "vllm.json").write_text('{"key": 42}')
    imported = scratch / "vllm.key"
    output_of(
        "build/flipmark",
        "import",
        "--engine=vllm",
        scratch / "vllm.json",
        "-o",
        imported,
        "--tokenizer",
        TOKENIZER,
    )
    for job in [
        Job("Detect in ids", pf, web, as_ids=True),
        Job("Detect in text", pf, web),
        Job("In 12 languages", pf, texts_in("languages.jsonl")),
        Job("A word key", words, web, has_limit=False),
        Job("A word key, in 12 languages", words, texts_in("languages.jsonl"), has_limit=False),
        Job("In marked text, with spans", pf, marked_like(pf[0], web, tokenizer)),
        Job("`green-red`", keys("green", "--scheme=green-red"), web, hashes=1),
        Job("`unigram`", keys("unigram", "--scheme=unigram"), web, hashes=0),
        Job("A ring of 20 keys", keys("ring", count=20), web),
        Job(
            "1,000 payloads",
            keys("payloads", "--variants=1000"),
            web[:101],
            has_peer=False,
            hashes=2000,
        ),
        Job(
            "An undetectable key",
            keys("seeded", "--undetectable"),
            web[:101],
            has_peer=False,
            is_seeded=True,
            hashes=1000,
        ),
        Job(
            "`cgz`",
            keys("cgz", "--scheme=cgz"),
            web[:41],
            has_peer=False,
            is_seeded=True,
            hashes=4800,
        ),
        Job("vLLM's own mark", [imported], web, hashes=0),
    ]:
        if wanted(job.feature):
            print_job(job, tokenizer, scratch)
    if wanted("extras"):
        print_extras(pf[0], web, scratch)
