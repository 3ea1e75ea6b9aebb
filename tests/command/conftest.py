"""A test with the `desk` fixture runs in a folder that holds my.key, marked.txt and plain.txt."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest
from fixed_secrets import pin_secret
from toy_writer import Writer


@pytest.fixture(scope="session")
def writer(tmp_path_factory):
    return Writer(tmp_path_factory.mktemp("tokenizer") / "tokenizer.json", seed=1)


@pytest.fixture(scope="session")
def other_writer(tmp_path_factory):
    return Writer(tmp_path_factory.mktemp("tokenizer") / "tokenizer.json", seed=2)


@pytest.fixture(scope="session")
def keygen(run, writer):
    def make_key(path, *options, tokenizer=writer.path):
        run("keygen", "-o", path, *options, *(["--tokenizer", tokenizer] if tokenizer else []))
        pin_secret(Path(path))
        return Path(path)

    return make_key


@pytest.fixture(scope="session")
def template(tmp_path_factory, keygen, writer):
    folder = tmp_path_factory.mktemp("template")
    (folder / "marked.txt").write_text(writer.text(keygen(folder / "my.key")))
    (folder / "plain.txt").write_text(writer.text(seed=1))
    return folder


@pytest.fixture
def desk(template, tmp_path, monkeypatch):
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def marked(desk):
    return (desk / "marked.txt").read_text()


@pytest.fixture
def plain(desk):
    return (desk / "plain.txt").read_text()


@pytest.fixture
def detect(run, desk):
    """Runs `flipmark detect -k my.key --json ...` and returns its objects."""

    def run_detect(*arguments, **options):
        done = run("detect", "-k", "my.key", "--json", *arguments, **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run_detect


@pytest.fixture
def terminal(build):
    """Starts the command on a terminal. Returns the process and the terminal's other end."""
    started = []

    def start(*arguments):
        ours, theirs = pty.openpty()
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        streams = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs}
        process = subprocess.Popen([build / "flipmark", *arguments], env=environment, **streams)
        os.close(theirs)
        started.append((process, ours))
        return process, ours

    yield start
    for process, ours in started:
        process.kill()
        process.wait()
        os.close(ours)
