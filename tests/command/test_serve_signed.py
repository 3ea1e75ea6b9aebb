"""Signed results. The fixtures must verify in every later release, as they are."""

import hashlib
import json
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures" / "signed"
RESULT = json.loads((FIXTURES / "text.json").read_text())


@pytest.fixture
def verify(run, tmp_path, monkeypatch):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run_verify(result="text.json", text="text.txt", key="service.pub", **options):
        if isinstance(result, dict):
            Path("changed.json").write_text(json.dumps(result))
            result = "changed.json"
        done = run("verify", "-p", key, result, text, **options)
        return done.stdout + done.stderr

    return run_verify


def test_the_fixtures_verify(verify):
    assert verify().startswith(f"Valid: at {RESULT['time']}, detector {RESULT['detector']} gave")
    assert "not mean that a person" in verify("ids.json", "ids.txt")
    assert "Parts not read: 1" in verify("file.json", "file.jsonl", key="file.pub")
    verify(key=RESULT["public_key"].upper())
    with open("text.txt", "rb") as text:
        verify(text="-", stdin=text)


def test_the_documented_recipe_holds_under_openssl(verify):
    names = ["format", "input", "sha256", "verdict", "alpha", "detector", "time", "public_key"]
    Path("message").write_text("".join(f"{name}={RESULT[name]}\n" for name in names))
    Path("signature").write_bytes(bytes.fromhex(RESULT["signature"]))
    # The prefix is RFC 8410's, for an Ed25519 public key.
    Path("key.der").write_bytes(bytes.fromhex("302a300506032b6570032100" + RESULT["public_key"]))
    line = "openssl pkeyutl -verify -pubin -keyform DER -inkey key.der -rawin -in message"
    subprocess.run([*line.split(), "-sigfile", "signature"], check=True)
    assert RESULT["sha256"] == hashlib.sha256(Path("text.txt").read_bytes()).hexdigest()
    ids = json.loads(Path("ids.txt").read_text())["ids"]
    digest = hashlib.sha256(struct.pack(f"<{len(ids)}I", *ids)).hexdigest()
    assert json.loads(Path("ids.json").read_text())["sha256"] == digest


def test_the_layout_of_the_files_does_not_matter(verify):
    spaced = json.dumps(RESULT, indent=8, sort_keys=True).replace("\n", "\r\n")
    Path("saved.json").write_text("\ufeff" + spaced + "\r\n\r\n")
    Path("saved.pub").write_text("\ufeff" + RESULT["public_key"] + " \r\n")
    verify("saved.json", key="saved.pub")


@pytest.mark.parametrize("name", [name for name in RESULT if name != "format"])
def test_any_changed_field_fails(verify, name):
    value = RESULT[name]
    for changed in (value[:-1] + "01"[value[-1] == "0"], value.swapcase(), value * 9, "", 1e-6):
        assert verify({**RESULT, name: changed}, status=1).startswith("NOT VALID")
    assert "missing" in verify({k: v for k, v in RESULT.items() if k != name}, status=1)


def test_added_fields_and_other_signers_fail(verify):
    assert "added" in verify({**RESULT, "note": "written by a person"}, status=1)
    Path("twice.json").write_text('{"verdict": "no-evidence", ' + json.dumps(RESULT)[1:])
    assert "twice" in verify("twice.json", status=1)
    assert "another key" in verify(key="ab" * 32, status=1)


@pytest.mark.parametrize("gap", ["\0", " " * 5000], ids=["nul", "spaces"])
def test_nothing_may_hide_after_a_result(verify, gap):
    Path("more.json").write_text(json.dumps(RESULT) + gap + '{"verdict": "no-evidence"}')
    assert "not a signed result" in verify("more.json", status=2)


def test_any_changed_text_fails(verify):
    text = Path("text.txt").read_bytes()
    for changed in (text + b"\n", text[:-1], b"\xef\xbb\xbf" + text, text.upper(), b""):
        Path("changed.txt").write_bytes(changed)
        assert "not the text" in verify(text="changed.txt", status=1)
    Path("changed.txt").write_text('{"ids": [1]}')
    assert "not the ids" in verify("ids.json", "changed.txt", status=1)


def test_mistakes_are_named(verify):
    assert "the result first" in verify("text.txt", "text.json", status=2)
    assert "jq .signed" in verify({"verdict": "marked", "signed": RESULT}, status=2)
    assert "upgrade" in verify({**RESULT, "format": "flipmark-signed-result-3"}, status=2)
    assert "cannot read" in verify(text="missing.txt", status=2)
    assert '{"ids": [...]}' in verify("ids.json", status=2)
    Path("secret").write_text("flipmark-signing-key = 1\nsecret = " + "7e" * 32)
    message = verify(key="secret", status=2)
    assert "not a public key" in message and "7e7e" not in message
