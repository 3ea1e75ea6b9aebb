"""Every key of a ring, the share in spans, progress, and what the commands say of secrets."""

import json
import os
from pathlib import Path

import pytest
from fixed_secrets import settings_of


@pytest.fixture
def two_keys(keygen, writer, marked, plain):
    """Returns where each key's passage lies in both.txt."""
    second = writer.text(keygen("second.key", "--scheme=gumbel"), count=100, seed=2)
    Path("both.txt").write_text(marked + plain + second)
    start = len(marked + plain)
    return {"my.key": (0, len(marked)), "second.key": (start, start + len(second))}


def test_json_names_each_key_with_its_spans_and_share(detect, desk, two_keys):
    [found] = detect("-k", "second.key", "both.txt")
    length = len(Path("both.txt").read_text())
    assert len(found["keys"]) == 2
    assert found["keys"][0] == {name: found[name] for name in found["keys"][0]}
    for each, (name, (start, end)) in zip(found["keys"], two_keys.items(), strict=True):
        [span] = each["spans"]
        assert each["key"] == settings_of(desk / name)["id"]
        assert (span["start"], span["end"]) == pytest.approx((start, end), abs=120)
        assert each["share"] == pytest.approx((span["end"] - span["start"]) / length, abs=1e-4)
    [unmarked] = detect("plain.txt", status=1)
    assert (unmarked["keys"], unmarked["share"]) == ([], 0)


def test_the_terminal_and_the_page_show_both_keys(run, desk, two_keys):
    line = ["detect", "-k", "my.key", "-k", "second.key", "both.txt", "--html", "page.html"]
    shown, page = run(*line).stdout, Path("page.html").read_text()
    assert shown.count("[[") == page.count("<mark>") == 2
    for headline in (shown.splitlines()[0], page.split("</summary>")[0].split("<summary>")[1]):
        assert headline.count("% of the text") == 2
        assert all(settings_of(desk / name)["id"] in headline for name in two_keys)


def test_a_terminal_shows_progress_within_one_long_text(terminal, keygen, writer, desk):
    keygen("slow.key", "--variants=1000000")
    Path("long.txt").write_text(writer.text(count=50_000))
    _, screen = terminal("detect", "-k", "slow.key", "long.txt")
    shown = b""
    while b"%  0 texts" not in shown:
        shown += os.read(screen, 4096)
    assert b"long.txt" not in shown


@pytest.mark.parametrize(
    "line",
    [
        "SECRET",
        "detect -k SECRET plain.txt",
        "detect -k my.key --json --html page.html plain.txt SECRET",
        "detect -k my.key --tokenizer SECRET --json plain.txt",
        "detect -k my.key --alpha SECRET plain.txt",
        "detect -k my.key --encoding SECRET plain.txt",
        "detect -k my.key --field SECRET --json rows.jsonl",
        "detect --extract SECRET",
        "calibrate -k SECRET plain.txt",
        "tag -k my.key SECRET",
        "keygen -o new.key --tokenizer SECRET",
        "import --engine vllm SECRET -o new.key",
        "serve -k SECRET",
        "verify -p SECRET SECRET SECRET",
    ],
)
def test_no_message_shows_a_secret_that_was_given_by_mistake(run, desk, line):
    secret = settings_of(desk / "my.key")["secret"]
    Path("rows.jsonl").write_text('{"text": "a"}\n')
    for pasted in (Path("my.key").read_text(), secret, "x" * 8160 + secret):
        arguments = [pasted if word == "SECRET" else word for word in line.split()]
        done = run(*arguments, status=2, env=os.environ | {"HF_HUB_OFFLINE": "1"})
        shown = done.stdout + done.stderr + "".join(map(Path.read_text, desk.glob("*.html")))
        assert not any(secret[start : start + 8] in shown for start in range(57))


@pytest.mark.parametrize("command", ["detect", "calibrate", "tag"])
def test_a_key_that_others_can_read_is_pointed_out(run, desk, command):
    line = [command, "-k", "my.key", "marked.txt"]
    status = int(command == "calibrate")
    assert "warning" not in run(*line, status=status).stderr
    os.chmod("my.key", 0o644)
    assert "chmod 600" in run(*line, status=status).stderr


def test_so_is_an_imported_secret_that_can_be_guessed(run, desk):
    line = ["import", "--engine", "vllm", "-", "-o", "new.key"]
    assert "guess" in run(*line, input=json.dumps({"key": 42})).stderr


def test_a_word_key_needs_no_tokenizer_or_cache(run, detect, keygen, desk):
    assert "no --tokenizer" in run("keygen", "-o", "a", "--words", "--tokenizer=b", status=2).stderr
    keygen("words.key", "--words", tokenizer=None)
    homes = dict.fromkeys(["HOME", "FLIPMARK_CACHE", "HF_HOME"], str(desk / "home"))
    options = {"env": os.environ | homes}
    line = ["-k", "words.key", "--tokenizer", "no/such-model"]
    shown = run("detect", *line, "plain.txt", "--html", "page.html", status=1, **options).stdout
    assert "200 words" in shown and "along the 200 words" in Path("page.html").read_text()
    assert "Texts counted: 1." in run("calibrate", *line, "plain.txt", **options).stdout
    tagged = run("tag", "-k", "words.key", "plain.txt", **options).stdout
    assert "tag valid" in run("detect", *line, "-", input=tagged, **options).stdout
    assert not (desk / "home").exists()
    assert detect("-k", "words.key", "marked.txt")[0]["verdict"] == "marked"
