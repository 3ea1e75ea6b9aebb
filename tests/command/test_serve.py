"""`flipmark serve` and `flipmark verify`, as their callers and their operator meet them."""

import hashlib
import hmac
import json
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from fixed_secrets import settings_of

sys.path.append(str(Path(__file__).parents[1] / "serve"))
from running_service import response_on, serve_fixture  # noqa: E402, F401

HEAD = b"POST /v1/detect HTTP/1.1\r\nHost: test\r\n"


def test_the_operator_gets_what_detect_prints(serve, detect, run, marked, plain, writer):
    items = [
        {"text": "é😀\r\n" + plain + marked},
        {"text": plain},
        {"text": ""},
        {"text": "a\0b"},
        {"text": run("tag", "-k", "my.key", "plain.txt").stdout},
        {"ids": writer.encode(marked)},
        {"ids": []},
    ]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, items)))
    expected = detect("rows.jsonl", "--alpha", "1e-4")
    for result in expected:
        del result["source"]
    service = serve("--alpha", "1e-4")
    assert service.url.startswith("http://127.0.0.1:")
    assert service.detect(items, token=service.token) == expected
    assert [service.detect(item, token=service.token) for item in items] == expected
    spaced = b"\xef\xbb\xbf" + json.dumps(items, indent=2).replace("\n", "\r\n").encode()
    assert service.detect(spaced, token=service.token) == expected
    public = [{"verdict": result["verdict"]} for result in expected]
    public[4]["scheme"] = "tag"
    assert service.detect(items) == public
    assert service.detect(items[4], "?signed=true")["signed"]["verdict"] == "no-evidence"
    assert service.detect([]) == []


def test_an_outsider_learns_the_verdict_alone(serve, keygen, writer, marked):
    old = keygen("old.key", "--variants", 8)
    service = serve("-k", old)
    texts = [marked, writer.text(old, count=400, payload=5)]
    first, second = service.detect([{"text": text} for text in texts], "?signed=true")
    assert set(first) == {"verdict", "signed"} and first["verdict"] == "marked"
    differing = {name for name, value in first["signed"].items() if second["signed"][name] != value}
    assert differing <= {"sha256", "time", "signature"}
    assert service.request("GET", "/metrics").status == 401
    for query in ("?alpha=0.5", "?signed=true&alpha=0.5", "?signed=maybe", "?signed"):
        service.detect({"text": marked}, query, status=400)
    service.detect({"text": marked, "alpha": 0.5}, status=400)
    for wrong in (service.token[:-1], service.token + "0", service.token.upper(), " "):
        assert set(service.detect({"text": marked}, token=wrong, status=401)) == {"error"}
    basic = {"Authorization": "Basic YTpi"}
    assert service.detect({"text": marked}, headers=basic) == {"verdict": "marked"}
    paths = ["/", "/page.js", "/openapi.json", "/healthz", "/v1/detector", "/v1/public-key"]
    public = b"".join(service.request("GET", path).body for path in paths).decode()
    for key in (Path("my.key"), old):
        assert settings_of(key)["id"] not in public + json.dumps(first)


def test_only_the_operator_is_told_of_key_files(serve, keygen):
    service = serve(key=keygen("ids-only.key", tokenizer=None))
    assert service.detect({"ids": [1, 2]}) == {"verdict": "too-short"}
    assert service.detect({"text": "a"}, status=422) == {
        "error": "this detector takes token ids only"
    }
    assert "ids-only.key" in service.detect({"text": "a"}, token=service.token, status=422)["error"]


def test_the_rate_limit_counts_texts(serve):
    service, item = serve("--rate", 6), {"text": "a"}
    assert "shorter list" in service.detect([item] * 7, status=413)["error"]
    service.detect([item] * 3)
    service.detect([item] * 3, status=429)
    service.detect([item] * 2)
    forged = {"X-Forwarded-For": "192.0.2.1"}
    refused = service.request("POST", "/v1/detect", json.dumps(item), headers=forged)
    assert refused.status == 429 and 1 <= int(refused.getheader("Retry-After")) <= 10
    assert len(service.detect([item] * 1000, token=service.token)) == 1000
    assert service.request("GET", "/healthz").status == 200


def test_the_allowance_comes_back(serve):
    service, items = serve("--rate", 1000), [{"ids": []}] * 1000
    service.detect(items)
    service.detect(items, status=429)
    time.sleep(0.2)
    service.detect(items[:3])


def test_behind_a_proxy_the_last_address_counts(serve):
    service = serve("--rate", 1, "--proxied")
    for forwarded, status in [
        ("192.0.2.1", 200),
        ("192.0.2.9, 192.0.2.1", 429),
        ("::ffff:192.0.2.1", 429),
        ("2001:db8::1", 200),
        ("2001:db8::2", 429),
        ("192.0.2.1:5678", 429),
        ("192.0.2.2:5678", 200),
        ("192.0.2.9:1,192.0.2.2:80 ", 429),
        ("[::ffff:192.0.2.2]:1", 429),
        ("[2001:db8::3]:443", 429),
        ("[2001:db8:1::1]:443", 200),
        ("[2001:db8:2::1%eth0]", 200),
        ("2001:db8:3:0:0:0:0:1:8080", 200),
        ("unknown", 200),
        ("[" + "1" * 500, 429),
    ]:
        service.detect({"ids": []}, headers={"X-Forwarded-For": forwarded}, status=status)


def test_malformed_requests_are_refused_with_a_cause(serve):
    service = serve()
    for body, cause in [
        (b"", "not one JSON object"),
        (b"plain words", "not one JSON object"),
        (b'{"text": "a"', "not one JSON object"),
        (b'{"text": "a"} {"text": "b"}', "not one JSON object"),
        (b'[{"text": "a"},]', "item 2 of the list"),
        (b'{"text": "\xe9"}', "not UTF-8"),
        (b'{"text": "\\q"}', "must be a JSON string"),
        (b"{}", "no other member"),
        (b'{"text": 5}', "no other member"),
        (b'{"text": "a", "ids": [1]}', "no other member"),
        (b'{"text": "a", "text": "b"}', "no other member"),
        (b'[{"text": "a"}, "b"]', "item 2 of the list"),
        (b'[{"ids": [1]}, {"ids": [-1]}]', "item 2 of the list"),
        (b'{"ids": [16777216]}', "whole numbers"),
        (b'{"ids": [1.5]}', "whole numbers"),
        (b'{"ids": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "whole numbers"),
    ]:
        assert cause in service.detect(body, status=400)["error"], body[:40]
    assert "1000 items" in service.detect([{"ids": []}] * 1001, status=413)["error"]
    assert service.request("GET", "/v1/detect").getheader("Allow") == "POST"
    assert service.request("POST", "/healthz", b"{}").status == 405
    assert service.request("GET", "/my.key").status == 404
    assert response_on(service.connect(HEAD + b"Content-Length: x\r\n\r\n"))[0] == 400


def test_an_oversized_request_is_refused_at_once(serve):
    service = serve("--max-bytes", 2000)
    service.detect(b'{"text": "a"}'.ljust(2000))
    assert "over 2000 bytes" in service.detect(b'{"text": "a"}'.ljust(2001), status=413)["error"]
    service.detect(b" " * 20_000_000, status=413)
    for start in (
        b"Content-Length: 999999999999\r\n\r\n",
        b"Content-Length: 5000\r\nExpect: 100-continue\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nfffff\r\n" + b" " * 3000,
    ):
        assert response_on(service.connect(HEAD + start))[0] == 413


def test_slow_requests_are_cut_off_and_hold_up_nobody(serve, marked):
    service = serve("--timeout", 1, "-j", 1)
    starts = [b"", b"POST /v1", HEAD, HEAD + b"Content-Length: 900\r\n\r\n{"]
    stalled = [service.connect(start) for start in starts * 25]
    assert service.detect({"text": marked}) == {"verdict": "marked"}
    dripping = service.connect(starts[-1])
    for _ in range(12):
        dripping.sendall(b" ")
        time.sleep(0.1)
    for connection in [dripping, *stalled]:
        status, body = response_on(connection)
        assert status == 408 and "over 1 s" in body


def test_long_work_holds_up_nobody_and_outlives_a_reload_and_sigterm(serve, keygen, build):
    variants = 4096 if build.name == "build" else 64  # A sanitizer makes any work long.
    service = serve("-j", 1, key=keygen("costly.key", "--variants", variants))
    working = service.start({"ids": list(range(20_000))})
    time.sleep(0.02)
    assert service.detect({"ids": [1]}) == {"verdict": "too-short"}
    working.setblocking(False)
    with pytest.raises(BlockingIOError):
        working.recv(1)
    working.settimeout(60)
    assert service.reload()
    service.process.terminate()
    assert response_on(working) == (200, '{"verdict": "no-evidence"}\n')
    service.await_exit()


def test_sigterm_finishes_a_request_that_is_still_arriving(serve, marked):
    service, body = serve(), json.dumps({"text": marked}).encode()
    arriving = service.connect(HEAD + b"Content-Length: %d\r\n\r\n" % len(body) + body[:50])
    with service.connect():
        service.request("GET", "/healthz")
        service.process.terminate()
        service.await_line("Finishing")
        time.sleep(0.3)
        with pytest.raises(ConnectionRefusedError):
            service.connect()
        arriving.sendall(body[50:])
        assert response_on(arriving) == (200, '{"verdict": "marked"}\n')
        service.await_exit()


def test_sighup_reloads_the_keys_and_survives_a_bad_one(serve, keygen, writer, marked):
    os.mkdir("keys")
    shutil.copy("my.key", "keys")
    service, new = serve(key="keys"), {"text": writer.text(keygen("new.key"))}
    token = Path("keys/.flipmark-token.key")

    def detector():
        return json.loads(service.request("GET", "/v1/detector").body)["detector"]

    assert service.detect(new) == {"verdict": "no-evidence"}
    before, old_token = detector(), token.read_text().strip()
    shutil.copy("new.key", "keys")
    token.write_text("\ufeffa-new-token-of-enough-length\r\n")
    assert service.reload()
    assert service.detect(new, token="a-new-token-of-enough-length")["verdict"] == "marked"
    service.detect(new, token=old_token, status=401)
    ids = sorted(settings_of(Path(name))["id"] for name in ("my.key", "new.key"))
    seed = bytes.fromhex(settings_of(Path("keys/.flipmark-signing.key"))["secret"])
    assert before != detector() == hmac.digest(seed, "".join(ids).encode(), "sha256").hex()[:16]
    Path("keys/new.key").write_text("damaged")
    assert not service.reload()
    assert service.detect(new) == {"verdict": "marked"}


def test_no_request_fails_during_reloads(serve, marked):
    service = serve("-j", 2)
    items = [{"text": marked * (1 + 40 * (n % 2))} for n in range(120)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda item: service.detect(item, token=service.token), items)
        assert all(service.reload() for _ in range(5))
        assert {answer["verdict"] for answer in answers} == {"marked"}


def test_metrics_count_responses_and_verdicts(serve, marked, plain):
    service = serve()
    service.detect([{"text": marked}, {"text": marked}, {"text": plain}])
    service.detect(b"?", status=400)
    lines = service.request("GET", "/metrics", token=service.token).body.decode().splitlines()
    assert {
        'flipmark_responses_total{code="200"} 1',
        'flipmark_responses_total{code="400"} 1',
        'flipmark_texts_total{verdict="marked"} 2',
        'flipmark_texts_total{verdict="no-evidence"} 1',
        'flipmark_detect_seconds_bucket{le="+Inf"} 2',
        "flipmark_detect_seconds_count 2",
    } <= set(lines)


def test_no_text_or_secret_is_logged_or_written(serve, desk):
    before, service = set(os.listdir()), serve()
    made = {name: Path(name).read_text() for name in set(os.listdir()) - before}
    assert set(made) == {".flipmark-token.key", ".flipmark-signing.key"}
    assert {os.stat(name).st_mode & 0o777 for name in made} == {0o600}
    answers = [
        service.detect({"text": "Confidential"}, "?signed=true", token=service.token),
        service.detect({"Confidential": "Confidential"}, status=400),
        service.detect(b"Confidential", "?Confidential", status=400),
        service.detect({"text": "a"}, token="Confidential", status=401),
        service.request("GET", "/Confidential").body,
        service.request("GET", "/metrics", token=service.token).body,
    ]
    response_on(service.connect(b"POST /Confidential HTTP/9.9\r\n\r\n"))
    assert service.reload()
    service.stop()
    secrets = [text.split()[-1] for text in made.values()] + [
        settings_of(desk / "my.key")["secret"]
    ]
    for private in ["Confidential", *secrets]:
        assert private not in service.log + str(answers)
    serve().stop()
    assert {name: Path(name).read_text() for name in set(os.listdir()) - before} == made


def test_a_bad_start_names_its_cause_and_no_secret(run, serve, keygen, other_writer):
    def refusal(*options):
        return run("serve", "-k", "my.key", "--port", 0, *options, status=2, timeout=30).stderr

    Path("short").write_text("hunter2")
    for options, cause in [
        (["--token-file", "short"], "20 to 512"),
        (["--token-file", "hunter2"], "cannot read the operator's token"),
        (["--signing-key", "short"], "not a signing key"),
        (["--signing-key", "my.key"], "not a signing key"),
        (["--signing-key", "nowhere/new"], "cannot create the signing key"),
        (["--tokenizer", other_writer.path], "fingerprint"),
        (["hunter2"], "options only"),
    ]:
        message = refusal(*options)
        assert cause in message and "hunter2" not in message
    assert Path("short").read_text() == "hunter2"
    secret = settings_of(Path("my.key"))["secret"]
    for option in ("--signing-key", "--token-file", "--model", "--rate"):
        assert secret[:12] not in refusal(option, secret) + str(os.listdir())
    taken = run("serve", "-k", "my.key", "--port", serve().port, status=2)
    assert "choose another --host or --port" in taken.stderr


def test_a_signed_result_verifies(serve, run, writer, marked):
    service, text = serve(), "\ufeffé😀\r\n" + marked
    items = [{"text": text}, {"ids": writer.encode(marked)}]
    Path("service.pub").write_bytes(service.request("GET", "/v1/public-key").body)
    for content, answer in zip(
        [text, json.dumps(items[1])], service.detect(items, "?signed=true"), strict=True
    ):
        Path("result.json").write_text(json.dumps(answer["signed"]))
        Path("content").write_bytes(content.encode())
        assert '"marked"' in run("verify", "-p", "service.pub", "result.json", "content").stdout
        age = datetime.now(UTC) - datetime.fromisoformat(answer["signed"]["time"])
        assert 0 <= age.total_seconds() < 60
    signed = service.detect(items[0], "?signed=true", token=service.token)["signed"]
    assert signed["sha256"] == hashlib.sha256(text.encode()).hexdigest()
