"""Talks to tokenizer_driver, and asks `tokenizers` the same questions."""

import itertools
import struct
import subprocess
from array import array

from flipmark import TokenizerError, _core
from tokenizers import Tokenizer


def pack(texts):
    return b"".join(struct.pack("<I", len(data)) + data for data in map(str.encode, texts))


class Driver:
    def __init__(self, program):
        self.program = program

    def run(self, mode, name, texts=(), **options):
        command = [self.program, mode, str(name)]
        return subprocess.run(
            command, input=pack(texts), capture_output=True, timeout=120, **options
        )

    def words(self, mode, name, texts, **options):
        done = self.run(mode, name, texts, **options)
        assert done.returncode == 0, done.stderr
        return iter(array("I", done.stdout))

    def vocabulary(self, name, **options):
        return next(self.words("ids", name, [], **options))

    def ids(self, name, texts, **options):
        words = self.words("ids", name, texts, **options)
        next(words)
        return [list(itertools.islice(words, count)) for count in words]

    def ids_and_ends(self, name, texts):
        words = self.words("ends", name, texts)
        next(words)
        return [tuple(list(itertools.islice(words, count)) for _ in range(2)) for count in words]

    def refusal(self, name, **options):
        done = self.run("ids", name, **options)
        assert done.returncode == 2, done.stderr
        return done.stderr.decode(errors="replace")


def expected(path, texts):
    """Each text's ids and byte ends, according to `tokenizers`."""
    oracle = Tokenizer.from_file(str(path))
    oracle.no_truncation()
    oracle.no_padding()
    oracle.post_processor = None
    oracle.encode_special_tokens = True
    for text in texts:
        encoding = oracle.encode(text, add_special_tokens=False)
        places = [0, *itertools.accumulate(len(c.encode()) for c in text)]
        yield encoding.ids, [places[end] for _, end in encoding.offsets]


def assert_same_in_python(path, texts, encodings):
    try:
        encode = _core.Tokenizer(path.read_bytes())
    except TokenizerError as error:
        assert "the split pattern" in str(error)
    else:
        assert [encode(text, True) for text in texts] == encodings


def assert_same(driver, path, texts, name=None, ends=True):
    name = name or path
    encodings = driver.ids_and_ends(name, texts)
    assert_same_in_python(name, texts, encodings)
    found = zip(driver.ids(name, texts), encodings, strict=True)
    for text, (ids, both), wanted in zip(texts, found, expected(path, texts), strict=True):
        assert ids == both[0] == wanted[0], ascii(text[:300])
        assert not ends or both[1] == wanted[1], ascii(text[:300])
