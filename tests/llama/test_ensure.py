"""`--ensure` in `generate` and under `wrap`."""

import json
import sys

import pytest

needs_wrap = pytest.mark.skipif(sys.platform != "linux", reason="wrap needs Linux")
# Without a penalty, the toy model's greedy answer is one word over and over.
GREEDY = {"temperature": 0, "repeat_penalty": 1.1}


@pytest.fixture(scope="module")
def server(serve, key, toy):
    with serve(key, "-m", toy, wrap_options=["--ensure", 60, "--greedy", "refuse"]) as running:
        yield running


def test_generate_marks_a_real_greedy_answer_and_says_the_cost(run, make_key, gguf_model, detect):
    key = make_key(words=True)
    options = ["--temperature", 0, "--ensure", 80, "-n", 80, "-t", 1, "--json"]
    row = json.loads(run("generate", "-k", key, "-m", gguf_model, *options, "Tell a story.").stdout)
    detect(key, row["text"])
    assert 0 < row["receipt"]["nats_given_up"] <= 4 * row["receipt"]["moved"]


@needs_wrap
@pytest.mark.parametrize("greedy", [GREEDY, GREEDY | {"temperature": 1, "top_k": 1}], ids=str)
def test_greedy_requests_are_marked_and_repeat(server, key, detect, greedy):
    text, receipt = server.answer(extra=greedy)
    detect(key, text)
    assert receipt["result"] == "detectable" and int(receipt["moved"]) > 0
    assert server.answer(extra=greedy)[0] == text


@needs_wrap
def test_a_response_that_needs_no_push_is_as_without(serve, server, key, toy):
    with serve(key, "-m", toy, wrap_options=["--ensure", 200]) as ensuring:
        text, receipt = ensuring.answer(seed=1, temperature=1.5)
    with serve(key, "-m", toy) as plain:
        assert plain.answer(seed=1, temperature=1.5)[0] == text and receipt["moved"] == "0"


@needs_wrap
def test_biases_and_late_penalties_hold(server):
    words = server.answer(extra=GREEDY)[0].split()
    banned = {"logit_bias": [[f" {word}", False] for word in words]}
    assert not set(server.answer(extra=GREEDY | banned)[0].split()) & set(words)
    late = {"samplers": ["top_k", "penalties", "temperature"], "top_k": 200, "repeat_penalty": 9}
    text, receipt = server.answer(extra=GREEDY | late)
    assert len(set(text.split())) == 60 and int(receipt["moved"]) > 0


@needs_wrap
def test_grammars_are_left_alone_from_where_they_take_hold(server):
    warm = {"temperature": 0.01, "repeat_penalty": 1.1, "seed": 1}
    _, receipt = server.answer(extra=warm | {"grammar": 'root ::= (" " [a-z]+)+'})
    assert receipt["moved"] == "0"

    trigger = server.complete("Go.", 60, **warm)["content"].split()[5]
    free = server.receipt()
    lazy = {"grammar": 'root ::= [a-z]+ (" " [a-z]+)+', "grammar_lazy": True}
    lazy |= {"grammar_triggers": [{"type": 2, "value": trigger}]}
    server.complete("Go.", 60, **warm, **lazy)
    assert int(server.receipt()["moved"]) <= 6 < int(free["moved"])


def test_keys_and_options_that_cannot_ensure_are_refused(run, key, make_key):
    for options, message in [
        (["-k", make_key("cgz"), "--ensure", 200], "gumbel"),
        (["-k", key, "--ensure-depth", 2], "goes with --ensure"),
    ]:
        assert message in run("generate", *options, "-m", "none", "Go.", status=2).stderr
