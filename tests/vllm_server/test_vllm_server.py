"""The processor in a real vLLM server, through the official client. `-m slow` adds more set-ups."""

import json
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
import torch
import transformers
from flipmark import Sampler, detect
from isolation import NO_ISOLATION, can_isolate
from running_vllm import CRAMPED, Server
from seeded_inputs import fixed_key

CORE, KERNEL = "the CPU core", "the CUDA kernel"
GREEN = {"scheme": "green-red", "context": 2, "delta": 6}
TWO_RANKS = ["--tensor-parallel-size=2"]
# Where the draw is made, the key's settings, whether a model drafts, and more options.
SET_UPS = {
    "kernel, drafts": (KERNEL, {}, True, []),
    "kernel": (KERNEL, {}, False, []),
    "kernel, drafts, green list": (KERNEL, GREEN, True, []),
    "kernel, two ranks": (KERNEL, {"scheme": "gumbel"}, False, TWO_RANKS),
    "core": (CORE, {}, False, []),
    "core, drafts": (CORE, {}, True, []),
}
QUICK = list(SET_UPS)[:1]


@pytest.fixture(
    scope="module",
    params=[pytest.param(x, marks=[] if x in QUICK else pytest.mark.slow) for x in SET_UPS],
)
def server(request, folder):
    if not can_isolate():
        pytest.skip(NO_ISOLATION)
    place, scheme, drafts, options = SET_UPS[request.param]
    if drafts:
        drafting = {"method": "draft_model", "model": str(folder), "num_speculative_tokens": 2}
        options = [*options, "--speculative-config", json.dumps(drafting)]
    with tempfile.TemporaryDirectory(dir="/tmp") as name:  # A socket's path must be short.
        key, path = fixed_key(tokenizer=folder, **scheme), Path(name, "my.key")
        key.save(path)
        started = Server(Path(name), folder, CRAMPED + options, FLIPMARK_KEY=path, DRAW_ON=place)
        started.key, started.drafts = key, drafts
        try:
            started.await_health()
            assert started.await_line(r"flipmark: marking with key \w+ \S+ on (.*)") == place
            yield started
        finally:
            started.stop()


@pytest.fixture(autouse=True)
def shown_on_failure(server):
    yield
    print(server.log[-20000:])


def complete(server, prompt, length, n=1, **settings):
    extra = {"return_token_ids": True, "ignore_eos": True, **settings}
    reply = server.client.completions.create(
        model="toy", prompt=prompt, max_tokens=length, n=n, extra_body=extra
    )
    return [choice.token_ids for choice in reply.choices]


def alone(model, key, prompt, length, **settings):
    sampler = Sampler(key, **settings)
    for _ in range(length):
        sampler.sample(model(torch.tensor([prompt + sampler.tokens])).logits[0, -1].detach())
    return sampler.tokens


def test_crowded_requests_get_the_samplers_own_text(server, folder):
    cuts = [
        {},
        {"temperature": 0.7, "top_k": 9},
        {"top_p": 0.8},
        {"min_p": 0.05},
        {"temperature": 1.3},
    ]
    requests = [
        (list(range(seed, 20 + 3 * seed)), 60, {"seed": seed, **cut})
        for seed, cut in enumerate(cuts)
    ]
    with ThreadPoolExecutor(len(requests)) as pool:
        answers = list(pool.map(lambda x: complete(server, *x[:2], **x[2])[0], requests))
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    assert answers == [alone(model, server.key, *x[:2], **x[2]) for x in requests]
    assert detect(server.key, answers[0])
    assert server.metric("num_preemptions_total") > 0
    assert not server.drafts or server.metric("spec_decode_num_accepted_tokens_total") > 0


def test_unseeded_choices_differ_and_each_is_marked(server):
    answers = complete(server, [1, 2, 3], 40, n=3, temperature=2)
    assert len(set(map(tuple, answers))) == 3
    assert all(detect(server.key, answer) for answer in answers)


def test_a_streamed_answer_obeys_its_grammar_and_is_marked(server):
    chunks = server.client.chat.completions.create(
        model="toy",
        messages=[{"role": "user", "content": "Hello"}],
        temperature=2,
        seed=1,
        stream=True,
        extra_body={"structured_outputs": {"regex": "[a-zA-Z]{60}"}},
    )
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert re.fullmatch("[a-zA-Z]{60}", text) and detect(server.key, text)


def test_no_request_is_unmarked_unseen(server):
    with pytest.raises(openai.BadRequestError, match="marks every response"):
        complete(server, [1], 5, vllm_xargs={"flipmark": "off"})
    complete(server, [1], 5, temperature=0)
    greedy = int(not server.key.biases_logits)
    assert (
        server.await_line(rf"requests=\d+ .* greedy={greedy} opted_out=0 failed_draws=(\d+)") == "0"
    )
