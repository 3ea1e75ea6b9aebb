"""What detect prints, for programs and for people."""

import json
import math
import os
import re
import select
import time
from pathlib import Path

import pytest
from fixed_secrets import settings_of
from scipy.stats import gamma


def test_json_has_exactly_the_documented_fields(detect, desk, marked):
    [found] = detect("marked.txt")
    fields = "source verdict p_value log10_p alpha key scheme tokens scored score payload spans"
    assert list(found) == [*fields.split(), "share", "keys"]
    assert found["key"] == settings_of(desk / "my.key")["id"]
    assert (found["source"], found["verdict"], found["scheme"]) == ("marked.txt", "marked", "pf")
    assert (found["tokens"], found["scored"], found["alpha"]) == (200, 196, 1e-6)
    assert list(found["spans"][0]) == ["start", "end", "log10_p"]


def test_whole_is_the_plain_gamma_test(detect):
    [found] = detect("--whole", "plain.txt", status=1)
    assert found["p_value"] == pytest.approx(gamma.sf(found["score"], found["scored"]))
    assert found["log10_p"] == pytest.approx(math.log10(found["p_value"]))


def test_alpha_sets_the_threshold(detect, desk, writer):
    text = writer.text(desk / "my.key", count=30)
    [found] = detect("-", input=text)
    [strict] = detect("-", "--alpha", found["p_value"] / 2, input=text, status=1)
    assert (strict["verdict"], strict["spans"]) == ("no-evidence", [])


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ("plain.txt marked.txt short.txt", 0),
        ("plain.txt short.txt", 1),
        ("marked.txt missing.txt", 2),
        ("short.txt empty.txt", 3),
    ],
)
def test_exit_status_is_like_greps(detect, files, status):
    Path("short.txt").write_text("Hi.")
    Path("empty.txt").touch()
    assert [row["source"] for row in detect(*files.split(), status=status)] == files.split()


def test_spans_count_characters_in_text_and_tokens_in_ids(detect, writer, marked, plain):
    before = "Привет, 世界! " * 50 + plain
    after = writer.text(seed=2)
    [span] = detect("-", input=before + marked + after)[0]["spans"]
    assert span["start"] == pytest.approx(len(before), abs=120)
    assert span["end"] == pytest.approx(len(before + marked), abs=120)
    ids = writer.encode(plain + marked + after)
    [span] = detect("-", input=json.dumps({"ids": ids}))[0]["spans"]
    assert (span["start"], span["end"]) == pytest.approx((200, 400), abs=20)


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: "\ufeff" + text + "\r\n",
        lambda text: text.strip(),
        lambda text: text.replace(" ", " \u200b"),
        lambda text: text.replace("a", "\u0430").replace("o", "\u043e"),
        lambda text: re.sub(r"(.{20,30}) ", "\\1\r\n", text),
    ],
)
def test_saved_or_disguised_text_is_still_found(detect, marked, disguise):
    assert detect("-", input=disguise(marked))[0]["log10_p"] < -50


def test_a_marked_file_is_explained_and_shown(run, desk, marked, plain):
    Path("essay.txt").write_text(f"{plain[:200]}\n{marked}\n{plain[200:400]}\n")
    headline, rest = run("detect", "-k", "my.key", "essay.txt").stdout.split("\n", 1)
    assert re.fullmatch(
        r"essay.txt: marked \(p = \S+, pf key \w{16}, \d+ tokens.*\) at characters \d+-\d+, "
        r"7\d% of the text",
        headline,
    )
    assert "once in 10^" in " ".join(rest.split())
    shown = rest[rest.index("[[") : rest.index("]]")]
    assert marked[120:-120] in shown
    assert plain[:100] in rest and plain[:100] not in shown


def test_no_evidence_says_what_it_does_not_mean(run, desk, plain):
    done = run("detect", "-k", "my.key", "-", input=plain[:600], status=1)
    assert done.stdout.startswith("-: no-evidence (p = ")
    assert "person" in done.stdout
    assert "200" in done.stdout.split("\n", 1)[1]


def test_a_corpus_ends_with_a_count_beside_chance(run, desk, marked, plain):
    rows = "".join(json.dumps({"text": text}) + "\n" for text in (plain, marked, "Hi.", None))
    done = run("detect", "-k", "my.key", "--alpha", "0.001", "-", input=rows, status=2)
    lines = done.stdout.splitlines()
    assert [line.split(" (")[0] for line in lines[:3]] == [
        "-:1: no-evidence",
        "-:2: marked",
        "-:3: too-short",
    ]
    assert lines[3:5] == [
        "1 of 3 texts marked; chance alone would flag at most 0.003 on average.",
        "No evidence: 1. Too short: 1. Not checked, because of an error: 1.",
    ]
    assert "does not mean that a person wrote" in lines[5]


def test_hostile_text_and_names_stay_inert(run, detect, marked):
    name = os.fsdecode(b'a"\x1b[2J\xff\nb.txt: marked')
    Path(name).write_text(f"\x1b]0;title\x07\x9b1m\rx\nfake.txt: marked\n{marked}")
    shown = run("detect", "-k", "my.key", name, encoding=None).stdout.decode()
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown)
    assert [line for line in shown.splitlines()[1:] if line[:1] not in " "] == []
    assert detect(name)[0]["source"] == r'a"\x1b[2J\xff\x0ab.txt: marked'


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], 20)[0], seen
        seen += os.read(descriptor, 65536)
    return seen


def test_a_terminal_gets_colour(terminal, desk):
    _, screen = terminal("detect", "-k", "my.key", "marked.txt")
    assert b"[[" not in read_until(screen, b"\x1b[30;43m")


def test_a_pipe_is_answered_row_by_row_with_progress_on_a_terminal(terminal, desk, marked):
    process, screen = terminal("detect", "-k", "my.key", "-")
    for expected in (b"-:1: ", b"\r2 texts, 0.0 MB"):
        process.stdin.write(json.dumps({"text": marked}).encode() + b"\n")
        process.stdin.flush()
        read_until(screen, expected)
        time.sleep(0.3)
    process.stdin.close()
    assert read_until(screen, b"2 of 2 texts").count(b"\r\x1b[K") == 1


def test_threads_keep_the_input_order(detect, writer, marked):
    lengths = [20000 if row % 500 == 0 else 1 + row % 50 for row in range(3000)]
    texts = [writer.text(count=count, seed=count) for count in lengths]
    Path("rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    alone = detect("rows.jsonl", "marked.txt", "-j", 1)
    assert [row["tokens"] for row in alone] == [*lengths, 200]
    assert detect("rows.jsonl", "marked.txt", "-j", 7) == alone
