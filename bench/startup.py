"""The median time of `flipmark detect` on one web page of about 250 tokens, by format and key."""

import html
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import docx
from vocabularies import path_of

COMMAND = os.environ.get("FLIPMARK_BUILD", "build") + "/flipmark"
ROUNDS = 100
KEYS = {
    "Word key": ["--words"],
    "SmolLM2's tokens": ["--tokenizer", path_of("smollm2")],
    "Llama 3's tokens": ["--tokenizer", path_of("llama3")],
}


def write_files(folder: Path) -> list[Path]:
    with Path(os.environ["FLIPMARK_DATA"], "web.jsonl").open() as rows:
        text = json.loads(next(rows))["text"]
    files = [folder / f"text.{kind}" for kind in ("txt", "jsonl", "html", "docx")]
    files[0].write_text(text)
    files[1].write_text(json.dumps({"text": text}) + "\n")
    files[2].write_text("".join(f"<p>{html.escape(line)}</p>" for line in text.split("\n")))
    document = docx.Document()
    for line in text.split("\n"):
        document.add_paragraph(line)
    document.save(files[3])
    return files


def seconds(line: list[str], status: int) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, out, os.devnull, os.O_WRONLY, 0) for out in (1, 2)]
    variables = dict(os.environ)
    start = time.perf_counter()
    _, ended = os.waitpid(os.posix_spawnp(line[0], line, variables, file_actions=quiet), 0)
    taken = time.perf_counter() - start
    assert os.waitstatus_to_exitcode(ended) == status, line
    return taken


def main(folder: Path) -> None:
    os.environ["FLIPMARK_CACHE"] = str(folder / "cache")
    files = write_files(folder)
    print("| ms |", " | ".join(file.suffix for file in files), "|\n|---|" + "--:|" * len(files))
    for number, (name, settings) in enumerate(KEYS.items()):
        key = str(folder / f"{number}.key")
        subprocess.run([COMMAND, "keygen", "-o", key, *settings], capture_output=True, check=True)
        lines = [[COMMAND, "detect", "-k", key, str(file)] for file in files]
        rounds = [[seconds(line, 1) for line in lines] for _ in range(ROUNDS)]
        medians = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {name} |", " | ".join(f"{x * 1e3:.1f}" for x in medians), "|")
    empty = statistics.median(seconds(["/bin/true"], 0) for _ in range(ROUNDS))
    print(f"\nA program that does nothing takes {empty * 1e3:.1f} ms.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
