"""The rows of documents: web pages, saved in each format by that format's usual writer."""

import csv
import gzip
import html
import json
from collections.abc import Callable
from email.message import EmailMessage
from functools import partial
from pathlib import Path

import docx
import openpyxl

from . import interfaces
from .table import Timing, least, output_of, print_row, seconds

SHORT_FILES = 20


def as_docx(pages: list[str], path: Path) -> None:
    document = docx.Document()
    for line in "\n".join(pages).splitlines():
        document.add_paragraph(line)
    document.save(str(path))


def as_html(pages: list[str], path: Path) -> None:
    body = "".join(f"<p>{html.escape(line)}</p>\n" for line in "\n".join(pages).splitlines())
    path.write_text(f'<!DOCTYPE html><meta charset="utf-8"><body>{body}</body>', "utf-8")


def as_pdf(pages: list[str], path: Path) -> None:
    as_html(pages, page := path.with_suffix(".html"))
    quiet = ["--headless", "--no-sandbox", "--disable-background-networking"]
    output_of("chromium", *quiet, "--no-pdf-header-footer", f"--print-to-pdf={path}", page)


def as_mail(pages: list[str], path: Path) -> None:
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "a@example.com", "Pages"
    mail.set_content("\n\n".join(pages), cte="quoted-printable")
    path.write_bytes(bytes(mail))


def as_xlsx(pages: list[str], path: Path) -> None:
    book = openpyxl.Workbook()
    for page in pages:
        book.active.append([page])
    book.save(path)


def as_csv(pages: list[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([["id", "text"], *enumerate(pages)])


def as_packed_rows(pages: list[str], path: Path) -> None:
    path.write_bytes(gzip.compress("".join(json.dumps({"text": x}) + "\n" for x in pages).encode()))


def read_docx(path: Path) -> object:
    return [paragraph.text for paragraph in docx.Document(str(path)).paragraphs]


def read_xlsx(path: Path) -> object:
    return list(openpyxl.load_workbook(path, read_only=True).active.values)


def read_pdf(path: Path) -> object:
    return output_of("pdftotext", path, "-")


# Each format's writer, and a peer that merely extracts its text.
FORMATS = {
    "docx": (as_docx, read_docx),
    "pdf": (as_pdf, read_pdf),
    "html": (as_html, None),
    "eml": (as_mail, None),
    "xlsx": (as_xlsx, read_xlsx),
    "csv": (as_csv, None),
    "jsonl.gz": (as_packed_rows, None),
}


def time_files(key: Path, paths: list[Path], peer: Callable[[Path], object] | None) -> Timing:
    """The first file only warms up."""
    timed = paths[1:]
    totals = [
        interfaces.files_in_c(key, paths),
        len(timed) * interfaces.by_command([key], timed[0]),
        interfaces.files_in_python(key, paths),
        interfaces.files_over_http(key, paths),
        peer and least(partial(seconds, lambda: list(map(peer, timed)))),
        None,
    ]
    return [total and total / len(timed) for total in totals]


def print_rows(key: Path, pages: list[str], scratch: Path, wanted: Callable[[str], bool]) -> None:
    pages = ["".join(x for x in page if x.isprintable() or x == "\n") for page in pages]
    for ending, (write, peer) in FORMATS.items():
        if not wanted(feature := f"A file: {ending}"):
            continue
        short = [scratch / f"{number}.{ending}" for number in range(SHORT_FILES)]
        for page, path in zip(pages, short, strict=False):
            write([page], path)
        write(pages, long := scratch / f"long.{ending}")
        timings = [time_files(key, paths, peer) for paths in (short, [short[0], long])]
        print_row(feature, f"1, {len(pages):,} pages", *timings)
