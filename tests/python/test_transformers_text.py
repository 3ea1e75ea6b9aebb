"""What the transformers adapter does with a vocabulary: words, turns, reasoning and ensure."""

import copy

import pytest
import torch
from flipmark import TokenizerError, UnmarkableError, detect
from flipmark.transformers import watermark
from seeded_inputs import fixed_key
from test_transformers import END, GREEN, KEY, PAD, PROMPT, generate, tiny_model
from toy_tokenizer import CHAT_TOKENS, END_OF_THOUGHT, THINK, toy_tokenizer
from transformers import GenerationConfig, WhisperConfig, WhisperForConditionalGeneration, set_seed

TOKENIZER, WORDS = toy_tokenizer(), fixed_key(words=True)
BOTH_KINDS = pytest.mark.parametrize("key", [KEY, WORDS], ids=["tokens", "words"])


@pytest.fixture
def model():
    torch.set_num_threads(1)
    model = tiny_model(0)
    model.generation_config.suppress_tokens += [*CHAT_TOKENS, *range(992, 1000)]
    return model


def found(key, ids):
    return detect(key, TOKENIZER.decode(ids, skip_special_tokens=True) if key.words else ids)


def forcing(tokens, start=PROMPT.shape[1]):
    def force(ids, scores):
        token = tokens.get(ids.shape[1] - start)
        return scores if token is None else scores.index_fill(1, torch.tensor([token]), 99)

    return {"logits_processor": [force]}


def test_a_word_key_marks_a_padded_batch_with_the_tokenizer_saved_beside_the_model(model, tmp_path):
    with pytest.raises(TokenizerError, match="pass tokenizer="):
        watermark(model, WORDS)
    TOKENIZER.save_pretrained(tmp_path)
    model.name_or_path = str(tmp_path)
    model.generation_config.suppress_tokens = [PAD, END, *CHAT_TOKENS]  # Padded logits can win.
    with watermark(model, WORDS) as mark:
        responses = generate(
            model, torch.tensor([[PAD, PAD, 9], [4, 8, 9]]), num_return_sequences=2
        )
    assert len(set(map(tuple, responses))) == 4
    for receipt, ids in zip(mark.receipts, responses, strict=True):
        result = found(WORDS, ids)
        assert result and (receipt.verdict, receipt.scored) == ("marked", result.scored)
    with watermark(model, WORDS, tokenizer=tmp_path / "tokenizer.json"):
        assert found(WORDS, generate(copy.deepcopy(model))[0])


@pytest.mark.parametrize("ensure", [0, 60])
@pytest.mark.parametrize("drafter", ["assistant_model", "prompt_lookup_num_tokens"])
def test_drafts_change_neither_the_words_nor_the_receipt(model, drafter, ensure):
    assistant = copy.deepcopy(model)
    assistant.lm_head.weight.data += 0.1 * torch.randn_like(assistant.lm_head.weight)
    assistant.generation_config.update(num_assistant_tokens=3, assistant_confidence_threshold=0)
    drafts = {drafter: assistant if drafter == "assistant_model" else 3}
    with watermark(model, WORDS, tokenizer=TOKENIZER, ensure=ensure) as mark:
        expected = generate(model, length=60, do_sample=not ensure), mark.receipts
        drafted = generate(model, length=60, do_sample=not ensure, **drafts), mark.receipts
    assert drafted == expected and mark.receipts[0]


@pytest.mark.parametrize("key, tokenizer", [(KEY, None), (KEY, TOKENIZER), (WORDS, TOKENIZER)])
def test_short_calls_under_new_marks_keep_the_evidence_of_one_long_call(model, key, tokenizer):
    def evidence(step):
        set_seed(step)
        ids = torch.tensor([[PAD, PAD, 11], [12, 8, 9]])
        for call in range(60 // step):
            options = {"max_new_tokens": step, "num_return_sequences": 1 if call else 12}
            with watermark(model, key, tokenizer=tokenizer) as mark:
                ids = model.generate(ids, attention_mask=ids != PAD, do_sample=True, **options)
        assert [receipt.tokens for receipt in mark.receipts] == [60] * 24
        return -sum(found(key, row[3:].tolist()).log10_p for row in ids)

    assert evidence(3) > 0.8 * evidence(60) > 240


def test_a_row_that_was_cut_short_goes_on_past_its_padding(model):
    def stop_first_row(ids, scores):
        return torch.tensor([ids.shape[1] >= 5 + 9, False])

    set_seed(0)
    options = {"do_sample": True, "max_new_tokens": 14, "eos_token_id": END}
    with watermark(model, KEY) as mark:
        ids = model.generate(PROMPT.repeat(2, 1), stopping_criteria=[stop_first_row], **options)
        generate(model, ids, length=5)
    assert [receipt.tokens for receipt in mark.receipts] == [14, 19]


@BOTH_KINDS
def test_an_unfinished_turn_is_carried_on_but_a_new_question_gets_varied_answers(model, key):
    def chat(*turns, **options):
        roles = ["user", "assistant"] * 2
        messages = [{"role": x, "content": y} for x, y in zip(roles, turns, strict=False)]
        return TOKENIZER.apply_chat_template(messages, return_tensors="pt", **options).input_ids

    question, answer = TOKENIZER.decode([20, 21, 22]), TOKENIZER.decode(range(31, 39))
    with watermark(model, key, tokenizer=TOKENIZER) as mark:
        generate(model, chat(question, answer, continue_final_message=True), length=4)
        assert (mark.receipts[0].tokens, mark.receipts[0].marked > 1) == (12, True)
        prompt = chat(question, answer, question, add_generation_prompt=True)
        assert len({tuple(generate(model, prompt, seed, 4)[0]) for seed in range(6)}) == 6
        assert mark.receipts[0].tokens == 4


@pytest.mark.parametrize("markers", [("<think>", "</think>"), ("<|channel>", "<channel|>")])
def test_hidden_reasoning_ends_with_the_models_own_marker(model, markers):
    with watermark(model, KEY, tokenizer=toy_tokenizer(*markers)) as mark:
        generate(model, **forcing({0: THINK, 70: END_OF_THOUGHT}))
    assert (mark.receipts[0].tokens, mark.receipts[0].verdict) == (9, "too-short")


def test_a_marker_that_no_template_names_can_be_given(model):
    with watermark(model, KEY, tokenizer=toy_tokenizer("<a>", "<b>"), reasoning_end="<b>") as mark:
        generate(model, **forcing({70: END_OF_THOUGHT}))
    assert mark.receipts[0].tokens == 9


@BOTH_KINDS
@pytest.mark.parametrize(
    "greedy",
    [{"do_sample": False}, {"top_k": 1}, {"top_p": 0.0}, {"temperature": 0.05, "typical_p": 0.2}],
    ids=str,
)
def test_ensure_marks_what_is_greedy_and_says_what_it_cost(model, key, greedy):
    with watermark(model, key, tokenizer=TOKENIZER, ensure=70) as mark:
        (ids,) = generate(model, length=70, **greedy)
    assert found(key, ids) and mark.receipts[0].moved > 0 < mark.receipts[0].nats_given_up


def test_ensure_stays_within_its_depth_after_penalties(model):
    options = {"do_sample": False, "repetition_penalty": 1.5, "output_scores": True}
    with watermark(model, KEY, tokenizer=TOKENIZER, ensure=60, ensure_depth=0.5) as mark:
        output = generate(model, return_dict_in_generate=True, **options)
    scores = torch.cat(output.scores)
    depths = scores.amax(1) - scores.gather(1, output.sequences[0, 5:, None])[:, 0]
    assert 0 < depths.max() <= 0.5
    assert mark.receipts[0].nats_given_up == pytest.approx(depths.sum().item(), rel=1e-3)


def test_ensure_keeps_its_hands_off_constraints(model):
    class GrammarProcessor:
        def __call__(self, ids, scores):
            return scores

    plain = generate(model, do_sample=False)
    for constraint in (
        {"prefix_allowed_tokens_fn": lambda row, ids: list(range(1000))},
        {"logits_processor": [GrammarProcessor()]},
    ):
        with watermark(model, KEY, tokenizer=TOKENIZER, ensure=50) as mark:
            assert generate(model, do_sample=False, **constraint) == plain
        assert (bool(mark.receipts[0]), mark.receipts[0].moved) == (False, 0)


def test_what_ensure_cannot_do_is_refused(model):
    with pytest.raises(TokenizerError, match="pass tokenizer="):
        watermark(model, KEY, ensure=50)
    with pytest.raises(ValueError, match="ensure"):
        watermark(model, GREEN, tokenizer=TOKENIZER, ensure=50)
    watermark(model, KEY, tokenizer=TOKENIZER, ensure=50)
    with pytest.raises(UnmarkableError, match="beam search"):
        generate(model, num_beams=2)


def test_a_top_p_of_zero_is_greedy_decoding(model):
    with watermark(model, GREEN):
        assert generate(model, top_p=0.0) == generate(model, do_sample=False)
    with watermark(model, KEY), pytest.raises(UnmarkableError):
        generate(model, top_p=0.0)


def test_token_healing_mends_the_prompt_and_the_answer_is_marked(model):
    tokenizer = copy.deepcopy(TOKENIZER)
    tokenizer.bos_token = "<|im_start|>"
    prompt, heals = torch.tensor([[5, 6, 7, tokenizer.convert_tokens_to_ids("▁")]]), []
    tokenizer.add_tokens(["qq", "qqq"])
    prompt[0, -1] = tokenizer.convert_tokens_to_ids("qq")
    model.register_forward_hook(lambda *_: heals.append(1))
    with watermark(model, KEY) as mark:
        (ids,) = generate(model, prompt, token_healing=True, tokenizer=tokenizer)
    assert len(heals) == 81 and detect(KEY, ids).log10_p == mark.receipts[0].log10_p < -6


@pytest.mark.parametrize(
    "frames, options",
    [(80, {}), (80, {"return_dict_in_generate": True}), (120, {"return_timestamps": True})],
)
def test_whispers_receipts_are_of_the_words_that_it_returns(frames, options):
    name, end_of_text = "openai/whisper-tiny", 50257
    set_seed(0)
    sizes = {"encoder_layers": 0, "decoder_layers": 1, "decoder_attention_heads": 1}
    sizes["max_source_positions"] = 40
    whisper = WhisperForConditionalGeneration(
        WhisperConfig.from_pretrained(name, d_model=8, **sizes)
    )
    whisper.generation_config = GenerationConfig.from_pretrained(name)
    whisper.generation_config.suppress_tokens = range(50364 + 20, 51865)  # Most timestamps.
    sound, heard = torch.randn(2, 80, frames), torch.ones(2, frames)
    options = {"language": "en", "temperature": 1.0, "max_new_tokens": 20, **options}
    with watermark(whisper.eval(), KEY, tokenizer=name) as mark:
        output = whisper.generate(sound, attention_mask=heard, **options)
    for ids, receipt in zip(getattr(output, "sequences", output), mark.receipts, strict=True):
        words = ids[ids < end_of_text].tolist()
        assert (receipt.tokens, receipt.log10_p) == (len(words), detect(KEY, words).log10_p)
        assert len(words) > receipt.marked > len(words) / 2
