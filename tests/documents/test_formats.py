"""Each format gives what a reader sees, or names its fault, in the command and in Python."""

import json
import re
import subprocess

import flipmark
import openpyxl
import pytest
from document_samples import CASES, ESSAY, FIRST, SECOND, Error, Skipped, lines, saved, zipped


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for name, (content, _) in CASES.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def items(run, samples):
    """Every item of every sample, by its source."""
    done = run("detect", "--extract", "--json", "-j3", *CASES, cwd=samples, status=2)
    found = [(row["source"], row["text"]) for row in map(json.loads, done.stdout.splitlines())]
    for source, skipped, said in re.findall(r"flipmark: (.*?): (skipped: )?(.*)", done.stderr):
        found.append((source, Skipped(said) if skipped else Error(said)))
    return found


@pytest.mark.parametrize("name", CASES)
def test_a_file_gives_its_texts_and_faults(items, name):
    own = [
        (source[len(name) :], item) for source, item in items if re.split("[:/]", source)[0] == name
    ]
    expected = CASES[name][1]
    assert sorted(place for place, _ in own) == sorted(expected), own
    for place, item in own:
        assert type(item) is type(expected[place]), item
        assert item == expected[place] if type(item) is str else expected[place] in item


def test_python_gives_what_the_command_gives(detect, key_path, samples, items):
    found = flipmark.detect_file(flipmark.Key.load(key_path), samples)
    rows = detect(samples, status=2)
    assert [each.source for each in found] == [row["source"] for row in rows]
    for each, row in zip(found, rows, strict=True):
        if "error" in row:
            assert each.error == row["error"], each.source
        else:
            assert (each.tokens, each.score) == (row["tokens"], pytest.approx(row["score"])), (
                each.source
            )
    assert len(found.skipped) == sum(type(item) is Skipped for _, item in items)


@pytest.mark.parametrize("name", ["python.docx", "page-misnamed.txt", "joined.zst", "both.eml"])
def test_a_pipe_is_read_by_its_content(extract, samples, name):
    with subprocess.Popen(["cat", samples / name], stdout=subprocess.PIPE) as writer:
        assert list(extract("-", stdin=writer.stdout).values()) == list(CASES[name][1].values())


def test_format_text_takes_the_bytes_as_they_are(extract, samples):
    for name in ("noisy.html", "stub.eml", "export.json"):
        assert extract("--format", "text", name, cwd=samples) == {name: CASES[name][0].decode()}


def test_format_and_encoding_apply_inside_an_archive(extract, folder):
    (folder / "a.zip").write_bytes(zipped({"rows": "id,text\n1,é\n".encode("cp1252")}))
    assert extract("--format", "csv", "--encoding", "CP1252", "a.zip") == {"a.zip/rows:2": "é"}


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("a.b[].c", {"-:1:a.b[0].c": FIRST, "-:1:a.b[2].c": SECOND}),
        (".a.b[2].c", {"-:1": SECOND}),
        ("m.*[]", {"-:1:m.x[0]": "x", "-:1:m.y[0]": "y"}),
        ("d.e", {"-:1": "dotted"}),
    ],
)
def test_a_field_may_be_a_path(extract, field, expected):
    row = {"a": {"b": [{"c": FIRST}, {"c": None}, {"c": SECOND}]}, "m": {"x": ["x"], "y": ["y"]}}
    assert extract("-", "--field", field, input=lines(row | {"d.e": "dotted"}).decode()) == expected


def test_a_field_names_a_column_of_a_sheet(extract, run, folder):
    book = openpyxl.Workbook()
    for row in (["question", "Answer"], [ESSAY, "short"]):
        book.active.append(row)
    (folder / "a.xlsx").write_bytes(saved(book))
    assert extract("a.xlsx", "--field", "answer") == {"a.xlsx:Sheet!B2": "short"}
    assert "no column" in run("detect", "--extract", "a.xlsx", "--field", "b", status=2).stderr


def test_parquet_is_read_where_pyarrow_is(detect, key_path, folder):
    (folder / "a.parquet").write_bytes(b"PAR1\x15\x04")
    assert "pyarrow" in detect("a.parquet", status=2)[0]["error"]
    parquet = pytest.importorskip("pyarrow.parquet")
    table = pytest.importorskip("pyarrow").table({"id": [1, 2], "answer": [ESSAY, "short"]})
    parquet.write_table(table, "a.parquet")
    key = flipmark.Key.load(key_path)
    (found,) = flipmark.detect_file(key, "a.parquet")
    assert (found.source, found.score) == ("a.parquet:1:answer", flipmark.detect(key, ESSAY).score)


def test_an_essay_that_starts_like_a_report_is_read_and_a_report_is_counted(run, key_path, folder):
    (folder / "essay.txt").write_text(f"<!DOCTYPE html>\n<!-- flipmark report -->\n{ESSAY}")
    (folder / ".hidden").write_text(ESSAY)
    run("detect", "-k", key_path, "essay.txt", "--html", "page.html", status=1)
    done = run("detect", "-k", key_path, ".", status=1)
    assert "essay.txt: no" in done.stdout
    assert "Skipped: 2" in done.stdout + done.stderr
