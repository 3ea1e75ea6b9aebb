"""The log, the metrics, a change of key, a word key and ensure, in a real vLLM server."""

import json
import re
import tempfile
from pathlib import Path

import openai
import pytest
from flipmark import detect
from isolation import NO_ISOLATION, can_isolate
from running_vllm import CRAMPED, Server
from seeded_inputs import fixed_key

pytestmark = pytest.mark.slow

KEY, WORDS = fixed_key(), fixed_key(1, words=True)
AUDIT = ["--middleware=flipmark.vllm.Audit", "--worker-extension-cls=flipmark.vllm.AuditedWorker"]
SET_UPS = {"one rank": [], "two ranks": ["--tensor-parallel-size=2"]}


@pytest.fixture(params=SET_UPS)
def server(request, folder):
    if not can_isolate():
        pytest.skip(NO_ISOLATION)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:  # A socket's path must be short.
        files = {"FLIPMARK_KEY": Path(name, "my.key"), "FLIPMARK_LOG": Path(name, "audit.jsonl")}
        KEY.save(files["FLIPMARK_KEY"])
        options = CRAMPED + AUDIT + SET_UPS[request.param]
        variables = {"FLIPMARK_ENSURE": "60", "DRAW_ON": "the CUDA kernel", **files}
        started = Server(Path(name), folder, options, **variables)
        started.key_file, started.audit_log = files.values()
        try:
            started.await_health()
            yield started
        finally:
            print(started.log[-20000:])
            started.stop()


def complete(server, length, extra=(), **options):
    extra = {"return_token_ids": True, "ignore_eos": True, **dict(extra)}
    options = {"model": "toy", "prompt": [1, 2, 3], "max_tokens": length, **options}
    return server.client.completions.create(extra_body=extra, **options)


def line_of(server, request):
    def look():
        lines = map(json.loads, server.audit_log.read_text().splitlines())
        return [line for line in lines if line["request"].startswith(request)]

    (line,) = server.await_that(look)
    return line


def test_each_response_is_logged_with_the_key_that_it_began_with(server):
    with pytest.raises(openai.BadRequestError):
        complete(server, 5, {"vllm_xargs": {"flipmark": "off"}, "request_id": "opts-out"})
    assert line_of(server, "cmpl-opts-out")["result"] == "refused"
    with complete(server, 120, stream=True) as abandoned:
        name = next(abandoned).id
    assert line_of(server, name)["finish"] == "abort"

    begun = complete(server, 60, temperature=0, stream=True)
    chunks = [next(begun)]
    server.key_file.write_text(WORDS.export())
    server.hang_up()
    server.await_line(f"new responses get the key {WORDS.id}")
    server.key_file.write_text("damaged")
    server.await_line(f"keeping the key {WORDS.id}")
    letters = {"structured_outputs": {"regex": "([a-z]{2} ){40}"}}
    later = complete(server, 120, letters, temperature=2, n=2, seed=1)
    chunks += begun

    result = detect(KEY, [token for chunk in chunks for token in chunk.choices[0].token_ids])
    line = line_of(server, chunks[0].id)
    assert result and (line["key"], line["model"], line["result"]) == (KEY.id, "toy", "detectable")
    assert line["receipt"]["log10_p"] == pytest.approx(result.log10_p, abs=0.01)
    assert line["receipt"]["moved"] > 0
    for choice in later.choices:
        line, result = line_of(server, f"{later.id}-0/{choice.index}"), detect(WORDS, choice.text)
        assert result and (line["key"], line["receipt"]["scored"]) == (WORDS.id, result.scored)
        assert line["settings"]["constrained"] and not line["receipt"]["moved"]

    metrics = server.http.get("/metrics").text
    counts = re.findall(r"^flipmark_responses_total\S* (\d+)", metrics, re.M)
    assert "vllm:" in metrics and sum(map(int, counts)) == 5
