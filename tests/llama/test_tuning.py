"""The environment's llama.cpp uses this CPU's instructions, and still runs without them."""

import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    " avx2" not in Path("/proc/cpuinfo").read_text(), reason="there is nothing to tune for"
)


def report_of(model, **variables):
    line = ["llama-completion", "-m", model, "-p", "a", "-n", "2", "-t", "1", "-no-cnv"]
    done = subprocess.run(line, capture_output=True, env=os.environ | variables, check=True)
    return done.stderr.decode(errors="replace")


def test_models_run_with_avx2(toy):
    assert "AVX2 = 1" in report_of(toy)


def test_a_cpu_that_lacks_an_instruction_gets_the_portable_code(toy):
    report = report_of(toy, GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2", LD_DEBUG="files")
    assert "SSE3 = 1" in report
    assert "AVX2 = 1" not in report
    assert "libggml-cpu-tuned" not in report
