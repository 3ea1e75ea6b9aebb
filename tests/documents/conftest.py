import json
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="session")
def key_path(tmp_path_factory):
    """A token key, under which any change to a text changes its result."""
    path = Path(shutil.copy(FIXTURES / "marks" / "pf.key", tmp_path_factory.mktemp("key")))
    path.chmod(0o600)
    return path


@pytest.fixture(scope="session")
def detect(run, key_path):
    def run_detect(*arguments, **options):
        done = run("detect", "-k", key_path, "--json", *arguments, **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run_detect


@pytest.fixture(scope="session")
def extract(run):
    """Returns each text by its source."""

    def run_extract(*arguments, **options):
        done = run("detect", "--extract", "--json", *arguments, **options)
        return {row["source"]: row["text"] for row in map(json.loads, done.stdout.splitlines())}

    return run_extract


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
