"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from fixed_secrets import settings_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def results(rows):
    return [{name: value for name, value in row.items() if name != "source"} for row in rows]


def json_lines(texts, field="text", **options):
    return "".join(json.dumps({"id": 1, field: text}, **options) + "\n" for text in texts)


def table(texts, header=("id", "text", "note"), **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows([header, *(("1", text, "x") for text in texts)])
    return out.getvalue()


@pytest.fixture
def texts(marked, plain):
    return [marked, f'He said, "café;\tthen"\n{plain}']


@pytest.fixture
def clean(detect, texts):
    Path("second.txt").write_text(texts[1])
    return results(detect("marked.txt", "second.txt"))


SAVED = {
    "plain.jsonl": json_lines,
    "raw.ndjson": lambda texts: json_lines(texts, ensure_ascii=False),
    "windows.JSONL": lambda texts: "\ufeff" + json_lines(texts).replace("\n", "\r\n\r\n").strip(),
    "joined.jsonl": lambda texts: "".join("\ufeff" + json_lines([text]) for text in texts),
    "capitals.jsonl": lambda texts: json_lines(texts, "Text"),
    "not-a-number.jsonl": lambda texts: json_lines(texts).replace('"id": 1', '"loss": NaN'),
    "unnamed": lambda texts: "\n" + json_lines(texts),
    "rows.json": json_lines,
    "plain.csv": table,
    "quoted.csv": lambda texts: table(texts, quoting=csv.QUOTE_ALL),
    "european.CSV": lambda texts: "\ufeffsep=;\r\n" + table(texts, delimiter=";") + ";;\r\n",
    "tabs.tsv": lambda texts: table(texts, delimiter="\t"),
    "old-mac.csv": lambda texts: table(texts, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "titled.csv": lambda texts: "Essays,,\n\n" + table(texts, ("ID", " Text ", "Note")).strip(),
}


def test_every_way_of_saving_rows_gives_one_result(detect, texts, clean):
    for name, save in SAVED.items():
        Path(name).write_text(save(texts), newline="")
    found = detect(*SAVED)
    for index, name in enumerate(SAVED):
        assert results(found[2 * index : 2 * index + 2]) == clean, name


@pytest.mark.parametrize("encoding", ["UTF-16LE", "UTF-16BE", "WINDOWS-1252"])
def test_other_encodings_are_read_only_when_named(detect, texts, clean, encoding):
    Path("rows.csv").write_text(table(texts * 40), encoding=encoding, newline="")
    Path("one.txt").write_text(texts[1], encoding=encoding)
    assert results(detect("--encoding", encoding, "rows.csv", "one.txt")) == clean * 40 + clean[1:]
    assert "--encoding" in detect("one.txt", status=2)[0]["error"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "utf-8"])
def test_a_byte_order_mark_names_the_encoding(detect, texts, clean, encoding):
    Path("rows.csv").write_text("\ufeff" + table(texts, delimiter="\t"), encoding, newline="")
    Path("rows").write_text("\ufeff" + json_lines(texts, ensure_ascii=False), encoding)
    Path("one.txt").write_text("\ufeff" + texts[1], encoding)
    for options in ([], ["--encoding", "WINDOWS-1252"]):
        assert results(detect("rows.csv", "rows", "one.txt", *options)) == 2 * clean + clean[1:]


def test_a_file_cut_inside_a_character_is_not_scored(detect, marked):
    Path("cut.txt").write_bytes(marked.encode("utf-16")[:-1])
    assert "not valid in the enc" in detect("cut.txt", "--encoding", "UTF-16", status=2)[0]["error"]


def test_field_names_a_member_or_a_column(detect, writer, texts, clean):
    assert results(detect("-", "--field", "body", input=json_lines(texts, "body"))) == clean
    piped = table(texts, ("id", "body", "note"))
    assert results(detect("-", "--field", "body", input=piped)) == clean
    tokens = json_lines(map(writer.encode, texts), "tokens")
    assert detect("-", "--field", "tokens", input=tokens)[0]["score"] == clean[0]["score"]


def test_text_comes_before_ids_unless_a_field_is_named(detect, marked):
    both = json.dumps({"text": marked, "ids": [1, 2, 3]})
    assert detect("-", "--field", "ids", input=both, status=3)[0]["tokens"] == 3
    assert detect("-", input=both)[0]["tokens"] == 200


def test_format_overrides_the_guess(detect, texts):
    assert len(detect("-", "--format", "text", input=json_lines(texts))) == 1
    assert len(detect("-", "--format", "csv", input=table(texts))) == 2


BAD_ROWS = {
    b'{"text": "cut': "not one whole JSON object",
    b'{"text": "a"} {"text": "b"}': "not one whole JSON object",
    b'["text"]': "not a JSON object",
    b'{"body": "a"}': "--field",
    b'{"text": null}': "neither a string nor an array",
    b'{"text": "a", "text": "b"}': "'text' twice",
    b'{"text": "caf\xe9"}': "--encoding",
    b'{"ids": [1, -1]}': "id number 2 is not a whole number",
    b'{"ids": [1.5]}': "id number 1 ",
    b'{"ids": [16777216]}': "from 0 to 16777215",
    b'{"ids": [4294967297]}': "from 0 to 16777215",
    b'{"ids": [[1, 2]]}': "id number 1 ",
}


def test_bad_rows_are_reported_and_the_rest_go_on(detect, marked):
    Path("bad.jsonl").write_bytes(b"\n".join([*BAD_ROWS, json_lines([marked]).encode()]))
    *bad, good = detect("bad.jsonl", status=2)
    for line, (row, message) in enumerate(zip(bad, BAD_ROWS.values(), strict=True), 1):
        assert list(row) == ["source", "error"]
        assert row["source"] == f"bad.jsonl:{line}"
        assert message in row["error"]
    assert good["verdict"] == "marked"


def test_bad_csv_rows_are_named_by_line(detect, marked):
    rows = [
        '1,"two\nlines"',
        "2,not, quoted",
        '3,"a "quote" inside"',
        "4",
        f"5,{marked}",
        '6,"a\nb',
    ]
    Path("bad.csv").write_text("\n".join(["id,text", *rows]))
    found = detect("bad.csv", status=2)
    assert [(row["source"], row.get("error", row.get("verdict"))[:20]) for row in found] == [
        ("bad.csv:2", "too-short"),
        ("bad.csv:4", "the row has 3 cells "),
        ("bad.csv:5", "text follows a closi"),
        ("bad.csv:6", "the row has 1 cells "),
        ("bad.csv:7", "marked"),
        ("bad.csv:8", "a quote is never clo"),
    ]


def test_a_single_column_needs_no_quotes(detect, marked):
    Path("one.csv").write_text(f"text\nWell, well;{marked}\n")
    assert detect("one.csv")[0]["verdict"] == "marked"


BAD_FILES = {
    "paper.pdf": (b"%PDF-1.4\n1 0 obj", "cut off"),
    "essay.docx": (b"PK\x03\x04\x14\x00", "damaged"),
    "photo.png": (b"\x89PNG\r\n\x1a\n\0\0", "OCR"),
    "program": (b"\x7fELF\2\1\0\0", "export its text"),
    "late.txt": (b"fine " * 30000 + b"\xff", "not UTF-8"),
    "array.json": (b'[\n{"text": "a', "not valid JSON"),
    "other.csv": (b"kind,body\ntext,hello\ntext,again\n", "no column is named 'text'"),
    "twice.csv": (b"text,Text\na,b\n", "two columns"),
}


def test_files_that_are_not_text_are_never_scored(detect):
    for name, (content, _) in BAD_FILES.items():
        Path(name).write_bytes(content)
    with open("huge.txt", "w") as huge:
        huge.write("word " * 20000)
        huge.truncate(2**30 + 1)
    found = detect(*BAD_FILES, "huge.txt", status=2)
    messages = [message for _, message in BAD_FILES.values()] + ["at most 1 GiB"]
    for row, message in zip(found, messages, strict=True):
        assert message in row["error"]


def test_piped_json_that_is_not_in_lines_is_not_scored_with_its_escapes(detect, marked):
    for whole in (json.dumps([{"text": marked}]), json.dumps({"text": marked}, indent=2)):
        assert detect("-", input=whole)[0]["tokens"] == 200


def test_no_text_at_all_is_an_error(run, desk):
    Path("empty").mkdir()
    assert "holds no text" in run("detect", "-k", "my.key", "empty", status=2).stderr


def test_folders_are_read_in_order_without_keys_hidden_files_or_output(run, desk):
    for name in ("a/z.txt", "a/b/c.txt", ".git/config"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy("plain.txt", name)
    shutil.copy("my.key", "a/backup")
    with open("out.jsonl", "w") as out:
        run("detect", "-k", "my.key", ".", "--json", capture_output=False, stdout=out)
    sources = [json.loads(line)["source"] for line in Path("out.jsonl").read_text().splitlines()]
    assert sources == ["./a/b/c.txt", "./a/z.txt", "./marked.txt", "./plain.txt"]


def test_loops_and_pipes_in_a_folder_are_reported_not_followed(detect):
    os.symlink(".", "loop")
    os.mkfifo("pipe")
    errors = [row["source"] for row in detect(".", status=2) if "error" in row]
    assert errors == ["./loop", "./pipe"]


def test_a_secret_is_never_echoed(run, desk, marked):
    Path("notes.txt").write_text(f"{marked}\n{Path('my.key').read_text()}")
    Path("notes.csv").write_text(table([Path("notes.txt").read_text()]), newline="")
    done = run("detect", "-k", "my.key", "my.key", ".", "--html", "page.html", status=2)
    assert done.stderr.count("holds a key's secret") == 2
    assert "notes.csv:2: marked" in done.stdout
    everything = done.stdout + done.stderr + Path("page.html").read_text()
    assert settings_of(desk / "my.key")["secret"] not in re.sub("<.*?>", "", everything)


@settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.text(st.sampled_from('ab é😀",;|\t\r\n\\'), max_size=60), min_size=1, max_size=30),
    st.sampled_from(",;\t|"),
)
def test_csv_and_json_lines_hold_the_same_texts(detect, writer, texts, separator):
    Path("rows.csv").write_text(table(texts, delimiter=separator), newline="")
    Path("rows.jsonl").write_text(json_lines(texts))
    found = results(detect("--whole", "marked.txt", "rows.csv", "rows.jsonl"))[1:]
    assert found[: len(texts)] == found[len(texts) :]
    assert [row["tokens"] for row in found] == 2 * [len(writer.encode(text)) for text in texts]
