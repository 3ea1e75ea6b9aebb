"""Runs Python with Ray where Ray can reach nothing: isolated.py ARGUMENTS-FOR-PYTHON...

Even with usage reports off, Ray probes cloud metadata addresses and posts one report. So it gets
a network namespace with only loopback, a scratch HOME with an empty cluster configuration, and a
stub to report to. If the namespace cannot be made, nothing is started. A namespace of process ids
ends all of Ray's processes with the run.
"""

import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from isolation import ISOLATED, NO_ISOLATION, can_isolate, environment_with  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
# Without aiohttp, Ray's threads race on a failing import while they list Parquet files.
PACKAGES = ["ray[data]==2.61.0", "aiohttp", "moto[s3]", "flask", "flask-cors"]
CANNOT_ISOLATE = 77


def require_isolation():
    """Call it before starting Ray."""
    home = Path.home()
    if not (
        [name for _, name in socket.if_nameindex()] == ["lo"]
        and os.environ.get("RAY_USAGE_STATS_ENABLED") == "0"
        and os.environ.get("RAY_USAGE_STATS_REPORT_URL", "").startswith("http://127.0.0.1:")
        and home.name.startswith("ray-home-")
        and (home / "ray_bootstrap_config.yaml").exists()
    ):
        sys.exit("Ray is not isolated here; run this through tests/ray/isolated.py")


class ReportStub(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def run_inside(python, home, *arguments):
    stub = HTTPServer(("127.0.0.1", 0), ReportStub)
    threading.Thread(target=stub.serve_forever, daemon=True).start()
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    # The installed package, with this checkout's adapter.
    package = Path(home, "python", "flipmark")
    shutil.copytree(Path(importlib.util.find_spec("flipmark").origin).parent, package)
    shutil.copytree(ROOT / "python" / "flipmark" / "ray", package / "ray", dirs_exist_ok=True)
    settings = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": f"{package.parent}:{Path(__file__).resolve().parent}",
        "HOME": home,
        "RAY_TMPDIR": home,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{stub.server_port}/",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Use loopback, and seek no outside route.
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "for-the-mock-store",
        "AWS_SECRET_ACCESS_KEY": "for-the-mock-store",
        "HF_HUB_OFFLINE": "1",
    }
    os.environ.clear()
    os.environ.update(settings)
    require_isolation()
    return subprocess.run([python, *arguments]).returncode


def main(arguments):
    if arguments[0] == "--inside":
        return run_inside(*arguments[1:])
    if not can_isolate():
        print(NO_ISOLATION, file=sys.stderr)
        return CANNOT_ISOLATE
    # Ray's socket paths must be short.
    with tempfile.TemporaryDirectory(prefix="ray-home-", dir="/tmp") as home:
        python = environment_with("ray", PACKAGES, lambda pip: pip(*PACKAGES))
        inside = [sys.executable, __file__, "--inside", python, home, *arguments]
        return subprocess.run([*ISOLATED, *inside]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
