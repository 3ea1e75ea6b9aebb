"""One marked answer keeps its words and its evidence, whichever program saved it."""

import re
import shutil
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "fixtures" / "documents"
ANSWER = (FOLDER / "answer.md").read_text()
NOTE = "See the second week of the course."

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is missing")
PDFS = [pytest.param(name, marks=needs_poppler) for name in ("chromium.pdf", "columns.pdf")]
STRUCTURED = ["pandoc.docx", "pandoc.odt", "pandoc.epub", "pandoc.pptx", "writer.rtf"]


def words_of(text):
    """All that a word key's score rests on."""
    return re.findall(r"[^\W\d]+", text)


@pytest.mark.parametrize("name", [*STRUCTURED, "columns.docx", "columns.fodt", *PDFS])
def test_the_words_come_whole_and_in_order(extract, name):
    (text,) = extract(FOLDER / name).values()
    words = words_of(ANSWER)
    assert words_of(text)[: len(words)] == words
    assert text.count(NOTE) == (2 if name.startswith("columns") else 0)


@pytest.mark.parametrize("name", ["odfpy.ods", "calc.xlsx"])
def test_a_cell_is_exact(extract, name):
    assert extract(name, cwd=FOLDER) == {f"{name}:Answers!B1": ANSWER}


@pytest.mark.parametrize("name", STRUCTURED)
def test_structure_is_written_back_as_markdown(detect, extract, name):
    (text,) = extract(FOLDER / name).values()
    (bare,), (found,) = detect("-", input=text), detect(FOLDER / name)
    assert found["log10_p"] < bare["log10_p"] - 5
    assert max(span["end"] for span in found["spans"]) <= len(text)


@needs_poppler
def test_a_span_names_its_page(detect):
    (found,) = detect(FOLDER / "columns.pdf")
    assert found["spans"][0]["page"] == 1


@needs_poppler
def test_only_hyphens_that_break_words_are_dropped(extract):
    (text,) = extract(FOLDER / "hyphens.pdf").values()
    assert text == (
        "The well-known keeper said that her colony was indeed the strongest one, and indeed it is "
        "now well-known in the whole valley for its very dark and fragrant honey."
    )


@needs_poppler
def test_a_pdf_that_was_not_read_is_an_error(detect, folder):
    Path("cut.pdf").write_bytes((FOLDER / "columns.pdf").read_bytes()[:-2000])
    names = [FOLDER / f"{name}.pdf" for name in ("locked", "scan", "cover")]
    errors = [row.get("error", "") for row in detect(*names, "cut.pdf", status=2)]
    for error, cause in zip(
        errors, ["password", "OCR", "", "2 of its 3 pages", "cut off"], strict=True
    ):
        assert cause in error
