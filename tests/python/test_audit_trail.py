"""The audit log, its digests and its counters, through the binding that vLLM uses."""

import fcntl
import json
import mmap
import struct
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import flipmark
import pytest
from blake3 import blake3
from fixed_secrets import key_text
from flipmark import _core

SECRET = bytes(range(32))
SETTINGS = {"format": 2, "units": "words", "scheme": "pf", "context": 2, "variants": 1}
KEY = flipmark.Key.parse(key_text(SETTINGS, SECRET))._handle
WRITTEN = """## Café notes

1. **Grind** the beans to 400 microns, as [the guide](https://example.org/grind-2) says.
2. Pour *slowly*;<br>then wait.

```python
print("done")
```"""
COPIED = """CAFE\u0301 NOTES\r\nGrind the beans to 400 microns, as the guide says.
Pour slowly; then wait. print(\u201cdone\u201d)"""


def lines_in(*paths):
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def metric(trail, name):
    values = dict(line.split() for line in trail.metrics().splitlines() if line[0] != "#")
    return float(values[f"flipmark_{name}"])


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "audit.jsonl"


@pytest.fixture
def line_for(log):
    def record_one(key=KEY, **fields):
        trail = _core.AuditTrail(log)
        trail.record(key, **fields)
        trail.close()
        return lines_in(log)[-1]

    return record_one


def reference_digest(label, folded):
    def link(secret, words):
        return blake3(struct.pack(f"<{len(words) + 1}I", 8, *words), key=secret).digest()

    secret = link(SECRET, [label])
    for start in range(0, len(folded) + 1, 15):
        secret = link(secret, [*map(ord, folded[start : start + 15])])
    return secret.hex()


@pytest.mark.parametrize("length", [64, 74, 75, 76])
def test_digests_follow_the_format(line_for, length):
    letters = ("αbcdefg" * 11)[:length]
    line = line_for(text=f"{letters.upper()}, 42.".encode())
    assert line["letters"] == reference_digest(0, letters)[:32]
    assert line["numbers"] == reference_digest(1, letters + "42")[:16]


def test_digests_survive_copying_and_nothing_else(line_for):
    def digests(text, key=KEY):
        line = line_for(key, text=text.encode())
        return line["letters"], line["numbers"]

    letters, numbers = digests(WRITTEN)
    assert digests(COPIED) == digests(textwrap.fill(COPIED, 20)) == (letters, numbers)
    other_number = digests(COPIED.replace("400", "900"))
    assert other_number[0] == letters and other_number[1] != numbers
    assert digests(COPIED.replace("slowly", "gently"))[0] != letters
    assert (
        digests(COPIED, flipmark.Key.parse(key_text(SETTINGS, SECRET[::-1]))._handle)[0] != letters
    )
    assert digests("a" * 63 + " 123456") == digests("海" * 21) == digests("") == (None, None)
    assert all(digests("海" * 22)) and all(digests("a](" * 200_000))


def test_a_line_holds_the_response_and_no_text(line_for, log):
    receipt = {"tokens": 250, "carried": 8, "marked": 200, "scored": 240, "log10_p": -12.35}
    receipt |= {"moved": 3, "nats_given_up": 1.5, "failed_draws": 0}
    settings = {"temperature": 0.7, "top_k": 40, "top_p": 0.9, "min_p": 0.05, "ensure": 200}
    settings["constrained"] = True
    named = {"model": "m", "request": "r", "payload": 1000001, "finish": "stop", "reason": None}
    line = line_for(detectable=True, text=WRITTEN.encode(), **receipt, **settings, **named)
    assert (line["receipt"], line["settings"], line["result"]) == (receipt, settings, "detectable")
    assert line["key"] == KEY.describe()["id"] and named.items() <= line.items()
    assert "beans" not in log.read_text() and SECRET.hex()[:12] not in log.read_text()


def test_a_clients_strings_stay_text(line_for):
    line = line_for(request='"}\n\x1b[2J\x9b\\\ud800é', model="海" * 5000, temperature=float("nan"))
    assert line["request"] == '"}??[2J??\\?é' and set(line["model"]) == {"海"}
    assert line["settings"]["temperature"] is None


def test_counters_add_up_across_those_who_share_them():
    shared = mmap.mmap(-1, _core.AUDIT_COUNTERS_SIZE)
    first, second = _core.AuditTrail(counters=shared), _core.AuditTrail(counters=shared)
    assert first.record(KEY, tokens=200, marked=9, log10_p=-70.5, detectable=True) == "detectable"
    assert second.record(KEY, tokens=199, carried=99, marked=9, log10_p=-2.0) == "too-weak"
    assert second.record(KEY, tokens=5, failed_draws=5) == "unmarked"
    assert second.record(KEY, refused=True) == "refused"
    expected = {
        'responses_total{result="detectable",length="long"}': 1,
        'responses_total{result="too-weak",length="short"}': 1,
        'responses_total{result="refused",length="short"}': 1,
        "tokens_total": 305,
        "failed_draws_total": 5,
        'evidence_bucket{le="1"}': 1,
        'evidence_bucket{le="2"}': 2,
        'evidence_bucket{le="60"}': 2,
        'evidence_bucket{le="+Inf"}': 3,
        "evidence_sum": 72.5,
    }
    assert {name: metric(first, name) for name in expected} == expected
    with pytest.raises(ValueError, match="aligned bytes"):
        _core.AuditTrail(counters=bytearray(8))


def test_each_response_has_one_line_through_rotations(log, tmp_path):
    trails = [_core.AuditTrail(log), _core.AuditTrail(log)]
    with ThreadPoolExecutor(4) as pool:
        for turn in range(5):
            numbers = range(turn * 1000, turn * 1000 + 1000)
            list(pool.map(lambda n: trails[n % 2].record(KEY, request=str(n)), numbers))
            wait_for(log.exists)
            log.rename(tmp_path / f"old.{turn}")
    for trail in trails:
        trail.close()
    assert sorted(int(line["request"]) for line in lines_in(*tmp_path.iterdir())) == [*range(5000)]


def test_half_a_line_from_a_crash_spoils_no_other(log):
    log.write_text('{"time":"20')
    trail = _core.AuditTrail(log)
    trail.record(KEY)
    trail.close()
    assert json.loads(log.read_text().splitlines()[1])["result"] == "unmarked"


def test_a_stalled_file_loses_lines_and_owns_up(log, capfd):
    trail = _core.AuditTrail(log)
    long = dict.fromkeys(["model", "request", "finish", "reason"], "x" * 600)
    with log.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        for _ in range(4000):
            trail.record(KEY, **long)
    lost = metric(trail, "lost_log_lines_total")
    wait_for(lambda: log.read_bytes().count(b"\n") == 4000 - lost + 1)
    trail.close()
    assert lost > 0 and [line["lost"] for line in lines_in(log) if "lost" in line] == [lost]
    assert f"lost {lost:.0f} lines" in capfd.readouterr().err


def test_a_full_disk_leaves_whole_lines(log):
    script = """if True:
        import resource, sys
        from flipmark import _core
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        trail = _core.AuditTrail(sys.argv[1])
        for _ in range(20):
            trail.record(_core.Key.parse(sys.argv[2]))
        trail.close()"""
    command = [sys.executable, "-B", "-c", script, log, key_text(SETTINGS, SECRET)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    kept = len(lines_in(log))
    assert kept > 0 and f"lost {20 - kept} lines so far: File too large" in done.stderr


def test_a_log_that_cannot_be_opened_is_an_error_with_no_secret(tmp_path):
    with pytest.raises(FileNotFoundError, match="hidden") as raised:
        _core.AuditTrail(tmp_path / SECRET.hex() / "log")
    assert SECRET.hex()[:20] not in str(raised.value)
