"""`flipmark detect --model`, with the real model."""

import csv
import json

import pytest

PROMPT = "Invent a strange animal, and describe it."
# What the model wrote to it under the two keys. Each kind of CPU would write something else.
ANSWER = (
    "The museum's newest addition is indeed a creature that has sparked a bit of a rumor and "
    "debate among its visitors. It's a rare and unusual creature that appears to be a gelatinous, "
    'three-armed fish with a penchant for eating mice. The creature\'s name, "Mermaid Man," is a '
    "play on the fact that some"
)
WORD_ANSWER = (
    "I have a specimen that I believe is an unusual creature. It is an animal known as a "
    '"shadow bird," also known as a "venom-griffish" or simply "venom." It is a fish-like creature '
    "with a body that resembles a shadow or a shadowy shadow. Its distinctive features include a "
    "long,"
)


@pytest.fixture
def results(run, key, gguf_model):
    def detect_with_model(*arguments, status=0, **options):
        done = run(
            "detect", "-k", key, "-m", gguf_model, "--json", *arguments, status=status, **options
        )
        return [json.loads(line) for line in done.stdout.splitlines()]

    return detect_with_model


def test_a_model_adds_evidence_and_the_prompt_adds_more(results, run, key, tmp_path):
    plain = run("detect", "-k", key, "--json", "--alpha", 0.5, "-", input=ANSWER).stdout
    rows = [{"text": ANSWER}, {"text": ANSWER, "prompt": PROMPT}, {"text": ANSWER, "prompt": None}]
    neutral, prompted, again = results("-", input="".join(json.dumps(row) + "\n" for row in rows))
    assert prompted["log10_p"] < neutral["log10_p"] < json.loads(plain)["log10_p"]
    assert again["log10_p"] == neutral["log10_p"]

    with open(tmp_path / "rows.csv", "w", newline="") as file:
        csv.writer(file).writerows([["Prompt", "text"], [PROMPT, ANSWER]])
    (in_column,) = results(tmp_path / "rows.csv")
    (by_option,) = results("--prompt", PROMPT, "--html", tmp_path / "page.html", "-", input=ANSWER)
    assert in_column["log10_p"] == by_option["log10_p"] == prompted["log10_p"]
    assert "A model helped" in (tmp_path / "page.html").read_text()


def test_a_model_helps_a_word_key_on_a_reformatted_text(run, make_key, gguf_model):
    key = make_key(words=True)
    settings = ["detect", "-k", key, "--json", "--alpha", 0.5]
    text = WORD_ANSWER.replace(". ", ".\n")
    plain = json.loads(run(*settings, "-", input=text).stdout)
    helped = json.loads(run(*settings, "-m", gguf_model, "-", input=text).stdout)
    assert helped["log10_p"] < plain["log10_p"] - 1


def test_a_text_longer_than_the_context_is_read_in_windows(run, key, toy):
    settings = ["-k", key, "-m", toy, "--raw"]
    written = run("generate", *settings, "--json", "--ids", "--seed", 1, "-n", 100, "A")
    marked = json.loads(written.stdout)["ids"]
    row = {"ids": [*range(1000, 4000), *marked], "prompt": "word " * 10000}
    (span,) = json.loads(run("detect", *settings, "--json", "-", input=json.dumps(row)).stdout)[
        "spans"
    ]
    assert span["start"] == pytest.approx(3000, abs=30)
    assert span["end"] == pytest.approx(3000 + len(marked), abs=30)


def test_bad_rows_are_reported_and_the_rest_go_on(results):
    rows = '{"text": "a", "prompt": 5}\n{"ids": [1, 2, 60000]}\n{"text": "Too short."}\n'
    odd_prompt, odd_id, short = results("-", input=rows, status=2)
    assert "'prompt' is not a string" in odd_prompt["error"]
    assert "beyond the model's 49152" in odd_id["error"]
    assert short["verdict"] == "too-short"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fingerprint": "19a457ce406a02d8"}, "needs 19a457ce406a02d8"),
        ({"scheme": "cgz"}, "leave the model out"),
    ],
)
def test_a_model_that_cannot_help_is_refused(run, make_key, toy, settings, words):
    done = run("detect", "-k", make_key(**settings), "-m", toy, "-", input='{"ids": [1]}', status=2)
    assert words in done.stderr


def test_a_prompt_needs_a_model(run, key):
    assert (
        "go with --model"
        in run("detect", "-k", key, "--prompt", "Why?", "-", input="", status=2).stderr
    )
