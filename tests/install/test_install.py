"""What `cmake --install` lays down works by itself, even after it has been moved."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from fixed_secrets import pin_secret

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "mark_and_detect.c"
VERDICTS = "With the key: marked\nWithout it: no-evidence\n"


def output_of(*command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(command, text=True, env=environment)


def declared_in(header):
    pattern = r"^FLIPMARK_(?:API|CHECKED)\b[^(;]*?(flipmark_\w+)\("
    return re.findall(pattern, (ROOT / header).read_text(), re.M)


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libflipmark.so")).parent


@pytest.mark.parametrize("linking", [[], ["--static"]])
def test_the_example_builds_with_pkg_config(libraries, tmp_path, linking):
    asked = ["pkg-config", "--cflags", "--libs", *linking, "flipmark"]
    flags = output_of(*asked, PKG_CONFIG_PATH=libraries / "pkgconfig").split()
    strict = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    output_of("cc", *strict, *linking, EXAMPLE, *flags, "-o", tmp_path / "example")
    assert output_of(tmp_path / "example", LD_LIBRARY_PATH=libraries).endswith(VERDICTS)


@pytest.mark.parametrize("target", ["flipmark", "flipmark_static"])
def test_the_example_builds_with_find_package(prefix, tmp_path, target):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(example C)
        find_package(flipmark 0.1 REQUIRED)
        add_executable(example "{EXAMPLE}")
        target_link_libraries(example flipmark::{target})
    """)
    output_of("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert output_of(tmp_path / "example").endswith(VERDICTS)


@pytest.mark.parametrize("finder", ["pkg-config", "cmake"])
def test_the_text_example_builds_and_reads_a_document(prefix, libraries, tmp_path, finder):
    source, program = ROOT / "examples" / "check_file.c", tmp_path / "example"
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(example C)
        find_package(flipmark REQUIRED)
        add_executable(example "{source}")
        target_link_libraries(example flipmark::flipmark_text)
    """)
    if finder == "cmake":
        output_of("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
        output_of("cmake", "--build", tmp_path)
    else:
        asked = ["pkg-config", "--cflags", "--libs", "flipmark_text"]
        flags = output_of(*asked, PKG_CONFIG_PATH=libraries / "pkgconfig").split()
        output_of("cc", "-std=c11", source, *flags, f"-Wl,-rpath,{libraries}", "-o", program)
    marks = ROOT / "tests" / "fixtures" / "marks"
    with zipfile.ZipFile(tmp_path / "essays.zip", "w") as archive:
        archive.write(marks / "pf.txt", "essay.txt")
    assert '"verdict": "marked"' in output_of(program, marks / "pf.key", tmp_path / "essays.zip")


def test_the_text_library_exports_its_header_and_never_prints_or_exits(libraries):
    library = libraries / "libflipmark_text.so"
    exported = output_of("nm", "-D", "--defined-only", "-j", library).split()
    assert sorted(exported) == sorted(declared_in("include/flipmark_text.h"))
    used = {name.split("@")[0] for name in output_of("nm", "-Duj", library).split()}
    assert not used & {"abort", "exit", "__assert_fail", "printf", "fprintf", "puts", "stderr"}


@pytest.mark.parametrize("finder", ["pkg-config", "cmake"])
def test_the_llama_example_builds(prefix, libraries, tmp_path, finder):
    source, program = ROOT / "examples" / "llama.c", tmp_path / "example"
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(example C CXX)
        find_package(flipmark REQUIRED)
        find_package(llama REQUIRED)
        add_executable(example "{source}")
        target_link_libraries(example flipmark::flipmark_llama llama)
    """)
    if finder == "cmake":
        output_of(
            "cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix};{sys.prefix}"
        )
        output_of("cmake", "--build", tmp_path)
    else:
        asked = ["pkg-config", "--cflags", "--libs", "flipmark_llama"]
        flags = output_of(*asked, PKG_CONFIG_PATH=libraries / "pkgconfig").split()
        output_of("cc", source, *flags, f"-Wl,-rpath,{libraries}:{sys.prefix}/lib", "-o", program)
    done = subprocess.run([program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "give a key, a GGUF model and a prompt\n")


def test_the_header_compiles_as_cpp(prefix, tmp_path):
    source = tmp_path / "use.cpp"
    source.write_text(
        "#include <flipmark.h>\nflipmark_sampler_options o = FLIPMARK_SAMPLER_DEFAULTS;\n"
    )
    assert (
        output_of("c++", "-fsyntax-only", "-Wall", "-Werror", f"-I{prefix}/include", source) == ""
    )


def test_the_library_exports_the_header_and_nothing_else(libraries):
    declared = declared_in("include/flipmark.h") + declared_in("core/layers.h")
    exported = output_of("nm", "-D", "--defined-only", "-j", libraries / "libflipmark.so").split()
    assert sorted(exported) == sorted(declared)


def test_the_library_needs_only_libc_and_never_prints_or_aborts(libraries):
    library = libraries / "libflipmark.so"
    needed = re.findall(r"NEEDED\s+(lib\w+)", output_of("objdump", "-p", library))
    assert sorted(needed) == ["libc", "libm"]
    used = {name.split("@")[0] for name in output_of("nm", "-Duj", library).split()}
    assert "malloc" in used
    assert not used & {"abort", "exit", "__assert_fail", "printf", "fprintf", "puts", "stderr"}


def assert_marks_and_detects(prefix, gguf_model, folder):
    command, key, answer = prefix / "bin" / "flipmark", folder / "my.key", folder / "answer.txt"
    strong = ["--scheme=green-red", "--delta=20"]
    output_of(command, "keygen", "-o", key, "--tokenizer", gguf_model, *strong)
    pin_secret(key)
    write = [command, "generate", "-k", key, "-m", gguf_model, "--seed=1", "-n", "50"]
    answer.write_text(output_of(*write, "Tell a story."))
    assert '"verdict": "marked"' in output_of(command, "detect", "-k", key, "--json", answer)


def test_the_installed_command_marks_and_detects(prefix, gguf_model, tmp_path):
    assert_marks_and_detects(prefix, gguf_model, tmp_path)


def test_so_does_the_one_in_a_packed_archive(build, gguf_model, tmp_path):
    output_of("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path / "packed")
    output_of("tar", "-C", tmp_path, "-xf", next((tmp_path / "packed").glob("*.tar.gz")))
    assert_marks_and_detects(next(tmp_path.glob("flipmark-*")), gguf_model, tmp_path)


def test_the_man_page_and_completions_have_every_option(prefix):
    help_text = output_of(prefix / "bin" / "flipmark", "detect", "--help")
    options = set(re.findall(r"^ +(?:-., )?--([a-z-]+)", help_text, re.M)) - {"help"}
    assert "model" in options
    installed = [
        "man/man1/flipmark.1",
        "zsh/site-functions/_flipmark",
        "fish/vendor_completions.d/flipmark.fish",
    ]
    for path in installed:
        text = (prefix / "share" / path).read_text().replace("\\&", "").replace("\\-", "-")
        assert all(f"--{name}" in text or f"-l {name} " in text for name in options), path
    typing = (
        'source "$0"; COMP_WORDS=(flipmark detect -); COMP_CWORD=2; _flipmark; echo ${COMPREPLY[*]}'
    )
    offered = output_of("bash", "-c", typing, prefix / "share/bash-completion/completions/flipmark")
    assert set(offered.split()) == {f"--{name}" for name in options | {"help"}}
