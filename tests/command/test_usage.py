"""What every command does with --help and with bad options."""

import re
import shlex

import pytest


@pytest.fixture(scope="module")
def commands(run):
    listing = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_overview_lists_the_commands(run, commands):
    assert {"keygen", "detect", "calibrate", "tag"} <= set(commands)
    assert run(status=2).stderr == run("--help").stdout


def test_help_has_examples_whose_options_exist(run, commands):
    helps = {name: run(name, "--help").stdout for name in commands}
    for name, text in helps.items():
        assert text.startswith(f"Usage: flipmark {name} ")
        assert max(map(len, text.splitlines())) <= 100
        examples = re.findall(rf"flipmark {name} (.*?)(?: -- .*| \|.*|\\)?$", text, re.MULTILINE)
        assert examples[1:]
        options = text.split("Options:")[1].split("Examples:")[0].replace(",", " ").split()
        for example in examples[1:]:
            if "'" not in example:
                assert {w for w in shlex.split(example) if re.match(r"--?\w", w)} <= set(options)


def test_unknown_options_are_named(run, commands):
    for name in commands:
        assert run(name, "--nonsense", status=2).stderr == (
            f"flipmark: --nonsense is not an option here; see 'flipmark {name} --help'\n"
        )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dtect", "'dtect' is not a command"),
        ("detect -k", "-k needs a value"),
        ("detect marked.txt", "name a key"),
        ("detect -k my.key", "or - for standard input"),
        ("detect -k my.key --alpha 0 marked.txt", "--alpha takes a number"),
        ("detect -k my.key --alpha nan marked.txt", "--alpha takes a number"),
        ("detect -k my.key --alpha 5% marked.txt", "not '5%'"),
        ("detect -k my.key --alpha 0.1 --alpha 0.2 marked.txt", "--alpha was given twice"),
        ("detect -k my.key -j -1 marked.txt", "--threads takes a whole number from 1"),
        ("detect -k my.key --format xml marked.txt", "csv, jsonl, json, text"),
        ("detect -k my.key --color red marked.txt", "auto, always or never"),
        ("detect -k my.key --encoding klingon marked.txt", "'klingon' is not an encoding"),
        ("tag -k my.key", "name one file"),
        ("tag marked.txt", "name a key"),
    ],
)
def test_bad_usage_says_what_to_do(run, desk, line, message):
    done = run(*line.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""
