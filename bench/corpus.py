"""Builds the benchmarks' corpora from Debian packages, as JSON Lines with a `text` field.

corpus.jsonl is English: two dictionaries and the Python and Linux manuals. corpus-languages.jsonl
is the Debian Administrator's Handbook and some manual pages, in other languages.
corpus-code.jsonl is from the standard libraries of Python, Go, Rust and C++. No paragraph comes
twice.
"""

import gzip
import html
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

DOCUMENT_BYTES = 4000
DICTIONARY_BYTES = 10_000_000
PACKAGES = ["dict-gcide", "dict-wn", "python3.11-doc", "linux-doc-6.1", "debian-handbook"]
TRANSLATED_MANUALS = ["manpages-ru", "manpages-ja", "manpages-zh", "manpages-de", "manpages-fr"]
LIBRARY_BYTES = 6_000_000
LIBRARIES = {
    "libpython3.11-stdlib": "lib/python3.11/**/*.py",
    "golang-1.19-src": "share/go-1.19/src/**/*.go",
    "rust-src": "src/rustc-*/library/**/*.rs",
    "libstdc++-12-dev": "include/c++/**/*.h",
}


def unpack(folder: Path) -> Path:
    packages = [*PACKAGES, *TRANSLATED_MANUALS, *LIBRARIES]
    subprocess.run(["apt-get", "download", *packages], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    return folder / "usr/share"


def read(path: Path) -> str:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix in (".gz", ".dz") else data).decode(
        errors="ignore"
    )


def files(share: Path, pattern: str) -> list[Path]:
    return [path for path in sorted(share.glob(pattern)) if path.is_file()]


def english(share: Path) -> Iterator[str]:
    for path in files(share, "dictd/*.dict.dz"):
        yield from re.split(r"\n\n|\n(?=[a-z])", read(path)[:DICTIONARY_BYTES])
    for path in files(share, "doc/*/html/_sources/**/*.txt"):
        if "translations" not in path.parts:
            yield from read(path).split("\n\n")


def handbook(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        for markup in re.findall(r'<div class="para">(.*?)</div>', read(path), flags=re.S):
            yield " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def other_languages(share: Path) -> Iterator[str]:
    untranslated = set(handbook(files(share, "doc/debian-handbook/html/en-US/*.html")))
    pages = files(share, "doc/debian-handbook/html/*/*.html")
    yield from (text for text in handbook(pages) if text not in untranslated)
    for path in files(share, "man/*/man*/*.gz"):
        for source in re.split(r"^[.'].*\n", read(path), flags=re.M):
            if not source.isascii():
                yield re.sub(r"\\f[BIRP]|\\[&,/]|\\(?=-)", "", source).strip()


def code(share: Path) -> Iterator[str]:
    for pattern in LIBRARIES.values():
        paths = files(share.parent, pattern)
        random.Random(0).shuffle(paths)
        yield from "\n".join(map(read, paths))[:LIBRARY_BYTES].split("\n\n")


def write(path: Path, paragraphs: Iterable[str]) -> None:
    documents = [""]
    for paragraph in dict.fromkeys(filter(str.strip, paragraphs)):
        if len(documents[-1].encode()) >= DOCUMENT_BYTES:
            documents.append("")
        documents[-1] += paragraph + "\n\n"
    random.Random(0).shuffle(documents)  # So that the head of the file is a fair sample.
    rows = (json.dumps({"id": i, "text": t}, ensure_ascii=False) for i, t in enumerate(documents))
    partial = path.with_suffix(".partial")
    partial.write_text("".join(row + "\n" for row in rows), encoding="utf-8")
    partial.rename(path)


def main(cache: Path) -> None:
    corpora = {
        cache / "corpus.jsonl": english,
        cache / "corpus-languages.jsonl": other_languages,
        cache / "corpus-code.jsonl": code,
    }
    if all(path.exists() for path in corpora):
        return
    cache.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        share = unpack(Path(folder))
        for path, paragraphs in corpora.items():
            write(path, paragraphs(share))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
