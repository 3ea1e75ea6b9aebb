"""Fixtures that every suite shares. `make test` builds what they point at."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["FLIPMARK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def working_ctrl_c():
    """A shell starts a background job with SIGINT ignored, which our children would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def build():
    return ROOT / os.environ.get("FLIPMARK_BUILD", "build")


@pytest.fixture(scope="session")
def gguf_model():
    return ROOT / ".cache" / "SmolLM2-135M-Instruct.gguf"


@pytest.fixture(scope="session")
def run(build):
    """Runs the command, checks its exit status, and returns the finished process."""

    def run_command(*arguments, status=0, **options):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 300, **options}
        done = subprocess.run([build / "flipmark", *map(str, arguments)], **options)
        assert done.returncode == status, done.stderr
        return done

    return run_command
