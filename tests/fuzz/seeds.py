"""Each harness's first inputs."""

import json
import tempfile
import zipfile
from pathlib import Path

import samples
from test_files import SMALL, gguf_fields, with_split, write_gguf
from test_ids import STYLES, styled

FIXTURES = Path(__file__).parents[1] / "fixtures"


def stored(pattern):
    return [path.read_bytes() for path in FIXTURES.glob(pattern)]


def as_json(*documents):
    return [json.dumps(document).encode() for document in documents]


def as_gguf(**fields):
    with tempfile.TemporaryDirectory() as folder:
        write_gguf(path := Path(folder, "seed.gguf"), **fields)
        return path.read_bytes()


def key_file():
    imported = "format = 1\nscheme = vllm-gumbel\ncontext = 4\nsecret = 000000000000002a\n"
    return [*stored("marks/*.key"), imported.encode()]


def tokenizer_file():
    tokens = list(styled("gemma", 1)["model"]["vocab"])
    return [
        *as_json(with_split(r"\s+$|[ab]+"), *(styled(style, 1) for style in STYLES)),
        as_gguf(**gguf_fields(SMALL, "qwen2")),
        as_gguf(model="llama", tokens=tokens, scores=[-len(token) / 2 for token in tokens]),
    ]


def encoder():
    return [text.encode() for text in samples.mixed_texts()]


def clean_up():
    return [*stored("marks/*.txt"), (FIXTURES.parent / "core" / "test_text.c").read_bytes()]


def document():
    files = [
        (4, b'{"text": "a", "prompt": "b"}\n{"ids": [1, 2]}\n'),
        (
            3,
            b'[{"messages": [{"role": "assistant", "content": [{"text": "a"}]}], "a": [{}]}]',
        ),
        (2, b'Title\r\nid;Text;prompt\r\n1;"a ""b""";c\r\n'),
        (2, b'id\tanswer\n1\t"a\n2\t' + b"long " * 25 + b'\n3\tb"\n'),
        *((0, without_checksums(path)) for path in (FIXTURES / "documents").iterdir()),
    ]
    return [bytes([options, name]) + content for name, content in files for options in (0, 10)]


def without_checksums(path):
    """A zip in the form that document.c reads."""
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        parts = [b"\1\1%s\1%s" % (name.encode(), archive.read(name)) for name in archive.namelist()]
    return b"PK\3\4" + b"".join(part for part in parts if b"\0" not in part)


def pdf_layout():
    words = [b"A", b"hy-", b"phen.", "\u05e9\u05dc".encode(), "\u2022".encode(), b"", b"Page", b"2"]
    return [
        b"".join(
            bytes([30 * (i % 5), 12 * (i // 5), 30 * (i % 5) + 25, 12 * (i // 5) + 10, len(word)])
            + word
            for i, word in enumerate(words * 8)
        )
    ]


def request():
    tagged = f"a\nflipmark-tag: {0:016} {0:032}\n"
    return as_json([{"text": "Café\n😀"}, {"ids": [1, 22, 333]}], {"text": tagged})


def signed_result():
    return stored("signed/*.json")


def engine_config():
    layers = {"keys": list(range(8)), "ngram_len": 5, "context_history_size": 9}
    return as_json(
        {"key": 42, "algorithm": "dual_key_gumbel", "alpha": 0.3, "context_width": 2},
        {"key": "ab", "key_b": "0xcd", "mixing_probability": 0.2, "context_window": 3},
        {"watermarking_config": {**layers, "sampling_table_seed": 1, "sampling_table_size": 4096}},
        {"watermark_config": layers},
    )
