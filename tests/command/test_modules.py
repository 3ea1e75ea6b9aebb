"""The command loads a library only for the work that needs it, and only from its own folders."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

MARKS = Path(__file__).parents[1] / "fixtures" / "marks"
DETECT = ["detect", "-k", MARKS / "pf.key"]
HEAVY = {"libllama", "libmicrohttpd", "libcurl", "libzip", "libxml2", "libPocoNet"}


@pytest.fixture
def essays(tmp_path):
    text = (MARKS / "pf.txt").read_text()
    (tmp_path / "essay.txt").write_text(text)
    (tmp_path / "essay.html").write_text(f"<html><body><pre>{text}</pre></body></html>")
    (tmp_path / "essay.eml").write_text(f"From: a@example.org\nSubject: Essay\n\n{text}")
    with zipfile.ZipFile(tmp_path / "essay.zip", "w") as archive:
        archive.writestr("essay.txt", text)
    return tmp_path


@pytest.mark.parametrize(
    ("kind", "needed"),
    [("txt", set()), ("zip", {"libzip"}), ("html", {"libxml2"}), ("eml", {"libPocoNet"})],
)
def test_a_file_loads_only_its_own_parser(run, essays, kind, needed):
    variables = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(essays / "loaded")}
    run(*DETECT, essays / f"essay.{kind}", env=os.environ | variables)
    loaded = "".join(path.read_text() for path in essays.glob("loaded.*"))
    assert "libc.so" in loaded
    assert {name for name in HEAVY if f"file={name}.so" in loaded} == needed


def test_no_library_comes_from_the_current_folder(run, essays):
    for name in ("libc.so.6", "libm.so.6", "flipmark-libzip.so", "flipmark-full.so"):
        (essays / name).write_text("not a library")
    run(*DETECT, "essay.zip", cwd=essays)
    assert "-k KEY" in run("generate", cwd=essays, status=2).stderr


@pytest.mark.parametrize(("contents", "cause"), [(None, "is missing"), ("x", "not be loaded")])
def test_a_lost_module_is_named_and_the_rest_works(build, essays, contents, cause):
    for name in ("flipmark", "flipmark-reader"):
        shutil.copy(build / name, essays)
    for name in ("full", "libzip", "libxml2", "poco"):
        if contents:
            (essays / f"flipmark-{name}.so").write_text(contents)

    def complaint(*line, status=2):
        done = subprocess.run([essays / "flipmark", *line], capture_output=True, text=True)
        assert done.returncode == status
        return done.stderr

    complaint(*DETECT, essays / "essay.txt", status=0)
    complaint("serve", "--help", status=0)
    for module, line in [
        ("full", ["generate"]),
        ("full", [*DETECT, "-m", "model.gguf", essays / "essay.txt"]),
        ("libzip", [*DETECT, essays / "essay.zip"]),
        ("libxml2", [*DETECT, essays / "essay.html"]),
        ("poco", [*DETECT, essays / "essay.eml"]),
    ]:
        message = complaint(*line)
        assert f"flipmark-{module}.so" in message and cause in message
        assert "install flipmark again" in message
