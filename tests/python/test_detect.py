import json
import math
import pickle
import random
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flipmark
import numpy
import pytest
import torch
from flipmark import detect, detect_many
from seeded_inputs import HUB_NAME, PROSE, SCHEMES, fixed_key, write, write_text

KEY = fixed_key()
IDS = write(KEY).tokens


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        numpy.array,
        torch.tensor,
        lambda ids: numpy.array(ids, numpy.uint16),
        lambda ids: numpy.array(ids, ">i8"),
        lambda ids: numpy.array(ids, numpy.int32).repeat(2)[::2],
        lambda ids: list(numpy.array(ids)),
    ],
)
def test_ids_come_in_any_container(convert):
    assert detect(KEY, convert(IDS)) == detect(KEY, IDS)


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (b"some text", TypeError, "decode"),
        (Path("essay.txt"), TypeError, "read"),
        (None, TypeError, "NoneType"),
        ({"input_ids": IDS}, TypeError, "dict"),
        ([1.5, 2], TypeError, "integer"),
        (["one text", "another"], TypeError, "detect_many"),
        (torch.tensor([IDS]), ValueError, "one row"),
        ([1, -100], ValueError, "number 1"),
        (numpy.array([1, 2**32 + 5]), ValueError, "number 1"),
        (numpy.array([1, -1], numpy.int32), ValueError, "number 1"),
        ([1, 2**24], ValueError, "16777216"),
        ("text", ValueError, "names no tokenizer"),
    ],
)
def test_bad_content_is_named(content, error, cause):
    with pytest.raises(error, match=cause):
        detect(KEY, content)


@pytest.mark.parametrize("alpha", [0, 1, -0.1, math.nan])
def test_alpha_must_be_a_rate(alpha):
    with pytest.raises(ValueError, match="alpha"):
        detect(KEY, IDS, alpha)


@pytest.mark.parametrize("count", [0, 1, 4])
def test_short_texts_are_too_short(count):
    result = detect(KEY, IDS[:count])
    assert (result.verdict, result.p_value, bool(result)) == ("too-short", 1, False)


def test_a_ring_names_its_key_and_pays_for_the_others():
    ring = [fixed_key(number, **settings) for number, settings in enumerate(SCHEMES.values())]
    for key in ring:
        ids = write(key, 500).tokens
        alone, among = detect(key, ids), detect(ring, ids)
        assert (among.verdict, among.key, among.scheme) == ("marked", key.id, key.scheme)
        assert among.log10_p == pytest.approx(alone.log10_p + math.log10(len(ring)))
    with pytest.raises(ValueError, match="empty"):
        detect([], IDS)
    with pytest.raises(TypeError, match="Key.load"):
        detect("my.key", IDS)


def test_a_key_is_tried_on_the_same_forms_in_a_ring_as_alone(tokenizer):
    ring = [fixed_key(number, tokenizer=HUB_NAME) for number in range(8)]
    texts = [write_text(key, tokenizer, seed=number) for number, key in enumerate(ring[:2])]
    for seed in range(200):
        words = random.Random(seed).choices(PROSE.split(), k=4000 if seed % 10 == 0 else 150)
        texts.append(textwrap.fill(" ".join(words), 400 if seed % 10 == 0 else 72))
    texts += [texts[12] + "\n\n" + textwrap.fill(marked, 60) for marked in texts[:2]]
    for text in texts:
        alone = min(detect(key, text).log10_p for key in ring)
        assert detect(ring, text).log10_p == pytest.approx(min(alone + math.log10(8), 0))


def test_each_call_gets_its_own_settings():
    assert detect(KEY, IDS).log10_p > detect(KEY, IDS, whole=True).log10_p
    assert not detect(KEY, IDS, alpha=1e-300)
    assert detect(KEY, IDS).alpha == 1e-6


def test_threads_may_share_a_key(text_key, tokenizer):
    contents = [write_text(text_key, tokenizer, 30), PROSE, "", IDS, IDS[:50]] * 20
    expected = [detect(text_key, content) for content in contents]
    assert detect_many(text_key, contents, threads=3) == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda content: detect(text_key, content), contents)) == expected


def test_detect_many_names_a_bad_item():
    with pytest.raises(ValueError, match="in item 2"):
        detect_many(KEY, [IDS, IDS, [-1]])
    with pytest.raises(TypeError, match="several"):
        detect_many(KEY, "one text")
    assert detect_many(KEY, []) == []


def test_padding_is_not_evidence():
    batch = torch.tensor([IDS, [0] * 150 + IDS[:50]])
    mask = torch.tensor([[1] * 200, [0] * 150 + [1] * 50])
    assert detect_many(KEY, batch, attention_mask=mask) == [detect(KEY, IDS), detect(KEY, IDS[:50])]


def test_spans_count_characters(text_key, tokenizer):
    parts = [
        write_text(key, tokenizer, seed=seed) for seed, key in enumerate([None, text_key, None])
    ]
    text = "Привет, 世界 🙂." * 40 + "".join(parts)
    encoding = tokenizer(text, return_offsets_mapping=True)
    (in_text,), (in_ids,) = detect(text_key, text).spans, detect(text_key, encoding.input_ids).spans
    assert in_text.start == encoding.offset_mapping[in_ids.start - 1][1]
    assert in_text.end == encoding.offset_mapping[in_ids.end - 1][1]
    assert parts[1][80:-80] in text[in_text.start : in_text.end]


@pytest.mark.parametrize(
    "save", [lambda t: "\ufeff" + t + "\r\n", str.strip, lambda t: t.replace(" ", " \u200b")]
)
def test_saved_and_disguised_text_is_found(text_key, tokenizer, save):
    assert detect(text_key, save(write_text(text_key, tokenizer)))


def test_decomposed_text_is_read_as_unicode_composes_it(text_key, tokenizer):
    letters = [chr(code) for code in range(0xC0, 0xD7A4)]
    words = [
        f" {letter}"
        for letter in letters
        if unicodedata.is_normalized("NFC", letter) and not unicodedata.is_normalized("NFD", letter)
    ]
    # A token is drawn after each letter, so any letter read wrongly changes the score.
    sampler, text = flipmark.Sampler(text_key, seed=0), ""
    endings = tokenizer(" a the of and to in is that it was for on").input_ids
    for word in words[:1000] + words[1000::40]:
        for token in tokenizer(word).input_ids:
            sampler.accept(token)
        text += word + tokenizer.decode(sampler.sample(numpy.zeros(len(endings), "f"), endings))
    composed, decomposed = (
        detect(text_key, unicodedata.normalize(f, text)) for f in ("NFC", "NFD")
    )
    assert decomposed and decomposed.cleaned
    assert decomposed.log10_p == pytest.approx(composed.log10_p + math.log10(2))


def test_a_notebook_gets_coloured_spans_and_no_markup_from_the_text(text_key, tokenizer):
    text = (
        "<script>alert(1)</script> "
        + write_text(None, tokenizer, 6000)
        + write_text(text_key, tokenizer)
    )
    result = detect(text_key, text)
    page, (span,) = result._repr_html_(), result.spans
    assert f">{text[span.start : span.end]}</mark>" in page
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert "characters not shown" in page and len(page) < 25_000
    assert "script" not in repr(result)
    assert "[tokens " in detect(KEY, IDS)._repr_html_()


def test_results_are_plain_data():
    result = detect(KEY, IDS)
    assert pickle.loads(pickle.dumps(result)) == result
    assert "not mean that a person" in detect(KEY, range(99)).explanation
    assert json.loads(json.dumps(result.to_dict()))["spans"][0]["end"] == result.spans[0].end
