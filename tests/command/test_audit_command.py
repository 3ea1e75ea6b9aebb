"""`flipmark audit` against a mock endpoint on loopback. tests/llama has it against a real one."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

TOKEN = "sk-not-for-any-output"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_GET(self):
        self.reply(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        seen = {"path": self.path, "time": time.monotonic(), "headers": self.headers}
        self.server.seen.append(asked | seen)
        answer = self.server.answer(asked)
        self.reply(*((200, completion(answer, asked)) if isinstance(answer, str) else answer))


def completion(text, asked):
    if not asked["stream"]:
        return {"choices": [{"message": {"content": text}}]}
    deltas = [{"content": None, "reasoning_content": "Hidden"}]
    deltas += [{"content": text[i : i + 7]} for i in range(0, len(text), 7)]
    events = [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": []}]
    lines = [": a comment", *(f"data: {json.dumps(event)}" for event in events), "data:[DONE]"]
    return "".join(line + "\r\n\r\n" for line in lines)


@pytest.fixture
def mock(marked):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.seen, server.answer = ["<only>"], [], lambda _: marked
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def audit(run, mock, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def run_audit(*options, url=mock.url, status=0):
        done = run("audit", url, "-k", "my.key", "--questions", 2, *options, status=status)
        return " ".join((done.stdout + done.stderr).split())

    return run_audit


def test_a_marked_endpoint_passes(audit, mock, marked):
    mock.answer = lambda _: "<script>é😀" + marked
    said = audit()
    assert "PASSED: the mark is in 12 of 12" in said and "Streamed - - 6 of 6 (100%)" in said
    asked = {(r["messages"][0]["content"], r["temperature"], r["stream"]) for r in mock.seen}
    assert len(asked) == 12 and {r["model"] for r in mock.seen} == {"<only>"}
    assert {r["headers"]["Content-Type"] for r in mock.seen} == {"application/json"}
    page = Path("flipmark-audit.html").read_text()
    assert "PASSED" in page and page.count("<details") == 12
    assert "<script" not in page and "<only>" not in page and "Hidden" not in page


def test_the_share_is_judged_and_shown_by_temperature_and_length(audit, mock, marked, plain):
    texts = {0.7: plain, 0.85: marked, 1: marked[: len(marked) * 3 // 4]}
    mock.answer = lambda asked: texts[asked["temperature"]]
    said = audit(status=1)
    assert "0.7 - - 0 of 4 (0%)" in said and "Temperature 1 - 4 of 4 (100%) -" in said
    assert "FAILED: the mark is in 4 of 8" in said
    audit("--expect", 0.5)
    audit("--expect", 0.51, status=1)


def test_a_path_that_drops_the_mark_fails(audit, mock, marked, plain):
    mock.answer = lambda asked: plain if asked["stream"] else marked
    assert "No streamed one has it" in audit("--expect", 0.3, status=1)


def test_neither_a_tag_nor_short_answers_pass(audit, mock, run):
    tagged = run("tag", "-k", "my.key", "plain.txt").stdout
    mock.answer = lambda _: tagged
    audit(status=1)
    mock.answer = lambda _: ""
    assert "UNDECIDED" in audit(status=3)


def test_it_waits_as_long_as_it_is_told(audit, mock, marked):
    refusals = [(503, "", {"Retry-After": "0"}), (429, "", {"Retry-After": "2"})]
    mock.answer = lambda _: refusals.pop() if refusals else marked
    assert "12 of 12" in audit()
    assert mock.seen[1]["time"] - mock.seen[0]["time"] >= 2
    mock.answer = lambda _: (429, "", {"Retry-After": "3600"})
    assert "a wait of 3600 s" in audit(status=2)


def test_the_token_goes_to_the_endpoint_and_nowhere_else(audit, mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-service")
    audit()
    assert mock.seen[-1]["headers"]["Authorization"] is None
    Path("token").write_text(TOKEN + "\r\n")
    said = audit("--token-file", "token", url=f"{mock.url}/v1?key={TOKEN}")
    assert mock.seen[-1]["headers"]["Authorization"] == f"Bearer {TOKEN}"
    said += audit(url=mock.url.replace("//", f"//me:{TOKEN}@"))
    said += audit("--token-file", TOKEN, status=2)
    assert "one word" in audit("--token-file", "my.key", status=2)
    monkeypatch.setenv("FLIPMARK_AUDIT_TOKEN", TOKEN)
    mock.answer = lambda _: (401, {"error": {"message": f"\x1b[2J{TOKEN} is wrong"}})
    mock.seen.clear()
    said += audit(status=2)
    assert len(mock.seen) == 1 and "is wrong; give a bearer token" in said and "\x1b" not in said
    assert TOKEN not in said + Path("flipmark-audit.html").read_text()


def test_addresses_models_and_the_newer_limit(audit, mock, marked):
    for given, base in [("/", "/v1"), ("/api/v1/", "/api/v1"), ("/v2/chat/completions", "/v2")]:
        audit(url=mock.url + given)
        assert mock.seen[-1]["path"] == base + "/chat/completions"
    mock.models = ["a", "b"]
    assert "name one with --model" in audit(status=2)
    refusal = (400, {"error": {"message": "Use 'max_completion_tokens' instead."}})
    mock.answer = lambda asked: refusal if "max_tokens" in asked else marked
    audit("--model", "b")
    assert mock.seen[-1]["model"] == "b" and mock.seen[-1]["max_completion_tokens"] == 400


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, 'data: {"choices": [{"delta": {"content": "a"}}]}\n\n'), "broke off"),
        ((200, 'data: {"error": {"message": "no memory"}}'), "gave up: no memory"),
        ((200, "<html>Sign in</html>"), "no chat completion"),
        ((307, "", {"Location": "/elsewhere"}), "redirects are not followed"),
    ],
)
def test_a_failed_request_never_passes(audit, mock, marked, answer, cause):
    mock.answer = lambda asked: answer if asked["stream"] else marked
    said = audit("--expect", 0, status=2)
    assert cause in said and "INCOMPLETE" in said


def test_mistakes_cost_no_request(audit, mock, keygen):
    assert "http://" in audit(url="localhost:8080", status=2)
    assert "no flipmark report" in audit("--html", "plain.txt", status=2)
    for temperatures in ("", "1,", "1,1", "nan", "3", "1;2"):
        assert "--temperatures" in audit("--temperatures", temperatures, status=2)
    assert "ids.key" in audit("-k", keygen("ids.key", tokenizer=None), status=2)
    assert not mock.seen
