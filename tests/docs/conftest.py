"""A folder with every file that the examples name."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

TESTS = Path(__file__).parents[1]
sys.path.append(str(TESTS / "llama"))


@pytest.fixture(scope="session")
def examples_template(run, tmp_path_factory):
    import toy_model

    folder = tmp_path_factory.mktemp("examples")

    def put(names, contents):
        for name in names.split():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(contents)

    def write(*options):
        return run("generate", "-m", model, "--seed=1", "-t1", *options, "Go.").stdout

    model = toy_model.write(folder / "model.gguf")
    (folder / ".cache").mkdir()
    for name in ("small.gguf", "writer.gguf", ".cache/SmolLM2-135M-Instruct.gguf"):
        (folder / name).symlink_to(model)
    shutil.copy(hf_hub_download(toy_model.REPOSITORY, "tokenizer.json"), folder)
    put("my.key 2027.key keys/a.key", (TESTS / "fixtures/marks/pf.key").read_text())
    put("old.key 2026.key", (TESTS / "fixtures/marks/green-red.key").read_text())
    for name in ("users.key", "sites.key"):
        run("keygen", "-o", folder / name, "--variants=99", "--tokenizer", model)
    marked, human = write("-k", folder / "my.key"), write("--unmarked=softmax")
    put("answer.txt essay.txt short-answer.txt notice.txt essays/a.txt submissions/a.txt", marked)
    put("essays-2019/a.txt", human)
    put("corpus.jsonl", json.dumps({"text": marked}))
    put("human.jsonl", json.dumps({"text": human}))
    put("questions.jsonl", json.dumps({"prompt": "Why?"}))
    put("reviews.csv", f"id,body\n1,{marked}")
    put("watermark.json", json.dumps({"key": 42}))
    synthid = {"keys": list(range(9)), "ngram_len": 5}
    put("generation_config.json", json.dumps({"watermarking_config": synthid}))
    put("engine.c", (TESTS.parent / "examples/mark_and_detect.c").read_text())
    for name in ("CMakeLists.txt", "LICENSE", "audit", "cmake", "include", "core", "scripts"):
        (folder / name).symlink_to(TESTS.parent / name)
    return folder


@pytest.fixture
def examples(examples_template, tmp_path, monkeypatch):
    shutil.copytree(examples_template, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
