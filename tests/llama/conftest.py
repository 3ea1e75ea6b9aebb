import json
import signal
from contextlib import contextmanager

import pytest
import toy_model
from fixed_secrets import key_text
from wrapped_server import Server

SMOLLM2_FINGERPRINT = "5514bb5273285a24"
SCHEMES = {
    "pf": {"context": 4, "variants": 1, "seed-bits": 0},
    "gumbel": {"context": 4, "variants": 1, "seed-bits": 0},
    "green-red": {"context": 1, "variants": 1, "gamma": 0.25, "delta": 4},
    "unigram": {"variants": 1, "gamma": 0.25, "delta": 4},
    "cgz": {"seed-bits": 64, "bits": 16},
}


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return toy_model.write(tmp_path_factory.mktemp("toy") / "toy.gguf")


@pytest.fixture(scope="session")
def make_key(tmp_path_factory, gguf_model):
    """Writes a key with a fixed secret, so that a seeded test does the same in every run."""

    def write_key(scheme="pf", fingerprint=SMOLLM2_FINGERPRINT, words=False, secret=1, **changes):
        changes = {name.replace("_", "-"): value for name, value in changes.items()}
        settings = {"format": 1, "scheme": scheme, **SCHEMES[scheme], **changes}
        settings |= {"tokenizer": gguf_model, "fingerprint": fingerprint}
        if words:
            settings = {"format": 2, "units": "words", "scheme": scheme, "context": 2}
            settings |= {"variants": 1, **changes}
        path = tmp_path_factory.mktemp("key") / "test.key"
        path.write_text(key_text(settings, bytes(range(secret, secret + 32))))
        path.chmod(0o600)
        return path

    return write_key


@pytest.fixture(scope="session")
def key(make_key):
    return make_key()


@pytest.fixture(scope="session")
def detect(run):
    """The detector's result for one text, which must be marked unless `status` says otherwise."""

    def detect_text(key, text, status=0):
        row = json.dumps({"text": text}) + "\n"
        return json.loads(run("detect", "-k", key, "--json", "-", input=row, status=status).stdout)

    return detect_text


@pytest.fixture(scope="session")
def serve(build):
    @contextmanager
    def running(key, *arguments, wrap_options=(), program=("llama-server",), status=0):
        wrap = [build / "flipmark", "wrap", "-k", key, *wrap_options, "--"]
        server = Server([*wrap, *program, *arguments])
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.process.send_signal(signal.SIGTERM)
            server.process.wait(60)
            server.reader.join()
        assert server.process.returncode == status
        assert server.receipts.empty(), "a response was logged twice"

    return running
