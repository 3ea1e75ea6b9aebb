"""Seconds to detect in some rows through each interface.

Every round is a new process that has seen only the first row, so no cache of words is flattered.
"""

import json
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from .table import command_seconds, least, output_of, seconds

Row = dict[str, Any]

IN_PYTHON = """
import json, sys, time, flipmark
keys = [flipmark.Key.load(path) for path in sys.argv[2:]]
ring = keys if keys[1:] else keys[0]
first, *rest = (content for line in open(sys.argv[1]) for content in json.loads(line).values())
flipmark.detect(ring, first)
start = time.perf_counter()
for content in rest:
    flipmark.detect(ring, content)
print(time.perf_counter() - start)
"""
FILES_IN_PYTHON = """
import sys, time, flipmark
key = flipmark.Key.load(sys.argv[1])
flipmark.detect_file(key, sys.argv[2])
start = time.perf_counter()
for path in sys.argv[3:]:
    flipmark.detect_file(key, path)
print(time.perf_counter() - start)
"""


def write_rows(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return path


def key_options(keys: list[Path]) -> list[str]:
    return [f"--key={key}" for key in keys]


def in_c(keys: list[Path], rows: Path) -> float:
    return least(lambda: float(output_of("build/bench_overview", "detect", rows, *keys)))


def in_python(keys: list[Path], rows: Path) -> float:
    return least(lambda: float(output_of(sys.executable, "-c", IN_PYTHON, rows, *keys)))


def files_in_c(key: Path, paths: list[Path]) -> float:
    return least(lambda: float(output_of("build/bench_overview", "files", key, *paths)))


def files_in_python(key: Path, paths: list[Path]) -> float:
    return least(lambda: float(output_of(sys.executable, "-c", FILES_IN_PYTHON, key, *paths)))


def by_command(keys: list[Path], rows: Path, *options: object) -> float:
    return command_seconds("detect", "--json", "-j1", *key_options(keys), *options, rows)


def ask(connection: socket.socket, requests: list[bytes]) -> None:
    """A client that does next to nothing, since http.client would take longer than the server."""
    for request in requests:
        connection.sendall(request)
        answer = connection.recv(1 << 20)
        assert answer.startswith(b"HTTP/1.1 200"), answer
        while not answer.endswith(b"}\n"):
            answer += connection.recv(1 << 20)


def over_http(keys: list[Path], rows: Path, query: str = "") -> float:
    return posted(keys, [(f"/v1/detect{query}", body) for body in rows.read_bytes().splitlines()])


def files_over_http(key: Path, paths: list[Path]) -> float:
    return posted([key], [(f"/v1/detect-file?name={x.name}", x.read_bytes()) for x in paths])


def posted(keys: list[Path], posts: list[tuple[str, bytes]]) -> float:
    head = b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    first, *rest = (head % (target.encode(), len(body)) + body for target, body in posts)
    line = ["build/flipmark", "serve", *key_options(keys), "-j1", "--port=0"]
    line += ["--rate=1000000000", "--max-bytes=100000000", "--max-seconds=100"]

    def once() -> float:
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
            try:
                ready = next(said for said in server.stderr or [] if said.startswith("Listening"))
                port = int(ready.strip("/\n").rsplit(":", 1)[1])
                with socket.create_connection(("127.0.0.1", port)) as connection:
                    ask(connection, [first])
                    return seconds(partial(ask, connection, rest))
            finally:
                server.terminate()

    return least(once)
