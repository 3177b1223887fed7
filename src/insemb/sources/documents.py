"""One report or act, in any format, as paragraphs."""

import lzma
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from insemb.errors import InsembError, UnreadableError
from insemb.sources.files import as_utf8, reading, unpacked_blocks
from insemb.sources.formats import format_of
from insemb.sources.law import formex
from insemb.sources.law.acts import Act, Block, Role, guess_roles, provisions
from insemb.sources.typeset.paragraphs import Prose, paragraphs, unwrapped
from insemb.sources.typeset.text_files import is_typeset, text_pages

MAX_BYTES = 256 << 20

_CHALLENGE = re.compile(rb"awswaf|gokuProps", re.I)
_OLD_CALL = re.compile(r"(?<=[^\W\d]{2})\(\d{1,2}\)")
_GARBLED_SHARE = 0.01
_FEWEST_ARTICLES = 2


@dataclass
class Document:
    """`notes` say what part of it could not be read."""

    name: str
    paragraphs: list[str]
    act: Act | None = None
    is_pdf: bool = False
    notes: list[str] = field(default_factory=list)


def is_challenge(content: bytes) -> bool:
    """Whether this is the page with which EUR-Lex turns programs away."""
    return len(content) < 50_000 and bool(_CHALLENGE.search(content))


def word_count(paragraphs: list[str]) -> int:
    return sum(paragraph.count(" ") + 1 for paragraph in paragraphs)


def _from_act(name: str, act: Act) -> Document:
    return Document(name, [line for each in act.provisions for line in each.text.split("\n")], act)


def _from_paragraphs(name: str, found: list[str]) -> Document:
    """Policy wordings have articles too, so the paragraphs stay as they are."""
    act = Act(provisions(guess_roles(found)))
    return Document(name, found, act if len(act.articles) >= _FEWEST_ARTICLES else None)


def _from_prose(name: str, prose: Prose) -> Document:
    if prose.damaged_words > max(_GARBLED_SHARE * word_count(prose.paragraphs), 3):
        cause = "garbled: its text layer has wrong or missing letters"
        raise UnreadableError(name, cause, "Run OCR on it, or ask for another copy")
    sentences = sum(len(each) for each in prose.paragraphs if each[-1] in ".;!?" and each.count(" ") > 6)
    if 3 * prose.table_lines > prose.lines and sentences < 5 * prose.table_lines:
        raise UnreadableError(name, "only tables: it has no prose", "Leave it out")
    document = _from_paragraphs(name, prose.paragraphs)
    if prose.damaged_words:
        document.notes.append(f"left out the sentences of {prose.damaged_words:,} garbled words")
    return document


def _read_pdf(path: Path, name: str) -> Document:
    from insemb.sources.pdf import read_pages

    pages = read_pages(path)
    blank = sum(sum(map(str.isalpha, page[:400])) < 20 for page in pages)
    if blank == len(pages) or (blank > 0.9 * len(pages) and sum(map(len, pages)) < 2000):
        raise UnreadableError(name, "scanned: it has no text layer", "Run OCR on it")
    document = _from_prose(name, paragraphs(pages))
    document.is_pdf = True
    if blank > max(2, len(pages) / 5):
        document.notes.append(f"{blank} of its {len(pages)} pages have no text layer")
    return document


def _read_zip(path: Path, name: str) -> Document:
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(archive.infolist(), key=lambda member: member.filename)
            members = [member for member in members if member.filename.lower().endswith((".xml", ".xhtml", ".html"))]
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise _too_large(name)
            parts = [archive.read(member) for member in members]
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, OSError, ValueError) as error:
        raise UnreadableError(name, "broken: it is a damaged or encrypted zip file", "Download it again") from error
    if acts := [part for part in parts if format_of(Path(), part) == "formex"]:
        return _from_act(name, formex.read_formex(acts, name))
    if pages := [part for part in parts if format_of(Path(), part) == "html"]:
        return _read_html(pages, name, "utf-8")
    raise UnreadableError(name, "a zip or Office file that holds no act", "Unpack it, or save it as PDF")


def _read_html(parts: list[bytes], name: str, encoding: str) -> Document:
    from insemb.sources.webpages import consolidation, html_blocks, parse_html

    if any(map(is_challenge, parts)):
        raise UnreadableError(name, "EUR-Lex's check for robots, not an act", "Use --celex, which asks Cellar")
    roots = [parse_html(part, name, encoding) for part in parts]
    blocks: list[Block] = [block for root in roots for block in html_blocks(root)]
    if any(block.role is Role.ARTICLE for block in blocks):
        return _from_act(name, Act(provisions(blocks), *consolidation(roots[0])))
    if roots[0].find(".//txt_te") is not None:  # The oldest layout of EUR-Lex.
        texts = [_OLD_CALL.sub("", block.text) for block in blocks]
        return _from_act(name, Act(provisions(guess_roles(texts))))
    # A bullet keeps items and cells apart. Other blocks may be the lines of a page that was converted.
    return _from_prose(name, paragraphs(["\n\n".join("• " * (b.role is Role.NESTED) + b.text for b in blocks)]))


def _too_large(name: object) -> UnreadableError:
    return UnreadableError(name, f"too large: over {MAX_BYTES >> 20} MB", "Split it")


def _content(path: Path, name: str) -> bytes:
    content = bytearray()
    for block in unpacked_blocks(path):
        content += block
        if len(content) > MAX_BYTES:
            raise _too_large(name)
    return bytes(content)


def _read(path: Path, name: str, encoding: str) -> Document:
    with reading(path), path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise UnreadableError(name, "empty", "Check that it was saved or downloaded completely")
    if (kind := format_of(path, start)) in ("pdf", "zip"):
        return _read_pdf(path, name) if kind == "pdf" else _read_zip(path, name)
    if path.suffix.lower() == ".pdf":
        found = "a web page" if kind == "html" else "something else"
        raise UnreadableError(name, f"broken: it holds {found}, not a PDF", "Download it again")
    content = _content(path, name)
    if (kind := format_of(path, content)) == "formex":
        return _from_act(name, formex.read_formex([content], name))
    if kind == "html":
        return _read_html([content], name, encoding)
    text = b"".join(as_utf8([content], name, encoding)).decode()
    if re.match(r"\s*(?:<\?xml|<mediawiki|\{\\rtf)", text):
        raise UnreadableError(name, "neither a report nor an act", "Give PDF, HTML, Formex, Markdown or text")
    if kind == "markdown" or is_typeset(text):
        return _from_prose(name, paragraphs(text_pages(text, kind == "markdown")))
    return _from_prose(name, unwrapped(text))


def read_document(path: Path, name: str | None = None, encoding: str = "utf-8") -> Document:
    """Read a file. Messages call it `name`."""
    name = name or str(path)
    try:
        document = _read(path, name, encoding)
    except InsembError as error:
        raise UnreadableError.of(name, error) from error
    if not document.paragraphs:
        raise UnreadableError(name, "without text", "Check that it is the right file")
    return document
