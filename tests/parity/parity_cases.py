"""One ring and one folder of inputs, faults included, for every interface."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import flipmark
import numpy as np
from fixed_secrets import pin_secret

sys.path.append(str(Path(__file__).parents[1] / "command"))
from toy_writer import Writer  # noqa: E402

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return packed.getvalue()


def docx(text):
    body = f'<w:body><w:p><w:r><w:t xml:space="preserve">{text}</w:t></w:r></w:p></w:body>'
    document = f'<w:document xmlns:w="{WORD_NAMESPACE}">{body}</w:document>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    link = f'<Relationships><Relationship Id="1" Type="{kind}" Target="word/document.xml"/>'
    parts = {"_rels/.rels": link + "</Relationships>", "word/document.xml": document}
    return zipped({"[Content_Types].xml": "<Types/>", **parts})


def write_words(key_path, writer):
    spellings = [writer.tokenizer.decode([token]).encode() for token in writer.word_ids]
    vocabulary = flipmark.Vocabulary(spellings)
    sampler = flipmark.Sampler(flipmark.Key.load(key_path), seed=0, vocabulary=vocabulary)
    logits = np.random.default_rng(0).normal(0, 2, (80, len(spellings))).astype(np.float32)
    return b"".join(spellings[sampler.sample(row)] for row in logits).decode()


def alike(value):
    """Without what may differ: digits past JSON's twelve, and a table's nulls."""
    if isinstance(value, list):
        return list(map(alike, value))
    if isinstance(value, dict):
        return {k: alike(v) for k, v in value.items() if v is not None or k == "payload"}
    return float(f"{value:.12g}") if isinstance(value, float) else value


class Cases:
    def __init__(self, program, folder):
        self.program, self.keys, self.files = program, folder / "keys", folder / "files"
        self.keys.mkdir()
        self.files.mkdir()
        writer = Writer(self.keys / "tokenizer.json", seed=1)
        first = self._key("first.key", "--tokenizer", writer.path)
        second = self._key("second.key", "--variants=9", "--tokenizer", writer.path)
        worded = write_words(self._key("words.key", "--words"), writer)
        marked, plain = writer.text(first), writer.text(seed=1)
        tagged = self._output("tag", "-k", first, "-", input=plain)
        texts = [
            marked,
            plain,
            "",
            "é😀\r\n" + marked + plain + writer.text(second, seed=2, payload=7),
            marked.replace("a", "\u0430"),
            marked + "\ud83d",
            "a\0b",
            tagged,
            "\ufeff" + tagged.replace("\n", "\r\n"),
            "PS" + tagged,
            tagged[:-40] + "0" * 6 + tagged[-34:],
            self._output("tag", "-k", first, "-", input=marked),
            "**" + worded.upper().replace(" ", ",\n", 20),
        ]
        self.rows = [{"text": text} for text in texts] + [{"ids": writer.encode(marked)}]
        self.bad_rows = [{"ids": [1, -5]}, {"ids": [2**24]}, {"text": 5}]
        self.rows_file = self.files / "rows.jsonl"
        lines = "".join(json.dumps(row) + "\n" for row in self.rows + self.bad_rows)
        chat = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": marked}]
        contents = {
            self.rows_file.name: lines.encode(),
            "packed.jsonl.gz": gzip.compress(lines.encode()),
            "chat.json": json.dumps({"messages": chat}, indent=1).encode(),
            "table.csv": f'n,answer\n1,"{marked}"\n2,"{plain}"\n'.encode(),
            "tagged.txt": tagged.encode(),
            "wide.txt": marked.encode("utf-16"),
            "page.html": f"<html><p>{marked}<script>x</script>".encode(),
            "essay.docx": docx(worded),
            "cut.docx": docx(marked)[:300],
            "binary.dat": bytes(range(256)),
            "all.zip": zipped({"a.docx": docx(plain), "b.doc": b"\xd0\xcf\x11\xe0", "c": marked}),
            ".hidden": b"notes",
        }
        for name, data in contents.items():
            (self.files / name).write_bytes(data)

    def _output(self, *arguments, **options):
        line = [self.program, *arguments]
        return subprocess.run(line, capture_output=True, encoding="utf-8", **options).stdout

    def _key(self, name, *options):
        self._output("keygen", "-o", self.keys / name, *options)
        pin_secret(self.keys / name)
        return self.keys / name

    def by_command(self, path):
        printed = self._output("detect", "-k", self.keys, "--json", path)
        return [alike(json.loads(line)) for line in printed.splitlines()]

    def row_results(self):
        """The command's result for each good row, without its source."""
        found = self.by_command(self.rows_file)[: len(self.rows)]
        return [{k: v for k, v in each.items() if k != "source"} for each in found]
