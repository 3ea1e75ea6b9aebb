"""Each token's bytes, against the tokenizer's own decoding."""

import random

import pytest
from flipmark import TokenizerError
from flipmark._spellings import spellings_of
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoTokenizer, ByT5Tokenizer

TEXT = "The harbour lights burned all night Привет 世界鬱 naïve 🦩 unaffordable ferries"


def trained(model, trainer, pre_tokenizer, decoder):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizer, decoder
    options = {"vocab_size": 70, "special_tokens": ["<unk>"], "show_progress": False}
    tokenizer.train_from_iterator([TEXT], trainer(**options))
    return tokenizer


def with_byte_fallback():
    names = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256)), *"▁ehtĠ", "he", "▁t"]
    vocabulary = {name: token for token, name in enumerate(names)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("h", "e"), ("▁", "t")], byte_fallback=True))
    tokenizer.normalizer = normalizers.Replace(" ", "▁")
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    return tokenizer


FAMILIES = {
    "byte fallback": with_byte_fallback,
    "bytes": ByT5Tokenizer,
    "WordPiece": lambda: trained(
        models.WordPiece(unk_token="<unk>"),
        trainers.WordPieceTrainer,
        pre_tokenizers.Whitespace(),
        decoders.WordPiece(),
    ),
    "Unigram": lambda: trained(
        models.Unigram(),
        lambda **options: trainers.UnigramTrainer(unk_token="<unk>", **options),
        pre_tokenizers.Metaspace(),
        decoders.Metaspace(),
    ),
    "word suffixes": lambda: trained(
        models.BPE(end_of_word_suffix="</w>"),
        lambda **options: trainers.BpeTrainer(end_of_word_suffix="</w>", **options),
        pre_tokenizers.Whitespace(),
        decoders.BPEDecoder(),
    ),
}


def spelled(spellings, ids):
    return b"".join(spellings.tokens[token] for token in ids if token not in spellings.controls)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_spells_its_text(family):
    tokenizer = FAMILIES[family]()
    encoded = tokenizer.encode(TEXT)
    assert (
        spelled(spellings_of(tokenizer), getattr(encoded, "ids", encoded)).strip() == TEXT.encode()
    )


def test_byte_level_tokens_in_any_order_spell_what_is_decoded(tokenizer):
    spellings, choice = spellings_of(tokenizer), random.Random(0)
    assert spelled(spellings, tokenizer.encode(TEXT)) == TEXT.encode()
    ids = choice.sample(range(len(tokenizer)), len(tokenizer)) + choice.choices(range(300), k=9000)
    decoded = tokenizer.decode(ids, skip_special_tokens=True)
    assert spelled(spellings, ids).decode(errors="replace") == decoded


def test_special_tokens_are_controls_but_other_added_tokens_are_text():
    tokenizer = with_byte_fallback()
    tokenizer.add_special_tokens(["<|turn|>"])
    tokenizer.add_tokens(["</think>"])
    turn = tokenizer.token_to_id("<|turn|>")
    tokens, controls = spellings_of(tokenizer)
    assert tokens[turn:] == [b"<|turn|>", b"</think>"]
    assert controls == {turn}


def test_a_reader_gets_no_timestamps_from_whisper():
    tokenizer = AutoTokenizer.from_pretrained("openai/whisper-tiny")
    ids = tokenizer.encode("<|0.00|> The ferry left.<|2.48|>")
    assert len(ids) > 7 and spelled(spellings_of(tokenizer), ids) == b" The ferry left."


def test_a_decoder_that_joins_tokens_in_its_own_way_is_refused():
    tokenizer = with_byte_fallback()
    tokenizer.decoder = decoders.Sequence([tokenizer.decoder, decoders.Replace("aff", "x")])
    with pytest.raises(TokenizerError, match="do not spell what it decodes"):
        spellings_of(tokenizer)
