"""The page that --html writes."""

import json
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest


class Page(HTMLParser):
    """Collects tags, each token's evidence, and the text inside <div> and <mark>."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.inside, self.text = Counter(), set(), Counter()
        self.attributes, self.evidence, self.curve = set(), [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags[tag] += 1
        self.inside.add(tag)
        self.attributes |= set(attributes)
        if "title" in attributes:
            self.evidence.append(float(attributes["title"]))
        if tag == "polyline":
            self.curve = [-float(point.split(",")[1]) for point in attributes["points"].split()]

    def handle_endtag(self, tag):
        self.inside.discard(tag)

    def handle_data(self, data):
        for tag in self.inside & {"div", "mark"}:
            self.text[tag] = self.text.get(tag, "") + data


def test_the_page_has_the_text_its_evidence_and_a_curve(detect, writer, marked):
    text = writer.text(count=100, seed=5) + marked + writer.text(count=100, seed=6)
    [found] = detect("-", "--html", "page.html", input=text)
    page = Page("page.html")
    [span] = found["spans"]
    assert page.text["div"] == text
    assert page.text["mark"] == text[span["start"] : span["end"]]
    assert len(page.evidence) == found["scored"]
    assert sum(page.evidence) == pytest.approx(found["score"] - found["scored"], abs=3)
    climbs = [page.curve[at + 100] - page.curve[at] for at in (0, 100, 200, 300)]
    assert min(climbs[1:3]) > 5 * max(abs(climbs[0]), abs(climbs[3]))


def test_hostile_text_stays_text_and_nothing_is_fetched(detect, marked):
    text = f'</div><script>alert(1)</script><img src=x onerror="a()"> &amp; 世界😀\u200b{marked}'
    Path("<img src=x>.txt").write_text(text)
    detect("<img src=x>.txt", "<script>.txt", "--html", "page.html", status=2)
    page = Page("page.html")
    assert page.text["div"] == text
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes


def test_ids_are_shown_as_numbers(detect, writer, marked):
    ids = writer.encode(marked)
    detect("-", "--html", "page.html", input=json.dumps({"ids": ids}))
    assert list(map(int, Page("page.html").text["div"].split())) == ids


def test_a_large_corpus_gives_a_bounded_page_that_keeps_marked_texts(detect, writer, marked):
    Path("rows.jsonl").write_text((json.dumps({"text": writer.text(count=30000)}) + "\n") * 25)
    detect("rows.jsonl", "marked.txt", "--html", "page.html")
    page = Path("page.html").read_text()
    assert len(page) < 10_000_000
    assert "entries show no text" in page and "runs of 2 tokens" in page
    assert "<mark>" in page.rsplit("<details", 1)[1]


@pytest.mark.parametrize("target", ["my.key", "marked.txt", "plain.txt", "link", ".", "no/page"])
def test_nothing_but_a_report_is_overwritten(run, desk, target):
    Path("link").symlink_to("my.key")
    before = {path: path.read_bytes() for path in desk.iterdir()}
    done = run("detect", "-k", "my.key", "marked.txt", "--html", target, status=2)
    assert done.stderr.startswith(f"flipmark: --html {target}: ")
    assert {path: path.read_bytes() for path in desk.iterdir()} == before


def test_an_earlier_report_is_replaced_unless_it_is_an_input(run, detect):
    assert detect(".", "--html", "page.html") == detect(".", "--html", "page.html")
    done = run("detect", "-k", "my.key", "page.html", "--html", "./page.html", status=2)
    assert "also an input" in done.stderr


def test_a_failed_run_leaves_no_page(detect, desk):
    before = set(desk.iterdir())
    detect("marked.txt", "--tokenizer", "./missing.json", "--html", "page.html", status=2)
    assert set(desk.iterdir()) == before
