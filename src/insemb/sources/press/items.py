"""Feeds and pages as news items. Times are seconds since 1970, in UTC."""

import calendar
import hashlib
import html
import io
import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import webencodings

from insemb.errors import UnreadableError
from insemb.sources.press.guard import host_of
from insemb.text.languages import LANGUAGES

MAX_TAGS = 50_000
_TRACKING = re.compile(r"utm_.*|at_(?:medium|campaign)|fbclid|gclid|ocid|cmpid|xtor|wt_mc|mc_[ce]id", re.I)
_TAG = re.compile(r"<(?:(/?(?:p|br|div|li|tr|td|h\d))\b|/?[a-z!])[^<>]*>", re.I)
_DECLARED = re.compile(rb"""<meta[^<>]{1,200}charset ?= ?["']?([\w-]+)""", re.I)
_STAMP = re.compile(r'"datePublished"\s*:\s*"([^"]{16,40})"')
_STAMPS = "//meta[@property='article:published_time' or @itemprop='datePublished']/@content"

for _library in ("trafilatura", "htmldate", "protego"):  # What goes wrong with a page is reported with the page.
    logging.getLogger(_library).addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", "SOCKS support in urllib3")  # Of trafilatura's own downloader, which is not used.


@dataclass
class Item:
    """`key` tells it from all others. `event` and `figures` are known of a report on a numbered event."""

    key: str
    url: str = ""
    title: str = ""
    source: str = ""
    published: float | None = None
    text: str = ""
    lang: str = ""
    event: str = ""
    figures: dict[str, float] = field(default_factory=dict)


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=10).hexdigest()


def canonical(url: str) -> str:
    """An address less what does not change the page: scheme, www, tracking parameters, fragment."""
    if not host_of(url):
        return ""
    parts = urlsplit(url)
    query = urlencode(sorted(pair for pair in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(pair[0])))
    return f"{parts.netloc.lower().removeprefix('www.')}{parts.path.rstrip('/')}?{query}".removesuffix("?")


def instant(stamp: str) -> float | None:
    """An ISO 8601 time. Without a zone it is UTC."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(stamp.strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return None


def language_of(tag: object) -> str:
    code = re.split("[-_]", str(tag or "").strip().lower())[0]
    return code if code in LANGUAGES else ""


def _plain(detail: Mapping[str, str] | None) -> str:
    text = (detail or {}).get("value", "")
    if detail and "html" in detail.get("type", ""):
        text = html.unescape(_TAG.sub(lambda tag: " " * bool(tag[1]), text))
    return " ".join(text.split())


def _entry(entry: Mapping[str, Any], feed: Mapping[str, Any], shared_links: Counter[str]) -> Item:
    url, title = entry.get("link", "").strip(), _plain(entry.get("title_detail"))
    text = max(map(_plain, [entry.get("summary_detail"), *entry.get("content", [])]), key=len)
    when = entry.get("published_parsed") or dict.get(entry, "updated_parsed")  # type: ignore[call-overload]
    published = float(calendar.timegm(when)) if when and 1900 < when[0] < 3000 else None
    key = canonical(url) if shared_links[url] == 1 else ""
    source = entry.get("source", {}).get("title") or _plain(feed.get("title_detail")) or host_of(url)
    key = key or digest(url, title, text, published)
    return Item(key, url, title, source, published, text, language_of(feed.get("language")))


def read_feed(content: bytes, name: object, url: str = "", content_type: str = "") -> list[Item]:
    """The entries of an RSS or Atom feed. One that is cut short is refused: it would pass for a quiet day."""
    import feedparser

    headers = {
        "content-location": url,
        "content-type": content_type if "charset" in content_type else "application/xml",
    }
    try:
        parsed = feedparser.parse(io.BytesIO(content), response_headers=headers)  # Bare bytes may name a file.
    except (ValueError, OverflowError, RecursionError, AssertionError) as error:
        raise UnreadableError(name, f"a broken feed ({error})", "Check the feed") from error
    if not parsed.get("version"):
        raise UnreadableError(name, "not an RSS or Atom feed", "Check that it is not a consent, login or error page")
    if parsed.bozo and not re.search(rb"</(?:\w+:)?(?:rss|feed|rdf)\s*>", content[-4096:].replace(b"\0", b""), re.I):
        raise UnreadableError(name, "a feed that is cut short", "Fetch it again")
    links = Counter(link for link, _ in {(e.get("link", "").strip(), e.get("title")) for e in parsed.entries})
    return [
        item for entry in parsed.entries if (item := _entry(entry, parsed.feed, links)).title or item.text or item.url
    ]


def feed_span(items: Iterable[Item]) -> tuple[float, float] | None:
    """The time that a feed tells of. A tenth of its entries may be left over from long before."""
    dates = sorted(item.published for item in items if item.published is not None)
    return (dates[len(dates) // 10], dates[-1]) if dates else None


def read_page(content: bytes, name: object, charset: str | None = None, describe: bool = True) -> Item:
    """The article on a page, less menus and comments. `describe` also looks for its title, source and time."""
    from trafilatura import bare_extraction, load_html

    declared = _DECLARED.search(content, 0, 4096)
    codec = webencodings.lookup(charset or (declared[1].decode() if declared else ""))
    if content.count(b"<") > 2 * MAX_TAGS:
        raise UnreadableError(name, f"a page of over {MAX_TAGS:,} elements", "Save the article alone")
    if content.startswith((b"%PDF", b"\x1f\x8b")):
        raise UnreadableError(name, "not a web page", "Save the article as HTML")
    source = webencodings.decode(content, codec)[0] if codec else content
    found: Any = None
    with suppress(RecursionError, ValueError):
        if (tree := load_html(source)) is not None:
            stamps = [*tree.xpath(_STAMPS), *_STAMP.findall(" ".join(tree.xpath("//script/text()")) * describe)]
            lang = language_of(tree.get("lang"))
            dates = {"original_date": True, "extensive_search": False}
            found = bare_extraction(
                tree, fast=True, include_comments=False, with_metadata=describe, date_extraction_params=dates
            )
    if not found or not found.text:
        raise UnreadableError(name, "a page with no article", "Save it again once it has loaded")
    published = next(filter(None, map(instant, [*stamps, found.date or ""])), None)
    url = found.url or ""
    key = canonical(url) or digest(found.text)
    return Item(key, url, found.title or "", found.sitename or host_of(url), published, found.text, lang)
