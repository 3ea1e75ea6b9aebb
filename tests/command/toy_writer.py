"""Marked and unmarked text with no model: invented words, drawn by the library from toy logits."""

import ctypes as c
import random
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

# Python cannot load the sanitized build, and this one writes the same tokens.
LIBRARY = Path(__file__).parents[2] / "build" / "libflipmark.so"


class Options(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("temperature", c.c_double),
        ("top_k", c.c_uint32),
        ("top_p", c.c_double),
        ("min_p", c.c_double),
        ("warm_up_bits", c.c_double),
        ("payload", c.c_int32),
        ("rule", c.c_int),
        ("seeded", c.c_bool),
        ("seed", c.c_uint64),
    ]


class Logits(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("values", c.c_void_p),
        ("count", c.c_size_t),
        ("type", c.c_int),
        ("stride", c.c_ssize_t),
        ("ids", c.c_void_p),
        ("id_stride", c.c_ssize_t),
    ]


class Writer:
    """A small byte-level tokenizer, in which each invented word is one token."""

    def __init__(self, path, seed):
        choose = random.Random(seed).choice
        words = [
            " " + "".join(choose("bdfklmnprst") + choose("aeiou") for _ in range(choose([2, 3])))
            for _ in range(1200)
        ]
        self.path = path
        self.tokenizer = Tokenizer(models.BPE())
        self.tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        self.tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(initial_alphabet=alphabet, show_progress=False)
        self.tokenizer.train_from_iterator(words, trainer)
        self.tokenizer.save(str(path))
        self.word_ids = np.unique(self.encode("".join(words))).astype(np.int32)

    def encode(self, text):
        return self.tokenizer.encode(text).ids

    def ids(self, key_path=None, count=200, seed=0, payload=-1):
        generator = np.random.default_rng(seed)
        if not key_path:
            return generator.choice(self.word_ids, count).tolist()
        library = c.CDLL(str(LIBRARY))
        library.flipmark_last_error.restype = c.c_char_p
        key, sampler, token = c.c_void_p(), c.c_void_p(), c.c_int32()

        def check(status):
            assert status == 0, library.flipmark_last_error()

        options = Options(c.sizeof(Options), 1, 0, 1, 0, 8, payload, 0, True, seed)
        check(library.flipmark_key_load(bytes(key_path), c.byref(key)))
        check(library.flipmark_sampler_new(key, c.byref(options), c.byref(sampler)))
        ids = []
        for row in generator.normal(0, 2, (count, len(self.word_ids))).astype(np.float32):
            logits = Logits(c.sizeof(Logits), row.ctypes.data, len(row))
            logits.ids = self.word_ids.ctypes.data
            check(library.flipmark_sampler_sample(sampler, c.byref(logits), c.byref(token)))
            ids.append(token.value)
        library.flipmark_sampler_free(sampler)
        library.flipmark_key_free(key)
        return ids

    def text(self, *arguments, **options):
        return self.tokenizer.decode(self.ids(*arguments, **options))
