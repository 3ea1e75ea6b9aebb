"""What is no text, Ctrl-C, secrets in exceptions, and each token's evidence."""

import array
import mmap
import os
import signal
import threading
import time
import traceback
from contextlib import ExitStack

import flipmark
import numpy
import pytest
from flipmark import detect, detect_file, detect_many
from flipmark._secrets import hides_secrets
from seeded_inputs import fixed_key, write, write_text

KEY = fixed_key()
SECRET = KEY.export().split("secret = ")[1][:64]


class Frame:
    columns = ["essay"]

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize("contents", [{"essay": "A text."}, Frame(), b"A text."])
def test_detect_many_refuses_what_would_give_it_names_or_bytes(contents):
    with pytest.raises(TypeError, match="detect_many takes"):
        detect_many(KEY, contents)


@pytest.mark.parametrize(
    "view",
    [
        memoryview,
        bytearray,
        lambda data: array.array("B", data),
        lambda data: numpy.frombuffer(data, numpy.uint8),
        lambda data: mmap.mmap(-1, len(data)),
    ],
)
def test_bytes_are_not_ids(view):
    with pytest.raises(TypeError, match="not bytes"):
        detect(KEY, view(b"A text."))


def test_lone_surrogates_leave_the_spans_in_place(text_key, tokenizer):
    marked = write_text(text_key, tokenizer)
    found = detect(text_key, "\udc00\ud83d " * 50 + marked)
    assert found and found == detect(text_key, "\ufffd\ufffd " * 50 + marked)
    found._repr_html_().encode()


@pytest.mark.parametrize("way", ["one", "many", "file"])
def test_ctrl_c_stops_a_long_text(way):
    """Each would otherwise take minutes."""
    key, ids = fixed_key(undetectable=True, variants=9), list(range(1_000_000))
    calls = {
        "one": lambda: detect(key, ids),
        "many": lambda: detect_many(key, [ids] * 3, threads=2),
        "file": lambda: detect_file(key, "a.jsonl", contents=f'{{"ids": {ids}}}'.encode()),
    }
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt), ExitStack() as stack:
        stack.callback(timer.cancel)
        timer.start()
        calls[way]()
    assert time.monotonic() - start < 20
    assert detect(key, ids[:3]).verdict == "too-short"


class Opaque(Exception):
    def __str__(self):
        return SECRET


@hides_secrets
def fail_with_causes(pasted):
    try:
        try:
            os.rename(pasted, pasted.encode())
        except OSError as error:
            raise Opaque from error
    except Opaque:
        error = KeyError(pasted, [pasted])
        error.add_note(pasted)
        raise error  # noqa: B904


@pytest.mark.parametrize(
    "call",
    [
        fail_with_causes,
        flipmark.Key.load,
        flipmark.load_keys,
        lambda pasted: flipmark.Key.generate(tokenizer=pasted),
        lambda pasted: KEY.check_tokenizer(pasted),
        lambda pasted: detect(KEY, "A text.", tokenizer=pasted),
        lambda pasted: detect_file(KEY, pasted),
        lambda pasted: detect_file(KEY, "a.jsonl", contents=b'{"text": "a"}', field=pasted),
        lambda pasted: detect_file(KEY, "a.txt", contents=b"a", encoding=pasted),
    ],
)
@pytest.mark.parametrize("pasted", [SECRET, KEY.export()], ids=["digits", "file"])
def test_no_traceback_shows_a_secret(call, pasted):
    with pytest.raises((OSError, ValueError, KeyError)) as raised:
        call(pasted)
    shown = "".join(traceback.format_exception(raised.value)) + repr(raised.value)
    assert not any(SECRET[start : start + 8] in shown for start in range(57))


def test_evidence_covers_the_text_and_rises_where_it_is_marked(text_key, tokenizer):
    lead = "Привет 🙂." + write_text(None, tokenizer)
    text = lead + write_text(text_key, tokenizer)
    assert detect(text_key, text).evidence is None
    found = detect(text_key, text, evidence=True)
    assert len(found.evidence) == found.tokens
    assert "".join(text[each.start : each.end] for each in found.evidence) == text
    before = numpy.mean([each.excess for each in found.evidence if each.end <= len(lead)])
    after = numpy.mean([each.excess for each in found.evidence if each.end > len(lead)])
    assert abs(before) < 0.3 and after > 1
    (of_ids,) = detect_many(KEY, [write(KEY).tokens], evidence=True)
    assert [(each.start, each.end) for each in of_ids.evidence[:2]] == [(0, 1), (1, 2)]
    assert sum(each.scored for each in of_ids.evidence) == of_ids.scored
