"""The pre-tokenizers that GGUF files name, against llama.cpp and `tokenizers`."""

import shlex
import subprocess

import pytest
import samples
import vocabularies
from driving import assert_same
from flipmark import _core
from ggufs import gguf_fields, llama_ids, write_gguf
from samples import ASCII, UNICODE, soup, split, then_bytes

# A line for each family. llama.cpp b9222 knows these names.
FAMILIES = """
gpt-2 phi-2 roberta-bpe jais trillion granite-docling exaone4 gigachat a.x-4.0 mellum jina-v2-code
mpt olmo modern-bert
smollm starcoder refact codeshell exaone minerva-7b command-r
glm4 llama3 llama-v3 llama-bpe falcon3 falcon-h1 lfm2 midm-2.0
chatglm-bpe dbrx smaug-bpe
qwen2 deepseek-r1-qwen f2llmv2
bailingmoe2 bailingmoe llada-moe stablelm2 hunyuan solar-open grok-2 megrez kormo
qwen35
tekken
gpt-4o llama4 kanana2 minimax-m2
tiny_aya
kimi-k2
deepseek-v3 hunyuan-dense joyai-llm
deepseek-llm
deepseek-coder
afmoe
falcon
bloom poro-chat gpt3-finnish
viking
seed-coder
exaone-moe
youtu
""".strip().splitlines()
NAMES = [
    pytest.param(name, marks=[pytest.mark.slow] * (place > 0))
    for line in FAMILIES
    for place, name in enumerate(line.split())
]
PARTS = [*ASCII, *"éßя世界の한²٣😀，。’\xa0\u3000"]
MARKS = "\u094d\u0e31\ufe0f"  # NFC, which llama.cpp leaves out, changes none of them.
TEXT = "".join(soup(1, 150, [p for p in PARTS if p not in "\0\x1c"] + [*MARKS], 60))


def without(characters):
    return TEXT.translate(dict.fromkeys(map(ord, characters)))


# Where llama.cpp only approximates a family, it is asked about the rest.
AGREED = {
    **dict.fromkeys(
        ["tekken", "gpt-4o", "llama4", "kanana2", "minimax-m2"], without(MARKS + "éßя")
    ),
    **dict.fromkeys(["deepseek-llm", "deepseek-coder"], without("\u3000")),
    **dict.fromkeys(["kimi-k2", "youtu"], without(MARKS).lower()),
    **dict.fromkeys(
        ["tiny_aya", "afmoe"],
        "".join(soup(2, 99, [*"ab!/'\n 世", "'s", "Word", "a 1234567 ", "a 10.", "a 1000,"], 60)),
    ),
}


@pytest.fixture(scope="module")
def crossing():
    return samples.crossing_every_cut([TEXT, AGREED["kimi-k2"], AGREED["afmoe"]])


@pytest.mark.parametrize("name", NAMES)
def test_a_name_splits_as_in_llama_cpp(driver, crossing, tmp_path, name):
    path = write_gguf(tmp_path / "a.gguf", **gguf_fields(crossing, name))
    text = AGREED.get(name, TEXT)
    assert driver.ids(path, [text]) == [llama_ids(path, text)]
    texts = [TEXT, *samples.PROSE]
    in_python = _core.Tokenizer(path.read_bytes())
    assert [in_python(text, True) for text in texts] == driver.ids_and_ends(path, texts)


@pytest.mark.parametrize(
    ("name", "patterns", "whole_words"),
    [
        ("deepseek-v3", vocabularies.DEEPSEEK3, False),
        ("kimi-k2", [vocabularies.KIMI], True),
        ("glm4", [vocabularies.LLAMA3], True),
        ("cohere2moe", vocabularies.COHERE, False),
        ("bailingmoe2", [vocabularies.LING], False),
        ("pixtral", [vocabularies.TEKKEN], True),
        ("gpt-4o", [vocabularies.O200K], True),
        ("bloom", [vocabularies.BLOOM], False),
        ("minicpm5", [r"\p{N}{1,3}", vocabularies.LLAMA3.replace("{1,3}", "+")], True),
        ("laguna", [r"[^\n]+|[\n]+", vocabularies.QWEN2], False),
    ],
)
def test_a_name_splits_as_its_original(
    driver, crossing, save, tmp_path, name, patterns, whole_words
):
    model = {**crossing["model"], "ignore_merges": whole_words}
    original = save(
        {**crossing, "model": model, "pre_tokenizer": then_bytes(*map(split, patterns))}
    )
    converted = write_gguf(tmp_path / "a.gguf", **gguf_fields(crossing, name))
    assert_same(driver, original, [TEXT, *soup(3, 99, ASCII + UNICODE)], converted)


@pytest.mark.parametrize(("model", "name"), [("gemma4", "gemma4"), ("gpt2", "sarvam-moe")])
def test_merges_in_the_style_of_sentencepiece(driver, save, tmp_path, model, name):
    merges = list(dict.fromkeys(map(tuple, samples.random_merges(1, "ab▁я"))))
    settings = samples.sentencepiece(merges, normalizer=samples.REPLACE)
    path = write_gguf(tmp_path / "a.gguf", **{**gguf_fields(settings, name), "model": model})
    text = "".join(soup(4, 50, [*"ab я世\n"]))
    assert_same(driver, save(settings), [text], path)
    assert driver.ids(path, [text]) == [llama_ids(path, text)]


def test_the_advice_for_an_old_file_mends_it(driver, crossing, tmp_path):
    fields = gguf_fields(crossing, "qwen2")
    del fields["pre"]
    advice = driver.refusal(write_gguf(tmp_path / "old.gguf", **fields))
    (command,) = (part for part in advice.split("'") if "old.gguf new.gguf" in part)
    subprocess.run(shlex.split(command.replace("NAME", "qwen2")), cwd=tmp_path, check=True)
    mended = tmp_path / "new.gguf"
    assert driver.ids(mended, [TEXT]) == [llama_ids(mended, TEXT)]


@pytest.mark.parametrize(
    "name", ["kimi-k2", "tiny_aya", "deepseek-v3", "deepseek-llm", "exaone-moe"]
)
def test_enormous_runs(driver, tmp_path, name):
    """Quadratic work would take minutes, and EXAONE's groups outgrow the stack of PCRE2's JIT."""
    path = write_gguf(tmp_path / "a.gguf", **gguf_fields(samples.byte_level([["x", "y"]]), name))
    units = ["a", "a ", " ", "7", "世", "\x01", "a\u0301"]
    texts = [unit * (300_000 // len(unit)) + end for unit in units for end in "1a"]
    done = driver.run("time", path, texts)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[2]) == len("".join(texts).encode())
