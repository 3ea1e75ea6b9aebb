"""A key's `splitting` tells splitters apart, and never two copies of one model."""

import json
import re
import unicodedata

import pytest
import samples
import vocabularies
from flipmark import Key, TokenizerError, detect
from flipmark._library_encoder import LibraryEncoder
from flipmark._tokenizer import open_encoder
from ggufs import gguf_fields, llama_ids, write_gguf
from test_families import FAMILIES


def line_of(key, name):
    return re.search(f"^{name} = (.*)$", key.export(), re.MULTILINE)[1]


def splitting_of(path):
    return line_of(Key.generate(tokenizer=path), "splitting")


def check(key, encode):
    key._handle.check_tokenizer(encode)


@pytest.fixture(scope="module")
def probe(gguf_model):
    asked, encode = [], open_encoder(gguf_model)
    check(Key.generate(tokenizer=gguf_model), lambda *call: asked.append(call[0]) or encode(*call))
    assert unicodedata.is_normalized("NFC", asked[-1])
    return asked[-1]


def test_qwen_2_is_not_taken_for_qwen_3_5(save, tmp_path):
    older = vocabularies.path_of("qwen2")
    settings = json.loads(older.read_bytes())
    newer = write_gguf(tmp_path / "a.gguf", **gguf_fields(settings, "qwen35"))
    keys = [Key.generate(tokenizer=path) for path in (older, newer)]
    assert line_of(keys[0], "fingerprint") == line_of(keys[1], "fingerprint")
    for key, other in zip(keys, (newer, older), strict=True):
        with pytest.raises(TokenizerError, match="splitting"):
            detect(key, "a text", tokenizer=other)
    assert detect(keys, "a text").verdict != "marked"  # In a ring, each has its own.
    stored = Key.parse(re.sub("splitting = .*\n", "", keys[0].export()))
    assert detect(stored, "a text", tokenizer=newer).tokens == 2


@pytest.mark.parametrize(
    ("name", "pre", "known"),
    [
        ("smollm2", None, "960a924c6945c02d"),
        ("gpt2", "gpt-2", "b65086762cce82c6"),
        pytest.param("llama3", "llama-bpe", "df8d298017ed9c7c", marks=pytest.mark.slow),
        ("qwen2", "qwen2", "73c8726dabb04f1f"),
        pytest.param("llama4", "llama4", "9d5605fed41d0a9e", marks=pytest.mark.slow),
        pytest.param("tekken", "tekken", "68fe19c6dc673b69", marks=pytest.mark.slow),
    ],
)
def test_every_copy_of_a_model_agrees(gguf_model, probe, tmp_path, name, pre, known):
    original, converted = vocabularies.path_of(name), gguf_model
    if pre:
        fields = gguf_fields(json.loads(original.read_bytes()), pre)
        converted = write_gguf(tmp_path / "a.gguf", **fields)
    assert splitting_of(original) == splitting_of(converted) == known
    ids = open_encoder(original)(probe, False)[0]
    assert ids == llama_ids(converted, probe)
    assert ids == LibraryEncoder.parse(original.read_text("utf-8"))(probe, False)[0]


def test_what_comes_before_a_text_does_not_count(probe, tmp_path):
    tokens, scores, types = map(list, zip(*vocabularies.mistral_pieces(), strict=True))
    fields = {"model": "llama", "tokens": tokens, "scores": scores, "token_type": types}
    original = vocabularies.path_of("mistral")
    key = Key.generate(tokenizer=original)
    for prefix in True, False:
        path = write_gguf(tmp_path / f"{prefix}.gguf", **fields, add_space_prefix=prefix)
        check(key, open_encoder(path))
        assert open_encoder(path)(probe, False)[0] == llama_ids(path, probe)
    check(key, lambda text, _: ([1, *open_encoder(original)(text, False)[0]], []))


def test_families_differ_but_llama_cpp_agrees_with_each(driver, probe, tmp_path):
    settings, names_by_ids = samples.crossing_every_cut([probe]), {}
    for name in (line.split()[0] for line in FAMILIES):
        path = write_gguf(tmp_path / f"{name}.gguf", **gguf_fields(settings, name))
        assert driver.ids(path, [probe]) == [llama_ids(path, probe)], name
        names_by_ids.setdefault(splitting_of(path), []).append(name)
    same_pattern = [["gpt-2", "mpt"], ["glm4", "chatglm-bpe"], ["qwen2", "bailingmoe2"]]
    assert [names for names in names_by_ids.values() if len(names) > 1] == same_pattern


def test_a_tokenizer_of_whole_words_still_makes_a_key(save):
    model = {"type": "WordLevel", "vocab": {"?": 0, "the": 1}, "unk_token": "?"}
    assert splitting_of(save({"model": model, "pre_tokenizer": {"type": "Whitespace"}}))
