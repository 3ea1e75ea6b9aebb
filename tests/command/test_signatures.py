"""Signatures through the command: as their users meet them, and as a forger would try them."""

import json
import re
import shutil
import struct
import textwrap
import unicodedata
from pathlib import Path

import pytest
from fixed_secrets import settings_of, signing_key_text
from nacl.signing import SigningKey
from slow_signatures import Reader, carry, signed_form, stream, words_of

FIXTURES = Path(__file__).parents[1] / "fixtures" / "signatures"
SECRET = bytes(range(32))
SIGNER = SigningKey(stream(SECRET, 6)[:32])
PUBLIC = bytes(SIGNER.verify_key)
CLAIM = (
    "The ferry did not leave at 7.45, and the fare was $12 for each of us, "
    "so we sat in the cafe by the pier until the fog had lifted."
)
LIE = "I admit that I took the money from the club, and that I meant to keep all of it for myself."
HUMAN = "A person wrote this paragraph, and it has nothing to do with any model."
NOTICE = "Le café *ferme* à 19 h 30.\n天气很好，我们去公园。 It costs 1.5 € a cup, not more.\n"


def signature_of(text, heading=b"flipmark link\n", signer=SIGNER):
    return signer.sign(heading + signed_form(text).encode()).signature


def link(opening, since=0, **signing):
    """The opening with a carrier after it, and the stretch that this signs."""
    signed = []

    def message_for(text):
        signed.append(text[since:])
        return struct.pack("<H", len(words_of(signed[0]))) + signature_of(signed[0], **signing)

    return carry(PUBLIC, opening, message_for), signed[0]


TEXT, SIGNED = link(CLAIM)
MESSAGE = struct.pack("<H", len(words_of(SIGNED))) + signature_of(SIGNED)


@pytest.fixture
def keys(desk):
    shutil.copy(FIXTURES / "signing.key.pub", desk)
    Path("signing.key").write_text(signing_key_text(SECRET))
    Path("signing.key").chmod(0o600)


@pytest.fixture
def verify(run, keys):
    """Each text's result, with `proven` for the passages in its spans."""

    def verify_texts(*texts, options=("-k", "signing.key.pub"), status=0):
        rows = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        done = run("detect", *options, "--json", "-", input=rows, status=status)
        results = [json.loads(line) for line in done.stdout.splitlines()]
        for text, result in zip(texts, results, strict=True):
            result["proven"] = [text[span["start"] : span["end"]] for span in result["spans"]]
            assert (result["verdict"] == "marked") == bool(result["proven"])
        return results

    return verify_texts


@pytest.fixture
def tag(run, keys):
    return lambda text: run("tag", "-k", "signing.key", "-", input=text).stdout


def test_keygen_writes_both_halves_or_neither(run, desk):
    run("keygen", "--public", "-o", "new.key")
    private = Path("new.key").read_text()
    assert private == signing_key_text(bytes.fromhex(settings_of(Path("new.key"))["secret"]))
    assert Path("new.key.pub").read_text() == private[: private.index("secret")]
    assert Path("new.key").stat().st_mode & 0o077 == 0
    Path("new.key").unlink()
    assert "exists" in run("keygen", "--public", "-o", "new.key", status=2).stderr
    for options in (["--variants", 4], ["--undetectable"], ["--scheme", "green-red"]):
        run("keygen", "--public", "-o", "other.key", *options, status=2)
    assert not [*desk.glob("other.key*"), *desk.glob("new.key")]


def test_the_public_file_cannot_tag_and_a_damaged_secret_does_not(run, keys):
    assert "only verifies" in run("tag", "-k", "signing.key.pub", "plain.txt", status=2).stderr
    Path("signing.key").write_text(signing_key_text(SECRET).replace("0001", "0002"))
    error = run("tag", "-k", "signing.key", "plain.txt", status=2).stderr
    assert "does not fit" in error and "0203040506" not in error


def test_what_was_stored_still_verifies(verify):
    expected = json.loads((FIXTURES / "expected.json").read_text())
    texts = [(FIXTURES / name).read_text() for name in expected]
    for result, spans in zip(verify(*texts), expected.values(), strict=True):
        assert [[span["start"], span["end"]] for span in result["spans"]] == spans


def test_the_vectors(tag):
    vectors = json.loads((FIXTURES / "vectors.json").read_text())
    assert (vectors["secret"], vectors["public_key"]) == (SECRET.hex(), PUBLIC.hex())
    assert vectors["link"] == {"text": TEXT, "signed": SIGNED, "message": MESSAGE.hex()}
    for text, form in vectors["forms"]:
        signature = SIGNER.sign(b"flipmark tag\n" + form.encode()).signature
        assert "".join(tag(text).split()[-4:]) == signature.hex()


def test_accents_are_composed_however_far_apart_they_lie(tag):
    odd = ["e\u0301", "a\u0323\u0302", "a\u0302\u0323", "\u212b", "=\u0338", "\u1100\u1161"]
    text = "\u212b" + "".join("x" * gap + odd[gap % len(odd)] for gap in range(70))
    for ending in ("", "x", "x" * 40):
        whole = unicodedata.normalize("NFC", text + ending)
        signature = signature_of(whole, b"flipmark tag\n")
        assert "".join(tag(text + ending).split()[-4:]) == signature.hex()


def test_the_spans_are_the_signed_words_after_harmless_changes(run, verify):
    bold = TEXT.replace("did not", "**did _not_**").replace("fare", "`fare`")
    texts = [TEXT, "## " + bold, textwrap.fill(TEXT, 31), f"{HUMAN}\r\n\r\n{TEXT}\r\n\r\n{HUMAN}"]
    results = verify(*texts)
    assert results[0]["proven"] == results[3]["proven"] == [SIGNED]
    for result in results:
        assert [signed_form(x) for x in result["proven"]] == [signed_form(SIGNED)]
        assert (result["scheme"], result["p_value"]) == ("signature", pytest.approx(2**-128))
    shown = run("detect", "-k", "signing.key.pub", "--html", "page.html", "-", input=TEXT)
    assert "The rest is unproven" in " ".join((shown.stdout + shown.stderr).split())
    assert f"<mark>{SIGNED}</mark>" in Path("page.html").read_text()


def test_any_other_change_voids_the_link(verify):
    changes = [("did not", "did"), ("not", "now"), ("7.45", "7.46"), ("7.45", "7. 45"), ("$", "€")]
    changes += [("cafe", "café"), ("The", "the"), ("us,", "us"), ("fare", "fаre"), ("12", "1 2")]
    changes += [("pier", f"pi{x}er") for x in "\u200b\u202e\u00ad "] + [(" fog", " \ufefffog")]
    changes += [("lifted", "lifting"), ("The", "UnThe")]
    verify(*[TEXT.replace(old, new, 1) for old, new in changes], TEXT[:-4], status=1)


def test_a_carrier_proves_nothing_of_itself(verify):
    """The copy is read as the real one is, but only the first words were ever signed."""
    forged = carry(PUBLIC, CLAIM, lambda _: MESSAGE[:-1] + b"\0")
    others = [link(LIE, signer=SigningKey(bytes(32)))[0], link(LIE, heading=b"flipmark tag\n")[0]]
    moved = [
        carry(PUBLIC, x, lambda _: MESSAGE) for x in (LIE, f"{CLAIM} {LIE}", f"{SIGNED} {LIE}")
    ]
    longer = carry(PUBLIC, f"{LIE} {CLAIM}", lambda _: bytes([MESSAGE[0] + 3]) + MESSAGE[1:])
    verify(forged, *others, *moved, longer, LIE + TEXT[len(CLAIM) :], status=1)

    rewritten = re.sub(r"\b([a-z]{3})\b", r"\1LIE 99!", TEXT[len(SIGNED) :])
    (result,) = verify(f"{LIE} {SIGNED}{rewritten} {LIE}")
    assert result["proven"] == [SIGNED]


def test_links_that_are_swapped_are_never_joined(verify):
    chain, second = link(f"{TEXT} {HUMAN}", since=len(SIGNED) + 1)
    other, other_signed = link(LIE)
    excerpt = chain[len(SIGNED) + 1 :]
    carriers_swapped = SIGNED + other[len(other_signed) :] + " " + other_signed + " " + excerpt
    results = verify(chain, f"{LIE}\n\n{excerpt}\n\n{LIE}", f"{excerpt} {TEXT}", carriers_swapped)
    assert [result["proven"] for result in results] == [
        [SIGNED, second],
        [second],
        [second, SIGNED],
        [second],
    ]


def test_a_text_that_is_built_to_waste_time_is_refused(run, keys):
    words = CLAIM.split()[-12:]
    while len(words) < 3000:
        reader = Reader(PUBLIC, words[-12:])
        while reader.weights is None:
            words.append(reader.write(0))
    done = run("detect", "-k", "signing.key.pub", "-", input=" ".join(words), status=2)
    assert "false starts" in done.stdout + done.stderr


def test_a_tag_survives_wrapping_and_emphasis(tag, verify):
    tagged = tag(NOTICE)
    texts = [tagged, tagged.replace("*", "").replace("很好", "**很\n好**"), "\ufeff" + tagged]
    texts += [textwrap.fill(tagged, 13), unicodedata.normalize("NFD", tagged)]
    results = verify(*texts)
    assert {(x["scheme"], x["tag"]) for x in results} == {("tag", "valid")}
    assert results[0]["proven"] == [NOTICE.strip()]


def test_a_tag_that_is_cut_moved_or_added_to_counts_for_nothing(run, tag, verify):
    tagged = tag(NOTICE).rstrip()
    line = tagged.splitlines()[-1]
    texts = [tagged[:-cut] for cut in (1, 2, 33, 66, 99, 132)] + [f"{LIE}\n{line}"]
    texts += [f"{LIE} {tagged}", f"{tagged} {LIE}", f"{tagged}\n{LIE}", f"{tagged}0"]
    texts += [tagged.replace(*x) for x in [("é", "e"), ("1.5", "15"), ("not", "n\u200dot")]]
    texts += [f"{SIGNED}\n{line[:31]}{signature_of(SIGNED).hex()}", "a" + "\u0301" * 300 + line]
    assert {result["tag"] for result in verify(*texts, status=1)} == {"altered"}
    assert verify(tagged, options=["-k", "my.key"], status=1)[0]["tag"] == "unknown-key"
    run("tag", "-k", "signing.key", "-", input="a" + "\u0301" * 300, status=2)


def test_a_ring_pays_nothing_for_a_public_key_and_reports_both(verify, marked, plain, tag):
    Path("ring").mkdir()
    for name in ("my.key", "signing.key.pub"):
        shutil.copy(name, "ring")
    ring = ["-k", "ring", "-k", "signing.key"]
    assert verify(marked, plain, options=ring) == verify(marked, plain, options=["-k", "my.key"])
    for result in verify(f"{marked}\n\n{TEXT}", tag(marked), options=ring):
        assert sorted(found["scheme"] for found in result["keys"]) == ["pf", "signature"]


def test_ids_cannot_be_verified(run, keys):
    done = run("detect", "-k", "signing.key.pub", "-", input='{"ids": [1, 2]}\n', status=2)
    assert "give it the text" in done.stdout + done.stderr
