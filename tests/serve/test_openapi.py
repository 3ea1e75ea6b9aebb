"""schemathesis checks the service against its own OpenAPI document."""

import subprocess
from pathlib import Path

import pytest

# Any bytes fit the schema of a file, but few are a document.
SETTINGS = """[[operations]]
include-path = "/v1/detect-file"
checks.positive_data_acceptance.expected-statuses = [200, 401, 422]
"""


@pytest.mark.parametrize("caller", ["outsider", "operator"])
def test_the_service_keeps_to_its_document(service, caller):
    Path("schemathesis.toml").write_text(SETTINGS)
    line = ["schemathesis", "run", service.url + "openapi.json", "--url", service.url]
    line += ["--checks", "all", "--max-examples", "15", "--seed", "1"]
    if caller == "operator":
        line += ["--header", f"Authorization: Bearer {service.token}"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
