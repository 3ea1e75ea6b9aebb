"""Each job runs under a cap on memory and processor time, which quadratic work would pass."""

import json
import resource

import pytest
from awkward_texts import UNITS, repeated

MEGABYTE = 10**6


@pytest.fixture
def capped(run, desk, build):
    if "sanitized" in build.name:
        pytest.skip("a sanitizer reserves terabytes")

    def run_capped(line, megabytes=100, seconds=2, **options):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MEGABYTE,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

        return run(*line.split(), preexec_fn=cap, **options)

    return run_capped


def sparse(path, start, size):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(size)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect -k my.key -j1 huge.txt", "at most 1 GiB"),
        ("tag -k my.key huge.txt", "at most 1 GiB"),
        ("detect -k huge.txt marked.txt", "huge.txt"),
        ("import --engine vllm huge.txt -o new.key", "huge.txt"),
        (f"verify -p {'ab' * 32} huge.txt marked.txt", "not a signed result"),
        ("serve -k my.key --port 0 --token-file huge.txt", "too large"),
        ("keygen -o new.key --tokenizer huge.txt", "neither a tokenizer.json"),
        ("keygen -o new.key --tokenizer huge.json", "256 MiB"),
        ("keygen -o new.key --variants 1048577", "1048576"),
        ("keygen -o new.key --context 15", "14"),
        ("detect -k my.key -j257 marked.txt", "256"),
    ],
)
def test_past_a_limit_the_refusal_is_quick(capped, line, message):
    sparse("huge.txt", b"words " * 200_000, 3 * 10**9)
    sparse("huge.json", b'{"model": ', 3 * 10**9)
    assert message in capped(line, status=2).stderr


@pytest.mark.parametrize(
    ("settings", "tokens"),
    [(["--variants", 2**20], 2**16), (["--undetectable", "--variants", 2**10], 2**17)],
)
def test_too_much_work_is_refused_before_it_starts(capped, keygen, settings, tokens):
    keygen("many.key", *settings)
    row = json.dumps({"ids": list(range(tokens + 1))})
    done = capped("detect -k many.key -j1 -", input=row, status=2)
    assert f"can test {tokens} tokens at once" in done.stderr


def test_too_little_memory_is_an_error(capped, desk):
    (desk / "long.txt").write_bytes(repeated("one token repeated", 50 * MEGABYTE))
    assert "out of memory" in capped("detect -k my.key -j1 long.txt", status=2).stderr


@pytest.mark.parametrize("name", UNITS)
def test_awkward_texts_take_linear_time_and_memory(capped, desk, name):
    (desk / "long.txt").write_bytes(repeated(name, 4 * MEGABYTE))
    line = "detect -k my.key -j1 long.txt marked.txt --json --html new.html"
    long, _ = map(json.loads, capped(line, megabytes=400, seconds=20).stdout.splitlines())
    assert long["verdict"] != "marked"


@pytest.mark.parametrize("scheme", ["--undetectable", "--scheme=cgz", "--scheme=unigram"])
def test_so_does_a_loop_under_the_other_tests(capped, keygen, scheme):
    keygen("other.key", scheme)
    rows = json.dumps({"ids": [*range(99), *[7, 8, 9] * 100_000]})
    done = capped("detect -k other.key -j1 -", input=rows, seconds=20, status=1)
    assert "no-evidence" in done.stdout
