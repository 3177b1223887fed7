"""A MediaWiki XML dump to tokens."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from html import unescape
from itertools import chain

from insemb.errors import InsembError
from insemb.parallel import ordered_map
from insemb.sources.files import recut
from insemb.sources.formats import PROLOGUE
from insemb.sources.pages import PageReader
from insemb.sources.wikilinks import hidden_namespaces
from insemb.sources.wikitext import prose_of
from insemb.text.boilerplate import without_boilerplate
from insemb.text.tokeniser import scan
from insemb.text.tokens import Tokens

# Wikipedia allows 2 MB of wikitext a page, which is at most 12 MB as XML.
MAX_PAGE_BYTES = 32 << 20

_PAGE_END = b"</page>"
_DUMP = re.compile(PROLOGUE + rb"<(mediawiki\b[^>]*|!DOCTYPE\s+mediawiki)", re.S)
_END = re.compile(rb"</mediawiki\s*>" + PROLOGUE, re.S)
# Wikipedias whose domain is not the code of their language.
_LANGUAGE_OF = {"simple": "en"}


@dataclass(frozen=True)
class Header:
    """What a dump says of itself."""

    lang: str | None
    namespaces: dict[int, str]


def read_header(start: bytes, name: object) -> Header | None:
    """The header in a file's first block, or None if the file is no dump."""
    root = _DUMP.match(start)
    if root is None:
        return None
    if root[1].startswith(b"!"):
        raise InsembError(f"{name} has a DOCTYPE, which Wikipedia dumps never have. Download the dump again.")
    header = start[: start.find(b"<page>")].decode(errors="ignore")
    code = re.search(r"""xml:lang=["']([a-z]+)""", root[1].decode()) or re.search(r"<dbname>([a-z]+?)wiki<", header)
    names = re.findall(r"""<namespace key=["'](-?\d{1,9})["'][^<>/]*>([^<]+)<""", header)
    return Header(code and _LANGUAGE_OF.get(code[1], code[1]), {int(key): unescape(text) for key, text in names})


def _whole_pages(blocks: Iterator[bytes], name: object) -> Iterator[bytes]:
    def cut(xml: bytes) -> int:
        if len(xml) > MAX_PAGE_BYTES:
            raise InsembError(
                f"{name} has a page of over {MAX_PAGE_BYTES >> 20} MB. "
                "Use a pages-articles dump, not one with the full history."
            )
        last = xml.rfind(_PAGE_END)
        return last + len(_PAGE_END) if last >= 0 else 0

    for xml in recut(blocks, cut):
        if b"\0" in xml:
            raise InsembError(f"{name} is corrupt: part of it is overwritten with zeros. Download it again.")
        if not xml.endswith(_PAGE_END) and not _END.fullmatch(xml, xml.rfind(b"</mediawiki")):
            raise InsembError(f"{name} is truncated: it ends before </mediawiki>. Download it again.")
        yield xml


def dump_tokens(
    start: bytes,
    rest: Iterator[bytes],
    name: object,
    header: Header,
    lang: str,
    threads: int,
    keep_boilerplate: bool,
) -> Generator[tuple[Tokens, int], None, None]:
    """The articles' tokens, in order, each batch with the number of boilerplate tokens that it leaves out."""
    read_pages = PageReader(name, header.namespaces.values())
    hidden = hidden_namespaces(lang, (header.namespaces[key] for key in (-2, 6, 14) if key in header.namespaces))

    def read(xml: bytes) -> tuple[Tokens, int]:
        tokens = scan(prose_of(read_pages(xml), hidden), lang)
        kept = tokens if keep_boilerplate else without_boilerplate(tokens)
        return kept, len(tokens) - len(kept)

    return ordered_map(read, _whole_pages(chain([start], rest), name), threads)
