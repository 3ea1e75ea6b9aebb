"""Hub names, against a mock hub on loopback, by libcurl and by Python's urllib."""

import contextlib
import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
from flipmark import TokenizerError, _core
from flipmark._library_encoder import LibraryEncoder
from flipmark._tokenizer import open_encoder
from huggingface_hub import try_to_load_from_cache
from samples import byte_level

NAME, COMMIT, SECRET = "owner/model", "ab" * 20, "hf_secret"
BODY = json.dumps(byte_level([["a", "b"]])).encode()
MAIN = f"/{NAME}/resolve/main/tokenizer.json"
FOUND = (200, {"X-Repo-Commit": COMMIT}, BODY)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        answer = self.server.answers.get(self.path, (404, {}, b""))
        status, headers, body = answer.pop(0) if isinstance(answer, list) else answer
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        self.send_response(200)
        for name, value in self.server.head.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answers, server.head = [], {MAIN: FOUND}, {}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


hub = pytest.fixture(serve, name="hub")
storage = pytest.fixture(serve, name="storage")


@pytest.fixture
def env(hub, tmp_path):
    return {"HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}/"}


class InPython:
    """The driver's questions, asked of the Python module."""

    def open(self, name, env, cwd="."):
        with mock.patch.dict(os.environ, env, clear=True), contextlib.chdir(cwd):
            return _core.Tokenizer.open(name.encode(), lambda _: None)

    def vocabulary(self, name, **options):
        return self.open(name, **options).vocabulary()

    def ids(self, name, texts, **options):
        return [self.open(name, **options)(text, False)[0] for text in texts]

    def refusal(self, name, **options):
        with pytest.raises(TokenizerError) as raised:
            self.open(name, **options)
        return str(raised.value)


@pytest.fixture(params=["c", "python"])
def host(request, driver):
    return driver if request.param == "c" else InPython()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("variable", "cache"),
    [
        ("UNRELATED", ".cache/huggingface/hub"),
        ("XDG_CACHE_HOME", "there/huggingface/hub"),
        ("HF_HOME", "there/hub"),
        ("HF_HUB_CACHE", "there"),
    ],
)
def test_one_download_then_the_cache(host, hub, env, tmp_path, variable, cache):
    env[variable] = "~/there"
    for offline in "0", "0", "1":
        assert host.ids(NAME, ["ab"], env={**env, "HF_HUB_OFFLINE": offline}) == [[256]]
    assert hub.seen == [(MAIN, None)]
    with open(try_to_load_from_cache(NAME, "tokenizer.json", tmp_path / cache), "rb") as kept:
        assert kept.read() == BODY


def test_a_mirror_that_names_the_commit_only_to_head(host, hub, env):
    hub.answers[MAIN], hub.head = (200, {}, BODY), FOUND[1]
    assert [host.vocabulary(NAME, env=env) for _ in range(2)] == [257, 257]
    assert hub.seen == [(MAIN, None)]


def test_offline(host, hub, env):
    assert "HF_HUB_OFFLINE is set" in host.refusal(NAME, env={**env, "HF_HUB_OFFLINE": "True"})
    assert not hub.seen


def test_the_cached_commit_is_kept(host, hub, env, tmp_path):
    branch = tmp_path / ".cache/huggingface/hub/models--owner--model/refs/main"
    branch.parent.mkdir(parents=True)
    branch.write_text("cd" * 20)
    hub.answers = {MAIN.replace("main", "cd" * 20): FOUND}
    assert host.vocabulary(NAME, env=env) == 257
    assert branch.read_text() == "cd" * 20


@pytest.mark.parametrize("address", ["localhost", "127.0.0.1"])
def test_the_token_stays_with_the_hub(host, hub, storage, env, tmp_path, address):
    elsewhere = f"http://{address}:{storage.server_port}/blob"
    hub.answers[MAIN] = (307, {"Location": "/renamed"}, b"")
    hub.answers["/renamed"] = (302, {"Location": elsewhere, "X-Repo-Commit": COMMIT}, b"moved")
    storage.answers["/blob"] = (200, {}, BODY)
    assert host.vocabulary(NAME, env={**env, "HF_TOKEN": SECRET}) == 257
    assert hub.seen == [(MAIN, f"Bearer {SECRET}"), ("/renamed", f"Bearer {SECRET}")]
    assert storage.seen == [("/blob", None)]
    assert len(files_in(tmp_path)) == 2


def test_the_token_of_a_login(host, hub, env, tmp_path):
    (tmp_path / "token").write_text(SECRET + "\r\n")
    host.vocabulary(NAME, env={**env, "HF_HOME": str(tmp_path)})
    assert hub.seen == [(MAIN, f"Bearer {SECRET}")]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {}, b""), "set HF_TOKEN"),
        ((404, {}, b""), "check its spelling"),
        ((503, {}, b""), "HTTP 503"),
        (
            (200, {**FOUND[1], "Content-Length": len(BODY) + 1}, BODY),
            "download from the hub failed",
        ),
        ((200, FOUND[1], b"<html>Log in to this network"), "neither a tokenizer.json"),
        ((200, FOUND[1], b""), "empty"),
        ((302, {"Location": MAIN}, b""), "redirects"),
        ((302, {"Location": "file:///dev/null"}, b""), "not http"),
        ((429, {"Retry-After": 0}, b""), "HTTP 429, 6 times"),
        ((429, {"Retry-After": 301}, b""), "a wait of 301 s"),
        ((429, {"Retry-After": "9" * 40}, b""), "a wait of"),
        ((429, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}, b""), "a wait of"),
        ((429, {"RateLimit": '"resolvers";r=0;t=999'}, b""), "a wait of 999 s"),
    ],
)
def test_a_failed_download_leaves_nothing(host, hub, env, tmp_path, answer, cause):
    hub.answers[MAIN] = answer
    message = host.refusal(NAME, env={**env, "HF_TOKEN": SECRET})
    assert cause in message and SECRET not in message
    assert not files_in(tmp_path)


def test_a_commit_cannot_name_a_path(host, hub, env, tmp_path):
    hub.answers[MAIN] = (200, {"X-Repo-Commit": "../" + "a" * 37}, BODY)
    assert host.vocabulary(NAME, env=env) == 257
    assert not files_in(tmp_path)


def test_downloads_at_the_same_time(driver, env, tmp_path):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: driver.vocabulary(NAME, env=env), range(6))) == {257}
    assert sorted(path.name for path in files_in(tmp_path)) == ["main", "tokenizer.json"]


@pytest.mark.parametrize(
    "name",
    [
        "tokenizer.json",
        "models/a.gguf",
        "./a",
        "a/b/c",
        "a/b?c",
        "",
        "a/b@",
        "a/b@../c",
        "a.gguf@b",
        "a@b?c",
    ],
)
def test_a_missing_file_is_not_asked_of_the_hub(host, hub, env, tmp_path, name):
    assert "does not exist" in host.refusal(name, env=env, cwd=tmp_path)
    assert not hub.seen


def test_a_429_is_retried_as_told(host, hub, env):
    waits = [{"Retry-After": 1}, {"retry-after": formatdate(0, usegmt=True)}, {"RateLimit": "t=0"}]
    hub.answers[MAIN] = [*((429, headers, b"slow down") for headers in waits), FOUND]
    start = time.monotonic()
    assert host.vocabulary(NAME, env=env) == 257
    assert len(hub.seen) == 4 and time.monotonic() - start >= 1


def test_python_stops_waiting_at_a_signal(hub, env):
    hub.answers[MAIN] = (429, {"Retry-After": 200}, b"")
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1]).start()
    with pytest.raises(KeyboardInterrupt):
        InPython().open(NAME, env)
    signal.signal(signal.SIGUSR1, before)


def test_no_implicit_token(host, hub, env, tmp_path):
    (tmp_path / "token").write_text(SECRET)
    env |= {"HF_HOME": str(tmp_path), "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
    hub.answers[MAIN] = (401, {}, b"")
    for more in {}, {"HF_TOKEN": SECRET}:
        assert "unset HF_HUB_DISABLE_IMPLICIT_TOKEN" in host.refusal(NAME, env=env | more)
    assert hub.seen == [(MAIN, None)] * 2


@pytest.mark.parametrize("revision", ["v1.0", "refs/pr/7", "cdcdcdc", "cd" * 20])
def test_a_revision(host, hub, env, tmp_path, revision):
    other = json.dumps(byte_level([["a", "b"], ["b", "c"]])).encode()
    path = MAIN.replace("main", revision.replace("/", "%2F"))
    hub.answers[path] = (200, {"X-Repo-Commit": "cd" * 20}, other)
    for _ in range(2):
        assert host.vocabulary(f"{NAME}@{revision}", env=env) == 258
        assert host.vocabulary(NAME, env=env) == 257
    assert hub.seen == [(path, None), (MAIN, None)]
    cache = tmp_path / ".cache/huggingface/hub"
    assert "cd" * 20 in try_to_load_from_cache(NAME, "tokenizer.json", cache, revision)


@pytest.mark.parametrize(
    "form", ["{}", "a/{}", "a/{:.40}", "{:.32}/a", "a/b@{}", "a/b@c/{:.40}", "x" * 290 + " {}"]
)
def test_a_secret_is_neither_sent_nor_shown(host, hub, env, form):
    secret = "0123456789abcdef" * 4
    assert secret[:8] not in host.refusal(form.format(secret), env=env)
    assert not hub.seen


def test_python_downloads_what_only_its_fallback_runs(hub, env, tmp_path):
    words = {"type": "WordLevel", "vocab": {"ab": 0, "?": 1}, "unk_token": "?"}
    hub.answers[MAIN] = (*FOUND[:2], json.dumps({"model": words}).encode())
    with mock.patch.dict(os.environ, env, clear=True):
        for encoder in open_encoder(NAME), open_encoder(NAME):
            assert isinstance(encoder, LibraryEncoder) and encoder("ab", False)[0] == [0]
    assert len(hub.seen) == 1 and len(files_in(tmp_path)) == 2
