"""Signing keys in Python."""

import random
import struct

import numpy
import pytest
import torch
from fixed_secrets import settings_in, signing_key_text
from flipmark import Key, Sampler, Vocabulary, detect
from flipmark.transformers import watermark
from nacl.signing import VerifyKey
from slow_signatures import WORDS, messages_in, signed_form, words_of
from test_transformers import END, PAD, generate, tiny_model
from toy_tokenizer import CHAT_TOKENS, toy_tokenizer

KEY = Key.parse(signing_key_text(bytes(range(32))))
PUBLIC = KEY.public_half()
SPELLINGS = [f" {word}" for word in WORDS[::20]] + [",", " 12", ".\n\n", " **", "s"]
VOCABULARY = Vocabulary([spelling.encode() for spelling in SPELLINGS])


def write(signatures, seed=1):
    sampler, text = Sampler(KEY, vocabulary=VOCABULARY, seed=seed), ""
    while sampler.receipt().signatures < signatures:
        text += SPELLINGS[sampler.sample(numpy.zeros(len(SPELLINGS), numpy.float32))]
    return text


def test_the_halves(tmp_path):
    key = Key.generate(public=True)
    key.public_half().save(tmp_path / "my.key.pub")
    public = Key.load(tmp_path / "my.key.pub")
    assert (public.id, public.signs, public.is_public, key.is_public) == (key.id, True, True, False)
    assert "secret" not in public.export() and public.warning is None
    with pytest.raises(ValueError, match="only verifies"):
        Sampler(public, vocabulary=VOCABULARY)
    with pytest.raises(ValueError, match="no public half"):
        Key.generate(words=True).public_half()
    assert not detect(public, write(1))


def test_what_the_sampler_writes_is_what_the_format_says():
    text, public_key = write(1), bytes.fromhex(settings_in(PUBLIC.export())["public-key"])
    message, opener, _ = next(x for x in messages_in(public_key, text) if x[2] == len(text))
    (count,) = struct.unpack_from("<H", message)
    signed = text[words_of(text[:opener])[-count].start() : opener]
    VerifyKey(public_key).verify(b"flipmark link\n" + signed_form(signed).encode(), message[2:])
    (span,) = detect(PUBLIC, text).spans
    assert text[span.start : span.end] == signed.rstrip(" \n*")


def test_no_edit_ever_lands_in_a_span():
    text, chance = write(4), random.Random(1)
    result = detect(PUBLIC, text, evidence=True)
    assert result.scheme == "signature" and "unproven" in result.explanation
    signed = {signed_form(text[span.start : span.end]) for span in result.spans}
    assert len(signed) == 4
    found = 0
    for _ in range(100):
        start, other = chance.randrange(len(text)), chance.randrange(len(text))
        added = chance.choice(["", "9", "!", "x", " not ", "\u200b", text[other : other + 900]])
        forged = text[:start] + added + text[start + chance.randrange(3) :]
        proven = {signed_form(forged[x.start : x.end]) for x in detect(PUBLIC, forged).spans}
        assert proven <= signed
        found += len(proven)
    assert 200 < found < 350


def test_transformers_signs():
    torch.set_num_threads(1)
    model, tokenizer = tiny_model(0), toy_tokenizer()
    model.generation_config.suppress_tokens = [PAD, END, *CHAT_TOKENS, *range(992, 1000)]
    with pytest.raises(ValueError, match="only verifies"):
        watermark(model, PUBLIC, tokenizer=tokenizer)
    with watermark(model, KEY, tokenizer=tokenizer) as mark:
        (ids,) = generate(model, max_new_tokens=900)
    spans = detect(PUBLIC, tokenizer.decode(ids, skip_special_tokens=True)).spans
    assert len(spans) == mark.receipts[0].signatures > 0
