"""Files that are posted to `flipmark serve`, and their signed results."""

import gzip
import hashlib
import io
import json
import math
import os
import signal
import sys
import time
import zipfile
from pathlib import Path

import pytest
from fixed_secrets import settings_of

sys.path.append(str(Path(__file__).parents[1] / "serve"))
from running_service import response_on, serve_fixture  # noqa: E402, F401

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/package/2006/relationships"
MAIN_PART = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def docx(text):
    link = f'<Relationship Id="a" Type="{MAIN_PART}" Target="word/document.xml"/>'
    body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": f'<Relationships xmlns="{RELATIONS}">{link}</Relationships>',
            "word/document.xml": f'<w:document xmlns:w="{WORD}">{body}</w:document>',
        }
    )


@pytest.fixture
def verify(run):
    def check(answer, content, status=0):
        Path("result.json").write_text(json.dumps(answer["signed"]))
        Path("file").write_bytes(content)
        key = answer["signed"]["public_key"]
        return run("verify", "-p", key, "result.json", "file", status=status).stdout

    return check


def test_one_text_gives_what_detect_prints(serve, detect, marked):
    service = serve()
    for name, content in {
        "é.docx": docx(marked),
        "a.html": f"<html><p>{marked}</p>".encode(),
        "a.txt": marked.encode("utf-16"),
        "a.csv.gz": gzip.compress(f"id,text\n1,{marked}\n".encode()),
    }.items():
        Path(name).write_bytes(content)
        answer = service.upload(
            content, "?name=" + name.replace("é", "%C3%A9"), token=service.token
        )
        assert answer == {"verdict": "marked", "parts": detect(name)}
    outsiders = {"verdict": "marked", "parts": [{"source": "file", "verdict": "marked"}]}
    assert service.upload(docx(marked), "?text=true") == outsiders


def test_a_signed_file_is_paid_for_all_its_texts(serve, verify, marked, plain):
    service = serve()
    content = zipped({"0.txt": marked, ".hidden": "a", **{f"{n}.txt": plain for n in range(1, 10)}})
    answer = service.upload(content, "?signed=true&text=true&name=Ann.Lee.ZIP", token=service.token)
    alone = service.detect({"text": marked}, token=service.token)
    assert math.isclose(answer["parts"][0]["log10_p"], alone["log10_p"] + 1)
    assert [part["text"] for part in answer["parts"] if "text" in part] == [marked]
    assert answer["signed"]["sha256"] == hashlib.sha256(content).hexdigest()
    said = verify(answer, content)
    assert 'this file the verdict "marked"' in said
    assert "extension .zip. Texts tested: 10. Parts not read: 0. Skipped: 1." in said
    assert "not the file" in verify(answer, content + b"\0", status=1)
    for name in ("extension", "texts", "unread", "skipped"):
        verify({"signed": answer["signed"] | {name: "2"}}, content, status=1)
    packed = gzip.compress(f"text\n{plain}\n".encode())
    assert ".csv.gz." in verify(service.upload(packed, "?signed=true&name=a.b.csv.gz"), packed)


def test_an_unread_part_or_a_tag_is_never_signed_as_more(serve, verify, run, marked, plain):
    service, cut = serve(), docx(marked)[:300]
    content = zipped({"a.txt": plain, "cut.docx": cut})
    answer = service.upload(content, "?signed=true")
    assert answer["verdict"] == "incomplete" and "error" in answer["parts"][1]
    assert "the rest may hold one" in verify(answer, content)
    assert service.upload(zipped({"a.txt": marked, "cut.docx": cut}))["verdict"] == "marked"
    assert "no text could be read" in service.upload(cut, "?signed=true", status=422)["error"]
    answer = service.upload(run("tag", "-k", "my.key", "plain.txt").stdout.encode(), "?signed=true")
    assert (answer["verdict"], answer["scheme"]) == ("marked", "tag")
    assert answer["signed"]["verdict"] == "no-evidence"


def test_limits_and_mistakes(serve, marked):
    service = serve("--max-file-bytes", 100_000, "--rate", 30)
    rows = gzip.compress(b'{"text": "a"}\n' * 1_000_000)
    assert "10000 texts" in service.upload(rows, status=413)["error"]
    assert "fewer" in service.upload(b'{"text": "a"}\n' * 31, status=413)["error"]
    assert "over 100000 bytes" in service.upload(b"a" * 100_001, status=413)["error"]
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert "--data-binary" in service.upload(b"--x", headers=form, status=415)["error"]
    for query in ("?alpha=0.5", "?name=%ff", "?name=a&name=b", "?text=1"):
        service.upload(b"a", query, status=400)
    table = f"a,b\n{marked},{marked}\n".encode()
    assert len(service.upload(table, "?name=t.csv&field=b")["parts"]) == 1
    service.upload(table, "?name=t.csv&field=b&signed=true", status=422)
    secret = settings_of(Path("my.key"))["secret"]
    answer = service.upload(Path("my.key").read_bytes(), f"?name={secret}", status=422)
    assert secret[:12] not in str(answer)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the parser in /proc")
@pytest.mark.parametrize("ending", ["crash", "hang", "hang-up"])
def test_a_stuck_parser_costs_one_request(serve, marked, monkeypatch, ending):
    monkeypatch.setenv("FLIPMARK_PARSER_SECONDS", "1" if ending == "hang" else "100")
    service, content = serve("-j", 1), docx(marked)
    service.upload(content)
    (parser,) = [
        int(status.parent.name)
        for status in Path("/proc").glob("[0-9]*/status")
        if f"PPid:\t{service.process.pid}\n" in read_or_nothing(status)
    ]
    os.kill(parser, signal.SIGSTOP)
    stuck = service.start(content, "/v1/detect-file")
    time.sleep(0.2)
    assert service.upload(content)["verdict"] == "marked"
    if ending == "hang-up":
        stuck.close()
        service.await_metric('{code="499"} 1')
    else:
        if ending == "crash":
            os.kill(parser, signal.SIGKILL)
        status, body = response_on(stuck)
        assert status == 422 and ("crashed" if ending == "crash" else "within 2 seconds") in body
    assert not Path(f"/proc/{parser}").exists()
    assert service.upload(content)["verdict"] == "marked"


def read_or_nothing(path):
    try:
        return path.read_text()
    except OSError:
        return ""
