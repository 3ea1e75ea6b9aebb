"""Slow work holds up nobody, ends with its caller, and is refused to an outsider."""

import gzip
import select
import socket
import sys
import time
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "serve"))
from running_service import response_on, serve_fixture  # noqa: E402, F401

SLOW_KEYS = {
    "seeded": ["--undetectable"],
    "cgz": ["--scheme", "cgz", "--vocabulary", 4096],
    "variants": ["--variants", 16384],
}
LONG = " ".join(map(str, range(100_000)))


def is_answered(connection):
    return bool(select.select([connection], [], [], 0)[0])


def hung_up(count):
    return f'flipmark_responses_total{{code="499"}} {count}\n'


@pytest.fixture
def slow(serve, keygen):
    def start(*options, kind="seeded"):
        return serve("-j", 1, "--proxied", *options, key=keygen("slow.key", *SLOW_KEYS[kind]))

    return start


@pytest.mark.parametrize("kind", SLOW_KEYS)
def test_a_short_text_passes_slow_work_which_ends_with_its_callers(slow, plain, kind):
    service = slow("--max-seconds", 9999, "--rate", 9999, kind=kind)
    pieces = [{"text": LONG[i * 2000 : i * 2000 + 2000]} for i in range(250)]
    working = [service.start({"text": LONG}, version=v) for v in ("1.1", "1.1", "1.1", "1.0")]
    working.append(service.start(pieces))
    working.append(service.start(gzip.compress(LONG.encode(), 1), "/v1/detect-file"))
    time.sleep(0.1)
    assert service.detect({"text": plain[:400]}) == {"verdict": "no-evidence"}
    assert service.upload(plain[:400].encode())["verdict"] == "no-evidence"
    assert not any(map(is_answered, working))
    for connection in working:
        connection.close()
    service.await_metric(hung_up(6))


def test_callers_take_turns(slow):
    service, text = slow("--max-seconds", 9999), {"text": LONG[:3000]}
    crowd = [service.start(text) for _ in range(55)]
    assert response_on(service.start(text, caller="192.0.2.2"))[0] == 200
    assert sum(map(is_answered, crowd)) < 45
    for connection in crowd:
        connection.close()


def test_a_caller_who_only_finished_sending_is_answered(slow):
    connection = slow().start({"text": LONG[:3000]})
    connection.shutdown(socket.SHUT_WR)
    assert response_on(connection) == (200, '{"verdict": "no-evidence"}\n')


def test_by_default_the_slowest_key_still_takes_a_page(serve, keygen):
    service = serve(key=keygen("slow.key", "--variants", 1 << 20))
    assert service.detect(b'{"text": "a"}'.ljust(4096)) == {"verdict": "too-short"}
    service.detect({"text": LONG}, status=413)


def test_an_outsider_is_refused_what_costs_too_much(slow):
    service = slow("--max-seconds", 0.002)
    text = {"text": LONG[:3000]}
    for refused in (
        service.detect(text, status=413),
        service.detect([{"text": LONG[:100]}] * 30, status=413),
        service.upload(gzip.compress(LONG[:3000].encode()), status=413),
    ):
        assert "without the token, this detector tests at most" in refused["error"]
    assert service.detect(text, token=service.token)["verdict"] == "no-evidence"
