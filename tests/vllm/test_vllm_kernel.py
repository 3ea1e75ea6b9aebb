"""With the kernel or its shortlists, an engine writes what it would write through the CPU core."""

import random

import pytest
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
