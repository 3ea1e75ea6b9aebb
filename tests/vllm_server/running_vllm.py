"""A real `vllm serve` on the CPU, from the GPU wheel, with a Unix socket as its only way out."""

import contextlib
import os
import re
import signal
import subprocess
import time
from importlib.metadata import distributions
from pathlib import Path

import flipmark
import httpx
import openai
from isolation import CACHE, ISOLATED, environment_with

HERE = Path(__file__).parent
VLLM = "vllm==0.36.0"
FOR_GPUS = re.compile(
    r"torch|pynv|flashinfer|tilelang|nvidia|nvtx|fastsafe|instanttensor|quack|tokenspeed|humming",
    re.IGNORECASE,
)
PULL_IN_CUDA = re.compile("xgrammar|compressed-tensors")
# Room for eight blocks, so that requests preempt each other, and prompts that take several steps.
CRAMPED = ["--max-model-len=128", "--block-size=32", "--num-gpu-blocks-override=9"]
CRAMPED += ["--kv-cache-memory-bytes=10M", "--max-num-seqs=4", "--max-num-batched-tokens=24"]


def install(pip):
    pip("--no-deps", VLLM)
    (folder,) = CACHE.glob("vllm-server/lib/*/site-packages")
    (wheel,) = distributions(name="vllm", path=[str(folder)])
    needed = [
        name for name in wheel.requires if "extra ==" not in name and not FOR_GPUS.match(name)
    ]
    pip(
        "--no-warn-conflicts",
        "triton==3.9.*",
        "loguru",
        *(x for x in needed if not PULL_IN_CUDA.match(x)),
    )
    pip("--no-deps", *filter(PULL_IN_CUDA.match, needed))


def settings(folder):
    (folder / "flipmark").symlink_to(Path(flipmark.__file__).parent)  # The one under test.
    plug_in = folder / "stand_ins-1.dist-info"
    plug_in.mkdir()
    (plug_in / "METADATA").write_text("Name: stand_ins\nVersion: 1\n")
    (plug_in / "entry_points.txt").write_text("[vllm.general_plugins]\nall = stand_ins:install\n")
    return {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": f"{folder}:{HERE}:{HERE.parent / 'gpu'}",
        "HOME": folder,
        "VLLM_NO_USAGE_STATS": "1",
        "DO_NOT_TRACK": "1",
        "HF_HUB_OFFLINE": "1",
        "VLLM_HOST_IP": "127.0.0.1",
        "VLLM_TARGET_DEVICE": "cpu",
        "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
        "OMP_NUM_THREADS": "1",
        "TRITON_INTERPRET": "1",
        "CUDA_VISIBLE_DEVICES": "",  # vLLM then keeps Triton on, although it finds no driver.
    }


class Server:
    def __init__(self, folder, model, options, **variables):
        python = environment_with("vllm-server", VLLM, install)
        line = [python.with_name("vllm"), "serve", model, "--served-model-name=toy"]
        line += ["--logits-processors", "flipmark.vllm:Watermark", "--uds", folder / "socket"]
        line += [
            "--dtype=float32",
            "--enforce-eager",
            '--compilation-config={"custom_ops":["none"]}',
        ]
        self._log = folder / "log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*ISOLATED, *line, *options],
                env=settings(folder) | variables,
                stdout=log,
                stderr=log,
            )
        transport = httpx.HTTPTransport(uds=str(folder / "socket"))
        self.http = httpx.Client(transport=transport, base_url="http://localhost", timeout=300)
        self.client = openai.OpenAI(
            base_url="http://localhost/v1", api_key="none", http_client=self.http, max_retries=0
        )

    @property
    def log(self):
        return self._log.read_text()

    def await_that(self, look):
        deadline = time.monotonic() + 300
        while not (found := look()):
            assert self._process.poll() is None and time.monotonic() < deadline, self.log[-6000:]
            time.sleep(0.2)
        return found

    def await_line(self, pattern):
        return self.await_that(lambda: re.findall(pattern, self.log))[-1]

    def await_health(self):
        def is_healthy():
            with contextlib.suppress(httpx.ConnectError):
                return self.http.get("/health").is_success

        self.await_that(is_healthy)

    def metric(self, name):
        return float(re.search(rf"^vllm:{name}\S* (\S+)", self.http.get("/metrics").text, re.M)[1])

    def hang_up(self):
        """Sends SIGHUP to the API server, which is below unshare and its shell."""
        process = self._process.pid
        for _ in range(2):
            process = int(Path(f"/proc/{process}/task/{process}/children").read_text().split()[0])
        os.kill(process, signal.SIGHUP)

    def stop(self):
        self._process.kill()
        self._process.wait()
