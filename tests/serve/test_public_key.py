"""A service that holds only a public file."""

import json
import shutil
from pathlib import Path

from running_service import Service

FIXTURES = Path(__file__).parents[1] / "fixtures" / "signatures"
LINK = json.loads((FIXTURES / "vectors.json").read_text())["link"]


def test_anyone_is_shown_what_was_signed(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [LINK["text"] + " And I took the money.", LINK["text"].replace("not ", "")]
    service = Service(build / "flipmark", "-k", shutil.copy(FIXTURES / "signing.key.pub", "."))
    try:
        signed, altered = service.detect([{"text": text} for text in texts])
    finally:
        service.stop()
    assert (signed["verdict"], signed["scheme"]) == ("marked", "signature")
    assert [(span["start"], span["end"]) for span in signed["spans"]] == [(0, len(LINK["signed"]))]
    assert altered == {"verdict": "no-evidence"}
