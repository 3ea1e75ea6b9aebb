"""For engines that would report usage or probe the network: Ray and vLLM."""

import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parents[1] / ".cache"
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
# Before a command, this leaves it only loopback, and ends all its processes with the first.
ISOLATED = [*_UNSHARE, "sh", "-c", 'ip link set lo up && "$@"', "sh"]
NO_ISOLATION = "no network namespace can be made here, so the engine was not started"


def can_isolate():
    return shutil.which("unshare") and not subprocess.run([*ISOLATED, "true"]).returncode


def environment_with(name, version, fill):
    """The Python of an environment on top of this one. `fill` gets its pip, if `version` is new."""
    folder = CACHE / name
    python, stamp = folder / "bin" / "python", folder / "installed"
    if not stamp.exists() or stamp.read_text() != str(version):
        subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", folder], check=True)
        pip = [python, "-m", "pip", "install", "--quiet"]
        fill(lambda *packages: subprocess.run([*pip, *packages], check=True))
        stamp.write_text(str(version))
    return python
