"""Files that would use up memory or time, and parsers that crash or hang, cost one file each."""

import gzip
import json
import os
import re
import resource
import select
import signal
import struct
import subprocess
import time
from pathlib import Path

import flipmark
import pytest
import zstandard
from document_samples import ESSAY, FIRST, lines, office, run, word, zipped

ESSAY_FILE = word(f"<w:p>{run(FIRST)}</w:p>")
PDF = b"%PDF-1.4\n%%EOF\n"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))


def with_declared_size(archive, size):
    changed = bytearray(archive)
    for entry in re.finditer(b"PK\1\2", archive):
        struct.pack_into("<I", changed, entry.start() + 24, size)
    return bytes(changed)


def test_bombs_are_refused_under_a_cap_on_memory(detect, folder):
    def repeated(start, unit):
        return (
            zstandard.compress(start) + zstandard.compress(unit * ((1 << 20) // len(unit))) * 9000
        )

    huge = with_declared_size(zipped({"a": "a", "b": "b"}), 2**32 - 2)
    bombs = {
        "words.zst": (repeated(b"", b"word "), "64 MiB"),
        "zeros.zst": (repeated(b"", b"\0"), "NUL"),
        "row.jsonl.zst": (repeated(b'{"text": "', b"a"), "64 MiB"),
        "page.zst": (repeated(b"<html>", b"<b>"), "256 MiB"),
        "part.docx": (
            with_declared_size(office("word/d.xml", {"word/d.xml": "<d/>"}), 2**30),
            "512 MiB",
        ),
        "tower.zip": (zipped({f"{n}.zip": huge for n in range(9)}), "4 GiB"),
    }
    for name, (content, _) in bombs.items():
        Path(name).write_bytes(content)
    Path("essay.docx").write_bytes(ESSAY_FILE)
    found = detect("-j1", *bombs, "essay.docx", status=2, preexec_fn=cap_memory)
    assert "verdict" in found[-1]
    for name, (_, limit) in bombs.items():
        assert limit in [row for row in found if row["source"].startswith(name)][-1]["error"]


@pytest.fixture
def fake_pdftotext(folder, monkeypatch):
    def install(script):
        (program := folder / "pdftotext").write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    monkeypatch.setenv("FLIPMARK_PARSER_SECONDS", "1")
    return install


@pytest.mark.parametrize(
    ("script", "cause"), [("kill -SEGV $$", "crashed"), ("exec sleep 99", "too long")]
)
def test_pdftotext_costs_one_member(detect, fake_pdftotext, script, cause):
    fake_pdftotext(script)
    Path("all.zip").write_bytes(zipped({"a.pdf": PDF, "b.docx": ESSAY_FILE}))
    bad, good = detect("all.zip", status=2)
    assert cause in bad["error"]
    assert "verdict" in good


@pytest.mark.parametrize(("sent", "cause"), [("SEGV", "crashed"), ("STOP", "within 2 seconds")])
def test_a_parser_costs_one_file(detect, fake_pdftotext, sent, cause):
    fake_pdftotext(f"kill -{sent} $PPID")
    for number in range(40):
        Path(f"{number:02}").write_bytes(PDF if number == 7 else ESSAY_FILE)
    found = detect("-j2", *(f"{number:02}" for number in range(40)), status=2)
    assert cause in found.pop(7)["error"]
    assert [(row["source"], "verdict" in row) for row in found] == [
        (f"{number:02}", True) for number in range(40) if number != 7
    ]


def test_a_missing_pdftotext_is_named(detect, folder):
    Path("a.pdf").write_bytes(PDF)
    assert "poppler-utils" in detect("a.pdf", status=2, env=os.environ | {"PATH": ""})[0]["error"]


def test_a_slow_pipe_is_no_hang_and_its_rows_are_answered(build, key_path, monkeypatch):
    monkeypatch.setenv("FLIPMARK_PARSER_SECONDS", "1")
    command = [build / "flipmark", "detect", "-k", key_path, "--json", "-"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for line, pause in ((1, 2.3), (2, 0)):
            process.stdin.write(gzip.compress(lines({"text": ESSAY * 60}), compresslevel=0))
            assert select.select([process.stdout], [], [], 30)[0]
            assert json.loads(process.stdout.readline())["source"] == f"-:{line}"
            time.sleep(pause)
        process.stdin.close()


def test_a_fork_gets_parsers_of_its_own(key_path):
    key = flipmark.Key.load(key_path)

    def sources(name):
        return [flipmark.detect_file(key, name, contents=ESSAY_FILE)[0].source for _ in range(20)]

    sources("first")
    if not (child := os.fork()):
        try:
            os._exit(sources("child") != 20 * ["child"])
        finally:
            os._exit(2)
    assert sources("parent") == 20 * ["parent"]
    assert os.waitpid(child, 0)[1] == 0


def test_python_stops_at_ctrl_c_while_it_waits(key_path, folder):
    key = flipmark.Key.load(key_path)
    os.mkfifo("pipe")
    with open("pipe", "r+b", buffering=0) as pipe:
        pipe.write(gzip.compress(60 * ESSAY.encode(), compresslevel=0)[:-9])
        interrupter = subprocess.Popen(["sh", "-c", f"sleep 0.5; kill -{signal.SIGINT:d} $PPID"])
        start = time.monotonic()
        with pytest.raises(KeyboardInterrupt):
            flipmark.detect_file(key, "pipe")
    interrupter.wait()
    assert time.monotonic() - start < 30
