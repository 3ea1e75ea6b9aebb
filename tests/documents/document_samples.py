"""Files made here by several writers, each with what it must give.

A case is the file's bytes, and for each item the end of its source and its text, Error or Skipped.
"""

import base64
import gzip
import io
import json
import mailbox
import tarfile
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import zstandard

FIRST = "The café’s owner said: “Bees <need> rest & water”, and nobody in the room could disagree."
SECOND = "In the second year they moved the hives uphill, away from the road and its noise."
ESSAY = f"{FIRST}\n\n{SECOND}"
HEAD, TAIL = FIRST[:20], FIRST[20:]


class Error(str):
    """A part of the message."""


class Skipped(str):
    """A part of the reason."""


def escaped(text):
    return text.replace("&", "&amp;").replace("<", "&lt;")


def saved(document):
    document.save(out := io.BytesIO())
    return out.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(members, form=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w", format=form) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def links(**targets):
    each = [
        f'<Relationship Id="{k}" Type="a/{k.rstrip("12")}" Target="{v}"/>'
        for k, v in targets.items()
    ]
    return f"<Relationships>{''.join(each)}</Relationships>"


def office(main, parts):
    return zipped(
        {"[Content_Types].xml": "<Types/>", "_rels/.rels": links(officeDocument=main), **parts}
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escaped(text)}</w:t></w:r>'


def word(body, **others):
    parts = {f"word/{name}.xml": content for name, content in others.items()}
    parts["word/_rels/document2.xml.rels"] = links(**{name: f"{name}.xml" for name in others})
    parts["word/document2.xml"] = f"<w:document><w:body>{body}</w:body></w:document>"
    return office("/word/document2.xml", parts)


def opendocument(kind, body):
    content = (
        f"<office:document-content><office:body>{body}</office:body></office:document-content>"
    )
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    )


def by_python_docx():
    document = docx.Document()
    document.add_heading("Bees", 1)
    document.add_paragraph(HEAD).add_run(TAIL).bold = True
    document.add_table(1, 1).cell(0, 0).text = SECOND
    document.sections[0].header.paragraphs[0].text = "Biology, year two"
    return saved(document)


def documents():
    box = f"<w:txbxContent><w:p>{run('In a box.')}</w:p></w:txbxContent>"
    shown = '<w:vanish w:val="0"/>'
    tracked = (
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr><w:tabs><w:tab/></w:tabs></w:pPr>{run(HEAD[:5])}</w:p>"
        f"<w:p><w:del>{run('gone')}</w:del><w:moveFrom>{run('moved')}</w:moveFrom>"
        f"<w:ins>{run(HEAD[5:])}</w:ins>{run('hidden', '<w:vanish/>')}"
        "<w:r><w:instrText>PAGE</w:instrText><w:softHyphen/><w:footnoteReference/></w:r>"
        f"<w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r>"
        f"{run(TAIL, shown)}</w:p><w:p/><w:p>{run(SECOND)}</w:p>"
    )
    note = f"<w:footnotes><w:p>{run('A note.')}</w:p></w:footnotes>"
    odt = (
        "<text:tracked-changes><text:p>gone</text:p></text:tracked-changes>"
        f"<text:p>{HEAD}<text:note><text:note-citation>1</text:note-citation>"
        f"<text:p>A note.</text:p></text:note>{escaped(TAIL)}</text:p>\n "
        "<text:p>a\n  b<text:s text:c='2'/>c<text:tab/>d<text:line-break/>e</text:p>"
    )
    slides = {
        "ppt/all.xml": '<p><p:sldId id="7" r:id="slide2"/><p:sldId id="8" r:id="slide1"/></p>',
        "ppt/_rels/all.xml.rels": links(slide1="s/1.xml", slide2="s/2.xml"),
        "ppt/s/1.xml": f"<s><a:p><a:r><a:t>{SECOND}</a:t></a:r></a:p></s>",
        "ppt/s/2.xml": f"<s><a:p><a:t>{HEAD}</a:t><a:t>{escaped(TAIL)}</a:t></a:p></s>",
        "ppt/s/_rels/2.xml.rels": links(notesSlide="../n.xml"),
        "ppt/n.xml": "<s><a:p><a:t>A note.</a:t></a:p></s>",
    }
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<c><rootfile full-path="o/book.opf"/></c>',
        "o/book.opf": '<p><item id="a" href="a%20a.html" media-type="x"/>'
        '<item id="b" href="../b.html" media-type="x"/>'
        '<itemref idref="b"/><itemref idref="a"/></p>',
        "o/a a.html": f"<html><head><title/><script/></head><body>{SECOND}&nbsp;!</body></html>",
        "b.html": f'<?xml version="1.0"?><html><body><p>{escaped(FIRST)}</p></body></html>',
    }
    rtf = (
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Times;}{\f1\fcharset204 Arial;}"
        rb"{\f2\fcharset128 M;}}{\*\generator x;}{\header Biology\par}{\pict\bin3 }}}}"
        rb"caf\'e9\rquote s {\deleted gone}{\v no}b"
        b"\r\n"
        rb"e{\b e}s{\*\footnote A note.} \{1\}\par {\f1 \'e4\'e0} {\f2 \'93\'fa\'96\'7b} "
        rb"\uc2\u8364\'80?\uc1\u-10179?\u-8704?{\field{\*\fldinst X}{\fldrslt !}}\line end}"
    )
    entities = '<!DOCTYPE d [<!ENTITY a "aaaa">]><d><w:t>&a;</w:t></d>'
    return {
        "python.docx": (by_python_docx(), {"": f"Bees\n\n{ESSAY}\n\nBiology, year two"}),
        "tracked.docx": (word(tracked, footnotes=note), {"": f"{ESSAY}\n\nIn a box.\n\nA note."}),
        "word-misnamed.txt": (word(f"<w:p>{run(FIRST)}</w:p>"), {"": FIRST}),
        "chunk.docx": (
            word('<w:altChunk r:id="page"/>', page=f"<html><p>{SECOND}"),
            {"/word/page.xml": SECOND},
        ),
        "tracked.odt": (opendocument("text", odt), {"": f"{FIRST}\n\na b  c\td\ne\n\nA note."}),
        "slides.pptx": (office("ppt/all.xml", slides), {"": f"{ESSAY}\n\nA note."}),
        "book.epub": (zipped(book), {"": f"{ESSAY}\xa0!"}),
        "odd.rtf": (rtf, {"": "café’s bees {1}\n\nда 日本 €😀!\nend\n\nBiology\n\nA note."}),
        "cut.rtf": (rtf[:-9], {"": Error("cut off")}),
        "deep.rtf": (b"{\\rtf1" + b"{" * 9999, {"": Error("256 levels")}),
        "pictures.docx": (word("<w:p><w:drawing/></w:p>"), {"": Error("OCR")}),
        "broken.docx": (word(f"<w:p>{run(FIRST)}"), {"": Error("damaged")}),
        "deep.docx": (word("<a>" * 9999), {"": Error("256 levels")}),
        "entities.docx": (office("word/d.xml", {"word/d.xml": entities}), {"": Error("entities")}),
        "drawing.vsdx": (office("visio/d.xml", {"visio/d.xml": "<d/>"}), {"": Error("export it")}),
        "empty.docx": (b"", {"": Error("empty")}),
        "old.doc": (
            b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(999),
            {"": Error("save it as .docx")},
        ),
        "locked.docx": (
            b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(1152, b"\0")
            + "EncryptedPackage\0".encode("utf-16-le"),
            {"": Error("encrypted")},
        ),
        "locked.odt": (
            zipped(
                {
                    "mimetype": "application/vnd.oasis.opendocument.text",
                    "content.xml": b"\x91\x07",
                    "META-INF/manifest.xml": "<m><manifest:encryption-data/></m>",
                }
            ),
            {"": Error("password")},
        ),
    }


def pages():
    spans = " \n ".join(f"<span>{escaped(each)}</span>" for each in FIRST.split())
    noisy = (
        "<!-- saved --><!DOCTYPE html><html><head><title>No</title><style>p {}</style></head><body>"
        f"<script>if (a < b) '<p>no'</script><p hidden>no<p>{spans}<del>no</del>"
        f"<b style='color: red; display : none'>no</b><aside>A note.</aside><div>{SECOND}</div>"
    )
    return {
        "noisy.html": (noisy.encode(), {"": f"{ESSAY}\n\nA note."}),
        "page-misnamed.txt": (noisy.encode("utf-16"), {"": f"{ESSAY}\n\nA note."}),
        "lists.html": (
            b"<ul><li>a<ul><li>b</ul><li>c<br>d</ul><pre>\ne\n  f</pre>"
            b"<table><tr><td>g<td>h<tr><td>i",
            {"": "a\nb\nc\nd\n\ne\n  f\n\ng h\ni"},
        ),
        "deep.html": (b"<div>" * 3000 + SECOND.encode(), {"": SECOND}),
        "latin.html": (
            f'<meta charset="ISO-8859-1"><p>{escaped(FIRST)}'.encode("cp1252"),
            {"": FIRST},
        ),
        "undeclared.html": (b"<p>caf\xe9", {"": Error("--encoding")}),
        "app.html": (b"<html><script>write()</script>", {"": Error("--format text")}),
        "answer.md": (b"<div>**a**</div>", {"": "<div>**a**</div>"}),
    }


def tables():
    book = openpyxl.Workbook()
    book.active.append(["id", 7])
    book.create_sheet("Week 2")["AB3"] = ESSAY
    book["Week 2"]["C9"] = ESSAY.replace("\n\n", "_x000D_\n")
    short = openpyxl.Workbook()
    short.active.append(["id", "a longer one"])
    cells = (
        '<table:table table:name="One"><table:table-row table:number-rows-repeated="2"/>'
        '<table:table-row><table:table-cell table:number-columns-repeated="3"/><table:table-cell>'
        "<office:annotation><text:p>no</text:p></office:annotation>"
        f"<text:p>{escaped(FIRST)}</text:p><text:p/><text:p>{SECOND}</text:p></table:table-cell>"
        "</table:table-row></table:table>"
    )
    rows = "".join(f'{n};"{ESSAY}";ok\n' for n in range(2))
    return {
        "book.xlsx": (
            saved(book),
            {
                ":Week 2!AB3": ESSAY,
                ":Week 2!C9": f"{FIRST}\n{SECOND}",
                "": Skipped("1 of its cells"),
            },
        ),
        "short.xlsx": (saved(short), {":Sheet!B1": "a longer one", "": Skipped("1 of its cells")}),
        "book.ods": (opendocument("spreadsheet", cells), {":One!D3": ESSAY}),
        "answers.csv": (f"Term 1\nid;answer;mark\n{rows}".encode(), {":3": ESSAY, ":6": ESSAY}),
        "headless.csv": (rows.encode(), {":1": ESSAY, ":4": ESSAY}),
        "column.csv": (
            f"answer\n{FIRST} {SECOND}\nb\n".encode(),
            {":2": f"{FIRST} {SECOND}", ":3": "b"},
        ),
        "several.csv": (f'a,b\n"{ESSAY}","{ESSAY}"\n'.encode(), {"": Error("several hold long")}),
        "stray.tsv": (
            b'id\ttext\n1\t"a\n2\tb\n3\t12"\n4\t"c" d\n5\t"def f():\n\treturn"\n6\t"e',
            {
                ":2": '"a',
                ":3": "b",
                ":4": '12"',
                ":5": '"c" d',
                ":6": "def f():\n\treturn",
                ":8": '"e',
            },
        ),
        "stray.csv": (
            b'id,text\n1,"a\n2,b\n3,12"\n4,"Hi\nWell, no"\n',
            {":2": '"a', ":3": "b", ":4": '12"', ":5": "Hi\nWell, no"},
        ),
        "header.csv": (b"id,text\n", {"": Skipped("empty")}),
    }


def chats():
    ask = {"role": "user", "content": "Why?"}
    parts = [{"type": "thinking", "text": "no"}, {"type": "text", "text": HEAD}, {"text": TAIL}]
    said = {"author": {"role": "assistant"}, "content": {"content_type": "text", "parts": [FIRST]}}
    rows = {
        ":1:messages[1]": {"messages": [ask, {"role": "assistant", "content": FIRST}]},
        ":2:messages[1]": {
            "messages": [
                {"role": "assistant", "content": None},
                {"role": "assistant", "content": parts},
            ]
        },
        ":3:response.body.choices[0].message": {
            "response": {
                "body": {"choices": [{"message": {"role": "assistant", "content": FIRST}}]}
            }
        },
        ":4:choices[0]": {"choices": [{"text": FIRST, "index": 0}]},
        ":5:conversations[1]": {
            "conversations": [{"from": "human", "value": "Why?"}, {"from": "gpt", "value": FIRST}]
        },
        ":6:candidates[0].content": {
            "candidates": [{"content": {"role": "model", "parts": [{"text": FIRST}]}}]
        },
        ":7": {"type": "message", "role": "assistant", "content": parts},
        ":8:chat_messages[0]": {
            "chat_messages": [{"sender": "assistant", "text": FIRST, "content": []}]
        },
        ":9": {"ids": [3, 4], "text": FIRST},
    }
    export = [
        {"mapping": {"a": {"message": None}, "b": {"message": said}}},
        {"text": 'a"]\\'},
        SECOND,
    ]
    return {
        "chats.jsonl": (
            lines(*rows.values(), {"messages": [ask]}, {"text": "a\ud83d"}),
            dict.fromkeys(rows, FIRST) | {":10": Skipped("no assistant"), ":11": "a\ufffd"},
        ),
        "export.json": (
            json.dumps(export, indent=1).encode(),
            {":[0].mapping.b.message": FIRST, ":[1]": 'a"]\\', ":[2]": SECOND},
        ),
        "joined.json": (b'{\n"text": "a"}\n{\n"text": "b"}', {"": "a", ":3": "b"}),
        "cut.json": (b'[{"text": "a"},\n{"text": "b', {":[0]": "a", ":2": Error("cut off")}),
        "flawed.json": (b'[{"text": "a",}, "b"]', {":[0]": Error("not valid"), ":[1]": "b"}),
        "unknown.json": (b'{\n"rows": [{"body": "a"}]}', {"": Error("--field")}),
        "deep.jsonl": (b'{"a":' * 300 + b"1" + b"}" * 300, {":1": Error("256 levels")}),
        "written.txt": (b'{\n"name": "a"}', {"": '{\n"name": "a"}'}),
    }


def message(text, **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "a@example.com", "Essay"
    mail.set_content(text, **options)
    return mail


def mail():
    page = f"<p>{escaped(FIRST)}</p><p>{SECOND}</p>"
    both, stub = message(ESSAY, charset="cp1252", cte="quoted-printable"), message("Use HTML.")
    for each in (both, stub):
        each.add_alternative(page, subtype="html")
    full = message(SECOND)
    full.add_attachment(word(f"<w:p>{run(FIRST)}</w:p>"), "application", "zip", filename="Zoë.docx")
    full.add_attachment(b"\x89PNG\r\n", "image", "png", disposition="inline", cid="<a>")
    full.add_attachment(b"\x89PNG\r\n", "image", "png", filename="scan.png")
    full.add_attachment(message(FIRST, cte="base64"))
    body = {"": f"{ESSAY}\n"}
    header = b"From: a@example.com\r\nMIME-Version: 1.0\r\nX-Long: " + b"a" * 5000 + b"\r\n"
    box = [mailbox.mboxMessage(message(text)) for text in (f"From here: {SECOND[:30]}", "b")]
    return {
        "both.eml": (bytes(both), body),
        "stub.eml": (bytes(stub), {"": ESSAY}),
        "mail-misnamed.txt": (bytes(message(ESSAY, cte="base64")), body),
        "full.eml": (
            bytes(full),
            {
                "": f"{SECOND}\n",
                "/Zoë.docx": FIRST,
                "/part-3": Skipped("logo"),
                "/scan.png": Error("OCR"),
                "/part-5.eml": f"{FIRST}\n",
            },
        ),
        "flowed.eml": (
            header + b"Content-Type: text/plain; format=flowed\r\n\r\none \r\ntwo\r\n From\r\n",
            {"": "one two\nFrom\n"},
        ),
        "sloppy.eml": (
            header + b"Content-Transfer-Encoding: Quoted-Printable\r\n\r\na = b=\r\nc =C3=A9",
            {"": "a = bc é"},
        ),
        "cut.eml": (
            header
            + b"Content-Transfer-Encoding: base64\r\n\r\n"
            + base64.b64encode(b"abcdef")[:-3],
            {"": Error("cut off")},
        ),
        "open.eml": (
            header + b"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\n\r\n--b\r\n\r\n",
            {"": Error("cut off")},
        ),
        "letter.txt": (
            b"To: Ann\nSubject: Hi\n\nDear Ann",
            {"": "To: Ann\nSubject: Hi\n\nDear Ann"},
        ),
        "Inbox": (
            b"".join(
                b"From - Mon Jan  1 00:00:00 2024\n"
                + bytes(each).replace(b"\nFrom h", b"\n>From h")
                for each in box
            ),
            {":1": f"From here: {SECOND[:30]}\n", ":2": "b\n"},
        ),
    }


def containers():
    rows, both = lines({"text": FIRST}, {"text": SECOND}), {":1": FIRST, ":2": SECOND}
    essay, long_name = word(f"<w:p>{run(FIRST)}</w:p>"), "é/" + "a" * 150 + ".docx"
    members = {
        "d/": b"",
        "d/José.docx": essay,
        "a.jpg": b"\xff\xd8\xff\xe0",
        "__MACOSX/a": b"\0",
        "b\n": b"b",
    }
    packed, nested = gzip.compress(rows), SECOND.encode()
    for _ in range(9):
        nested = gzip.compress(nested)
    locked = bytearray(zipped({"a.txt": "a" * 20, "b.txt": "b"}, zipfile.ZIP_STORED))
    locked[6] = locked[locked.index(b"PK\1\2") + 8] = 1
    altered = zipped({"a.txt": "aaaa"}, zipfile.ZIP_STORED).replace(b"aaaa", b"aaab")
    return {
        "class.zip": (
            zipped(members),
            {
                "/d/José.docx": FIRST,
                "/a.jpg": Error("OCR"),
                "/__MACOSX/a": Skipped("hidden"),
                "/b\\x0a": "b",
            },
        ),
        "joined.gz": (gzip.compress(rows[:9]) + gzip.compress(rows[9:]) + bytes(9), both),
        "joined.zst": (zstandard.compress(rows[:9]) + zstandard.compress(rows[9:]), both),
        "rows.csv.gz": (gzip.compress(b"id,text\n1,a\n"), {":2": "a"}),
        "pax.tgz": (gzip.compress(tarred({long_name: essay})), {f"/{long_name}": FIRST}),
        "gnu.tar": (
            tarred(
                {long_name: essay, "in.zip": zipped({"r.zst": zstandard.compress(rows)})},
                tarfile.GNU_FORMAT,
            ),
            {f"/{long_name}": FIRST, "/in.zip/r.zst:1": FIRST, "/in.zip/r.zst:2": SECOND},
        ),
        "cut.gz": (packed[:-4], both | {":3": Error("cut off")}),
        "cut.zst": (zstandard.compress(rows)[:-4], {"": Error("cut off")}),
        "cut.tar": (tarred({"a": b"a", "b": b"b"})[:1100], {"/a": "a", "": Error("cut off")}),
        "cut.zip": (zipped(members)[:-30], {"": Error("cut off")}),
        "altered.zip": (altered, {"/a.txt": Error("damaged")}),
        "locked.zip": (bytes(locked), {"/a.txt": Error("password"), "/b.txt": "b"}),
        "nested.gz": (nested, {"": Error("8 deep")}),
        "empty.zip": (zipped({}), {"": Skipped("empty")}),
        "rows.xz": (b"\xfd7zXZ\0\0", {"": Error("xz -dc")}),
    }


CASES = documents() | pages() | tables() | chats() | mail() | containers()
