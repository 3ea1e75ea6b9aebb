"""The service's page in Chromium. Screenshots are left in build/screenshots."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from browser import Browser

PHONE, DESKTOP = (320, 640), (1100, 800)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    started = Browser(program, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def page(browser, service, build, request):
    yield browser
    (build / "screenshots").mkdir(exist_ok=True)
    browser.save_screenshot(build / "screenshots" / f"{request.node.name}.png")
    assert browser.value("document.documentElement.scrollWidth <= visualViewport.width")
    assert browser.seen("Runtime.exceptionThrown") == []
    assert not [
        log for log in browser.seen("Log.entryAdded") if log["entry"]["source"] == "security"
    ]
    for sent in browser.seen("Network.requestWillBeSent"):
        assert sent["request"]["url"].startswith((service.url, "data:", "blob:"))


@pytest.fixture
def marked(service, writer):
    return writer.text(Path("my.key"), count=80)


def shown(page):
    page.until(lambda: page.value("document.activeElement.id == 'result' && !result.hidden"))
    return page.value("result.innerText")


def test_an_outsider_on_a_phone_by_keyboard(page, service, marked, run, tmp_path):
    page.open(service.url, *PHONE)
    page.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    page.press("Tab")
    page.type("é😀\n" + marked)
    page.press("Tab", "Enter")
    words = shown(page)
    assert "carries the mark" in words and "once in 1,000,000" in words and "p =" not in words
    for name in ("result.json", "text.txt", "service.pub"):
        page.press("Tab", "Enter")
        page.until(Path(name).exists)
    assert '"marked"' in run("verify", "-p", "service.pub", "result.json", "text.txt").stdout


def test_the_operator_sees_the_span_and_markup_stays_text(page, service, marked, writer):
    text = "😀" * 30 + "<img src=x onerror=alert(1)>" + writer.text(count=60) + marked
    text += writer.text(count=40, seed=3)
    page.open(service.url, *DESKTOP)
    page.press("Tab")
    page.type(text)
    page.press("Tab", "Tab", "Tab", "Enter", "Tab")
    page.type(service.token)
    page.press("Enter")
    assert "p = " in shown(page)
    (span,) = service.detect({"text": text}, token=service.token)["spans"]
    page.value("window.passages = document.querySelector('.passages'), 0")
    marks = page.value("[...passages.children].map(child => [child.tagName, child.textContent])")
    assert marks == [["MARK", text[span["start"] : span["end"]]]]
    assert page.value("passages.textContent") == text


def test_a_dropped_file_is_signed_byte_for_byte(page, service, writer, run, tmp_path):
    Path("essay.txt").write_text("\ufeffTitle\r\n\r\n" + writer.text() + "\r\n")
    page.call(
        "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}]
    )
    page.open(service.url, *PHONE)
    page.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    page.drop(tmp_path / "essay.txt")
    assert "does not mean that a person" in shown(page)
    page.press("Tab", "Enter")
    page.until(Path("result.json").exists)
    public_key = json.loads(Path("result.json").read_text())["public_key"]
    run("verify", "-p", public_key, "result.json", "essay.txt")


def test_a_zip_shows_each_part_and_every_key(page, service, marked, writer, run, tmp_path):
    Path("plain.txt").write_text(writer.text(count=60))
    text = marked + writer.text(count=80) + writer.text(Path("old.key"), count=80, seed=2)
    members = {"<img src=x>.txt": text, "cut.docx": "PK\3\4", "plain.txt": writer.text(count=60)}
    members["tagged.txt"] = run("tag", "-k", "my.key", "plain.txt").stdout
    with zipfile.ZipFile("class.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    page.open(service.url, *DESKTOP)
    page.value(f"token.value = '{service.token}'")
    page.drop(tmp_path / "class.zip")
    words = shown(page)
    assert "This file carries the mark" in words and words.count("% of the text") == 2
    assert re.findall(r"^(.*) class.zip/(.*)", words, re.M) == [
        ("Marked", "<img src=x>.txt"),
        ("Tagged", "tagged.txt"),
        ("Not read", "cut.docx"),
        ("No mark found", "plain.txt"),
    ]
    assert page.value("document.querySelector('.passages').textContent") == text
    assert page.value("new Set([...parts.querySelectorAll('mark')].map(m => m.title)).size") == 2


def test_a_tag_is_not_called_a_mark(page, service, writer, run):
    Path("plain.txt").write_text(writer.text(count=60))
    page.open(service.url, *PHONE)
    page.press("Tab")
    page.type(run("tag", "-k", "my.key", "plain.txt").stdout)
    page.press("Tab", "Enter")
    assert "carries a valid tag" in shown(page) and "the words alone" in shown(page)


def test_refusals_are_in_plain_words(page, service, tmp_path):
    for content, cause in [
        (b"%PDF-1.4 all in ASCII", "No text could be read; dropped: "),
        (b"a" * 21_000_000, "over 20971520 bytes"),
    ]:
        Path("dropped").write_bytes(content)
        page.open(service.url, *PHONE)
        page.drop(tmp_path / "dropped")
        assert cause in shown(page) and "Download" not in shown(page)


def test_a_verdict_goes_when_the_text_changes(page, service):
    page.open(service.url, *PHONE)
    page.press("Tab")
    page.type("Too few words.")
    page.press("Tab", "Enter")
    assert "Too short to tell" in shown(page)
    page.value("text.focus()")
    page.type("More.")
    assert page.value("result.hidden")
    page.value("token.value = 'wrong'; check.click()")
    assert "The token is wrong" in shown(page)
