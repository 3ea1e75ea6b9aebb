"""keygen, key rings, tokenizers and payloads."""

import json
import shutil
from pathlib import Path

import pytest
from fixed_secrets import settings_of


def test_keygen_writes_a_private_file_and_shows_no_secret(run, desk, writer):
    done = run("keygen", "-o", "new.key", "--tokenizer", writer.path)
    settings = settings_of(desk / "new.key")
    assert (desk / "new.key").stat().st_mode & 0o777 == 0o600
    assert (settings["scheme"], settings["context"], settings["variants"]) == ("pf", "4", "1")
    assert done.stderr.startswith(f"Wrote pf key {settings['id']} to new.key.")
    assert settings["secret"] not in done.stdout + done.stderr
    assert "ids only" not in done.stderr


def test_keygen_takes_a_hub_name(run, desk):
    run("keygen", "-o", "hub.key", "--tokenizer", "HuggingFaceTB/SmolLM2-135M-Instruct")
    settings = settings_of(desk / "hub.key")
    assert settings["tokenizer"] == "HuggingFaceTB/SmolLM2-135M-Instruct"
    assert settings["fingerprint"] == "5514bb5273285a24"


def test_keygen_never_overwrites(run, desk):
    before = (desk / "my.key").read_bytes()
    assert "never overwrites" in run("keygen", "-o", "my.key", status=2).stderr
    assert (desk / "my.key").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--scheme gumbel --context 2", {"scheme": "gumbel", "context": "2"}),
        ("--undetectable", {"scheme": "gumbel", "seed-bits": "64"}),
        ("--scheme pf --seed-bits 40", {"scheme": "pf", "seed-bits": "40"}),
        ("--scheme unigram --gamma 0.5 --delta 3", {"gamma": "0.5", "delta": "3"}),
        ("--scheme cgz --vocabulary 49152", {"bits": "16", "seed-bits": "64"}),
        ("--variants 1000", {"variants": "1000"}),
    ],
)
def test_keygen_records_its_settings(run, desk, options, expected):
    assert "for token ids only" in run("keygen", "-o", "new.key", *options.split()).stderr
    assert expected.items() <= settings_of(desk / "new.key").items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scheme caesar", "caesar"),
        ("--context 0", "from 1 to 14"),
        ("--gamma 0.5", "gamma"),
        ("--scheme green-red --gamma 0.3", "256"),
        ("--scheme cgz", "give --tokenizer or --vocabulary"),
        ("--scheme cgz --vocabulary 100 --variants 4", "variants"),
        ("--vocabulary 100", "only --scheme cgz"),
        ("--tokenizer ./missing.json", "missing.json"),
    ],
)
def test_keygen_refuses_bad_settings_and_writes_nothing(run, desk, options, message):
    assert message in run("keygen", "-o", "new.key", *options.split(), status=2).stderr
    assert not (desk / "new.key").exists()


def test_a_folder_of_keys_mixes_schemes_and_tokenizers(run, desk, keygen, writer, other_writer):
    Path("keys").mkdir()
    Path("keys/README").write_text("One key a quarter.")
    shutil.copy(other_writer.path, "keys/tokenizer.json")
    recipes = {
        "pf": (writer, []),
        "gumbel": (other_writer, ["--undetectable"]),
        "green-red": (writer, []),
        "unigram": (other_writer, []),
        "cgz": (writer, []),
    }
    expected = []
    for scheme, (author, options) in recipes.items():
        key = keygen(f"keys/{scheme}", "--scheme", scheme, *options, tokenizer=author.path)
        Path(f"{scheme}.txt").write_text(author.text(key, count=400))
        expected.append(("marked", scheme, settings_of(key)["id"]))
    texts = [f"{scheme}.txt" for scheme in recipes]
    lines = run("detect", "-k", "keys", "--json", *texts, "plain.txt").stdout.splitlines()
    found = [(row["verdict"], row["scheme"], row["key"]) for row in map(json.loads, lines)]
    assert found[:-1] == expected
    assert found[-1][0] == "no-evidence"


def test_each_distinct_key_is_paid_for_once(detect, keygen):
    [alone] = detect("marked.txt")
    shutil.copy("my.key", "copy.key")
    assert detect("-k", "copy.key", "marked.txt") == [alone]
    [paired] = detect("-k", keygen("old.key"), "marked.txt")
    assert paired["log10_p"] == pytest.approx(alone["log10_p"] + 0.30103)


def test_a_damaged_key_in_a_folder_is_not_passed_over(run, desk):
    Path("keys").mkdir()
    assert "holds no key" in run("detect", "-k", "keys", "marked.txt", status=2).stderr
    shutil.copy("my.key", "keys/good.key")
    Path("keys/2026").write_text(Path("my.key").read_text().replace("context = 4", "context = 5"))
    done = run("detect", "-k", "keys", "marked.txt", status=2)
    assert "keys/2026" in done.stderr
    assert settings_of(desk / "my.key")["secret"] not in done.stderr


def test_the_payload_is_reported(run, detect, keygen, writer):
    key = keygen("tenants.key", "--variants", 100)
    Path("tenant.txt").write_text(writer.text(key, payload=42))
    assert [row["payload"] for row in detect("-k", key, "tenant.txt", "marked.txt")] == [42, None]
    assert ", payload 42, " in run("detect", "-k", key, "tenant.txt").stdout


def test_the_wrong_tokenizer_is_one_error_with_both_fingerprints(run, desk, keygen, other_writer):
    keys = [desk / "my.key", keygen("other.key", tokenizer=other_writer.path)]
    options = ["-k", "my.key", "--tokenizer", other_writer.path]
    done = run("detect", *options, "marked.txt", "plain.txt", status=2)
    assert done.stdout == ""
    [message] = done.stderr.splitlines()
    assert all(settings_of(key)["fingerprint"] in message for key in keys)


def test_ids_need_no_tokenizer_and_text_takes_another_copy(run, desk, keygen, writer):
    key = keygen("moved.key", tokenizer=shutil.copy(writer.path, "gone.json"))
    Path("gone.json").unlink()
    Path("moved.txt").write_text(writer.text(key))
    run("detect", "-k", key, "-", input=json.dumps({"ids": writer.ids(key)}))
    assert "--tokenizer" in run("detect", "-k", key, "moved.txt", status=2).stderr
    run("detect", "-k", key, "moved.txt", "--tokenizer", writer.path)


def test_a_key_for_ids_is_never_silently_left_out_of_a_ring(detect, keygen, writer):
    key = keygen("ids.key", tokenizer=None)
    [found] = detect("-k", key, "-", input=json.dumps({"ids": writer.ids(key)}))
    assert found["key"] == settings_of(key)["id"]
    [refused] = detect("-k", key, "plain.txt", status=2)
    assert "ids.key is for token ids only" in refused["error"]
