"""The rows of detection, on web pages and Wikipedia with Llama 3's tokenizer."""

import json
import os
import random
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import flipmark
import numpy
import vllm_peer
import vocabularies
from driving import Driver
from flipmark._model_vocabulary import vocabulary_of
from tokenizers import Tokenizer

from core import blake3_nanoseconds

from . import files, interfaces
from .interfaces import Row, write_rows
from .table import Timing, command_seconds, least, make_key, output_of, print_row, seconds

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
    hashes: float = 2  # The compressions that a token needs under one key.


def texts_in(name: str) -> list[str]:
    with open(Path(os.environ["FLIPMARK_DATA"], name), encoding="utf-8") as lines:
        return [row.get("prompt", "") + row["text"] for row in map(json.loads, lines)]


def marked_like(key_path: Path, pages: list[str], tokenizer: Tokenizer) -> list[str]:
    """As long as the pages. Each word is drawn, under the key, from eight of theirs."""
    key, chance, written = flipmark.Key.load(key_path), numpy.random.default_rng(1), []
    vocabulary = vocabulary_of(tokenizer)
    encoded = tokenizer.encode_batch(pages, add_special_tokens=False)
    spelled = (pair for page in encoded for pair in zip(page.ids, page.tokens, strict=True))
    words = numpy.unique(
        [token for token, word in spelled if word[0] == "Ġ" and word[1:].isalpha()]
    )
    for page in encoded:
        sampler = flipmark.Sampler(key, seed=1, vocabulary=vocabulary)
        for _ in page.ids:
            sampler.sample(numpy.zeros(8, numpy.float32), chance.choice(words, 8, replace=False))
        written.append(tokenizer.decode(sampler.tokens))
    return written


def disguised(pages: list[str]) -> list[str]:
    """Wrapped at 72 columns, with a look-alike or an invisible character for one "o" in five."""
    chance, kinds = random.Random(1), ["o"] * 8 + ["\u043e", "o\u200b"]
    wrapped = ("\n".join(textwrap.fill(x, 72) for x in page.splitlines()) for page in pages)
    return ["".join(chance.choice(kinds) if x == "o" else x for x in page) for page in wrapped]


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
    sizes, timings = [], []
    for texts in (pages, ["\n\n".join(pages)]):
        ids = [each.ids for each in tokenizer.encode_batch(texts, add_special_tokens=False)]
        rows: list[Row] = [{"ids": x} for x in ids] if job.as_ids else [{"text": x} for x in texts]
        warm_up: Row = {"ids": [1] * 99} if job.as_ids else {"text": first}
        alone = write_rows(scratch / "alone.jsonl", rows)
        warmed = write_rows(scratch / "warmed.jsonl", [warm_up, *rows])
        tokens, count = sum(map(len, ids)), len(rows)
        totals = [
            interfaces.in_c(job.keys, warmed),
            count * interfaces.by_command(job.keys, write_rows(scratch / "one.jsonl", rows[:1])),
            interfaces.in_python(job.keys, warmed),
            interfaces.over_http(job.keys, warmed),
            peer_seconds(job, ids, alone) if job.has_peer else None,
            limit_seconds(job, texts, tokens) if job.has_limit else None,
        ]
        sizes.append(f"{tokens // count:,}")
        timings.append([total and total / count for total in totals])
    print_row(job.feature, ", ".join(sizes) + " tokens", *timings)


def write_log(key_path: Path, lines: int, path: Path) -> Path:
    chance, key = random.Random(1), flipmark.Key.load(key_path).id
    line = {"time": "2027-01-01T00:00:00Z", "result": "detectable", "key": key, "model": "model"}
    digests = (
        {"letters": chance.randbytes(16).hex(), "numbers": chance.randbytes(8).hex()}
        for _ in range(lines)
    )
    return write_rows(path, [line | digest for digest in digests])


def print_extras(key: Path, signing: Path, pages: list[str], scratch: Path) -> None:
    """What only the command or the service offers."""
    short, long, size = scratch / "short.txt", scratch / "long.txt", f"1, {len(pages):,} pages"
    short.write_text(pages[0])
    long.write_text("\n\n".join(pages))

    def commanded(*arguments: object) -> Timing:
        return [None, command_seconds(*arguments), None, None, None, None]

    def signed(texts: list[str]) -> Timing:
        rows = write_rows(scratch / "warmed.jsonl", [{"text": x} for x in ["Ready?", *texts]])
        taken = interfaces.over_http([key], rows, "?signed=true") / len(texts)
        return [None, None, None, taken, None, None]

    for feature, options in [
        ("`detect --html`", ["detect", "--html", scratch / "report.html", "-k", key]),
        ("`tag`", ["tag", "-k", key]),
        ("A signed `tag`", ["tag", "-k", signing]),
    ]:
        print_row(feature, size, commanded(*options, short), commanded(*options, long))
    logs = (write_log(key, lines, scratch / f"{lines}.jsonl") for lines in (100, 1_000_000))
    timings = (commanded("detect", "-k", key, "--log", log, short) for log in logs)
    print_row("`detect --log`", "100, 1,000,000 lines", *timings)
    print_row("A signed result", size, signed(pages), signed(["\n\n".join(pages)]))


def print_rows(scratch: Path, wanted: Callable[[str], bool]) -> None:
    def keys(name: str, *settings: str, count: int = 1) -> list[Path]:
        return [make_key(scratch / f"{name}{i}.key", TOKENIZER, *settings) for i in range(count)]

    tokenizer, web, pf = Tokenizer.from_file(str(TOKENIZER)), texts_in("web.jsonl"), keys("pf")
    words, signing = keys("words", "--words"), keys("signing", "--public")
    languages = texts_in("languages.jsonl")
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
    seeded, cgz = keys("seeded", "--undetectable"), keys("cgz", "--scheme=cgz")
    alone = {"has_peer": False, "has_limit": False}
    for job in [
        Job("Detect, word key", words, web, has_limit=False),
        Job("Detect, word key, 12 languages", words, languages, has_limit=False),
        Job("Detect, word key, disguised", words, disguised(web), **alone),
        Job("Detect, word key, marked", words, marked_like(words[0], web, tokenizer), **alone),
        Job("Detect, token key", pf, web),
        Job("Detect, token key, 12 languages", pf, languages),
        Job("Detect, token key, disguised", pf, disguised(web), **alone),
        Job("Detect, token key, marked", pf, marked_like(pf[0], web, tokenizer)),
        Job("Detect in ids", pf, web, as_ids=True),
        Job("Detect `green-red`", keys("green", "--scheme=green-red"), web, hashes=1),
        Job("Detect `unigram`", keys("unigram", "--scheme=unigram"), web, hashes=0),
        Job("Detect, 20 keys", keys("ring", count=20), web),
        Job("Detect, 1,000 payloads", keys("payloads", "--variants=1000"), web[:101], **alone),
        Job("Detect, undetectable key", seeded, web[:101], **alone),
        Job("Detect `cgz`", cgz, web[:101], **alone),
        Job("Detect signatures", [Path(f"{signing[0]}.pub")], web, **alone),
        Job("Detect vLLM's own mark", [imported], web, hashes=0),
    ]:
        if wanted(job.feature):
            print_job(job, tokenizer, scratch)
    files.print_rows(words[0], web, scratch, wanted)
    if wanted("extras"):
        print_extras(words[0], signing[0], web, scratch)
