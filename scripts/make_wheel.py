"""Builds dist/flipmark-*.whl with the command inside, for `pipx install`. `make wheel` runs it.

The wheel's data is an installed tree, which pip lays into the environment: bin/flipmark, and under
lib/flipmark the libraries that it needs. Only glibc is left to the machine that installs it.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "bundle"
TREE = BUILD / "installed"
GLIBC = re.compile(r"lib(c|m|dl|pthread|rt|resolv|util)\.so")


def run(*line: str | Path) -> None:
    subprocess.run(line, check=True)


def install_command() -> None:
    """Without llama.cpp, which must suit the machine's CPU and the servers that run there."""
    options = ["-DFLIPMARK_BUNDLE=ON", "-DFLIPMARK_LLAMA=OFF", "-DCMAKE_INSTALL_LIBDIR=lib"]
    options.append(f"-DCMAKE_PREFIX_PATH={sys.base_prefix}")
    run("cmake", "-G", "Ninja", "-S", ROOT, "-B", BUILD, "--log-level=WARNING", *options)
    run("cmake", "--build", BUILD)
    shutil.rmtree(TREE, ignore_errors=True)
    run("cmake", "--install", BUILD, "--prefix", TREE, "--strip")
    for for_programmers in ("include", "lib"):
        shutil.rmtree(TREE / for_programmers)


def add_libraries() -> None:
    """conda-forge's libraries look for each other in their own folder, so copies work."""
    folder = TREE / "lib" / "flipmark"
    folder.mkdir(parents=True)
    for program in [*TREE.glob("bin/*"), *TREE.glob("libexec/flipmark-*")]:
        listing = subprocess.check_output(["ldd", BUILD / program.name], text=True)
        for name, path in re.findall(r"(\S+) => (.+) \(0x", listing):
            if not GLIBC.match(name):
                shutil.copyfile(path, folder / name)


if __name__ == "__main__":
    install_command()
    add_libraries()
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    output = sys.argv[1] if len(sys.argv) > 1 else ROOT / "dist"
    run(*pip, f"-Ccmake.define.FLIPMARK_BUNDLED_TREE={TREE}", "--wheel-dir", output, ROOT)
