"""`flipmark audit` against a real llama-server on loopback, wrapped and not."""

import sys

import pytest
import toy_model
from wrapped_server import Server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="wrap needs Linux")


@pytest.fixture
def model(tmp_path):
    toy_model.write_with_sentencepiece(tmp_path / "toy.gguf")
    return tmp_path / "toy.gguf"


@pytest.fixture
def audit(run, make_key, tmp_path):
    def run_audit(server, *options, status=0):
        line = [server.http.base_url, "-k", make_key(words=True), "--questions", 2, *options]
        line += ["--max-tokens", 200, "--html", tmp_path / "audit.html"]
        done = run("audit", *line, status=status)
        return done.stdout + done.stderr

    return run_audit


def test_a_wrapped_server_passes_given_its_token(serve, audit, make_key, model, tmp_path):
    (tmp_path / "token").write_text("open-sesame\n")
    with serve(make_key(words=True), "-m", model, "--api-key-file", tmp_path / "token") as server:
        assert "HTTP 401" in audit(server, status=2)
        assert "PASSED: the mark is in 12 of 12" in audit(
            server, "--token-file", tmp_path / "token"
        )
        assert {server.receipt()["result"] for _ in range(12)} == {"detectable"}


def test_a_bare_server_fails(audit, model):
    server = Server(["llama-server", "-m", model, "--seed", 1])
    try:
        server.wait_until_ready()
        assert "FAILED: the mark is in 0 of 12" in audit(server, status=1)
    finally:
        server.process.terminate()
        server.process.wait(60)
        server.reader.join()
