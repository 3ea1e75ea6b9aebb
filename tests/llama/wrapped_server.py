"""A real llama-server on loopback, and what `flipmark wrap` says of its responses."""

import queue
import re
import socket
import subprocess
import threading
import time

import httpx
import openai
import pytest

RECEIPT = re.compile(r"flipmark: (result=.*?)(?: error=(.*))?$")
LIGHT = ["-t", "1", "-c", "2048", "--fit", "off"]


def parse_receipt(line):
    found = RECEIPT.search(line)
    return found and dict(pair.split("=") for pair in found[1].split()) | {"error": found[2]}


class Server:
    def __init__(self, command):
        port = spare_port()
        command = [*map(str, command), *LIGHT, "--host", "127.0.0.1", "--port", str(port)]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        )
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120)
        self.client = openai.OpenAI(
            base_url=f"http://127.0.0.1:{port}/v1",
            api_key="-",
            http_client=self.http,
            max_retries=0,
        )
        self.lines, self.receipts = [], queue.Queue()
        self.reader = threading.Thread(target=self.read_log)
        self.reader.start()

    def read_log(self):
        for line in self.process.stdout:
            self.lines.append(line)
            if receipt := parse_receipt(line):
                self.receipts.put(receipt)

    def wait_until_ready(self):
        for _ in range(2400):
            assert self.process.poll() is None, "".join(self.lines)
            try:
                if self.http.get("/health").is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.05)
        pytest.fail("the server never became ready")

    def receipt(self):
        return self.receipts.get(timeout=20)

    def wait_to_say(self, words, times=1):
        wait_for(lambda: sum(words in line for line in self.lines) >= times)

    def complete(self, prompt, tokens, **settings):
        request = {"prompt": prompt, "n_predict": tokens, **settings}
        return self.http.post("/completion", json=request).raise_for_status().json()

    def chat(self, prompt="Go.", model="any", max_tokens=60, extra=None, so_far="", **options):
        messages = [{"role": "user", "content": prompt}]
        if so_far:
            messages.append({"role": "assistant", "content": so_far})
        return self.client.chat.completions.create(
            model=model, messages=messages, max_tokens=max_tokens, extra_body=extra, **options
        )

    def answer(self, *arguments, **options):
        """One response's text, and its line in the log."""
        return self.chat(*arguments, **options).choices[0].message.content, self.receipt()


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def spare_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]
