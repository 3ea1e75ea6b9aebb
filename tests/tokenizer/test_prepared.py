"""The cache of prepared tokenizers never changes an id."""

import json
import os
import resource
import time

import pytest
import samples
import vocabularies
from test_ids import STYLES, styled

TEXTS = [*samples.PROSE, *samples.soup(1, 40, [*"ab<>  \n▁éя世", "<a>", "<think>", "e\u0301"], 20)]
PADDING = " " * (1 << 18)  # Small files are not cached.


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FLIPMARK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    """Files old enough to be cached."""
    folder = tmp_path_factory.mktemp("settled")
    own_pattern = samples.byte_level(pre_tokenizer=samples.then_bytes(samples.split("a+")))
    changing = samples.byte_level([["a", "b"]])
    files = {style: styled(style, 1) for style in STYLES}
    for name, settings in {**files, "pattern": own_pattern, "changing": changing}.items():
        (folder / name).write_text(json.dumps(settings) + PADDING)
    for name in ("qwen2", "llama3", "mistral"):
        (folder / f"real {name}").symlink_to(vocabularies.path_of(name))
    time.sleep(3.1)
    return folder


def stamps(folder):
    return [(path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()]


@pytest.mark.parametrize("name", [*STYLES, "real qwen2", "real llama3", "real mistral"])
def test_a_second_run_reads_the_image(driver, settled, cache, name):
    parsed, written = driver.ids_and_ends(settled / name, TEXTS), stamps(cache)
    assert driver.ids_and_ends(settled / name, TEXTS) == parsed
    assert len(written) == 1 and stamps(cache) == written  # A miss would have written it again.


def test_a_changed_file_is_read_again_whatever_its_date(driver, settled, cache):
    path, before = settled / "changing", (settled / "changing").stat()
    assert driver.ids(path, ["ab"]) == [[256]] and stamps(cache)
    path.write_text(json.dumps(samples.byte_level([["b", "a"]])) + PADDING)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert len(driver.ids(path, ["ab"])[0]) == 2


def test_a_damaged_image_is_replaced(driver, settled, cache):
    parsed = driver.ids(settled / "bytes", TEXTS)
    (image,) = cache.iterdir()
    whole = image.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (0, 9999, -70, -2)]
    for damaged in (b"", whole[:-1], whole + b"\0", *flipped):
        image.write_bytes(damaged)
        assert driver.ids(settled / "bytes", TEXTS) == parsed
        assert image.read_bytes() != damaged and image.stat().st_size == len(whole)


def test_the_command_maps_only_an_image_that_nothing_has_touched(run, settled, cache, tmp_path):
    key, text = tmp_path / "my.key", tmp_path / "text"
    run("keygen", "-o", key, "--tokenizer", settled / "real mistral")
    text.write_text(" ".join(samples.PROSE))
    (image,) = cache.iterdir()

    def result(**options):
        return run("detect", "-k", key, "--json", text, status=1, **options).stdout

    whole, sealed = image.read_bytes(), image.stat()
    parsed = result(env={"FLIPMARK_CACHE": "off"})
    assert result() == parsed and image.stat().st_ino == sealed.st_ino
    image.write_bytes(whole[:4096] + bytes(len(whole) - 4096))
    assert result() == parsed and image.stat().st_ino != sealed.st_ino

    # The checksum, at the end, is read only if the date has changed.
    sealed = image.stat()
    image.write_bytes(image.read_bytes()[:-8] + bytes(8))
    os.utime(image, ns=(sealed.st_atime_ns, sealed.st_mtime_ns))
    assert result() == parsed and image.stat().st_ino == sealed.st_ino


def test_what_is_not_cached(driver, settled, cache, tmp_path, monkeypatch):
    (tmp_path / "new").write_bytes((settled / "bytes").read_bytes())
    assert driver.vocabulary(tmp_path / "new") and driver.vocabulary(settled / "pattern")
    assert not cache.exists()
    monkeypatch.chdir(tmp_path)
    assert driver.vocabulary(settled / "bytes", env={"HOME": tmp_path, "FLIPMARK_CACHE": "off"})
    assert os.listdir() == ["new"]
    assert driver.vocabulary(settled / "bytes", env={"HOME": tmp_path})
    assert stamps(tmp_path / ".cache" / "flipmark")


def test_a_full_disk_is_no_error(run, settled, cache, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))

    run(
        "keygen", "-o", tmp_path / "my.key", "--tokenizer", settled / "real qwen2", preexec_fn=limit
    )
    assert not list(cache.glob("*"))
