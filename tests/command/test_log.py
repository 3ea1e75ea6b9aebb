"""`detect --log` knows a logged response again, however short, and however it was copied."""

import json
from pathlib import Path

import flipmark
import pytest
from flipmark._core import AuditTrail

ANSWER = (
    "**Lisbon** is the capital of Portugal, and about 545,000 people live on its seven steep hills."
)
COPIED = (
    "Lisbon is the capital of Portugal,\r\nand about 545,000 people live on its seven steep hills\n"
)


def write_log(path, key, text=ANSWER, **fields):
    trail = AuditTrail(path)
    trail.record(flipmark.Key.load(key)._handle, text=text.encode(), **fields)
    trail.close()


@pytest.fixture
def logs(desk, plain):
    write_log("old.log", "my.key", model="small", request="first\n<b>")
    write_log("new.log", "my.key", plain)
    return ["--log", "new.log", "--log", "old.log"]


def test_a_copy_is_recognised_and_keeps_its_verdict(run, detect, logs):
    [found] = detect(*logs, "-", input=COPIED)
    time = json.loads(Path("old.log").read_text())["time"]
    assert found["verdict"] != "marked"
    facts = dict(time=time, model="small", request="first?<b>")
    assert found["logged"] == dict(facts, same_numbers=True, carried=0)
    shown = run("detect", "-k", "my.key", *logs, "-", "--html", "page.html", input=COPIED).stdout
    sentence = f"it is, whole, the response logged at {time}, model small, request first?"
    assert shown.splitlines()[0].endswith(sentence + "<b>")
    assert sentence + "&#60;b&#62;" in Path("page.html").read_text()


def test_an_edit_is_not_passed_off_as_the_response(detect, logs):
    [renumbered] = detect(*logs, "-", input=COPIED.replace("545", "945"), status=1)
    assert renumbered["logged"]["same_numbers"] is False
    [reworded] = detect(*logs, "-", input=COPIED.replace("Lisbon", "Porto"), status=1)
    assert reworded["logged"] is None


def test_nor_is_a_text_that_a_client_sent_in(run, detect, desk):
    write_log("a.log", "my.key", model="carried", tokens=30, carried=29)
    [found] = detect("--log", "a.log", "-", input=ANSWER, status=1)
    assert found["logged"]["carried"] == 29
    shown = run("detect", "-k", "my.key", "--log", "a.log", "-", input=ANSWER, status=1).stdout
    assert "29 of its tokens came with the request" in shown
    write_log("a.log", "my.key")
    assert detect("--log", "a.log", "-", input=ANSWER)[0]["logged"]["carried"] == 0


def test_faults_of_a_log_are_said(run, keygen, logs):
    def said(*options, status):
        return run("detect", "-k", "my.key", *options, "plain.txt", status=status).stderr

    with open("new.log", "a") as log:
        log.write('{"time": "2027-01-01T00:00:00.000Z", "lost": 3}\n{"time": "20')
    assert "1 damaged lines and 1 gaps" in said(*logs, status=0)
    write_log("other.log", keygen("other.key"))
    assert "another key" in said("--log", "other.log", status=2)
    assert "keys that were not given" in said(*logs, "--log", "other.log", status=0)
    assert "it is no log" in said("--log", "marked.txt", status=2)
    assert "No such file" in said("--log", "missing.log", status=2)
