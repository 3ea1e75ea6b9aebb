"""What the processor does with prompts and a vocabulary: short calls, words and ensure."""

import random

import numpy
import pytest
from fixed_secrets import signing_key_text
from flipmark import Key, TokenizerError, detect
from seeded_inputs import fixed_key
from toy_engine import Request
from toy_tokenizer import CHAT_TOKENS, toy_tokenizer

TOKENIZER, KEY, WORDS = toy_tokenizer(), fixed_key(), fixed_key(words=True)
BOTH_KINDS = pytest.mark.parametrize("key", [KEY, WORDS], ids=["tokens", "words"])


def chat_model(tokens):
    logits = numpy.random.default_rng([len(tokens), tokens[-1]]).normal(0, 2, 1000)
    logits[10:70] += 4
    logits[[0, 1, *CHAT_TOKENS]] = -numpy.inf
    return logits.astype(numpy.float32)


@pytest.fixture
def chat(start):
    def start_chat(key, **variables):
        engine = start(key, tokenizer=TOKENIZER, **variables)
        engine.model = chat_model
        return engine

    return start_chat


def found(key, ids):
    return detect(key, TOKENIZER.decode(ids) if key.words else ids)


@BOTH_KINDS
def test_short_requests_keep_the_evidence_of_a_long_one(chat, key):
    engine = chat(key)

    def evidence(step):
        texts = [[5, 6, 7], [8, 9]]
        for _ in range(60 // step):
            requests = [engine.submit(text) for text in texts]
            for _ in range(step):
                engine.step(dict.fromkeys(requests, []))
            texts = [request.tokens for request in requests]
            for request in requests:
                engine.release(request)
        return -sum(found(key, text[-60:]).log10_p for text in texts)

    assert evidence(3) > 0.8 * evidence(60) > 20
    assert len({tuple(engine.run(engine.submit([9, 9]), 4)) for _ in range(5)}) == 5


@pytest.mark.parametrize("key, ensure", [(WORDS, 0), (WORDS, 60), (KEY, 60)])
def test_drafts_and_preemption_leave_the_text_as_it_would_have_been(chat, key, ensure):
    settings, choice = {"seed": 1, "temperature": 0 if ensure else 1}, random.Random(0)
    engine = chat(key, ENSURE=ensure, GREEDY="refuse")
    expected = engine.run(engine.submit(**settings), 64)
    assert found(key, expected[:60])
    engine = chat(key, ENSURE=ensure)
    request = engine.submit(**settings)
    while len(request.output) < 60:
        right = expected[len(request.output) :][: choice.randint(0, 3)]
        engine.step({request: [choice.choice([token] * 4 + [11]) for token in right]})
        if choice.random() < 0.3:
            engine.release(request)
            engine.run(engine.admit(Request(engine.vllm.Params(), [4])), 1)
            engine.admit(request)
    assert request.output[:60] == expected[:60]


def test_ensure_marks_top_k_1_but_leaves_structured_outputs_alone(chat):
    engine = chat(KEY, ENSURE=50, ENSURE_DEPTH=3.5)
    assert detect(KEY, engine.run(engine.submit(top_k=1), 50))
    request = engine.submit(temperature=0, structured_outputs=engine.vllm.Grammar(regex=".*"))
    tokens = request.prompt + engine.run(request, 40)
    assert request.output == [chat_model(tokens[:end]).argmax() for end in range(3, 43)]


def test_a_signing_key_signs_and_its_public_file_does_not_start(chat):
    key = Key.parse(signing_key_text(bytes(range(32))))
    engine = chat(key)
    engine.model = lambda _: numpy.where(numpy.arange(1000) // 40 == 1, 0, -99).astype("float32")
    assert found(key.public_half(), engine.run(engine.submit(seed=1), 390))
    with pytest.raises(ValueError, match="public file"):
        chat(key.public_half())


def test_an_engine_that_could_not_keep_its_word_does_not_start(start):
    with pytest.raises(TokenizerError, match="--tokenizer"):
        start(WORDS)
    with pytest.raises(ValueError, match="FLIPMARK_ENSURE"):
        start(fixed_key(scheme="green-red"), ENSURE=100)
    with pytest.raises(ValueError, match="FLIPMARK_ENSURE must be given as a whole number"):
        start(ENSURE="yes")
    with pytest.raises(ValueError, match="--middleware"):
        start(ENSURE=0, LOG="audit.jsonl")
