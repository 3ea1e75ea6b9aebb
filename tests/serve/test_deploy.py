"""The files in deploy/ run, once their paths and ports are moved to the test's own."""

import http.client
import json
import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from fixed_secrets import pin_secret

DEPLOY = Path(__file__).parents[2] / "deploy"
NGINX = """daemon off; master_process off; pid nginx.pid; events {}
http { client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
scgi_temp_path .; access_log off; include site.conf; }"""


def spare_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


@contextmanager
def listening(line, port):
    with subprocess.Popen(line) as process:
        try:
            while True:
                with socket.socket() as caller:
                    if caller.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None
                time.sleep(0.02)
            yield
        finally:
            process.terminate()


@pytest.fixture
def moved(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("etc/flipmark/keys", "etc/ssl/flipmark", "var/lib/flipmark-detector"):
        os.makedirs(folder)
    os.makedirs("var/log/nginx")

    def read(name):
        text = (DEPLOY / name).read_text().replace("\\\n", "")
        text = re.sub(r"(?<=[ =])/(etc|var)/", rf"{tmp_path}/\1/", text)
        return re.sub(r"(/usr/local|/opt/vllm)/bin/\S+", str(build / "flipmark"), text)

    return read


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units(moved):
    names = [path.name for path in DEPLOY.glob("*.service")]
    for name in names:
        Path(name).write_text(moved(name))
    done = subprocess.run(["systemd-analyze", "verify", *names], capture_output=True, text=True)
    assert len(names) == 3 and done.returncode == 0 and "flipmark" not in done.stderr, done.stderr


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_the_detector_behind_nginx(moved, run, writer):
    key, inner, outer = Path("etc/flipmark/keys/my.key"), spare_port(), spare_port()
    run("keygen", "-o", key, "--tokenizer", writer.path)
    pin_secret(key)
    unit = moved("flipmark-detector.service").replace("8081", str(inner))
    before, start = map(shlex.split, re.findall(r"^ExecStart\w*=(.*)", unit, re.M))
    subprocess.run(before, check=True)
    site = moved("nginx.conf").replace("8081", str(inner))
    Path("site.conf").write_text(site.replace("listen 443", f"listen 127.0.0.1:{outer}"))
    Path("nginx.conf").write_text(NGINX)
    certify = "openssl req -x509 -newkey ed25519 -nodes -keyout privkey.pem -out fullchain.pem"
    certify += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(certify.split(), cwd="etc/ssl/flipmark", check=True, capture_output=True)
    trust = ssl.create_default_context(cafile="etc/ssl/flipmark/fullchain.pem")

    def post(path, body, claimed="192.0.2.1"):
        connection = http.client.HTTPSConnection("127.0.0.1", outer, context=trust, timeout=30)
        connection.request("POST", path, body, {"X-Forwarded-For": claimed})
        with connection.getresponse() as response:
            return response.status, json.load(response)

    with ExitStack() as running:
        running.enter_context(listening(start, inner))
        nginx = ["nginx", "-e", "stderr", "-p", os.getcwd(), "-c", "nginx.conf"]
        running.enter_context(listening(nginx, outer))
        large = (writer.text(key) + "\n" * 2_000_000).encode()
        assert post("/v1/detect-file", large)[1]["verdict"] == "marked"
        assert post("/v1/detect", large)[0] == 413
        forty = json.dumps([{"text": "a"}] * 40)
        assert [post("/v1/detect", forty, f"192.0.2.{n}")[0] for n in (2, 3)] == [200, 429]
