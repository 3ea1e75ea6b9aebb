"""Fuzzes each parser under ASan and UBSan: `make fuzz SECONDS=600 [TARGETS="document request"]`.

Inputs that reach new code stay in build/fuzz/inputs, and findings land in build/fuzz.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import seeds
from vocabularies import path_of

BUILD = Path("build/fuzz")
HARNESSES = sorted(path.stem for path in Path(__file__).parent.glob("*.c"))


def environments(name):
    if name == "encoder":
        return [{"TOKENIZER": path_of(each)} for each in ("smollm2", "qwen2", "llama4", "mistral")]
    return [{"KEY": seeds.FIXTURES / "marks" / "pf.key"}]


def fuzz(name, seconds):
    subprocess.run(["cmake", "--build", BUILD, "--target", f"fuzz_{name}"], check=True)
    inputs = BUILD / "inputs" / name
    inputs.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(getattr(seeds, name)()):
        (inputs / f"seed-{number}").write_bytes(seed)
    for variables in (each := environments(name)):
        options = {
            "max_total_time": max(1, seconds // len(each)),
            "max_len": 0 if name in ("tokenizer_file", "document") else 4096,
            "timeout": 10,
            "close_fd_mask": 3,
            "artifact_prefix": f"{BUILD}/{name}-",
        }
        done = subprocess.run(
            [BUILD / f"fuzz_{name}", *(f"-{k}={v}" for k, v in options.items()), inputs],
            env=os.environ | variables,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        if done.returncode:
            sys.exit(done.stderr[-6000:])
        runs, edges = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr).groups()
        print(f"{name}: {int(runs):,} inputs reached {int(edges):,} edges", flush=True)


for harness in sys.argv[2:] or HARNESSES:
    fuzz(harness, int(sys.argv[1]))
