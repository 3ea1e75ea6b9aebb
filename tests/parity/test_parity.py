"""C, the command, Python and HTTP agree on every input. tests/ray/on_cluster.py adds Ray."""

import ast
import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import flipmark
import pytest
from flipmark import _records
from parity_cases import Cases, alike

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "tests" / "serve"))
from running_service import Service  # noqa: E402


@pytest.fixture(scope="module")
def cases(build, tmp_path_factory):
    return Cases(build / "flipmark", tmp_path_factory.mktemp("parity"))


@pytest.fixture(scope="module")
def expected(cases):
    return cases.by_command(cases.files)


def test_the_cases_cover_every_kind_of_outcome(cases, expected):
    found = cases.row_results()
    assert {each["verdict"] for each in found} == {"marked", "no-evidence", "too-short"}
    assert {each.get("tag") for each in found} == {None, "valid", "altered", "unknown-key"}
    assert [each["payload"] for each in found[3]["keys"]] in ([None, 7], [7, None])
    assert [found[7][name] for name in ("verdict", "scheme", "words_verdict")] == [
        "marked",
        "tag",
        "no-evidence",
    ]
    assert found[12]["keys"][0]["key"] == flipmark.Key.load(cases.keys / "words.key").id
    outcomes = {each["source"].split("files/")[1]: each.get("verdict") for each in expected}
    for name in ("essay.docx", "page.html", "wide.txt", "table.csv:2", "all.zip/c"):
        assert outcomes[name] == "marked", name
    for name in ("cut.docx", "binary.dat", "all.zip/b.doc", "rows.jsonl:15", "rows.jsonl:17"):
        assert outcomes[name] is None


def test_c(build, cases, expected):
    assert len((ROOT / "examples/check_file.c").read_text().splitlines()) < 25
    printed = subprocess.check_output([build / "example_check_file", cases.keys, cases.files])
    skipped, *found = map(json.loads, printed.splitlines())
    assert (Path(skipped["source"]).name, list(skipped)) == (".hidden", ["source", "skipped"])
    assert alike(found) == expected


def test_python_on_files(cases, expected):
    ring = flipmark.load_keys(cases.keys)
    found = flipmark.detect_file(ring, cases.files)
    assert alike([each.to_dict() for each in found]) == expected
    assert [Path(each.source).name for each in found.skipped] == [".hidden"]
    path = cases.files / "all.zip"
    in_memory = flipmark.detect_file(ring, path, contents=path.read_bytes())
    assert alike([each.to_dict() for each in in_memory]) == cases.by_command(path)
    with pytest.raises(flipmark.DocumentError) as raised:
        flipmark.detect_file(ring, cases.files / "cut.docx")
    assert cases.by_command(cases.files / "cut.docx")[0]["error"] in str(raised.value)


def test_python_on_texts_and_ids(cases):
    ring = flipmark.load_keys(cases.keys)
    contents = [value for row in cases.rows for value in row.values()]
    found = [flipmark.detect(ring, content) for content in contents]
    assert alike([each.to_dict() for each in found]) == cases.row_results()
    assert flipmark.detect_many(ring, contents) == found
    for row in cases.bad_rows:
        with pytest.raises((TypeError, ValueError)):
            flipmark.detect(ring, *row.values())


def test_http(build, cases, monkeypatch):
    monkeypatch.chdir(cases.keys)
    service = Service(build / "flipmark", "-k", cases.keys)
    try:
        assert alike(service.detect(cases.rows, token=service.token)) == cases.row_results()
        for row in cases.bad_rows:
            assert "error" in service.detect(row, token=service.token, status=400)
        for name in ("essay.docx", "page.html", "wide.txt", "tagged.txt"):
            path = cases.files / name
            answer = service.upload(path.read_bytes(), f"?name={path}", token=service.token)
            assert alike(answer["parts"]) == cases.by_command(path)
        service.upload((cases.files / "cut.docx").read_bytes(), status=422)
    finally:
        service.stop()


def test_pythons_type_stub_follows_the_table_of_fields():
    stub = ast.parse((ROOT / "python/flipmark/_records.pyi").read_text())
    classes = [node for node in stub.body if isinstance(node, ast.ClassDef) and node.decorator_list]
    assert len(classes) == 4
    for node in classes:
        typed = [line.target.id for line in node.body if isinstance(line, ast.AnnAssign)]
        assert typed == [each.name for each in dataclasses.fields(getattr(_records, node.name))]
