"""What kind of file something is. The content decides, and the name only where that says nothing."""

import re
from pathlib import Path

from insemb.sources.files import reading
from insemb.sources.typeset.text_files import is_typeset

MARKDOWN = (".md", ".markdown")
HTML = (".html", ".htm", ".xhtml")
# What may stand before the root of XML or HTML, and after it.
PROLOGUE = rb"(?:\s|<\?[^>]*>|<!--.*?-->)*+"

_WEB_PAGE = re.compile(PROLOGUE + rb"<(?:!doctype\s+html|html|head|header|body)\b", re.S | re.I)
_FORMEX = re.compile(rb"<(?:CONS\.ACT|ACT|ANNEX|CONS\.ANNEX|DOC)[\s>]")
_TYPESET_BYTES = 20 << 20  # A larger text file is a corpus, whatever its lines look like.


def is_web_page(start: bytes) -> bool:
    return _WEB_PAGE.match(start) is not None


def format_of(path: Path, start: bytes) -> str:
    """pdf, zip, formex, html, markdown or text, from the first bytes of the content."""
    head, suffixes = start[:4096].removeprefix(b"\xef\xbb\xbf"), {suffix.lower() for suffix in path.suffixes[-2:]}
    if b"%PDF-" in head[:1024] and (head.startswith(b"%PDF-") or ".pdf" in suffixes):
        return "pdf"
    if head.startswith(b"PK\x03\x04"):
        return "zip"
    if head.lstrip().startswith(b"<") and _FORMEX.search(head):
        return "formex"
    if is_web_page(head) or not suffixes.isdisjoint(HTML):
        return "html"
    return "text" if suffixes.isdisjoint(MARKDOWN) else "markdown"


def is_document(path: Path) -> bool:
    """Whether a file has markup or typesetting to undo. A dump, or text with a paragraph a line, has not."""
    with reading(path), path.open("rb") as file:
        start = file.read(200_000)
    kind = format_of(path, start)
    if kind == "html":  # An error page that was saved in place of a dump is no report.
        return path.suffix.lower() in HTML or (len(start) > 10_000 and path.suffix.lower() in ("", ".php", ".aspx"))
    if kind != "text" or path.suffix.lower() == ".pdf":
        return True
    is_text = b"\0" not in start and not start.lstrip(b"\xef\xbb\xbf \n").startswith(b"<")
    return is_text and path.stat().st_size <= _TYPESET_BYTES and is_typeset(start.decode(errors="replace"))
