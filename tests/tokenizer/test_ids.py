"""Ids and ends equal those of `tokenizers`."""

import itertools
import json
import random
import resource
import unicodedata

import pytest
import samples
import vocabularies
from driving import assert_same, expected
from samples import ASCII, UNICODE, byte_level, sentencepiece, soup, split, then_bytes
from tokenizers import Tokenizer, pre_tokenizers

DIGITS = {"type": "Digits", "individual_digits": True}
PATTERNS = ["GPT2", "LLAMA3", "QWEN2", "QWEN35", "TEKKEN", "O200K"]
HAN = [*"世々〇⺀、\U00016ff0"]  # Letters, a number, a symbol, a stop that is not Han, and a mark.
EVERY_CHARACTER = "".join(
    chr(code) for code in [*range(0xD800), *range(0xE000, 0x20100), *range(0xE0000, 0xE0200)]
)


@pytest.mark.parametrize("name", vocabularies.NAMES)
def test_real_vocabularies(driver, name):
    # SmolLM2 drops some control characters, and `tokenizers` then misplaces the ends.
    assert_same(driver, vocabularies.path_of(name), samples.mixed_texts(), ends=name != "smollm2")


def test_bytes_without_a_token_are_dropped(driver):
    path = vocabularies.path_of("smollm2")
    texts = ["a\x04b", " \x04\x04!!", "\x04", "!\x04" * 200, "\x04" * 200]
    assert_same(driver, path, [*texts, *soup(5, 200, [*"\x04!. a"], 400)], ends=False)
    assert [ends for _, ends in driver.ids_and_ends(path, texts[:3])] == [[1, 3], [4, 5], []]
    assert_same(driver, path, samples.PROSE)


def with_a_token_for_each_word(pre_tokenizer, texts):
    """Under it, any wrong cut changes the ids."""
    oracle = Tokenizer.from_str(json.dumps(byte_level(pre_tokenizer=pre_tokenizer))).pre_tokenizer
    words = [word for text in texts for word, _ in oracle.pre_tokenize_str(text)]
    return byte_level(words=words, pre_tokenizer=pre_tokenizer)


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns_by_hand_and_by_pcre2(driver, save, name):
    pattern = getattr(vocabularies, name)
    texts = [*soup(6, 700, ASCII, 200), *soup(7, 700, ASCII + UNICODE[:-1])]
    texts = [text.replace("\U00011de0", "") for text in texts]  # Too new for some PCRE2s.
    settings = with_a_token_for_each_word(then_bytes(split(pattern)), texts)
    by_hand = save(settings)
    assert_same(driver, by_hand, texts)
    by_pcre2 = save({**settings, "pre_tokenizer": then_bytes(split(f"(?:{pattern})"))})
    assert driver.ids(by_pcre2, texts) == driver.ids(by_hand, texts)


@pytest.mark.parametrize(
    "pre_tokenizer",
    [
        then_bytes(DIGITS, use_regex=True),
        then_bytes({**DIGITS, "individual_digits": False}, use_regex=True),
        then_bytes(DIGITS, split(vocabularies.LLAMA3)),
        then_bytes(split(vocabularies.O200K, "Removed", invert=True)),
        then_bytes(split(r"[0-9]{1,3}"), split("[一-龥぀-ゟ]+"), split(r"\s+$| ?[\p{P}\p{S}]+")),
        {**samples.BYTE_LEVEL, "add_prefix_space": True},
        then_bytes(split(vocabularies.KIMI)),
        then_bytes(split(vocabularies.LING)),
        then_bytes(split(vocabularies.BLOOM)),
        then_bytes(*map(split, vocabularies.COHERE)),
        then_bytes(*map(split, vocabularies.DEEPSEEK3)),
        *(then_bytes(split(step)) for step in [vocabularies.COHERE[0], *vocabularies.DEEPSEEK3]),
    ],
)
def test_other_splits(driver, save, pre_tokenizer):
    texts = [*soup(8, 400, ASCII, 200), *soup(9, 400, ASCII + UNICODE + HAN)]
    texts += ["7" * 4000, "a " + "٣1 世" * 600]
    assert_same(driver, save(with_a_token_for_each_word(pre_tokenizer, texts)), texts)


@pytest.mark.parametrize(
    ("pre_tokenizer", "form"),
    [
        (then_bytes(DIGITS, use_regex=True), "a{0}A!{0}"),
        (then_bytes(split(vocabularies.KIMI)), "a{0}A!{0}"),
        (then_bytes(split(vocabularies.COHERE[0]), split(vocabularies.DEEPSEEK3[2])), "!{0}1{0}"),
    ],
)
def test_the_class_of_each_character(driver, save, pre_tokenizer, form):
    ideograph = ("CJK", "HANGUL SYL", "YI", "TANGUT")
    rare = [c for c in EVERY_CHARACTER if not unicodedata.name(c, "").startswith(ideograph)]
    rare = [c for c in rare if unicodedata.category(c) != "Co"]
    texts = ["".join(map(form.format, rare[i : i + 99])) for i in range(0, len(rare), 99)]
    path = save(with_a_token_for_each_word(pre_tokenizer, texts))
    assert_same(driver, path, texts, ends=False)


def test_nfc(driver, save):
    changing = [c for c in EVERY_CHARACTER if unicodedata.decomposition(c)[:1] not in ("", "<")]
    marks = [c for c in EVERY_CHARACTER if unicodedata.category(c)[0] == "M"]
    texts = [
        *(f"{c}{unicodedata.normalize('NFD', c)} {c}\u0323\u0334" for c in changing),
        *(f"{'я' * 9}{c}{' ' * 16}" for c in changing + marks),
        *(f"{c}e{c}\u0301\u0334{c}" for c in marks),
        "\U000105d2\u0307 \U000105c9\u0323 \U00016d67\U00016d67 각\u11a8가\u11a8\u11a7가\u11a7",
        *soup(10, 1500, UNICODE + [*"aeoA =<"], 30),
    ]
    assert_same(driver, save(byte_level(normalizer={"type": "NFC"})), texts)


@pytest.mark.parametrize("seed", range(12))
def test_merges_in_any_order(driver, save, seed):
    texts = [*soup(seed, 150, [*"abя "], 90), *soup(seed, 3, [*"ab"], 20000), "a" * 9999]
    assert_same(driver, save(byte_level(samples.random_merges(seed, "abÑıĠ"))), texts)
    spelled = sentencepiece(samples.random_merges(seed, "abя▁"), normalizer=samples.LEGACY)
    assert_same(driver, save(spelled), texts)


@pytest.mark.parametrize("seed", range(12))
def test_characters_that_merge_whole_or_in_parts(driver, save, seed):
    """Each merge joins two neighbours of a sample. Idle ones keep their ranks far apart."""
    source, characters = random.Random(seed), "aяё世丗\x04"
    spell = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str
    sample = [*spell("".join(source.choices(characters[:-1], k=200)))[0][0]]
    idle, merges = itertools.product(map(chr, range(0x21, 0x60)), repeat=2), []
    for _ in range(30):
        at = source.randrange(len(sample) - 1)
        pair = sample[at : at + 2]
        sample = f" {'  '.join(sample)} ".replace(
            f" {'  '.join(pair)} ", f" {''.join(pair)} "
        ).split()
        place = len(merges) if source.random() < 0.9 else source.randrange(len(merges) + 1)
        merges[place:place] = [pair, *map(list, itertools.islice(idle, 64))]
    settings = byte_level(merges, pre_tokenizer=then_bytes(split(" ")))
    del settings["model"]["vocab"][spell("\x04")[0][0]]
    assert_same(driver, save(settings), [*soup(seed, 150, [*characters], 40)], ends=False)


def test_a_word_whose_end_decides_its_start(driver, save):
    """Pairs merge from the right, so no window of the word can be settled alone."""
    letters = [chr(0x4E00 + i) for i in range(6000)]
    settings = sentencepiece(normalizer=samples.REPLACE)
    pairs = list(itertools.pairwise(letters))[::-1]
    settings = samples.settings_of(
        [*settings["model"]["vocab"], *letters],
        pairs,
        {"byte_fallback": True},
        normalizer=samples.REPLACE,
    )
    assert_same(driver, save(settings), ["".join(letters[: 6000 - cut]) for cut in range(4)])


def test_a_whole_word_is_not_confused_with_a_part(driver, save):
    settings = byte_level([["a", "b"], ["b", "c"]], words=["abc", "abc" * 14, "abc" * 50])
    assert_same(driver, save(settings), ["abc", "abc" * 20, "abc", "abc" * 14, "abc" * 50])


def added_tokens(source):
    contents = ["<a>", "<a>b", "a>", "b<", "ab", "  ", "\n", "é", "e\u0301b", "▁a", " b", "я"]
    chosen = source.sample(contents, 5)
    for number, content in enumerate(chosen):
        flags = {name: source.random() < 0.4 for name in ("special", "normalized", "lstrip")}
        flags["rstrip"] = source.random() < 0.6 and not any(c[0].isspace() for c in chosen)
        yield {"id": 1000 + number, "content": content, "single_word": False, **flags}


STYLES = {
    "bytes": {},
    "nfc": {"normalizer": {"type": "NFC"}},
    "prefixed": {"pre_tokenizer": {**samples.BYTE_LEVEL, "add_prefix_space": True}},
    "llama 2": {"normalizer": samples.LEGACY},
    "gemma": {
        "normalizer": samples.REPLACE,
        "pre_tokenizer": {**split("", "MergedWithPrevious"), "pattern": {"String": " "}},
    },
    "mistral": {"pre_tokenizer": samples.METASPACE},
    "always": {"pre_tokenizer": {**samples.METASPACE, "prepend_scheme": "always", "split": True}},
    "never": {"pre_tokenizer": {**samples.METASPACE, "prepend_scheme": "never"}},
}


def styled(style, seed):
    if style in ("bytes", "nfc", "prefixed"):
        settings = byte_level(samples.random_merges(seed, "abĠ<"), **STYLES[style])
    else:
        settings = sentencepiece(samples.random_merges(seed, "ab▁я"), **STYLES[style])
    settings["added_tokens"] = list(added_tokens(random.Random(seed)))
    if style in ("llama 2", "gemma"):
        for token in settings["added_tokens"]:
            token["normalized"] &= not (token["lstrip"] or token["rstrip"])
    return settings


@pytest.mark.parametrize("style", STYLES)
def test_added_tokens_and_spaces(driver, save, style):
    parts = [*"ab<>  \n▁éя世\xa0", "<a>", "e\u0301"]
    for seed in range(30):
        path = save(styled(style, seed))
        assert_same(driver, path, list(soup(seed, 60, parts, 20)))
        assert (
            driver.vocabulary(path) == max(Tokenizer.from_file(str(path)).get_vocab().values()) + 1
        )


def test_ids_outlast_a_full_cache(driver, save):
    path = save(byte_level())
    source = random.Random(11)
    letters = bytes(b"abcdefghijklmno "[byte % 16] for byte in range(256))
    texts = [source.randbytes(100_000).translate(letters).decode() for _ in range(30)] * 2
    ids = dict(zip("abcdefghijklmno ", next(expected(path, ["abcdefghijklmno "]))[0], strict=True))
    assert driver.ids(path, texts) == [list(map(ids.get, text)) for text in texts]


@pytest.mark.parametrize("name", ["qwen2", "tekken", "mistral"])
def test_enormous_words(driver, name):
    """Quadratic work on any of these would take hours."""
    size = 1_000_000
    units = ["a", "A", " ", "\n ", "7", "世", "'s", "\u0301\u0323", "<think"]
    done = driver.run("time", vocabularies.path_of(name), [u * (size // len(u)) for u in units])
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[2]) > size


def test_memory_on_one_enormous_word(driver, build):
    if "sanitized" in build.name:
        pytest.skip("a sanitizer reserves terabytes")
    size = 10_000_000
    limit = (40_000_000 + 8 * size,) * 2
    done = driver.run(
        "time",
        vocabularies.path_of("gpt2"),
        ["a" * size],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit),
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[2]) == size // 4
