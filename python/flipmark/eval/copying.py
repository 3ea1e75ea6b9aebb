"""What a reader gets who selects a rendered answer in a browser, and copies it."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_LINE_ENDS = {"paragraph_close": 2, "heading_close": 1, "list_item_close": 1, "tr_close": 1}


def rendered(markdown: str) -> str:
    return str(_MARKDOWN.render(markdown))


def _inline(token: Token) -> str:
    breaks = {"softbreak": " ", "hardbreak": "\n", "image": ""}
    text = "".join(breaks.get(child.type, child.content) for child in token.children or [])
    return re.sub(r"[ \t]+", " ", text)


def copied(markdown: str) -> str:
    """Emphasis, list markers and the targets of links are gone, and line breaks are the page's."""
    text, gap = "", ""
    for token in _MARKDOWN.parse(markdown):
        if token.type in ("inline", "fence", "code_block"):
            part = _inline(token) if token.type == "inline" else token.content.removesuffix("\n")
            text += (gap if text else "") + part
            gap = "\n"
        elif token.type in ("th_close", "td_close"):
            gap = "\t"
        elif token.type in _LINE_ENDS and not token.hidden:
            gap = "\n" * max(_LINE_ENDS[token.type], gap.count("\n"))
    return text
