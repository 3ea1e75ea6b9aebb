"""An answer that is written in many short calls keeps its mark."""

import json
import sys

import pytest

CALLS, TOKENS = 20, 6


def assert_as_strong(detect, key, in_calls, at_once):
    assert detect(key, in_calls)["log10_p"] < 0.8 * detect(key, at_once)["log10_p"]


@pytest.fixture(scope="module")
def server(serve, key, toy):
    if sys.platform != "linux":
        pytest.skip("wrap needs Linux")
    with serve(key, "-m", toy, "-np", 2) as running:
        yield running


@pytest.mark.parametrize("cached", [True, False])
def test_raw_completions(server, key, detect, cached):
    prompt, text = f"Once upon a time, {cached}", ""
    at_once = server.complete(prompt, CALLS * TOKENS, seed=1)["content"]
    for call in range(CALLS):
        reply = server.complete(
            prompt + text, TOKENS, seed=2 + call + 99 * cached, cache_prompt=cached
        )
        text += reply["content"]
    assert (reply["timings"]["cache_n"] > 100) == cached
    assert_as_strong(detect, key, text, at_once)
    *_, last = [server.receipt() for _ in range(CALLS + 1)]
    assert int(last["tokens"]) == CALLS * TOKENS


def test_an_assistants_turn_that_the_client_has_begun(server, key, detect):
    at_once, _ = server.answer(max_tokens=CALLS * TOKENS, seed=1)
    text = ""
    for call in range(CALLS):
        reply, _ = server.answer(max_tokens=TOKENS, seed=300 + call, so_far=text)
        text = reply if reply.startswith(text) else text + reply  # It varies with the release.
    assert len(text.split()) == CALLS * TOKENS
    assert_as_strong(detect, key, text, at_once)


def test_a_new_question_after_an_answer_gets_varied_answers(server):
    answer, _ = server.answer(seed=1)
    turns = [("user", "Go."), ("assistant", answer), ("user", "Again.")]
    messages = [{"role": role, "content": content} for role, content in turns]
    texts = set()
    for seed in range(4):
        reply = server.client.chat.completions.create(
            model="any", messages=messages, max_tokens=8, seed=seed
        )
        texts.add(reply.choices[0].message.content)
        assert server.receipt()["tokens"] == "8"
    assert len(texts) == 4


def test_generate_goes_on_with_an_unfinished_turn(run, key, toy):
    def generate(prompt, tokens):
        arguments = ["--raw", prompt, "-n", tokens, "--seed", tokens, "--json"]
        return json.loads(run("generate", "-k", key, "-m", toy, "-t", 1, *arguments).stdout)

    prompt = "<|im_start|>user\nGo.<|im_end|>\n<|im_start|>assistant\n"
    first = generate(prompt, 30)
    second = generate(prompt + first["text"], 4)
    assert second["receipt"]["tokens"] == 34
    assert second["receipt"]["log10_p"] < first["receipt"]["log10_p"] - 1
