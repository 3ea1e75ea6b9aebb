"""Keys that are the same in every run, and a model that is only noise."""

import json
import random
from pathlib import Path

import flipmark
import numpy
from fixed_secrets import with_secret

HUB_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"

SCHEMES = {
    "pf": {},
    "gumbel": {"scheme": "gumbel"},
    "green-red": {"scheme": "green-red"},
    "unigram": {"scheme": "unigram"},
    "cgz": {"scheme": "cgz", "vocabulary": 1000},
    "undetectable": {"undetectable": True},
}

PROSE = (
    "The ferry left the harbour before dawn, and the few passengers slept on their bags. Nobody "
    "had told them that the timetable changed in winter, so they woke at the wrong island. "
)


def secret_of(number):
    return random.Random(number).randbytes(32)


def fixed_key(number=0, **settings):
    return with_secret(flipmark.Key.generate(**settings), secret_of(number))


def toy_logits(steps, seed=0, deviation=4):
    return numpy.random.default_rng(seed).normal(0, deviation, (steps, 1000)).astype(numpy.float32)


def write(key, steps=200, seed=0, **settings):
    sampler = flipmark.Sampler(key, seed=seed, **settings)
    for logits in toy_logits(steps, seed):
        sampler.sample(logits)
    return sampler


def write_text(key, tokenizer, steps=80, seed=0, **settings):
    """Marked text of whole words, which is read back as the ids that were drawn."""
    vocabulary = tokenizer.get_vocab().items()
    words = sorted(
        i for word, i in vocabulary if word[0] == "Ġ" and word[1:].isalpha() and word[1:].isascii()
    )
    sampler = flipmark.Sampler(key, seed=seed, **settings)
    return tokenizer.decode([sampler.sample(row, words[:1000]) for row in toy_logits(steps, seed)])


def with_own_pattern(tokenizer_file, folder):
    """The same tokenizer, spelled so that flipmark's own encoder leaves it to `tokenizers`."""
    settings = json.loads(Path(tokenizer_file).read_text())
    idle = {"pattern": {"Regex": "never-in-any-text"}, "behavior": "Isolated", "invert": False}
    settings["pre_tokenizer"]["pretokenizers"].insert(0, {"type": "Split", **idle})
    (folder / "own.json").write_text(json.dumps(settings))
    return folder / "own.json"
