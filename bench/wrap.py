"""Times wrapped and unwrapped servers by turns. bench/wrap.sh makes the keys and the toy model."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from socket import create_server
from statistics import median

import httpx

ROUNDS = 9
CHAINS: dict[str, dict[str, float]] = {
    "default": {},
    "no truncation": {"top_k": 0, "top_p": 1, "min_p": 0},
}


def spare_port() -> int:
    with create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


@contextmanager
def serving(prefix: list[str], model: str, socket: Path, slots: int = 1) -> Iterator[httpx.Client]:
    command = [
        *prefix,
        "llama-server",
        "-m",
        model,
        "-t",
        "1",
        "-c",
        str(512 * slots),
        "-np",
        str(slots),
    ]
    command += ["--host", str(socket)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    transport = httpx.HTTPTransport(uds=str(socket))
    try:
        with httpx.Client(transport=transport, base_url="http://localhost", timeout=120) as client:
            while not (socket.exists() and client.get("/health").is_success):
                if process.poll() is not None:
                    sys.exit(f"{' '.join(command)} stopped with status {process.returncode}")
                time.sleep(0.1)
            yield client
    finally:
        process.terminate()
        process.wait()
        socket.unlink(missing_ok=True)


def speed(client: httpx.Client, tokens: int, chain: dict[str, float]) -> float:
    """By the client's clock, with the prompt cached, so the set-up of each request counts."""
    request = {"prompt": "Once upon a time", "n_predict": tokens, "ignore_eos": True, **chain}
    start = time.perf_counter()
    reply = client.post("/completion", json=request).raise_for_status().json()
    return int(reply["tokens_predicted"]) / (time.perf_counter() - start)


def compare(folder: Path, name: str, model: str, tokens: int) -> None:
    prefixes: list[list[str]] = [[], []]
    for scheme in ("pf", "green-red", "words"):
        prefixes.append(["build/flipmark", "wrap", "-k", str(folder / f"{scheme}.key"), "--"])
    audited = ["--log", str(folder / "audit.jsonl"), "--metrics", str(spare_port()), "--"]
    prefixes.append(prefixes[2][:-1] + audited)
    with ExitStack() as stack:
        clients = [
            stack.enter_context(serving(prefix, model, folder / f"{index}.sock"))
            for index, prefix in enumerate(prefixes)
        ]
        for chain_name, chain in CHAINS.items():
            rounds = [[speed(client, tokens, chain) for client in clients] for _ in range(ROUNDS)]
            cells = [f"{median(speeds[0] for speeds in rounds):.0f}"]
            for index in range(1, len(clients)):
                ratios = sorted(speeds[index] / speeds[0] for speeds in rounds)
                cells.append(f"{median(ratios):.3f} ({ratios[1]:.2f} to {ratios[-2]:.2f})")
            print(f"| {name} | {chain_name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    folder, model = Path(sys.argv[1]), sys.argv[2]
    print("## llama-server under `flipmark wrap`\n")
    print("Speed relative to an unwrapped server.\n")
    print("| Model | Chain | Unwrapped, tokens/s | Noise: unwrapped again ", end="")
    print("| `pf` | `green-red` | Words | `pf`, log and metrics |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    compare(folder, "SmolLM2-135M", model, 48)
    compare(folder, "toy", str(folder / "toy.gguf"), 256)


if __name__ == "__main__":
    main()
