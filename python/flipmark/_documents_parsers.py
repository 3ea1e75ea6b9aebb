"""The parsers that the C readers of documents use in a child: see text/documents/host.h.

An exception names the fault. EOFError is a file that is cut off, PermissionError a password,
NotImplementedError a rare method of packing and ReferenceError entities. Any other is damage.
"""

import email
import email.errors
import email.header
import email.utils
import html.parser
import importlib
import importlib.util
import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from email.message import Message
from functools import partial
from typing import Any, BinaryIO
from xml.parsers import expat

from . import _core

Read = Callable[[], bytes]
OnOpen = Callable[[str, list[str]], None]
OnString = Callable[[str], None]

BLOCK = 1 << 16
DEEPEST = 256


def serve() -> None:
    has_zstd, has_parquet = map(importlib.util.find_spec, ("zstandard", "pyarrow"))
    _core.serve_documents(0, has_zstd is not None, has_parquet is not None)


def gunzip(read: Read) -> Iterator[bytes]:
    packed = b""
    while packed or (packed := read()):
        # Members may be joined, and padded with zeros.
        if not (packed := packed.lstrip(b"\0")):
            continue
        member = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
        while not member.eof:
            yield (block := member.decompress(packed, BLOCK))
            packed = member.unused_data if member.eof else member.unconsumed_tail
            if not (block or packed or member.eof or (packed := read())):
                raise EOFError


def unzstd(read: Read) -> Iterator[bytes]:
    unpacker = importlib.import_module("zstandard").ZstdDecompressor(max_window_size=1 << 31)
    frame = None
    for block in iter(read, b""):
        # Nothing bounds what one call gives, and four bytes can stand for 128 KiB.
        for start in range(0, len(block), 512):
            packed = block[start : start + 512]
            while packed:
                frame = frame or unpacker.decompressobj()
                yield frame.decompress(packed)
                packed, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError


def _open(file: int | bytes) -> BinaryIO:
    return io.BytesIO(file) if isinstance(file, bytes) else os.fdopen(file, "rb", closefd=False)


def parquet_rows(file: int | bytes) -> Iterator[bytes]:
    table = importlib.import_module("pyarrow.parquet").ParquetFile(_open(file), buffer_size=BLOCK)
    for batch in table.iter_batches(batch_size=256, use_threads=False):
        for row in batch.to_pylist():
            yield json.dumps(row, default=_text_or_none).encode() + b"\n"


def _text_or_none(value: object) -> str | None:
    """Older writers keep text in columns of plain bytes."""
    try:
        return value.decode() if isinstance(value, bytes) else None
    except UnicodeError:
        return None


def zip_members(file: int | bytes) -> list[tuple[bytes, int, Callable[[], Iterator[bytes]]]]:
    archive = zipfile.ZipFile(_open(file))

    def chunks(member: zipfile.ZipInfo) -> Iterator[bytes]:
        if member.flag_bits & 1:
            raise PermissionError
        with archive.open(member) as content:
            yield from iter(partial(content.read, BLOCK), b"")

    return [(_name_of(each), each.file_size, partial(chunks, each)) for each in archive.infolist()]


def _name_of(member: zipfile.ZipInfo) -> bytes:
    """Many writers use UTF-8 and do not say so."""
    is_declared = member.flag_bits & 0x800
    try:
        return (
            member.filename if is_declared else member.filename.encode("cp437").decode()
        ).encode()
    except UnicodeError:
        return member.filename.encode()


def read_xml(read: Read, on_open: OnOpen, on_close: OnString, on_text: OnString) -> None:
    def refuse_entities(
        _name: str, _system: str | None, _public: str | None, declares: int
    ) -> None:
        if declares:
            raise ReferenceError

    parser: Any = expat.ParserCreate()
    parser.ordered_attributes = parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = on_open, on_close
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = on_text, refuse_entities
    for block in iter(read, b""):
        parser.Parse(block, False)
    parser.Parse(b"", True)


def read_html(page: str, on_open: OnOpen, on_close: OnString, on_text: OnString) -> None:
    class Parser(html.parser.HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            on_open(tag, [word or "" for pair in attrs for word in pair])

        def handle_endtag(self, tag: str) -> None:
            on_close(tag)

        def handle_data(self, data: str) -> None:
            on_text(data)

    parser = Parser()
    parser.feed(page.replace("\r\n", "\n"))
    parser.close()


def _parameter(part: Message, name: str, header: str = "Content-Type") -> str:
    return email.utils.collapse_rfc2231_value(part.get_param(name, "", header))


def _file_name(part: Message) -> str:
    name = part.get_filename("")
    try:
        return str(email.header.make_header(email.header.decode_header(name)))
    except (ValueError, LookupError, email.errors.HeaderParseError):
        return name


def _leaves(part: Any, depth: int, faults: list[Exception]) -> Iterator[tuple[bytes, ...]]:
    if depth > DEEPEST:
        raise RecursionError
    if part.get_content_maintype() == "multipart":
        if not part.is_multipart() or _has(part, email.errors.CloseBoundaryNotFoundDefect):
            faults.append(EOFError())
        for inner in part.get_payload() if part.is_multipart() else ():
            yield from _leaves(inner, depth + 1, faults)
        return
    if part.is_multipart():
        body = b"".join(message.as_bytes() for message in part.get_payload())
    else:
        body = part.get_payload(decode=True)
    if _has(part, email.errors.InvalidBase64LengthDefect, email.errors.InvalidBase64PaddingDefect):
        faults.append(ValueError())
        return
    fields = (
        part.get_content_type(),
        *(_parameter(part, name) for name in ("charset", "format", "delsp")),
        _file_name(part),
        part.get_content_disposition() or "",
        str(part.get("Content-ID", "")),
    )
    yield (*(field.replace("\0", "").encode(errors="replace") for field in fields), body)


def _has(part: Message, *defects: type) -> bool:
    return any(isinstance(defect, defects) for defect in part.defects)


def mail_parts(message: bytes) -> Iterator[tuple[bytes, ...]]:
    """Yields the fields of each mail_part. A bad part's fault comes after the others."""
    faults: list[Exception] = []
    yield from _leaves(email.message_from_bytes(message), 0, faults)
    if faults:
        raise faults[0]
