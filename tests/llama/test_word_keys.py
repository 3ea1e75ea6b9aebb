"""One word key marks every model, in `generate` and under `wrap`."""

import json
import re
import sys

import pytest
import toy_model

needs_wrap = pytest.mark.skipif(sys.platform != "linux", reason="wrap needs Linux")


@pytest.fixture(scope="module")
def word_key(make_key):
    return make_key(words=True)


@pytest.fixture(scope="module")
def models(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "bytes.gguf").symlink_to(toy)
    toy_model.write_with_sentencepiece(folder / "pieces.gguf")
    return folder


@pytest.mark.parametrize("scheme", ["pf", "gumbel"])
def test_two_tokenizers_write_and_one_command_finds_both(run, make_key, models, tmp_path, scheme):
    key = make_key(scheme, words=True, variants=8)
    (tmp_path / "prompts.csv").write_text("prompt\nOne.\nTwo.\nThree.\n")
    options = ["--prompts", tmp_path / "prompts.csv", "--parallel", 2, "-n", 60, "--seed", 1]
    options += ["--top-k", 40]
    written = "".join(
        run("generate", "-k", key, "-m", model, "-t", 1, "--payload", payload, *options).stdout
        for payload, model in enumerate(sorted(models.iterdir()))
    )
    found = run("detect", "-k", key, "--json", "-", input=written).stdout
    rows = [*map(json.loads, found.splitlines())]
    assert [(row["verdict"], row["payload"]) for row in rows] == [
        ("marked", n // 3) for n in range(6)
    ]
    for row, answer in zip(rows, map(json.loads, written.splitlines()), strict=True):
        assert row["scored"] == answer["receipt"]["scored"]


@needs_wrap
def test_a_router_marks_both_models(serve, word_key, models, detect):
    with serve(word_key, "--models-dir", models) as router:
        for model in ["bytes", "pieces"]:
            text, receipt = router.answer(model=model, seed=1)
            found = detect(word_key, text.upper().replace(" ", "\n"))
            assert float(receipt["log10_p"]) == pytest.approx(found["log10_p"], abs=0.011)


@needs_wrap
def test_grammars_and_drafts(serve, word_key, models, detect):
    model = models / "pieces.gguf"
    requests = [{"top_k": 3}, {"grammar": 'root ::= (" " [b-f] [a-zé,]+)+'}]
    draft = ["--spec-type", "draft-simple", "-md", model, "--spec-draft-p-min", 0]
    answers = []
    for options in [[], draft]:
        with serve(word_key, "-m", model, "-np", 1, *options) as server:
            answers.append([server.answer(extra=x, seed=1, max_tokens=100) for x in requests])
    assert answers[0] == answers[1]
    text, receipt = answers[0][1]
    assert re.fullmatch("( [b-f][a-zé,]+)+ ?", text) and receipt["result"] == "detectable"
    detect(word_key, text)
