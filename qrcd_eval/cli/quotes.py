from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.arabic.letters import has_arabic
from qrcd_eval.cli import options
from qrcd_eval.documents import Document, open_document
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import MAX_BYTES, TOO_LARGE, FileError, check_output, read_bytes, write_file
from qrcd_eval.quotes.finding import MAX_TEXT, read_quotes
from qrcd_eval.replies.files import is_records, replies_in
from qrcd_eval.replies.offers import quotes_of
from qrcd_eval.report import quotes as report
from qrcd_eval.wording import quote

_STYLES = {"right": "", "wrong": "bold yellow", "unchecked": "dim"}
_NO_TEXT = (b"%PDF", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
"""How PDF, RTF, old Word files and gzip open."""


def quotes(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...",
            help="Texts, Word files, or a model's replies as JSON, CSV or a log.",
            show_default="standard input",
        ),
    ] = None,
    style: Annotated[
        options.TextOrJson, typer.Option("--format", help="json has a line for each file, with every place.")
    ] = options.TextOrJson.table,
    html: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Write the text with its corrections beside it.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on any finding.")] = False,
    encoding: Annotated[
        str | None, typer.Option(help="Of a file that isn't Unicode, such as cp1256.")
    ] = None,
    id_field: options.IdField = None,
    reply_field: options.ReplyField = None,
) -> None:
    """Find the quotes from the Qur'an in texts or replies, and check their words, vowels and references."""
    if not files and sys.stdin.isatty():
        raise typer.BadParameter("name a file, or pipe a text in.")
    files = list(dict.fromkeys(files or ["-"]))
    if html:
        check_output(html, files)
    read: list[tuple[str, list[report.Checked], int]] = []
    for file in files:
        try:
            opened = _opened(file, encoding)
            read.append((opened.name, *_checked(opened, id_field, reply_field)))
        except QrcdError as error:
            terminal.show_error(error)
    texts = [text for _, own, _ in read for text in own]
    if html and read:  # first, since a reader such as `head` may close the pipe
        write_file(html, report.as_page(texts))
        terminal.note(f"Wrote {html}.")
    if style == options.TextOrJson.json:
        for one in read:
            print(json.dumps(report.as_json(*one)))
    elif read:
        for text in texts:
            _show(text)
        terminal.say(report.summary(texts), "bold")
        terminal.say(report.LIMITS, "dim")
    faulty = any(failed for *_, failed in read) or any(q.is_faulty for text in texts for q in text.quotes)
    raise typer.Exit(len(read) < len(files) or (strict and faulty))


def _opened(file: str, encoding: str | None) -> Document:
    name, data = (
        ("<stdin>", sys.stdin.buffer.read(MAX_BYTES + 1)) if file == "-" else (file, read_bytes(file))
    )
    if len(data) > MAX_BYTES or data.startswith(_NO_TEXT):
        raise FileError(
            name, TOO_LARGE if len(data) > MAX_BYTES else "it is no text; save it as .docx or .txt"
        )
    if data.startswith(b"PK\x03\x04"):
        if file == "-" or file.lower().endswith(".docx") or b"word/document" in data:
            return Document(name, report.word_text(name, data))
        return open_document(file, (".jsonl", ".json", ".csv", ".txt", ".md"), encoding)
    for one in filter(None, (json.detect_encoding(data), encoding)):
        try:
            return Document(name, data.decode(one))
        except UnicodeError:
            continue
        except LookupError:
            raise FileError(name, f"there is no encoding {quote(one)}; try --encoding cp1256") from None
    raise FileError(
        name, f"it is not {encoding or 'UTF-8'}. If Arabic Windows saved it, give --encoding cp1256"
    )


def _checked(
    file: Document, id_field: str | None, reply_field: str | None
) -> tuple[list[report.Checked], int]:
    """Its texts, and how many of its replies failed."""
    if not (id_field or reply_field or is_records(file)):
        text = file.text or ""
        if not text.strip():
            raise FileError(file.name, "it is empty")
        if len(text) > MAX_TEXT:
            raise FileError(file.name, f"it has over {MAX_TEXT:,} characters; give it in parts")
        checked = report.Checked(file.name, text, *read_quotes(text))
        if not (checked.quotes or has_arabic(text)):
            terminal.warn(f"{file.name} has no Arabic letters.")
        return [checked], 0
    replies, texts = replies_in(file, id_field, reply_field, numbered=True), []
    if not (reply_field or any(has_arabic(reply.text) for reply in replies.by_id.values())):
        whole = json.dumps(file.value, ensure_ascii=False)
        if has_arabic(whole) and '"response"' not in whole:
            raise FileError(file.name, "its Arabic is not in the texts that were read; give --reply-field")
    for key, reply in replies.by_id.items():
        unchecked = read_quotes(reply.text)[1]
        texts.append(
            report.Checked(file.name, reply.text, quotes_of(reply.text), unchecked, key, reply.offset)
        )
        if reply.failure:
            terminal.warn(f"{key}: {reply.failure}, so it was not searched.")
    for key in replies.repeats:
        terminal.warn(f"{key} has another reply, which was not searched.")
    return texts, sum(bool(reply.failure) for reply in replies.by_id.values())


def _show(text: report.Checked) -> None:
    for (start, end), kind, verdict, reasons, place in text.remarks:
        words = quote(" ".join(text.text[start:end].split()), 100)
        where = f" is {place.reference} [{place.verses.named}]" if place and kind == "right" else ""
        terminal.say(f"{text.name}:{text.line(start)}: {verdict}: {words}{where}", _STYLES[kind])
        for reason in reasons:
            terminal.say(f"    {reason}", "" if kind == "wrong" else "dim")
        if place and kind == "wrong":
            terminal.say(f"    {place.reference} ﴿{place.vowelled}﴾ [{place.verses.named}]", "cyan")
