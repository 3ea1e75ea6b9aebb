"""With the kernel or its shortlists, an engine writes what it would write through the CPU core."""

import random

import numpy
import pytest
from flipmark import Sampler
from seeded_inputs import fixed_key
from test_vllm_text import KEY, TOKENIZER, WORDS, chat_model


@pytest.mark.parametrize("start", ["emulated"], indirect=True)
@pytest.mark.parametrize(
    "key, ensure", [(KEY, 0), (KEY, 20), (WORDS, 0), (fixed_key(words=True, scheme="gumbel"), 20)]
)
def test_batches_drafts_and_short_requests(start, key, ensure, monkeypatch):
    monkeypatch.setattr("flipmark._cuda.slots._RING", 8)
    cuts = [{"top_p": 0.8, "min_p": 0.01}, {"temperature": 0.1 if ensure else 0.7, "top_k": 200}]
    outcomes = []
    for switch in ("off", "on"):
        monkeypatch.setenv("FLIPMARK_CUDA", switch)
        engine, choice = start(key, tokenizer=TOKENIZER, ENSURE=ensure), random.Random(0)
        engine.model, texts = chat_model, [[5, 6, 7], [8, 9]]
        for call, steps in enumerate([1, 9, 2]):
            requests = [
                engine.submit(x, seed=call, **cut) for x, cut in zip(texts, cuts, strict=True)
            ]
            for _ in range(steps):
                drafts = {request: [] for request in requests}
                for request, guesses in drafts.items():
                    for _ in range(choice.randint(0, 3)):
                        guesses.append(int(chat_model(request.tokens + guesses).argmax()))
                engine.step(drafts)
            texts = [request.tokens for request in requests]
            for request in requests:
                engine.release(request)
        outcomes.append((texts, engine.processor.counts()))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("start", ["emulated"], indirect=True)
@pytest.mark.parametrize("context, size", [(1, 8), (2, 32), (2, 2**15)])
def test_repeats_are_found_in_the_table_and_past_its_end(start, context, size, monkeypatch):
    monkeypatch.setattr("flipmark._cuda.slots._TABLE_SIZE", size)
    key, choice = fixed_key(context=context), random.Random(0)

    def few_tokens(tokens):
        return numpy.random.default_rng(len(tokens)).normal(0, 1, 6).astype(numpy.float32)

    engine = start(key)
    engine.model = few_tokens
    for seed in range(2):  # The second finds the first's table in its slot.
        sampler, request = Sampler(key, seed=seed), engine.submit([900 + seed], seed=seed)
        expected = [sampler.sample(few_tokens([0] * (1 + at))) for at in range(44)]
        while len(request.output) < 40:
            right = expected[len(request.output) :][: choice.randint(0, 3)]
            engine.step({request: [choice.choice([token, token, 0]) for token in right]})
        engine.release(request)
        assert request.output[:40] == expected[:40]
        assert 0 < sampler.receipt().marked < 30
