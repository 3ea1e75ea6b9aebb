"""Counts a wrapped server's log lines, through rotations, hang-ups and a kill."""

import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import toy_model
from wrapped_server import Server, spare_port

RESPONSES, ROUND = 10_000, 500


def ask(server: Server, number: int) -> None:
    """A request is known in the log by its top_k. Every tenth client hangs up."""
    request = {"prompt": "Go", "top_k": 1000 + number, "n_predict": 8}
    if number % 10:
        server.http.post("/completion", json=request).raise_for_status()
        return
    request |= {"n_predict": 400, "stream": True}
    with server.http.stream("POST", "/completion", json=request) as reply:
        next(reply.iter_lines())


def main() -> None:
    folder, port = Path(sys.argv[1]), spare_port()
    log, key = folder / "soak.jsonl", folder / "soak.key"

    def make_key() -> None:
        command = ["build/flipmark", "keygen", "--words", "-o", folder / "next.key"]
        subprocess.run(command, check=True, capture_output=True)
        (folder / "next.key").replace(key)

    make_key()
    model = toy_model.write_with_sentencepiece(folder / "small.gguf")
    wrap = ["build/flipmark", "wrap", "-k", key, "--log", log, "--metrics", port, "--"]
    server = Server([*wrap, "llama-server", "-m", model, "-np", 4, "--cache-ram", 0])
    try:
        server.wait_until_ready()
        with ThreadPoolExecutor(4) as pool:
            for start in range(0, RESPONSES, ROUND):
                asked = [pool.submit(ask, server, n) for n in range(start, start + ROUND)]
                asked[ROUND // 2].result()
                log.rename(folder / f"soak.jsonl.{start}")
                make_key()
                server.process.send_signal(signal.SIGHUP)
                for each in asked:
                    each.result()
        time.sleep(1)
        metrics = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text.splitlines()
        for number in range(100):
            ask(server, RESPONSES + 10 * number + 1)
    finally:
        server.process.kill()

    lines = [
        json.loads(line)
        for path in folder.glob("soak.jsonl*")
        for line in path.read_text().splitlines()
    ]
    numbers = [line["settings"]["top_k"] - 1000 for line in lines]
    before = [number for number in numbers if number < RESPONSES]
    counted = sum(int(x.split()[1]) for x in metrics if x.startswith("flipmark_responses_total"))
    keys = len({line["key"] for line in lines})
    print(f"\n{RESPONSES} responses under {keys} keys: {len(before)} whole lines, ", end="")
    print(f"for {len(set(before))} distinct requests, and {counted} in the metrics.")
    print(
        f"Of 100 more, with a kill right after the last, {len(numbers) - len(before)} are logged."
    )


if __name__ == "__main__":
    main()
