"""`flipmark serve` with a model's help, and under a word key."""

import json
import select
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "serve"))
from running_service import Service, response_on  # noqa: E402


@pytest.fixture
def start(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = []

    def start_service(key, *options):
        (tmp_path / "my.key").symlink_to(key)
        started.append(Service(build / "flipmark", "-k", "my.key", "-j", 1, *options))
        return started[-1]

    yield start_service
    for service in started:
        service.stop()


def test_callers_get_what_detect_gets_with_the_model(start, run, key, toy):
    text = run("generate", "-k", key, "-m", toy, "-t", 1, "--seed", 1, "-n", 40, "Go.").stdout
    line = ["detect", "-k", key, "--json", "-j", 1, "-"]
    helped, alone = (json.loads(run(*line, *m, input=text).stdout) for m in (["-m", toy], []))
    service = start(key, "-m", toy)
    for _ in range(2):
        as_text = service.detect({"text": text}, token=service.token)
        (as_file,) = service.upload(text.encode(), token=service.token)["parts"]
        assert as_text["log10_p"] == as_file["log10_p"] == helped["log10_p"] != alone["log10_p"]
        assert service.reload()
    assert "without the token" in service.detect({"text": text * 500}, status=413)["error"]


def test_the_models_queue_is_bounded_and_empties_when_callers_go(start, key, toy):
    service = start(key, "-m", toy, "--queue", 2)
    text = {"text": " ".join(map(str, range(50_000)))}
    callers = [service.start(text, token=service.token) for _ in range(4)]
    (refused,) = select.select(callers, [], [], 20)[0]
    callers.remove(refused)
    status, body = response_on(refused)
    assert status == 503 and "too many are waiting" in body
    assert service.request("POST", "/v1/detect", '{"ids": []}').getheader("Retry-After") == "5"
    for connection in callers:
        connection.close()
    service.await_metric('{code="499"} 3')
    assert service.detect({"text": "Hello"}) == {"verdict": "too-short"}


def test_a_word_key(start, run, make_key, toy):
    key = make_key(words=True)
    text = run("generate", "-k", key, "-m", toy, "-t", 1, "--seed", 1, "-n", 60, "Go.").stdout
    service = start(key)
    assert service.detect({"text": text}) == {"verdict": "marked"}
    assert service.upload(text.encode())["verdict"] == "marked"
    assert "send the text" in service.detect({"ids": [1]}, status=422)["error"]
