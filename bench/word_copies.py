"""The evidence left in answers that went through a real browser, Word's format, PDF and mail.

    python bench/word_copies.py flipmark-eval/answers.jsonl

The rows are those of `python -m flipmark.eval --schemes pf pf:words synthid`. Each file is judged
by build/flipmark with its defaults. It needs Chromium, pdftotext and python-docx.
"""

import base64
import json
import shutil
import subprocess
import sys
import tempfile
import textwrap
from email.message import EmailMessage
from pathlib import Path
from typing import Any

import docx
import numpy
from flipmark.eval import intervals, measures, rows, tables
from flipmark.eval.copying import copied, rendered
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests" / "serve"))
from browser import Browser  # noqa: E402

KEYS = ("pf", "pf:words")
FILES = {
    "As written": "written.txt",
    "Copied in Chromium": "copied.txt",
    "flipmark.eval's copy": "modelled.txt",
    ".docx": "answer.docx",
    "PDF": "answer.pdf",
    "Mail at 72 columns": "answer.eml",
}


def print_and_copy(browser: Any, markdown: str) -> tuple[bytes, str]:
    """The rendered page as a PDF, and what the clipboard holds after selecting all of it."""

    def command(*names: str) -> None:
        browser.call("Input.dispatchKeyEvent", type="keyDown", commands=names)

    browser.value(f"document.body.innerHTML = {json.dumps(rendered(markdown))}")
    pdf = base64.b64decode(browser.call("Page.printToPDF")["data"])
    command("selectAll", "copy")
    browser.value("document.body.innerHTML = '<textarea>'; document.body.firstChild.focus()")
    command("paste")
    return pdf, browser.value("document.body.firstChild.value")


def save_docx(markdown: str, path: Path) -> None:
    """With Word's own headings, lists and bold, in place of Markdown's signs."""
    document, styles = docx.Document(), ["Normal"]
    blocks = {"heading": "Heading 2", "bullet_list": "List Bullet", "ordered_list": "List Number"}
    for token in MarkdownIt("commonmark", {"html": False}).parse(markdown):
        if (block := token.type.rpartition("_")[0]) in blocks:
            styles = [*styles, blocks[block]] if token.nesting > 0 else styles[:-1]
        elif token.content:
            paragraph, is_bold = document.add_paragraph(style=styles[-1]), False
            for part in token.children or [token]:
                is_bold ^= part.tag == "strong"
                paragraph.add_run(" " if part.tag == "br" else part.content).bold = is_bold
    document.save(str(path))


def as_mail(text: str) -> bytes:
    message = EmailMessage()
    message["From"], message["To"] = "sender@example.org", "reader@example.org"
    message["Subject"] = "An answer"
    lines = (textwrap.fill(line, 72, break_on_hyphens=False) for line in text.split("\n"))
    message.set_content("\n".join(lines), cte="quoted-printable")
    return bytes(message)


def evidence_in_files(browser: Any, row: rows.Row, folder: Path) -> list[float]:
    written, pasted, modelled, word, pdf, mail = (folder / name for name in FILES.values())
    printed, clipboard = print_and_copy(browser, row["text"])
    for path, text in (
        (written, row["text"]),
        (pasted, clipboard),
        (modelled, copied(row["text"])),
    ):
        path.write_text(text, encoding="utf-8")
    save_docx(row["text"], word)
    pdf.write_bytes(printed)
    mail.write_bytes(as_mail(clipboard))
    line = [ROOT / "build" / "flipmark", "detect", "--json", "-k", row["key_file"]]
    done = subprocess.run([*line, *FILES.values()], cwd=folder, capture_output=True)
    found = [-json.loads(result)["log10_p"] for result in done.stdout.splitlines()]
    if len(found) != len(FILES):
        sys.exit(f"{len(FILES)} files gave {len(found)} verdicts: {done.stderr.decode()}")
    return found


def compare_keys(everything: list[rows.Row]) -> None:
    """Word keys beside token keys and SynthID, on the texts that flipmark.eval tested."""
    written = [row for row in everything if row["edit"] == "none"]
    by_prompt = [
        {x["name"]: -x["log10_p"] for x in group}
        for group in measures.grouped(written, "prompt").values()
    ]
    pairs = numpy.array([[each["pf:words"], each["pf"]] for each in by_prompt])
    share = intervals.bootstrap(pairs, lambda x: x[:, 0].sum() / x[:, 1].sum())
    print(f"As written, a word key has {tables.show(share, '.0%')} of a token key's evidence.\n")
    print("| Key | Edit | Perplexity | Found at 1% |")
    edited = [x for x in everything if x["edit"] in ("replaced", "deleted") and x["amount"] == 0.3]
    for (name, edit), group in measures.grouped(edited, "name", "edit").items():
        perplexity = tables.show(measures.quality(group)["perplexity"])
        found = measures.found(measures.values(group, "log10_p"))[tables.LOOSE]
        print(f"| {name} | 30% {edit} | {perplexity} | {tables.show(found, '.0%')} |")


def main(path: str) -> None:
    stages = [x for x in rows.read(Path(path)) if x["stage"] in ("answers", "edits")]
    usual = [x for x in stages if x["temperature"] == 0.7 and x["name"] in (*KEYS, "synthid")]
    compare_keys(usual)
    chosen = [x for x in usual if x["name"] in KEYS and x["edit"] == "none"]
    print("\n| Key | Answers |", " | ".join(FILES), "|")
    with tempfile.TemporaryDirectory() as folder:
        browser: Any = Browser(shutil.which("chromium") or "google-chrome", f"{folder}/profile")
        try:
            for (name,), group in measures.grouped(chosen, "name").items():
                means = numpy.mean([evidence_in_files(browser, x, Path(folder)) for x in group], 0)
                cells = [f"{means[0]:.1f}", *(f"{mean / means[0]:.1%}" for mean in means[1:])]
                print(f"| {name} | {len(group)} |", " | ".join(cells), "|", flush=True)
        finally:
            browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
