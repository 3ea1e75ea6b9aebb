"""A signing key in `generate` and under `wrap`."""

import json
import sys
from pathlib import Path

import pytest
from fixed_secrets import signing_key_text

PUBLIC = Path(__file__).parents[1] / "fixtures" / "signatures" / "signing.key.pub"


@pytest.fixture
def private(tmp_path):
    path = tmp_path / "signing.key"
    path.write_text(signing_key_text(bytes(range(32))))
    path.chmod(0o600)
    return path


def test_generate_says_how_much_was_sent(run, private, toy, detect):
    line = ["-m", toy, "-t", 1, "--seed", 1, "--top-k", 40, "Go on."]
    answer = json.loads(run("generate", "-k", private, "-n", 500, "--json", *line).stdout)
    assert len(detect(PUBLIC, answer["text"])["spans"]) == answer["receipt"]["signatures"] > 0
    short = run("generate", "-k", private, "-n", 80, *line)
    assert "NOT DETECTABLE" in short.stderr and "% was sent" in short.stderr
    detect(PUBLIC, short.stdout, status=1)
    assert "only verifies" in run("generate", "-k", PUBLIC, *line, status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="wrap needs Linux")
def test_a_wrapped_server_signs(run, serve, private, toy, detect):
    with serve(private, "-m", toy, "-np", 1) as server:
        text, receipt = server.answer(extra={"top_k": 40}, seed=1, max_tokens=500)
    assert receipt["result"] == "detectable"
    assert len(detect(PUBLIC, text)["spans"]) == int(receipt["signatures"])
    refused = run("wrap", "-k", PUBLIC, "--", "llama-server", "-m", toy, status=2)
    assert "only verifies" in refused.stderr
