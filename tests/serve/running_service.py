"""`flipmark serve` on a free port of loopback, in the current folder."""

import http.client
import json
import queue
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest


class Service:
    def __init__(self, program, *options):
        line = [program, "serve", "--port", "0", *map(str, options)]
        self.process = subprocess.Popen(
            line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.log, self._lines = "", queue.Queue()
        self._reader = threading.Thread(target=self._read_log)
        self._reader.start()
        self.url = self.await_line("Listening on").split()[-1]
        self.port = int(self.url.rstrip("/").rsplit(":", 1)[1])

    @property
    def token(self):
        return Path(".flipmark-token.key").read_text().strip()

    def _read_log(self):
        with self.process.stdout as lines:
            for line in lines:
                self.log += line
                self._lines.put(line)
        self._lines.put(None)

    def await_line(self, *starts):
        while line := self._lines.get(timeout=60):
            if line.startswith(starts):
                return line
        raise AssertionError(self.log)

    def request(self, method, path, body=None, token=None, headers=()):
        """The response, with its bytes as `body`."""
        headers = {**dict(headers), **({"Authorization": f"Bearer {token}"} if token else {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def detect(self, content, query="", status=200, **options):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        response = self.request("POST", "/v1/detect" + query, body, **options)
        assert response.status == status, response.body
        return json.loads(response.body)

    def upload(self, content, query="", status=200, **options):
        return self.detect(content, "-file" + query, status, **options)

    def start(self, content, path="/v1/detect", caller="192.0.2.1", token=None, version="1.1"):
        """Sends a request, and leaves its answer on the connection."""
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        lines = [f"POST {path} HTTP/{version}", "Host: test", f"Content-Length: {len(body)}"]
        lines += [f"X-Forwarded-For: {caller}"] + [f"Authorization: Bearer {token}"] * bool(token)
        return self.connect("\r\n".join([*lines, "", ""]).encode() + body)

    def await_metric(self, line):
        deadline = time.monotonic() + 20
        while line not in self.request("GET", "/metrics", token=self.token).body.decode():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def connect(self, first_bytes=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        connection.sendall(first_bytes)
        return connection

    def reload(self):
        self.process.send_signal(signal.SIGHUP)
        return self.await_line("Reloaded", "Not reloaded").startswith("Reloaded")

    def stop(self):
        """A sanitizer's finding shows in the exit status."""
        self.process.terminate()
        self.await_exit()

    def await_exit(self):
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._reader.join()
        assert self.process.returncode == 0, self.log


def response_on(connection):
    with connection:
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, response.read().decode()


@pytest.fixture(name="serve")
def serve_fixture(build, desk):
    started = []

    def start(*options, key="my.key"):
        started.append(Service(build / "flipmark", "-k", key, *options))
        return started[-1]

    yield start
    for service in started:
        service.stop()
