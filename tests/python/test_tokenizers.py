import json
import shutil
from pathlib import Path

import pytest
from flipmark import Key, TokenizerError, _core, detect
from flipmark._library_encoder import LibraryEncoder
from flipmark._tokenizer import open_encoder
from huggingface_hub import hf_hub_download
from seeded_inputs import HUB_NAME, PROSE, with_own_pattern, write_text
from tokenizers import Tokenizer

GPT2 = "openai-community/gpt2"


@pytest.fixture(scope="module")
def tokenizer_file():
    return Path(hf_hub_download(HUB_NAME, "tokenizer.json"))


@pytest.fixture(scope="module")
def text(text_key, tokenizer):
    return PROSE + "<|im_end|> 2024 café \x04" + write_text(text_key, tokenizer) + " 世界 " + PROSE


def test_every_source_gives_one_result(text_key, text, tokenizer, tokenizer_file, tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_bytes(b"\xef\xbb\xbf" + tokenizer_file.read_bytes())
    expected = detect(text_key, text)
    assert expected
    for source in (tokenizer_file, tokenizer_file.parent, saved, tokenizer):
        assert detect(text_key, text, tokenizer=source) == expected


def test_a_live_tokenizers_settings_are_ignored_and_kept(text_key, text, tokenizer_file):
    from tokenizers.processors import ByteLevel, Sequence, TemplateProcessing

    live = Tokenizer.from_file(str(tokenizer_file))
    live.enable_truncation(20)
    live.enable_padding(length=500)
    start = TemplateProcessing(single="<|im_start|> $A", special_tokens=[("<|im_start|>", 1)])
    live.post_processor = Sequence([ByteLevel(trim_offsets=True), start])
    before = live.to_str()
    assert detect(text_key, text, tokenizer=live) == detect(text_key, text)
    assert (live.to_str(), live.encode_special_tokens) == (before, False)


def test_a_special_tokens_spelling_is_plain_text(text_key):
    assert detect(text_key, "<|im_end|>", whole=True).tokens > 1
    assert detect(text_key, "", whole=True).tokens == 0


def test_the_wrong_tokenizer_is_an_error_with_both_fingerprints(text_key):
    with pytest.raises(TokenizerError, match="19a457ce406a02d8.*5514bb5273285a24"):
        detect(text_key, PROSE, tokenizer=GPT2)


def test_a_key_finds_its_tokenizer_from_any_folder(tokenizer_file, tmp_path, monkeypatch):
    shutil.copy(tokenizer_file, tmp_path / "tokenizer.json")
    monkeypatch.chdir(tmp_path)
    Key.generate(tokenizer="tokenizer.json").save("my.key")
    monkeypatch.chdir("/")
    assert detect(Key.load(tmp_path / "my.key"), PROSE).verdict == "no-evidence"
    shutil.copy(hf_hub_download(GPT2, "tokenizer.json"), tmp_path / "tokenizer.json")
    with pytest.raises(TokenizerError, match="fingerprint"):
        detect(Key.load(tmp_path / "my.key"), PROSE)


def test_a_key_may_name_a_gguf_file(text_key, text, gguf_model, tmp_path):
    key = Key.parse(text_key.export().replace(HUB_NAME, str(gguf_model)))
    assert detect(key, text) == detect(text_key, text)
    with open(gguf_model, "rb") as file:
        (tmp_path / "cut.gguf").write_bytes(file.read(9999))
    with pytest.raises(TokenizerError, match="cut.gguf.*cut short"):
        detect(key, text, tokenizer=tmp_path / "cut.gguf")


def test_a_pattern_of_its_own_goes_through_tokenizers(text_key, text, tokenizer_file, tmp_path):
    respelled = with_own_pattern(tokenizer_file, tmp_path)
    assert isinstance(open_encoder(respelled), LibraryEncoder)
    assert isinstance(open_encoder(tokenizer_file), _core.Tokenizer)
    assert detect(text_key, text, tokenizer=respelled) == detect(text_key, text)


def test_both_encoders_know_the_same_tokens(tokenizer_file):
    library = Tokenizer.from_file(str(tokenizer_file))
    library.add_tokens(["</think>"])
    ours, theirs = _core.Tokenizer(library.to_str()), LibraryEncoder.parse(library.to_str())
    spellings = ["</think>", "</think", "<|im_end|>", "Ġthe", " the", ""]
    assert list(map(ours.token_id, spellings)) == list(map(theirs.token_id, spellings))
    assert ours.token_id("</think>") == ours.vocabulary() - 1 == theirs.vocabulary() - 1


@pytest.mark.parametrize(
    "contents",
    [
        "{" + '"a":[' * 9999,
        '{"model": {"vocab": {"\\ud800": 0, "a": 1}, "merges": []}}',
        '{"model": {"vocab": {"a": 1%s}, "merges": []}}' % ("0" * 400),
        '{"model": {"vocab": {"a": NaN}, "merges": []}}',
    ],
    ids=["deep", "surrogate", "huge", "nan"],
)
def test_json_that_only_python_reads_is_refused(contents):
    bytewise = '{"pre_tokenizer": {"type": "ByteLevel"}, ' + contents[1:]
    with pytest.raises(TokenizerError, match="damaged"):
        _core.Tokenizer(bytewise)


def test_what_is_no_tokenizer_is_named(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"vocab_size": 5}))
    for source, cause in [
        (tmp_path, "does not exist"),
        ("absent.json", "does not exist"),
        (tmp_path / "config.json", "is no tokenizer.json"),
        ("not a hub name", "hub"),
        (42, "int"),
    ]:
        with pytest.raises(TokenizerError, match=cause):
            Key.generate(tokenizer=source)
