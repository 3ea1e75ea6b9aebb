"""`flipmark wrap --launcher` around programs that start llama-server, or something else."""

import json
import signal
import subprocess
import sys

import pytest
from fixed_secrets import settings_of
from wrapped_server import LIGHT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="wrap needs Linux")
LISTEN = "import socket; socket.create_server(('127.0.0.1', 0))"


@pytest.fixture
def launch(run, key):
    def run_launcher(*command, **options):
        return run("wrap", "-k", key, "--launcher", "--", *command, **options)

    return run_launcher


def test_children_are_marked_logged_rotated_and_stopped(serve, make_key, toy, detect, tmp_path):
    """Like Ollama, this launcher listens, and passes on no descriptor. Unlike it, it leaves its
    child behind when it is stopped."""
    script = f"{LISTEN}; import subprocess, sys; subprocess.run(['llama-server', *sys.argv[1:]])"
    key, new, log = make_key(), make_key(secret=2), tmp_path / "audit.jsonl"
    ids = [settings_of(each)["id"] for each in (key, new)]
    options = {"wrap_options": ["--launcher", "--log", log], "status": 128 + signal.SIGTERM}
    with serve(key, "-m", toy, program=[sys.executable, "-c", script], **options) as server:
        detect(key, server.answer(seed=1)[0])
        new.replace(key)
        server.process.send_signal(signal.SIGHUP)
        server.wait_to_say("read key")
        detect(key, server.answer(seed=1)[0])
    assert [json.loads(line)["key"] for line in log.read_text().splitlines()] == ids


def test_a_child_that_lost_the_environment_never_runs(launch, toy):
    completion = ["llama-completion", "-m", toy, *LIGHT, "-no-cnv", "-p", "Go.", "-n", 9]
    for variable in ["LD_PRELOAD", "FLIPMARK_WRAP_CONTROL"]:
        done = launch("env", "-u", variable, *completion, status=2)
        assert done.stdout == "" and "would not be marked" in done.stderr
        assert variable in done.stderr


@pytest.mark.parametrize("linking", [[], ["-static"]], ids=str)
def test_a_child_with_llama_built_in_never_runs(launch, tmp_path, linking):
    source = tmp_path / "built_in.c"
    message = "%s: loaded meta data with %d key-value pairs and %d tensors"
    source.write_text(f'#include <stdio.h>\nint main(void) {{ puts("{message}"); }}')
    subprocess.run(["cc", source, *linking, "-s", "-o", tmp_path / "built_in"], check=True)
    done = launch("sh", "-c", f"{tmp_path}/built_in || echo failed")
    assert done.stdout == "failed\n" and "BUILD_SHARED_LIBS" in done.stderr


def test_no_other_kind_of_child_may_listen(launch):
    python = f'{sys.executable} -c "{LISTEN}; print(1)"'
    done = launch("sh", "-c", f"{python}; echo $?")
    assert done.stdout == "137\n" and "Only the launcher" in done.stderr
    assert launch("sh", "-c", f"exec {python}").stdout == "1\n"


def test_status_is_the_launchers_once_its_children_have_ended(launch, build):
    done = launch("sh", "-c", f"(sleep 0.1; {build}/flipmark --version) & exit 7", status=7)
    assert done.stdout.startswith("flipmark")
    assert "No such file" in launch("no-such-program", status=2).stderr
