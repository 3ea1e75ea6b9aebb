"""tokenizer.json and GGUF files: as people have them, and damaged."""

import json
import os
import struct
from pathlib import Path

import blake3
import pytest
import samples
import vocabularies
from driving import assert_same
from ggufs import gguf_fields, write_gguf
from samples import byte_level, sentencepiece, split, then_bytes

PROBE = json.loads((Path(__file__).parents[1] / "vectors.json").read_text("utf-8"))["probe"]
SMALL = byte_level([["a", "b"], ["ab", "Ġ"], ['"', "\\"]])


def fingerprint(ids):
    secret = bytes(32)
    for end in range(len(ids), len(ids) - 48, -8):
        secret = blake3.blake3(struct.pack("<9I", 4, *ids[end - 8 : end]), key=secret).digest()
    return secret[:8].hex()


@pytest.mark.parametrize(
    ("name", "pre", "known_fingerprint"),
    [
        ("smollm2", None, "5514bb5273285a24"),
        ("gpt2", "gpt-2", "19a457ce406a02d8"),
        ("llama3", "llama-bpe", "680da991ea3fa6d6"),
        ("qwen2", "qwen2", "0f81db3c03080a30"),
    ],
)
def test_both_kinds_of_file_agree(driver, gguf_model, tmp_path, name, pre, known_fingerprint):
    path, converted = vocabularies.path_of(name), gguf_model
    if pre:
        fields = gguf_fields(json.loads(path.read_bytes()), pre)
        converted = write_gguf(tmp_path / "model.gguf", **fields)
    texts = [PROBE, *samples.mixed_texts()]
    found = driver.ids_and_ends(converted, texts)
    assert found == driver.ids_and_ends(path, texts)
    assert fingerprint(found[0][0]) == known_fingerprint
    assert driver.vocabulary(converted) == driver.vocabulary(path)


@pytest.mark.parametrize("prefix", [True, False])
def test_sentencepiece_gguf(driver, save, tmp_path, prefix):
    tokens, scores, types = map(list, zip(*vocabularies.mistral_pieces(), strict=True))
    fields = {"tokens": tokens, "scores": scores, "token_type": types, "add_space_prefix": prefix}
    converted = write_gguf(tmp_path / "model.gguf", model="llama", **fields)
    settings = json.loads(vocabularies.path_of("mistral").read_bytes())
    settings.update(pre_tokenizer=None, normalizer=samples.LEGACY if prefix else samples.REPLACE)
    assert_same(driver, save(settings), samples.mixed_texts(), converted)


def test_json_however_it_was_saved(driver, save, tmp_path):
    texts = ['ab "\\ abab', "é"]
    wanted = driver.ids(save(SMALL), texts)
    pretty = json.dumps(SMALL, indent="\t", ensure_ascii=False, sort_keys=True)
    (tmp_path / "tokenizer.json").write_bytes(pretty.replace("\n", "\r\n").encode("utf-8-sig"))
    assert driver.ids(tmp_path, texts) == wanted
    lines = {**SMALL["model"], "merges": [" ".join(pair) for pair in SMALL["model"]["merges"]]}
    assert driver.ids(save({**SMALL, "model": lines}), texts) == wanted
    limits = {"truncation": {"max_length": 1}, "padding": {"strategy": {"Fixed": 99}}}
    assert driver.ids(save({**SMALL, **limits}), texts) == wanted


def test_escaped_pairs_of_surrogates(driver, save):
    tokens = [*sentencepiece()["model"]["vocab"], "😀"]
    settings = samples.settings_of(tokens, [["😀", "😀"]], {"byte_fallback": True})
    assert_same(driver, save({**settings, "normalizer": samples.LEGACY}), ["😀😀😀"])


def with_model(**changes):
    return {**SMALL, "model": {**SMALL["model"], **changes}}


def with_split(*arguments):
    return {**SMALL, "pre_tokenizer": then_bytes(split(*arguments))}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (with_model(type="WordPiece"), "model 'WordPiece' is not supported"),
        (with_model(type="Unigram", vocab=[["a", 0.0]]), "model 'Unigram' is not supported"),
        (with_model(dropout=0.1), "'dropout' is not supported"),
        (with_model(end_of_word_suffix="</w>"), "'end_of_word_suffix' is not supported"),
        (with_model(vocab={"a": 0}, merges=[], unk_token="a"), "lacks bytes"),
        (with_model(vocab={"a": 0, "b": 0}), "two tokens have the id 0"),
        (with_model(vocab={"a": 2**40}), "a token id above"),
        (with_model(vocab={"a": -1}), "damaged"),
        (with_model(merges=[["b", "a"]]), "the merge of 'b' and 'a'"),
        (with_model(merges=["ab"]), "no pair"),
        (with_model(merges=None), "lacks tokens or merges"),
        ({**SMALL, "normalizer": {"type": "NFKC"}}, "normalizer 'NFKC' is not supported"),
        ({**SMALL, "normalizer": {"type": "\x1b[2J"}}, "normalizer '?[2J'"),
        ({**SMALL, "normalizer": samples.PREPEND}, "'Prepend'"),
        ({**SMALL, "pre_tokenizer": {"type": "Whitespace"}}, "'Whitespace' is not supported"),
        ({**SMALL, "pre_tokenizer": None}, "neither ByteLevel nor"),
        ({**SMALL, "added_tokens": [{"content": "x", "single_word": True}]}, "single_word"),
        ({**SMALL, "added_tokens": [{"content": "x", "rstrip": True}, {"content": " "}]}, "rstrip"),
        (with_split("a", "Contiguous"), "'Contiguous' is not supported"),
        (with_split("a", "Removed", True), "'Removed' is not supported"),
        (with_split(r"\p{Han}+"), r"'\p{Han}+' in the split pattern"),
        (with_split(r"\p{N}{1,3}+"), "'}+' in the split pattern"),
        (with_split(r"[a-z&&[^b]]"), "'&&[^b]]' in the split pattern"),
        (with_split(r"\w+"), "in the split pattern"),
        (with_split("a*"), "the split pattern 'a*'"),
        (with_split("(a"), "the split pattern '(a'"),
        (sentencepiece([["<0x80>", "a"]], normalizer=samples.LEGACY), "byte-fallback tokens"),
        ({"tokenizer_class": "GPT2Tokenizer"}, "it is no tokenizer.json"),
        ([1, 2], "neither a tokenizer.json"),
    ],
)
def test_json_is_refused_by_name(driver, save, settings, cause):
    assert cause in driver.refusal(save(settings))


def test_a_pattern_that_would_never_finish(driver, save):
    done = driver.run("ids", save(with_split("(?:a+)+[bc]")), ["a" * 100])
    assert done.returncode == 2 and b"too much work" in done.stderr


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pre": "chameleon"}, "pre-tokenizer 'chameleon' is not supported"),
        ({"pre": "default"}, "names no pre-tokenizer"),
        ({"pre": None}, "names no pre-tokenizer"),
        ({"model": "bert"}, "model 'bert' is not supported"),
        ({"tokens": None}, "holds no vocabulary"),
        ({"merges": None}, "no merges"),
        ({"tokens": [1, 2]}, "tokenizer.ggml.tokens has the wrong type"),
        ({"token_type": [1]}, "differ in number"),
        ({"model": "llama"}, "differ in number"),
        ({"model": "llama", "scores": [0.0] * 259}, "in what order"),
        ({"model": "llama", "remove_extra_whitespaces": True}, "normalizer"),
    ],
)
def test_gguf_is_refused_by_name(driver, tmp_path, changes, cause):
    fields = {**gguf_fields(SMALL, "gpt-2"), **changes}
    path = write_gguf(tmp_path / "a.gguf", **{k: v for k, v in fields.items() if v is not None})
    assert cause in driver.refusal(path)


def test_files_that_are_cut_short(driver, save, tmp_path):
    for path in save(SMALL), write_gguf(tmp_path / "a.gguf", **gguf_fields(SMALL, "gpt-2")):
        assert driver.vocabulary(path) == 259
        size = path.stat().st_size
        for length in [*range(size - 1, size - 60, -1), *range(size - 60, 4, -53), 4, 0]:
            os.truncate(path, length)
            assert "fetch it again" in driver.refusal(path)


def test_paths_that_hold_no_tokenizer(driver, tmp_path):
    assert f"{tmp_path}/tokenizer.json': it does not exist" in driver.refusal(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in driver.refusal(tmp_path / "pipe")
    (tmp_path / "wide.json").write_text(json.dumps(SMALL), encoding="utf-16")
    assert "in UTF-8" in driver.refusal(tmp_path / "wide.json")
