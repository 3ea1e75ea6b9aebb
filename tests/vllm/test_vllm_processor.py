"""Each test runs through the CPU core, the emulated kernel, and a GPU if there is one."""

import ast
import logging
import random
import time
from types import SimpleNamespace

import numpy
import pytest
import torch
from flipmark import Sampler, TokenizerError, UnmarkableError, detect
from seeded_inputs import HUB_NAME, SCHEMES, fixed_key
from toy_engine import VOCABULARY, Request, engine_config, toy_model
from toy_tokenizer import toy_tokenizer

KEY, SHORT, GREEN = fixed_key(), fixed_key(context=1), fixed_key(scheme="green-red")
OPT_OUT = {"flipmark": "off"}


def alone(key, length, prompt=(5, 6, 7), **settings):
    sampler = Sampler(key, **settings)
    for _ in range(length):
        sampler.sample(toy_model([*prompt, *sampler.tokens]))
    return sampler.tokens


def counts(engine):
    if engine.device.type == "cuda":
        torch.cuda.synchronize()
    return {name: count for name, count in engine.processor.counts().items() if count}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_writes_the_samplers_text(start, scheme):
    key = fixed_key(**SCHEMES[scheme])
    engine, settings = start(key), {"seed": 4, "temperature": 1.4, "top_p": 0.98}
    length = 250 if scheme == "unigram" else 100
    output = engine.run(engine.submit(**settings), length)
    assert output == alone(key, length, **settings)
    assert detect(key, output)
    assert counts(engine) == {"requests": 1, "marked": 1}


@pytest.mark.parametrize("key", [SHORT, GREEN], ids=["pf", "green-red"])
def test_shuffled_preempted_and_drafted_requests_match_their_solo_runs(start, key):
    engine, choice, length = start(key, tokenizer=toy_tokenizer()), random.Random(0), 30
    cuts = [{}, {"temperature": 0.7, "top_k": 9}, {"top_p": 0.8}, {"min_p": 0.1}] * 2
    texts, running = {}, []
    for seed, cut in enumerate(cuts):
        prompt = [choice.randrange(30) for _ in range(1 + 3 * seed)]
        request = Request(engine.vllm.Params(seed=seed, **cut), prompt)
        texts[request] = alone(key, length + 8, prompt, seed=seed, **cut)
    waiting, preempted = list(texts), 0
    while waiting or running:
        while waiting and len(running) < 4:
            running.append(engine.admit(waiting.pop(0)))
        drafts_of = {}
        for request in choice.sample(running, choice.randint(1, len(running))):
            right = texts[request][len(request.output) :][: choice.randint(0, 3)]
            drafts_of[request] = [choice.choice([token] * 4 + [3, -1]) for token in right]
        engine.step(drafts_of)
        for request in list(running):
            is_done = len(request.output) >= length
            if is_done or (len(request.output) > 15 and choice.random() < 0.2):
                running.remove(request), engine.release(request)
                waiting += [request] * (not is_done)
                preempted += not is_done
    assert preempted > 4
    assert [r.output[:length] for r in texts] == [text[:length] for text in texts.values()]
    assert counts(engine) == {"requests": 8, "marked": 8}


@pytest.mark.parametrize("scheme", ["pf", "cgz", "undetectable"])
def test_a_request_resumed_early_and_drafted_badly_is_still_found(start, scheme):
    key = fixed_key(**SCHEMES[scheme])
    engine = start(key)
    request = engine.submit(seed=1, temperature=1.5)
    engine.run(request, 2), engine.admit(request)
    while len(request.output) < 120:
        engine.step({request: [1, 2]})
    assert detect(key, request.output)


def test_a_token_that_vllm_forces_is_followed(start):
    engine, sampler = start(SHORT), Sampler(SHORT, seed=1)
    request = engine.submit(seed=1)
    for forced in [None, 900, 901, 902, *[None] * 20]:
        token = sampler.choose(toy_model(request.tokens))
        sampler.accept(forced or token)
        engine.step({request: []}, forced)
    assert request.output == sampler.tokens


def test_rows_inside_a_prefill_and_of_the_memory_profile_do_no_harm(start):
    engine = start()
    dummy = engine.admit(Request(engine.vllm.Params.for_sampler_warmup(), []))
    engine.process({dummy: ([0], [])}), engine.release(dummy)
    request = engine.submit(range(20), seed=1)
    before, after = engine.process({request: (request.prompt[:8], [])})
    assert (before == after).all()
    assert engine.run(request, 20) == alone(KEY, 20, range(20), seed=1)
    assert counts(engine) == {"requests": 1, "marked": 1}


def vllms_own_cut(vllm):
    source = (vllm.folder / "v1/sample/ops/topk_topp_sampler.py").read_text()
    name, scope = "apply_top_k_top_p_pytorch", {"torch": torch}
    (function,) = [node for node in ast.parse(source).body if getattr(node, "name", "") == name]
    exec(ast.unparse(function), scope)
    return scope[name]


@pytest.mark.parametrize("key", [KEY, fixed_key(scheme="unigram")], ids=["pf", "unigram"])
def test_the_cuts_are_vllms_with_min_p_first(start, vllm, key):
    engine, cuts = start(key), {"temperature": 1.5, "min_p": 0.2, "top_k": 20, "top_p": 0.6}
    orders_differ = 0
    for seed in range(25):
        sampler, logits = Sampler(key, temperature=1.5, seed=seed), toy_model([seed])
        sampler.bias(logits)
        scaled = torch.from_numpy(logits)[None] / 1.5
        scaled[scaled < scaled.max() + numpy.log(0.2)] = -torch.inf
        kept = vllms_own_cut(vllm)(scaled, torch.tensor([20]), torch.tensor([0.6]))[0].isfinite()
        expected = sampler.choose(numpy.where(kept, logits, -numpy.inf))
        assert engine.run(engine.submit([seed], seed=seed, **cuts), 1) == [expected]
        orders_differ += alone(key, 1, [seed], seed=seed, **cuts) != [expected]
    assert orders_differ


def test_unseeded_answers_vary_but_ranks_agree(start):
    def answers(**config):
        engine = start(config=config)
        return [tuple(engine.run(engine.submit(), 10)) for _ in range(2)]

    replica = SimpleNamespace(**vars(engine_config().parallel_config) | {"data_parallel_index": 1})
    assert answers() == answers()
    assert len({*answers(), *answers(instance_id="2"), *answers(parallel_config=replica)}) == 6


def test_the_extremes_that_vllm_allows_are_marked(start):
    engine = start()
    assert engine.run(engine.submit(seed=-2, top_k=-1), 8) == alone(KEY, 8, seed=2**64 - 2)
    assert engine.submit(top_k=2**40).is_processed


@pytest.mark.parametrize("greedy", [{"temperature": 0}, {"top_k": 1}, {"min_p": 1}], ids=str)
def test_greedy_requests_are_counted_marked_or_refused(start, vllm, greedy):
    engine = start()
    engine.run(engine.submit(), 20)
    request, beside = engine.submit(**greedy), engine.submit()
    before, after = engine.process({r: (r.tokens, []) for r in (request, beside)})
    assert (before == after).all(1).tolist() == [True, False]
    assert counts(engine) == {"requests": 3, "marked": 1, "unmarked": 2, "greedy": 1}
    with pytest.raises(vllm.Refusal, match="cannot mark greedy decoding: use a temperature"):
        start(GREEDY="Refuse").submit(**greedy)
    engine = start(GREEN, GREEDY="refuse")
    assert detect(GREEN, engine.run(engine.submit(**greedy), 150))


def test_a_cut_that_leaves_no_choice_counts_as_unmarked(start):
    engine = start()
    engine.run(engine.submit(top_p=1e-6), 20)
    assert counts(engine) == {"requests": 1, "unmarked": 1}


def test_opting_out_needs_the_operators_leave(start, vllm):
    engine = start()
    for settings in ({"extra_args": OPT_OUT}, {"trace_decode_token_ids": [1]}):
        with pytest.raises(vllm.Refusal, match="marks every response"):
            engine.submit(**settings)
    with pytest.raises(vllm.Refusal, match='"on" or "off"'):
        engine.submit(extra_args={"flipmark": "perhaps"})
    assert engine.admit(Request(vllm.Params(extra_args=OPT_OUT), [1])).is_processed
    engine = start(OPT_OUT="allow")
    wishes = [engine.submit(extra_args={"flipmark": wish}) for wish in ("Off", 0, False, "on")]
    assert [request.is_processed for request in wishes] == [False, False, False, True]
    assert counts(engine)["opted_out"] == 3


def test_payloads_come_from_the_operator_or_if_allowed_from_requests(start, vllm):
    key = fixed_key(variants=16)
    engine = start(key, PAYLOAD=11)
    assert detect(key, engine.run(engine.submit(), 60)).payload == 11
    with pytest.raises(vllm.Refusal, match="takes no payloads"):
        engine.submit(extra_args={"flipmark_payload": 3})
    engine = start(key, PAYLOAD="request")
    request = engine.submit(extra_args={"flipmark_payload": 3})
    assert detect(key, engine.run(request, 60)).payload == 3
    for payload in (None, 16, -1, 1.5, 2**63, "x"):
        with pytest.raises(vllm.Refusal):
            engine.submit(extra_args={"flipmark_payload": payload})
    assert not engine.admit(Request(vllm.Params(), [1])).is_processed
    assert counts(engine) == {"requests": 2, "marked": 1, "unmarked": 1}


def test_a_bad_row_is_left_to_vllm_and_logged(start, caplog, monkeypatch):
    monkeypatch.setattr("flipmark.vllm._processor.SECONDS_BETWEEN_LOGS", 0.01)
    caplog.set_level(logging.INFO, "vllm.flipmark")
    engine = start()
    engine.run(engine.submit(), 20)
    good, bad = engine.submit([1]), engine.submit([2], min_p=0.1, top_p=0.9)
    engine.model = lambda tokens: numpy.full(VOCABULARY, [0, 0, numpy.nan][tokens[0]], "float32")
    _, after = engine.process({r: (r.tokens, []) for r in (bad, good)})
    assert numpy.isnan(after[0]).all() and numpy.isfinite(after[1]).sum() == 1
    line = f"key={KEY.id} requests=3 marked=1 unmarked=2 greedy=0 opted_out=0 failed_draws=1"
    deadline = time.monotonic() + 20
    while line not in caplog.text and time.monotonic() < deadline:
        time.sleep(0.01)
    assert [record.levelname for record in caplog.records if line in record.message] == ["WARNING"]
    assert KEY.export().split("secret = ")[1][:16] not in caplog.text


def test_an_engine_that_could_not_mark_does_not_start(start, tmp_path):
    def model(**changes):
        return {"model_config": SimpleNamespace(**vars(engine_config().model_config) | changes)}

    lossy = SimpleNamespace(rejection_sample_method="synthetic")
    for config, cause in [
        ({"watermark_config": 1}, "own watermark"),
        ({"speculative_config": lossy}, "synthetic"),
        ({"parallel_config": SimpleNamespace(enable_batch_sharded_sampling=True)}, "sharded"),
        (model(is_diffusion=True), "diffusion"),
        (model(logits_processors=["flipmark.vllm:Watermark", "a:B"]), "list a:B before"),
    ]:
        with pytest.raises(UnmarkableError, match=cause):
            start(config=config)
    start(fixed_key(tokenizer=HUB_NAME), model(tokenizer=HUB_NAME))
    with pytest.raises(TokenizerError, match="5514bb5273285a24"):
        start(fixed_key(tokenizer=HUB_NAME), model(tokenizer="openai-community/gpt2"))
    with pytest.raises(FileNotFoundError):
        start(KEY=tmp_path / "missing.key")
    with pytest.raises(ValueError, match="FLIPMARK_PAYLOAD: this key carries a payload"):
        start(fixed_key(variants=4))
    for text in ("", KEY.export()):
        with pytest.raises(ValueError, match="^set FLIPMARK_KEY to the path"):
            start(KEY=text)
    with pytest.raises(ValueError, match="must be refuse or allow"):
        start(OPT_OUT="yes")
