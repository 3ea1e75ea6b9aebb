"""`flipmark wrap` around a real llama-server on loopback, and around llama-cli."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import toy_model
from wrapped_server import LIGHT, parse_receipt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="wrap needs Linux")


@pytest.fixture(scope="module")
def server(serve, key, toy):
    with serve(key, "-m", toy, "--parallel", 3) as running:
        yield running


def test_real_model_streams_a_marked_answer_and_obeys_a_schema(serve, key, gguf_model, detect):
    with serve(key, "-m", gguf_model) as server:
        # Each kind of CPU writes another story, and these settings leave any of them a clear mark.
        hot, free = {"seed": 1, "temperature": 1.5}, {"ignore_eos": True, "min_p": 0}
        chunks = server.chat("Tell a story.", max_tokens=120, stream=True, extra=free, **hot)
        text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)
        detect(key, text)
        assert server.receipt()["result"] == "detectable"

        # The toy model is so flat that this sampler would leave it one token.
        text, receipt = server.answer("Tell a story.", extra=free | {"mirostat": 1}, **hot)
        assert receipt["result"] == "detectable"
        detect(key, text)

        pet = {"type": "object", "properties": {"pet": {"enum": ["cat", "dog"]}}}
        schema = {"name": "pet", "schema": pet | {"required": ["pet"]}}
        text, receipt = server.answer(
            "Name a pet.", response_format={"type": "json_schema", "json_schema": schema}, seed=1
        )
        assert json.loads(text)["pet"] in ("cat", "dog")
        assert receipt["result"] != "detectable"


def test_log_line_is_what_the_detector_says_and_holds_no_text_or_secret(server, key, detect):
    text, receipt = server.answer()
    found = detect(key, text)
    assert (receipt["result"], receipt["key"]) == ("detectable", found["key"])
    assert int(receipt["tokens"]) == found["tokens"] == 60
    assert 50 < int(receipt["marked"]) <= 56
    assert float(receipt["log10_p"]) == pytest.approx(found["log10_p"], abs=0.011)

    secret = re.search("secret = (.*)", key.read_text())[1]
    proc = Path("/proc", str(server.process.pid))
    seen = "".join(server.lines) + (proc / "environ").read_text() + (proc / "cmdline").read_text()
    assert secret not in seen and text[:30] not in seen


def test_parallel_slots_and_cached_prompts_match_solo_runs(server, key, detect):
    def ask(seed):
        return server.chat("A shared prompt. " * 20, seed=seed)

    with ThreadPoolExecutor(6) as pool:
        texts = [reply.choices[0].message.content for reply in pool.map(ask, range(6))]
    receipts = [server.receipt() for _ in texts]
    assert len(set(texts)) == 6 and len({receipt["slot"] for receipt in receipts}) > 1
    logged = sorted(float(receipt["log10_p"]) for receipt in receipts)
    assert logged == pytest.approx(sorted(detect(key, t)["log10_p"] for t in texts), abs=0.011)
    again = ask(4)
    assert again.choices[0].message.content == texts[4] and again.timings["cache_n"] > 50
    assert server.receipt()["tokens"] == "60"


@pytest.mark.parametrize("seed", [{}, {"seed": 7}], ids=str)
def test_several_choices_differ_and_are_each_marked(server, key, detect, seed):
    texts = {choice.message.content for choice in server.chat(n=3, **seed).choices}
    assert len(texts) == 3
    for text in texts:
        detect(key, text)
        assert server.receipt()["result"] == "detectable"


def test_grammar_is_obeyed_and_its_choices_are_marked(server, key, detect):
    text, receipt = server.answer(extra={"grammar": 'root ::= (" " [a-m] [a-z]+)+'}, seed=1)
    assert re.fullmatch("( [a-m][a-z]+)+", text) and receipt["result"] == "detectable"
    detect(key, text)


@pytest.mark.parametrize(
    "settings",
    [
        {"mirostat": 2},
        {"samplers": ["min_p", "adaptive_p"], "adaptive_target": 0.5},
        {"samplers": []},
        {"backend_sampling": True},
        {"n_probs": 3, "post_sampling_probs": True},
    ],
    ids=str,
)
def test_client_cannot_bypass_the_mark(server, key, detect, settings):
    text, receipt = server.answer(extra=settings, max_tokens=100, seed=1)
    assert receipt["result"] == "detectable"
    detect(key, text)


@pytest.mark.parametrize("greedy", [{"temperature": 0}, {"top_k": 1}, {"top_p": 0}], ids=str)
def test_greedy_response_is_served_and_logged_as_unmarked(server, greedy):
    text, receipt = server.answer(extra=greedy)
    assert len(set(text.split())) == 1
    assert (receipt["result"], receipt["tokens"], receipt["marked"]) == ("unmarked", "60", "0")


def test_failed_draw_is_logged_and_the_server_goes_on(server):
    _, receipt = server.answer(extra={"temperature": 1e-40}, max_tokens=5)
    assert receipt["result"] == "unmarked" and "inf" in receipt["error"]
    _, receipt = server.answer()
    assert (receipt["result"], receipt["error"]) == ("detectable", None)


def test_stop_string_and_hang_up_each_leave_a_line(server):
    text, _ = server.answer(seed=3)
    _, receipt = server.answer(seed=3, stop=" ".join(text.split()[9:11]))
    assert (receipt["result"], receipt["tokens"]) in [("too-weak", "11"), ("detectable", "11")]
    with server.chat(max_tokens=-1, stream=True) as chunks:
        next(chunks)
    assert int(server.receipt()["tokens"]) > 0


def test_log_judges_the_text_after_reasoning(server):
    reply = server.client.completions.create(
        model="any",
        prompt=toy_model.CUE_REASON,
        max_tokens=600,
        seed=1,
        extra_body={"samplers": []},
    )
    assert reply.choices[0].text.endswith("</think>Yes") and reply.usage.completion_tokens > 20
    receipt = server.receipt()
    assert receipt["tokens"] == "1" and receipt["result"] != "detectable"


@pytest.mark.parametrize(
    "settings",
    [{"scheme": name, "variants": 64} for name in ["gumbel", "green-red", "unigram"]]
    + [{"scheme": "pf", "seed_bits": 64}, {"scheme": "cgz"}],
    ids=str,
)
def test_every_scheme_and_its_payload(serve, make_key, toy, detect, settings):
    key = make_key(**settings)
    payload = 42 if "variants" in settings else None
    options = ["--payload", payload] if payload else []
    with serve(key, "-m", toy, "--backend-sampling", wrap_options=options) as server:
        text, receipt = server.answer(max_tokens=100, seed=1)
    assert receipt["result"] == "detectable"
    assert detect(key, text)["payload"] == payload


def test_green_list_marks_at_temperature_zero(serve, make_key, gguf_model, detect):
    key = make_key("green-red")
    with serve(key, "-m", gguf_model) as server:
        text, receipt = server.answer("Describe a forest.", temperature=0)
    assert receipt["result"] == "detectable" and int(receipt["marked"]) > 30
    detect(key, text)


def test_draft_model_changes_nothing_and_is_not_logged(serve, server, key, toy):
    settings = {"seed": 1, "extra": {"top_k": 3}, "max_tokens": 100}
    expected, expected_receipt = server.answer(**settings)
    draft = ["--spec-type", "draft-simple", "-md", toy, "--spec-draft-p-min", 0]
    with serve(key, "-m", toy, *draft, "--spec-draft-n-max", 4) as drafting:
        reply = drafting.chat(**settings)
        assert 0 < reply.timings["draft_n_accepted"] < reply.timings["draft_n"]
        assert reply.choices[0].message.content == expected
        assert drafting.receipt() | {"slot": 0} == expected_receipt | {"slot": 0}
        # Here the draft is right up to the end token, and runs on past it.
        drafting.client.completions.create(model="any", prompt="</think>", max_tokens=20)
        assert drafting.receipt()["tokens"] == "1"


def test_router_marks_the_servers_that_it_starts(serve, key, toy, detect):
    with serve(key, "--models-dir", toy.parent) as router:
        text, receipt = router.answer(model="toy")
    assert receipt["result"] == "detectable"
    detect(key, text)


@pytest.mark.parametrize("program", ["llama-cli", "llama-completion"])
def test_command_line_programs(run, key, toy, detect, program):
    arguments = ["-m", toy, *LIGHT, "-p", "Go.", "-n", 80, "--single-turn", "--seed", 1]
    wrap = ["wrap", "-k", key, "--reasoning-end", "never said", "--", program]
    done = run(*wrap, *arguments, stdin=subprocess.DEVNULL)
    detect(key, done.stdout)
    (receipt,) = filter(None, map(parse_receipt, done.stderr.splitlines()))
    assert (receipt["result"], receipt["tokens"]) == ("detectable", "80")


def test_reasoning_end_reaches_the_program(run, key, toy):
    wrap = ["wrap", "-k", key, "--reasoning-end", "[", "--", "llama-completion", *LIGHT]
    done = run(*wrap, "-m", toy, "-no-cnv", "-p", toy_model.CUE_CONTROLS, errors="replace")
    assert " tokens=4 " in done.stderr


def test_exit_status_and_signals_are_the_programs_own(run, serve, key, toy):
    # Not its log, which llama-cli may drop as it exits.
    failed = run("wrap", "-k", key, "--", "llama-cli", "-m", "none.gguf", status=1)
    assert "Failed to load the model" in failed.stdout
    with serve(key, "-m", toy) as server:
        server.answer(max_tokens=1)  # It calls itself healthy a moment before it handles SIGTERM.
        assert Path(f"/proc/{server.process.pid}/exe").resolve().name == "llama-server"


def test_another_tokenizer_stops_the_server_before_it_serves(run, make_key, toy, tmp_path):
    key = make_key(fingerprint="19a457ce406a02d8")
    arguments = ["-m", toy, *LIGHT, "--host", tmp_path / "server.sock"]
    done = run("wrap", "-k", key, "--", "llama-server", *arguments, status=2)
    assert "19a457ce406a02d8" in done.stderr and "5514bb5273285a24" in done.stderr


def test_programs_that_cannot_be_marked_are_never_started(run, key, tmp_path):
    source = tmp_path / "serve.c"
    source.write_text(
        '#include <stdio.h>\nint main(int n, char **v) { return n > 2 && !fopen(v[2], "w"); }'
    )
    subprocess.run(["cc", source, "-static", "-o", tmp_path / "static"], check=True)
    subprocess.run(["cc", source, "-o", tmp_path / "no-llama"], check=True)
    (tmp_path / "script").write_text('#!/bin/sh\ntouch "$2"\n')
    (tmp_path / "script").chmod(0o700)
    for program in ["static", "no-llama", "script"]:
        done = run("wrap", "-k", key, "--", tmp_path / program, "-o", tmp_path / "ran", status=2)
        assert "BUILD_SHARED_LIBS" in done.stderr and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("call", [[], ["all at once"]])
def test_a_program_that_picks_its_own_tokens_is_stopped(run, build, key, toy, call):
    program = [build / "own_picker", toy, *call]
    assert subprocess.run(program, capture_output=True).stdout.startswith(b"token")
    done = run("wrap", "-k", key, "--", *program, status=2)
    assert done.stdout == "" and "no sampler chain" in done.stderr


def test_library_that_cannot_be_preloaded_is_refused(build, key, tmp_path):
    shutil.copy(build / "flipmark-full.so", tmp_path)
    command = [
        shutil.copy(build / "flipmark", tmp_path),
        "wrap",
        "-k",
        key,
        "--",
        "llama-cli",
        "-h",
    ]
    for message in ["install flipmark again", "would not be marked"]:
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (2, "") and message in done.stderr
        (tmp_path / "libflipmark_wrap.so").write_text("damaged")


def test_bad_arguments_are_named(run, key, make_key, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for arguments, message in [
        (["-k", key], "a key and a program"),
        (["-k", key, "--", "no-such-program"], "No such file"),
        (["-k", tmp_path / "none.key", "--", "llama-cli"], "none.key"),
        (["-k", tmp_path / "pipe", "--", "llama-cli"], "plain file"),
        (["-k", make_key(variants=4), "--", "llama-cli"], "payload"),
    ]:
        assert message in run("wrap", *arguments, status=2).stderr
