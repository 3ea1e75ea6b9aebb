"""The sdist and its wheel, and the wheel beside releases that cannot share .env."""

import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import flipmark
import pytest
from huggingface_hub import hf_hub_download
from seeded_inputs import HUB_NAME, PROSE, with_own_pattern, write_text

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def python(*arguments, path=(), interpreter=sys.executable, **options):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, path))}
    done = subprocess.run(
        [interpreter, *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """`build` makes the wheel from the sdist."""
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    (wheel,) = folder.glob("flipmark-*-cp311-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder


def test_the_sdist_holds_only_sources(dist):
    with tarfile.open(dist / f"flipmark-{flipmark.__version__}.tar.gz") as archive:
        suffixes = {Path(name).suffix for name in archive.getnames()}
    sources = {".c", ".cu", ".cuh", ".h", ".inc", ".py", ".pyi"}
    assert suffixes <= sources | {"", ".cmake", ".md", ".toml", ".txt", ".typed"}


def test_the_wheel_works_with_the_standard_library_alone(dist):
    code = (
        "import array, flipmark; key = flipmark.Key.generate(); s = flipmark.Sampler(key);"
        "ids = [s.sample(array.array('f', [0] * 99)) for _ in range(99)];"
        "print(flipmark.detect(key, ids).verdict)"
    )
    assert python("-S", "-c", code, path=[dist / "site"]) == "marked\n"
    assert {"py.typed", "_core.pyi", "_core.abi3.so"} <= set(os.listdir(dist / "site" / "flipmark"))


def test_pip_builds_from_a_git_url_in_a_clean_environment(text_key, tokenizer, tmp_path):
    """This takes the last commit, and the newest dependencies."""
    python("-m", "venv", tmp_path)
    clean = {"interpreter": tmp_path / "bin" / "python", "cwd": tmp_path}
    python("-m", "pip", "install", "--quiet", f"git+{ROOT.as_uri()}", **clean)
    text_key.save(tmp_path / "my.key")
    code = "import flipmark; print(flipmark.detect(flipmark.Key.load('my.key'), input()).verdict)"
    assert python("-c", code, input=write_text(text_key, tokenizer), **clean) == "marked\n"


def test_importing_loads_no_framework():
    loaded = python("-c", "import sys, flipmark; print(*sys.modules)", path=sys.path).split()
    assert not {"numpy", "torch", "transformers", "tokenizers", "huggingface_hub"} & set(loaded)


def test_tokenizers_1_gives_the_same_results(text_key, tokenizer, tmp_path):
    folder = ROOT / ".cache" / "tokenizers-1"
    if not folder.exists():
        python("-m", "pip", "install", "--no-deps", "--target", folder, "tokenizers==1.0.1")
    marked = write_text(text_key, tokenizer)
    texts = [
        lead * 9 + marked + lead + PROSE * 3 for lead in ("", "Привет 世界🙂", " <|im_end|>\x04 \n")
    ]
    text_key.save(tmp_path / "my.key")
    own = with_own_pattern(hf_hub_download(HUB_NAME, "tokenizer.json"), tmp_path).name
    code = (
        "import flipmark, json, sys, tokenizers; assert tokenizers.__version__ == '1.0.1';"
        "key, texts = flipmark.Key.load('my.key'), json.load(sys.stdin);"
        f"live = tokenizers.Tokenizer.from_pretrained('{HUB_NAME}');"
        "live.truncation = tokenizers.Truncation(9);"
        "print(json.dumps([flipmark.detect(key, text, tokenizer=source).to_dict()"
        f"                 for source in ('{own}', live, live.compile()) for text in texts]))"
    )
    printed = python("-c", code, path=[folder, *sys.path], input=json.dumps(texts), cwd=tmp_path)
    assert json.loads(printed) == [flipmark.detect(text_key, text).to_dict() for text in texts] * 3


def test_llama_cpp_python(dist, gguf_model):
    """conda-forge's build needs an older llama.cpp than ours, so it has its own environment."""
    prefix = (ROOT / ".cache").resolve() / "llama-cpp-python"
    if not (prefix / "ready").exists():
        subprocess.run(
            [ROOT / "scripts/environment.sh", prefix, HERE / "llama_cpp.yml"], check=True
        )
        (prefix / "ready").touch()
    python(
        HERE / "check_llama_cpp.py",
        gguf_model,
        path=[dist / "site", HERE.parent],
        interpreter=prefix / "bin/python",
    )
