import sys
from pathlib import Path

import pytest
from fixed_secrets import pin_secret
from running_service import Service

sys.path.append(str(Path(__file__).parents[1] / "command"))
from toy_writer import Writer  # noqa: E402


@pytest.fixture(scope="session")
def writer(tmp_path_factory):
    return Writer(tmp_path_factory.mktemp("tokenizer") / "tokenizer.json", seed=1)


@pytest.fixture
def service(build, run, writer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("my.key", "old.key"):
        run("keygen", "-o", name, "--tokenizer", writer.path)
        pin_secret(Path(name))
    started = Service(build / "flipmark", "-k", "my.key", "-k", "old.key", "--rate", 1_000_000)
    yield started
    started.stop()
