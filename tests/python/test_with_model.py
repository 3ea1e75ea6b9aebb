"""`flipmark.detect(..., model=)`."""

import flipmark
import pytest
import torch
import transformers
from flipmark.transformers import watermark
from seeded_inputs import HUB_NAME, fixed_key

PROMPT = "Invent a strange animal, and describe it."


@pytest.fixture(scope="module")
def model():
    return transformers.AutoModelForCausalLM.from_pretrained(HUB_NAME, dtype=torch.float32)


@pytest.fixture(scope="module")
def tiny():
    torch.manual_seed(0)
    shape = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    config = transformers.LlamaConfig(vocab_size=49152, max_position_embeddings=700, **shape)
    return transformers.LlamaForCausalLM(config).eval()


def test_a_model_adds_evidence_and_the_prompt_adds_more(model, tokenizer, text_key):
    chat = [{"role": "user", "content": PROMPT}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    transformers.set_seed(1)
    with watermark(model, text_key):
        ids = model.generate(**inputs, do_sample=True, temperature=0.7, max_new_tokens=80)
    before = inputs["input_ids"][0]
    text = tokenizer.decode(ids[0, len(before) :], skip_special_tokens=True)

    neutral = flipmark.detect(text_key, text, model=model)
    prompted = flipmark.detect(text_key, text, model=model, prompt=PROMPT)
    assert prompted.log10_p < neutral.log10_p < flipmark.detect(text_key, text).log10_p
    assert prompted.verdict == "marked"
    assert flipmark.detect(text_key, text, model=model, prompt=before) == prompted
    assert not flipmark.detect(text_key, PROMPT * 3, model=model)


def test_a_model_helps_a_word_key_too(model, tokenizer):
    key = fixed_key(words=True)
    chat = [{"role": "user", "content": PROMPT}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    transformers.set_seed(1)
    with watermark(model, key):
        ids = model.generate(**inputs, do_sample=True, temperature=0.9, max_new_tokens=45)
    text = tokenizer.decode(ids[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    helped = flipmark.detect(key, text, model=model, prompt=PROMPT)
    assert helped.log10_p < flipmark.detect(key, text).log10_p


def test_a_ring_reads_a_long_text_once_in_windows(tiny, tokenizer, text_key):
    seen = []
    hook = tiny.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].shape[1]))
    ids = list(range(100, 1600))
    flipmark.detect(text_key, ids, model=tiny, tokenizer=tokenizer, prompt=[1])
    alone, seen[:] = sum(seen), []
    ring = [text_key, fixed_key(scheme="gumbel", tokenizer=HUB_NAME), fixed_key(scheme="unigram")]
    assert flipmark.detect(ring, ids, model=tiny, tokenizer=tokenizer, prompt=[1]).tokens == 1500
    hook.remove()
    assert 1499 <= sum(seen) == alone < 2100
    assert max(seen) <= 256


def test_what_cannot_help_is_refused(tiny, tokenizer, text_key):
    with pytest.raises(flipmark.TokenizerError, match="19a457ce406a02d8"):
        flipmark.detect(
            fixed_key(tokenizer="openai-community/gpt2"), [1], model=tiny, tokenizer=tokenizer
        )
    with pytest.raises(flipmark.TokenizerError, match="names no tokenizer"):
        flipmark.detect(text_key, [1], model=tiny)
    with pytest.raises(TypeError, match="AutoModelForCausalLM"):
        flipmark.detect(text_key, [1], model=HUB_NAME)
    with pytest.raises(ValueError, match="pass model= too"):
        flipmark.detect(text_key, [1], prompt="Why?")


def test_the_model_s_own_error_comes_through(tiny, tokenizer, text_key):
    def fail(*_):
        raise MemoryError("no room on the device")

    with tiny.register_forward_pre_hook(fail), pytest.raises(MemoryError, match="no room"):
        flipmark.detect(text_key, list(range(20)), model=tiny, tokenizer=tokenizer)
