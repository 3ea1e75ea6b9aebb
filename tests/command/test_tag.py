"""tag, the baseline that proves a text unaltered and that anyone can delete."""

import hmac
import struct

import pytest
from blake3 import blake3
from fixed_secrets import settings_of

NOTICE = "The lift is out of order.\nPlease take the stairs."


@pytest.fixture
def tag(run, desk):
    return lambda text, key="my.key": run("tag", "-k", key, "-", input=text).stdout


def test_the_line_is_an_hmac_under_the_formats_tag_secret(tag, desk):
    settings = settings_of(desk / "my.key")
    secret = blake3(struct.pack("<I", 6), key=bytes.fromhex(settings["secret"])).digest()
    mac = hmac.digest(secret, NOTICE.encode(), "sha256")[:16].hex()
    assert tag(NOTICE + "\n") == f"{NOTICE}\nflipmark-tag: {settings['id']} {mac}\n"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.strip(),
        lambda text: text + "\n\n",
    ],
)
def test_a_tag_survives_saving(tag, detect, save):
    [found] = detect("-", input=save(tag(NOTICE)))
    assert (found["verdict"], found["scheme"], found["tag"]) == ("marked", "tag", "valid")
    assert found["p_value"] == pytest.approx(2**-128, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("stairs", "window"),
        lambda text: "PS\n" + text,
        lambda text: text + "Or the window.\n",
        lambda text: text.strip() + " or the window",
        lambda text: text[:-3],
        lambda text: text.splitlines()[-1],
    ],
)
def test_an_altered_text_is_reported_and_not_marked(run, tag, detect, plain, edit):
    altered = edit(tag(f"{plain}\n{NOTICE}"))
    status = 3 if altered.startswith("flipmark-tag") else 1
    [found] = detect("-", input=altered, status=status)
    assert (found["scheme"], found["tag"]) == ("pf", "altered")
    assert "was altered" in " ".join(
        run("detect", "-k", "my.key", "-", input=altered, status=status).stdout.split()
    )


def test_a_mark_in_the_words_outlives_the_tag(tag, detect, marked):
    [untagged] = detect("-", input=marked)
    assert detect("-", input=tag(marked)) == [{**untagged, "tag": "valid"}]
    [edited] = detect("-", input="Edited:" + tag(marked))
    assert (edited["verdict"], edited["scheme"], edited["tag"]) == ("marked", "pf", "altered")


def test_a_forged_tag_line_hides_no_words(detect, marked):
    [found] = detect("-", input=f"flipmark-tag:{marked}")
    assert (found["verdict"], found["tag"]) == ("marked", "altered")


def test_another_keys_tag_counts_only_with_that_key(tag, detect, keygen, plain):
    other = keygen("other.key")
    tagged = tag(plain, other)
    assert detect("-", input=tagged, status=1)[0]["tag"] == "unknown-key"
    assert detect("-k", other, "-", input=tagged)[0]["key"] == settings_of(other)["id"]


def test_a_tag_cannot_meet_an_alpha_below_its_p_value(tag, detect, plain):
    [found] = detect("-", "--alpha", "1e-50", input=tag(plain), status=1)
    assert (found["verdict"], found["tag"]) == ("no-evidence", "valid")


@pytest.mark.parametrize(
    ("source", "message"), [("my.key", "secret"), (".", "not a folder"), ("-", "no text")]
)
def test_tag_refuses_what_is_no_text(run, desk, source, message):
    done = run("tag", "-k", "my.key", source, input="\n", status=2)
    assert message in done.stderr
    assert done.stdout == ""
