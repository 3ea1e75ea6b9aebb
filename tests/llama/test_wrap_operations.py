"""What an operator needs of `flipmark wrap`: the log, metrics, rotation and refusals."""

import json
import shutil
import signal
import subprocess
import sys

import httpx
import openai
import pytest
from fixed_secrets import settings_of
from wrapped_server import LIGHT, spare_port, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="wrap needs Linux")


@pytest.fixture(scope="module")
def server(serve, key, toy, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("operated"), spare_port()
    (folder / "current.key").symlink_to(key)
    options = ["--log", folder / "audit.jsonl", "--metrics", port, "--greedy", "refuse"]
    with serve(folder / "current.key", "-m", toy, "-np", 2, wrap_options=options) as running:
        running.folder, running.metrics_url = folder, f"http://127.0.0.1:{port}/metrics"
        yield running


@pytest.fixture
def new_lines(server):
    """Rotates the log, and gives a function that waits for so many lines in the new one."""
    log = server.folder / "audit.jsonl"
    log.unlink(missing_ok=True)

    def read(count):
        wait_for(lambda: log.exists() and log.read_text().count("\n") == count)
        return [json.loads(line) for line in log.read_text().splitlines()]

    return read


def metrics_of(server):
    text = httpx.get(server.metrics_url, trust_env=False).raise_for_status().text
    return {name: float(n) for name, n in (x.split() for x in text.splitlines() if x[0] != "#")}


def test_log_and_metrics_tell_of_each_response(server, new_lines, key, detect):
    before = metrics_of(server)
    text, _ = server.answer(max_tokens=200, temperature=0.5, top_p=0.9, seed=1)
    server.answer(max_tokens=3, extra={"grammar": "root ::= [ a-z]+"})
    long, short = new_lines(2)
    assert (long["result"], long["model"]) == ("detectable", "toy.gguf")
    assert long["key"] == settings_of(key)["id"]
    assert long["receipt"]["log10_p"] == pytest.approx(detect(key, text)["log10_p"], abs=0.011)
    asked = {"temperature": 0.5, "top_k": 40, "top_p": 0.9, "min_p": 0.05}
    assert long["settings"] == asked | {"ensure": 0, "constrained": False}
    assert short["settings"]["constrained"] and short["letters"] is None
    grown = {name: count - before[name] for name, count in metrics_of(server).items()}
    assert grown['flipmark_responses_total{result="detectable",length="long"}'] == 1
    assert (grown["flipmark_tokens_total"], grown["flipmark_evidence_count"]) == (203, 2)
    assert httpx.get(server.metrics_url + "x", trust_env=False).status_code == 404


def test_detect_knows_a_logged_answer_that_is_too_short_for_a_mark(server, new_lines, run, key):
    text, receipt = server.answer(max_tokens=16, seed=1, extra={"top_k": 2})
    (line,) = new_lines(1)
    assert receipt["result"] == "too-weak"
    command = ["detect", "-k", key, "--log", server.folder / "audit.jsonl", "--json", "-"]
    copied = json.dumps({"text": text.title().replace(" ", "\n")})
    assert line["time"] in run(*command, input=copied + "\n").stdout


@pytest.mark.parametrize("greedy", [{"temperature": 0}, {"top_k": 1}, {"top_p": 0}], ids=str)
def test_greedy_request_is_refused_and_the_server_goes_on(server, new_lines, greedy):
    with pytest.raises(openai.BadRequestError, match="temperature above 0"):
        server.chat(extra=greedy)
    assert server.receipt()["result"] == "refused"
    assert server.answer(seed=1)[1]["result"] == "detectable"
    assert [line["result"] for line in new_lines(2)] == ["refused", "detectable"]


def rotate_to(server, key, words):
    times = sum(words in line for line in server.lines)
    (server.folder / "next.key").symlink_to(key)
    (server.folder / "next.key").replace(server.folder / "current.key")
    server.process.send_signal(signal.SIGHUP)
    server.wait_to_say(words, times + 1)


def test_hang_up_changes_the_key_between_responses(server, key, make_key, detect):
    new = make_key("gumbel", secret=2)
    with server.chat(max_tokens=-1, stream=True) as begun:
        next(begun)
        rotate_to(server, new, "read key")
        text, receipt = server.answer(seed=1)
    assert receipt["key"] == detect(new, text)["key"]
    ended = server.receipt()
    assert (ended["key"], ended["result"]) == (settings_of(key)["id"], "detectable")
    rotate_to(server, key, "read key")


def test_a_bad_new_key_leaves_the_old_one(server, key, make_key, tmp_path):
    secret = settings_of(key)["secret"]
    (tmp_path / "damaged.key").write_text(key.read_text().replace("secret =", "secret"))
    for bad, words in [
        (tmp_path / "damaged.key", "keeping the old key"),
        (tmp_path / "none.key", "keeping the old key"),
        (make_key(variants=4, secret=3), "carries a payload"),
        (make_key(fingerprint="19a457ce406a02d8", secret=4), "read key"),
    ]:
        rotate_to(server, bad, words)
        assert server.answer(max_tokens=1)[1]["key"] == settings_of(key)["id"]
    assert "19a457ce406a02d8" in "".join(server.lines) and secret[:12] not in "".join(server.lines)
    rotate_to(server, key, "read key")


def complete(run, key, toy, *options, arguments=(), **more):
    program = ["llama-completion", "-m", toy, *LIGHT, "-no-cnv", "-p", "Go.", "-n", 40]
    return run("wrap", "-k", key, *options, "--", *program, *arguments, **more)


def test_a_full_disk_is_said_and_stops_nothing(run, key, toy):
    done = complete(run, key, toy, "--log", "/dev/full")
    assert "lost 1 line so far: No space left" in done.stderr and " tokens=40 " in done.stderr


def test_a_program_with_no_client_to_refuse_is_stopped(run, key, toy):
    done = complete(run, key, toy, "--greedy", "refuse", arguments=["--temp", 0], status=2)
    assert "greedy decoding" in done.stderr and done.stdout.strip() in ("", "Go.")


def test_synthetic_acceptance_of_drafts_is_refused(run, key, toy, monkeypatch):
    done = complete(run, key, toy, arguments=["--spec_synth_len", 3], status=2)
    assert "accept draft tokens at random" in done.stderr
    monkeypatch.setenv("LLAMA_ARG_SPEC_SYNTH_RATES", "0.5")
    assert "accept draft tokens at random" in complete(run, key, toy, status=2).stderr


def test_the_drawn_token_has_all_the_probability(run, build, key, toy):
    """Newer servers accept a draft by its probability in the list that the chain leaves."""
    program = [build / "draft_checker", toy]
    assert float(subprocess.run(program, capture_output=True, check=True).stdout) < 0.1
    done = run("wrap", "-k", key, "--", *program)
    assert float(done.stdout) == 1 and "another token than the one that was drawn" in done.stderr


def test_bad_settings_are_named_and_show_no_secret(run, server, key, tmp_path):
    secret = settings_of(key)["secret"]
    for options, message in [
        (["--greedy", "maybe"], "'serve' or 'refuse'"),
        (["--log", tmp_path / secret / "log"], "cannot open the log"),
        (["--log", key], "key's own file"),
        (["--metrics", "example:x"], "give a port"),
        (["--metrics", httpx.URL(server.metrics_url).port], "in use"),
    ]:
        done = run("wrap", "-k", key, *options, "--", "llama-cli", status=2)
        assert message in done.stderr and secret[:12] not in done.stderr


def test_a_key_that_others_can_read_is_warned_of(run, key, toy, tmp_path):
    loose = shutil.copy(key, tmp_path / "loose.key")
    loose.chmod(0o644)
    assert "chmod" in complete(run, loose, toy).stderr
    assert "chmod" in run("generate", "-k", loose, "-m", toy, "-t", 1, "-n", 1, "Go.").stderr
