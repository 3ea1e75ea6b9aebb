"""The batched decoding loop and the outside baselines, against transformers itself."""

import copy

import numpy
import pytest
import torch
import transformers
from flipmark import Key, Sampler, detect
from flipmark.eval import baselines, plan, shortcuts
from flipmark.eval.model import Model
from flipmark.eval.schemes import decoder_of
from flipmark.eval.writers import BeamSearch, Drawing
from scipy import stats

PROMPTS = [[5, 6, 7, 8, 9, 10], [11, 12]]


@pytest.fixture(scope="module")
def model(tiny):
    model = Model(tiny["writer"], "cpu")
    model.network.double()  # So that no near tie falls differently in a batch.
    assert model.network.config._attn_implementation == "flipmark_grouped"
    return model


@pytest.fixture(scope="module")
def plain(model):
    network = transformers.AutoModelForCausalLM.from_pretrained(model.name)
    network.load_state_dict(model.network.state_dict())
    network.generation_config = transformers.GenerationConfig(suppress_tokens=sorted(model.ends))
    return network.double()


def generate(plain, prompt, length, **options):
    ids = plain.generate(torch.tensor([prompt]), max_new_tokens=length, **options)
    return ids[0, len(prompt) :].tolist()


def greedy(model, **options):
    return Drawing(Sampler(None, temperature=0).sample, model.ends, **options)


def test_a_mixed_batch_writes_what_generate_writes(model, plain):
    short = greedy(model, enough=lambda tokens: True)
    jobs = [(x, writer) for x in PROMPTS for writer in (BeamSearch(4, model.ends), greedy(model))]
    finished = list(model.write([(PROMPTS[1], short), *jobs], 40, may_end=False))
    assert finished[0] == 0 and sorted(finished) == [0, 1, 2, 3, 4]
    assert short.tokens == generate(plain, PROMPTS[1], 16)
    for prompt, writer in jobs:
        beams = 4 if isinstance(writer, BeamSearch) else 1
        assert writer.tokens == generate(
            plain, prompt, 40, num_beams=beams, renormalize_logits=True
        )
    assert jobs[0][1].tokens != jobs[1][1].tokens


def test_writing_and_judging_give_the_surprisal_of_a_plain_pass(model, plain):
    ends = frozenset(range(12))  # Answers end at many lengths, and rows move to fill the gaps.
    writers = [
        BeamSearch(4, ends),
        *(Drawing(Sampler(None, seed=x).sample, ends) for x in range(9)),
    ]
    list(model.write([(PROMPTS[0], writer) for writer in writers], 40))
    answers = [writer.tokens for writer in writers]
    assert len(set(map(len, answers))) > 4 and not ends.intersection(sum(answers, []))
    for writer, judged in zip(writers, model.surprisals(PROMPTS[0], answers), strict=True):
        with torch.no_grad():
            rows = plain(torch.tensor([PROMPTS[0] + writer.tokens])).logits[0, 5:-1].log_softmax(1)
        chosen = rows[range(len(rows)), writer.tokens].sum().item()
        assert [writer.surprisal, judged] == pytest.approx([-chosen] * 2, abs=1e-3)
        assert writer.nats_given_up == pytest.approx(rows.amax(1).sum().item() - chosen, abs=1e-3)


def test_an_answer_ends_only_where_it_may(model):
    for may_end, expected in ((False, [2] * 5), (True, [])):
        writer = Drawing(lambda row: int(numpy.isfinite(row).argmax()), model.ends)
        list(model.write([(PROMPTS[0], writer)], 5, may_end))
        assert writer.tokens == expected


@pytest.mark.parametrize("baseline", [baselines.SynthID, baselines.GreenRed])
def test_a_baseline_draws_from_what_its_processor_gives(model, baseline):
    mark, tokens = baseline(7, model.tokenizer), [3, 4, 5, 6, 7, 3, 4, 5, 6, 8, 9]
    torch.manual_seed(0)
    for length in range(len(tokens) + 1):
        logits, candidates = torch.randn(400).topk(50)
        row = torch.full((400,), -torch.inf).scatter(0, candidates, logits)
        theirs = mark.processor(torch.tensor([[9, *tokens[:length]]]), row[None])[0].softmax(0)
        ours = mark.marked(tokens[:length], candidates, logits).softmax(0)
        # Its green list would take the first context from the prompt, which no detector sees.
        if length or baseline is baselines.SynthID:
            assert ours.tolist() == pytest.approx(theirs[candidates].tolist(), abs=1e-5)


@pytest.mark.parametrize("name", ["synthid", "transformers-green-red"])
def test_a_baseline_finds_its_mark_and_counts_no_repeat(model, name):
    decoder = decoder_of(plan.parse(name)[0], model, 50)
    writer = decoder.new_writer("7", 1.0, PROMPTS[0])
    list(model.write([(PROMPTS[0], writer)], 120, may_end=False))

    def log10_p(key, tokens):
        return decoder.test(key, model.text_of(tokens))["log10_p"]

    assert log10_p("7", writer.tokens) < -6 and log10_p("8", writer.tokens) > -4
    assert log10_p("7", [3, 4, 5, 6, 7] * 60) == log10_p("7", [3, 4, 5, 6, 7] * 2)
    assert log10_p("7", []) == 0


def test_synthid_keeps_its_rate_on_a_count_whose_hashes_collide(model):
    text = model.text_of([token for x in range(3, 43) for token in (x, 3, 4, 5, 6, x + 1)])
    p_values = 10 ** numpy.array(
        [baselines.SynthID(x, model.tokenizer).log10_p(text) for x in range(120)]
    )
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_remembered_logits_give_a_detector_the_same_result(model):
    key, prompt = Key.generate("pf", model.name), PROMPTS[0] * 20
    writer = Drawing(Sampler(key).sample, model.ends)
    list(model.write([(prompt, writer)], 190, may_end=False))
    network = transformers.AutoModelForCausalLM.from_pretrained(model.name)
    twin = shortcuts.remembering(network)
    for ids in (writer.tokens, writer.tokens[:150], writer.tokens[:30], writer.tokens[5:60]):
        remembered, read = (detect(key, ids, model=x, prompt=prompt) for x in (twin, network))
        assert remembered.log10_p == pytest.approx(read.log10_p, abs=0.1)
        assert read.score != detect(key, ids).score


@pytest.mark.parametrize("family", ["gpt2", "bloom", "mistral", "gemma3_text"])
def test_other_families_write_what_generate_writes(tiny, family):
    """Learned positions, ALiBi, a sliding window, and layers of two kinds."""
    sizes = {"vocab_size": 400, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    windowed = {
        "num_key_value_heads": 2,
        "intermediate_size": 32,
        "sliding_window": 9,
        "head_dim": 8,
    }
    kinds = {"layer_types": ["sliding_attention", "full_attention"]}
    more = {"mistral": windowed, "gemma3_text": windowed | kinds}.get(family, {})
    config = transformers.AutoConfig.for_model(family, **sizes, **more, initializer_range=0.4)
    torch.manual_seed(0)
    plain, model = (
        transformers.AutoModelForCausalLM.from_config(config),
        Model(tiny["writer"], "cpu"),
    )
    plain.eval().generation_config = transformers.GenerationConfig(
        suppress_tokens=sorted(model.ends)
    )
    model.network = copy.deepcopy(plain)
    shortcuts.use_grouped_attention(model.network)
    jobs = [
        (PROMPTS[0], greedy(model, enough=lambda _: True)),
        *((x, greedy(model)) for x in PROMPTS),
    ]
    list(model.write(jobs, 24, may_end=False))
    assert [writer.tokens for _, writer in jobs[1:]] == [generate(plain, x, 24) for x in PROMPTS]
