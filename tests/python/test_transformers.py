"""The adapter, on a model so small that every way of decoding can be tried with every scheme."""

import copy
import pickle

import flipmark
import pytest
import torch
from flipmark import UnmarkableError, detect
from flipmark.transformers import watermark
from seeded_inputs import HUB_NAME, fixed_key
from transformers import (
    GenerationConfig,
    LlamaConfig,
    LlamaForCausalLM,
    StoppingCriteria,
    T5Config,
    T5ForConditionalGeneration,
    WatermarkingConfig,
    set_seed,
)

KEY, GREEN = fixed_key(), fixed_key(scheme="green-red")
PROMPT = torch.tensor([[5, 6, 7, 5, 6]])
PAD, END = 0, 1


def tiny_model(seed, layers=1):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=1000, num_hidden_layers=layers, initializer_range=0.3, **sizes)
    model = LlamaForCausalLM(config).double().eval()
    model.generation_config = GenerationConfig(pad_token_id=PAD, suppress_tokens=[PAD, END])
    return model


@pytest.fixture
def model():
    torch.set_num_threads(1)
    return tiny_model(0)


def generate(model, prompts=PROMPT, seed=0, length=80, **options):
    set_seed(seed)
    options = {"do_sample": True, "max_new_tokens": length, **options}
    output = model.generate(prompts, attention_mask=prompts != PAD, **options)
    return output[:, prompts.shape[1] :].tolist() if torch.is_tensor(output) else output


def assert_receipts(mark, key, responses):
    assert len(mark.receipts) == len(responses)
    for receipt, ids in zip(mark.receipts, responses, strict=True):
        result = detect(key, ids)
        assert result, result
        assert (receipt.tokens, receipt.log10_p) == (len(ids), result.log10_p)
        assert receipt.marked > len(ids) / 2


def test_every_scheme_marks_a_padded_batch(model, any_key):
    prompts = torch.tensor([[PAD, PAD, 9], [4, 8, 9]])
    with watermark(model, any_key) as mark:
        responses = generate(model, prompts, length=200, num_return_sequences=2)
    assert len({tuple(ids) for ids in responses}) == 4
    assert_receipts(mark, any_key, responses)


def test_set_seed_repeats_a_call_and_remove_restores_the_model(model):
    plain, attributes = generate(model), dict(vars(model))
    mark = watermark(model, KEY)
    assert generate(model) == generate(model) != generate(model, seed=1)
    with pytest.raises(ValueError, match="already marked"):
        watermark(model, KEY)
    mark.remove()
    mark.remove()
    assert (generate(model), vars(model)) == (plain, attributes)


@pytest.mark.parametrize("drafter", ["another model", "itself", "prompt lookup"])
def test_assisted_decoding_changes_neither_text_nor_receipt(model, any_key, drafter):
    assistant = copy.deepcopy(model)
    assistant.lm_head.weight.data += 0.1 * torch.randn_like(assistant.lm_head.weight)
    assistant.generation_config.update(num_assistant_tokens=3, assistant_confidence_threshold=0)
    options = {
        "another model": {"assistant_model": assistant},
        "itself": {"assistant_model": model},
        "prompt lookup": {"prompt_lookup_num_tokens": 3, "max_matching_ngram_size": 1},
    }[drafter]
    with watermark(model, any_key) as mark:
        expected = generate(model, length=60), mark.receipts
        assert (generate(model, length=60, **options), mark.receipts) == expected
    assert mark.receipts[0].marked > 20


def test_an_assistant_shares_the_noise_so_that_its_drafts_are_kept(model):
    assistant, passes = copy.deepcopy(model), []
    assistant.generation_config.update(num_assistant_tokens=9, assistant_confidence_threshold=0)
    model.register_forward_hook(lambda *_: passes.append(1))
    with watermark(model, KEY):
        generate(model, length=50, assistant_model=assistant)
    assert len(passes) == 5


def test_rows_that_end_early_have_receipts_for_their_own_text(model):
    def end_first_row(ids, scores):
        if ids.shape[1] == 5 + 50:
            scores[0] = -torch.inf
            scores[0, END] = 0
        return scores

    class StopSecondRow(StoppingCriteria):
        def __call__(self, ids, scores):
            return torch.tensor([False, ids.shape[1] >= 5 + 60, False])

    options = {"logits_processor": [end_first_row], "stopping_criteria": [StopSecondRow()]}
    with watermark(model, KEY) as mark:
        rows = generate(model, PROMPT.repeat(3, 1), eos_token_id=END, **options)
    assert rows[0][50:52] == [END, PAD]
    assert_receipts(mark, KEY, [rows[0][:50], rows[1][:60], rows[2]])


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 0.7, "top_k": 0, "top_p": 0.8},
        {"temperature": 1.5, "top_k": 9, "min_p": 0.5},
    ],
)
def test_the_cores_cuts_are_those_of_transformers(model, any_key, settings):
    """Asking for scores leaves the cuts, and the bias before them, to transformers."""
    with watermark(model, any_key):
        in_core = generate(model, **settings)
        output = generate(model, output_scores=True, return_dict_in_generate=True, **settings)
    assert output.sequences[:, 5:].tolist() == in_core


def test_scores_and_logits_are_the_models(model):
    options = {"output_scores": True, "output_logits": True, "return_dict_in_generate": True}
    with watermark(model, KEY):
        output = generate(model, length=10, temperature=0.5, **options)
    logits = model(output.sequences).logits[0, 4:-1].float()
    torch.testing.assert_close(torch.cat(output.logits), logits)
    scores = torch.cat(output.scores)
    assert scores.isfinite().sum(1).tolist() == [50] * 10
    torch.testing.assert_close(scores[scores.isfinite()], logits[scores.isfinite()] / 0.5)


def test_warpers_that_the_core_lacks_run_before_the_draw(model):
    with watermark(model, KEY) as mark:
        responses = generate(model, typical_p=0.3)
        assert_receipts(mark, KEY, responses)
        assert responses != generate(model)


@pytest.mark.parametrize(
    "options",
    [
        {"do_sample": False},
        {"do_sample": False, "num_beams": 2},
        {"num_beams": 2},
        {"top_k": 1},
        {"top_k": 1, "typical_p": 0.5},
        {"do_sample": False, "prompt_lookup_num_tokens": 2},
    ],
)
def test_what_a_race_cannot_mark_is_refused(model, options):
    with watermark(model, KEY) as mark, pytest.raises(UnmarkableError, match="green-red"):
        generate(model, **options)
    assert mark.receipts == []


@pytest.mark.parametrize(
    "options",
    [
        {"cache_implementation": "paged"},
        {"custom_generate": lambda *_, **__: PROMPT},
        {"watermarking_config": WatermarkingConfig()},
    ],
)
def test_ways_around_the_draw_are_refused(model, options):
    with watermark(model, KEY), pytest.raises(UnmarkableError):
        generate(model, **options)


def test_a_generate_that_never_asks_for_a_draw_is_refused(model):
    model.generate = lambda *_, **__: PROMPT
    with watermark(model, KEY), pytest.raises(UnmarkableError, match="bypassed"):
        generate(model)


@pytest.mark.parametrize("scheme", ["green-red", "unigram"])
@pytest.mark.parametrize(
    "options",
    [
        {"do_sample": False},
        {"do_sample": False, "num_beams": 3, "num_return_sequences": 2},
        {"num_beams": 3, "temperature": 0.5},
    ],
)
def test_green_lists_mark_greedy_decoding_and_beam_search(model, scheme, options):
    key = fixed_key(scheme=scheme)
    with watermark(model, key) as mark:
        responses = generate(model, PROMPT.repeat(2, 1), no_repeat_ngram_size=1, **options)
    assert_receipts(mark, key, responses)


def test_the_bias_comes_before_the_temperature(model):
    options = {"length": 1, "num_beams": 2, "temperature": 0.5, "top_k": 0}
    options |= {"output_scores": True, "return_dict_in_generate": True}
    plain = generate(model, **options).scores[0][0, 2:]
    with watermark(model, fixed_key(scheme="unigram", delta=2)):
        gains = generate(model, **options).scores[0][0, 2:] - plain
    assert set(gains.round(decimals=3).tolist()) == {0, 4}


def test_payloads_may_change_between_calls(model):
    key = fixed_key(variants=100)
    with pytest.raises(ValueError, match="payload"):
        watermark(model, key)
    with watermark(model, key, payload=7) as mark:
        assert detect([KEY, key], generate(model)[0]).payload == 7
        mark.payload = 93
        assert detect([KEY, key], generate(model)[0]).payload == 93


def test_with_no_key_sampling_is_unmarked_permute_and_flip(model):
    def two_tokens(ids, scores):
        return torch.tensor([-torch.inf] * 998 + [1, 0]).expand_as(scores)

    greedy = generate(model, do_sample=False)
    with watermark(model, None):
        rows = generate(model, PROMPT.repeat(100, 1), length=40, logits_processor=[two_tokens])
        assert generate(model, do_sample=False) == greedy
    assert (torch.tensor(rows) == 998).float().mean() == pytest.approx(0.816, abs=0.02)


def test_embeddings_and_encoder_decoders_have_no_prompt_in_the_way(model):
    options = {"do_sample": True, "max_new_tokens": 60}
    with watermark(model, KEY) as mark:
        output = model.generate(inputs_embeds=model.model.embed_tokens(PROMPT), **options)
    assert_receipts(mark, KEY, output.tolist())
    config = T5Config(vocab_size=1000, d_model=16, d_ff=16, num_layers=1, decoder_start_token_id=0)
    translator = T5ForConditionalGeneration(config).eval()
    with watermark(translator, KEY) as mark:
        output = translator.generate(PROMPT, suppress_tokens=[PAD, END], temperature=2.0, **options)
    assert_receipts(mark, KEY, output[:, 1:].tolist())


def test_wrapped_and_copied_models_are_marked(model):
    earlier = model.generate
    with watermark(torch.compile(model), KEY):
        twin = copy.deepcopy(model)
        assert detect(KEY, earlier(PROMPT, do_sample=True, max_new_tokens=60)[0])
        with pytest.raises(TypeError, match="secret"):
            pickle.dumps(model)
    assert detect(KEY, generate(twin)[0])
    assert not detect(KEY, generate(model)[0])


def test_the_models_tokenizer_must_be_the_keys(model, text_key):
    with pytest.raises(flipmark.TokenizerError, match="tokenizer="):
        watermark(model, text_key)
    model.name_or_path = "openai-community/gpt2"
    with pytest.raises(flipmark.TokenizerError, match="fingerprint"):
        watermark(model, text_key)
    with watermark(model, text_key, tokenizer=HUB_NAME):
        assert detect(text_key, generate(model)[0])
