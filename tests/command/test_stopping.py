"""A full disk, a closed pipe and Ctrl-C leave no half-written file, and say what happened."""

import json
import os
import resource
import signal
import subprocess

import pytest

JOBS = {
    "keygen": "keygen -o new.key",
    "import": "import --engine vllm - -o new.key",
    "report": "detect -k my.key marked.txt --html new.html",
    "serve": "serve -k my.key --port 0",
}
CONFIG = '{"key": 42}'


def contents_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def with_room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture
def interrupting(build):
    preload = {"LD_PRELOAD": str(build / "libinterrupter.so")}
    return os.environ | preload | {"ASAN_OPTIONS": "verify_asan_link_order=0"}


@pytest.mark.parametrize("job", JOBS)
def test_a_full_disk_leaves_nothing(run, desk, job):
    before = contents_of(desk)
    done = run(*JOBS[job].split(), input=CONFIG, preexec_fn=with_room_for(20), status=2)
    assert "File too large" in done.stderr
    assert contents_of(desk) == before


@pytest.mark.parametrize("job", ["report", "serve"])
def test_ctrl_c_leaves_no_draft(run, desk, interrupting, job):
    before = contents_of(desk)
    done = run(*JOBS[job].split(), env=interrupting, status=-signal.SIGINT)
    assert "interrupted" in done.stderr
    assert contents_of(desk) == before


@pytest.mark.parametrize("job", ["keygen", "import"])
def test_ctrl_c_waits_for_a_key_to_be_whole(run, desk, interrupting, job):
    run(*JOBS[job].split(), input=CONFIG, env=interrupting, status=-signal.SIGINT)
    run("detect", "-k", "new.key", "-", input='{"ids": [1]}', status=3)


def test_an_earlier_report_outlasts_both(run, desk, interrupting):
    line = JOBS["report"].split()
    run(*line)
    before = contents_of(desk)
    run(*line, env=interrupting, status=-signal.SIGINT)
    run(*line, preexec_fn=with_room_for(len(before["new.html"]) - 1), status=2)
    assert contents_of(desk) == before


def test_full_output_is_an_error(run, desk):
    with open("/dev/full", "w") as full:
        options = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        done = run("detect", "-k", "my.key", "marked.txt", status=2, **options)
    assert "the output is incomplete: No space left" in done.stderr


@pytest.mark.parametrize(
    ("number", "message"),
    [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "interrupted"), (signal.SIGPIPE, "closed")],
)
def test_stopping_between_rows(build, desk, marked, number, message):
    before, row = contents_of(desk), json.dumps({"text": marked}) + "\n"
    line = [build / "flipmark", "detect", "-k", "my.key", "-", "--json", "--html", "new.html"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(line, text=True, bufsize=1, **pipes) as process:
        process.stdin.write(row)
        assert json.loads(process.stdout.readline())["verdict"] == "marked"
        if number == signal.SIGPIPE:
            process.stdout.close()
            process.stdin.write(row)
        else:
            process.send_signal(number)
        assert message in process.stderr.read()
    assert process.returncode == -number
    assert contents_of(desk) == before


def test_a_signal_that_the_caller_ignores_stays_ignored(run, desk, interrupting):
    def ignore():
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    run(*JOBS["report"].split(), env=interrupting, preexec_fn=ignore)
    assert (desk / "new.html").read_text().endswith("</html>\n")
