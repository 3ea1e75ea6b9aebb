"""The wheel of `make wheel` checks a document where nothing else is installed."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MARKS = ROOT / "tests" / "fixtures" / "marks"


@pytest.mark.slow
def test_the_wheels_command_and_package_check_a_document(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/make_wheel.py", tmp_path], check=True)
    (wheel,), home = tmp_path.glob("*.whl"), tmp_path / "home"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", wheel], check=True)

    for program in (home / "bin/flipmark", *home.glob("libexec/flipmark-*")):
        needed = subprocess.check_output(["ldd", program], text=True)
        outside = [x for x in re.findall(r"=> (\S+)", needed) if not x.startswith(str(home))]
        glibc = {"libc", "libm", "libdl", "libpthread", "librt", "libresolv"}
        assert {Path(path).name.split(".")[0] for path in outside} <= glibc

    essays, link = tmp_path / "essays.zip", tmp_path / "flipmark"
    with zipfile.ZipFile(essays, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(MARKS / "pf.txt", "essay.txt")
    link.symlink_to(home / "bin/flipmark")  # As pipx does.
    printed = subprocess.check_output([link, "detect", "-k", MARKS / "pf.key", "--json", essays])
    assert json.loads(printed)["verdict"] == "marked"
    code = (
        "import flipmark as f, sys; assert f.detect_file(f.load_keys(sys.argv[1]), sys.argv[2])[0]"
    )
    subprocess.run([home / "bin/python", "-c", code, MARKS / "pf.key", essays], check=True)
