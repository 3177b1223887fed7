"""The search services: GDELT's DOC 2.0 API, and news search by RSS as Google News offers it."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

from insemb.errors import InsembError, UnreadableError
from insemb.sources import web
from insemb.sources.press.crawler import Crawler
from insemb.sources.press.guard import Reply, host_of
from insemb.sources.press.items import Item, canonical, instant, read_feed
from insemb.text.languages import language

HOUR, DAY = 3600.0, 86400.0
REACH = 90 * DAY  # No service promises to find what is older.
_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')  # One stray backslash in a title must not cost a reply.
_COUNTRIES = {"cs": "CZ", "da": "DK", "el": "GR", "en": "US", "et": "EE", "ga": "IE", "sl": "SI", "sv": "SE"}


class Query(NamedTuple):
    """One of the keywords, one of the place's names, and the region around it if there is one."""

    keywords: Sequence[str]
    english_keywords: Sequence[str]
    names: Sequence[str]
    region: str
    lang: str


class Answer(NamedTuple):
    start: float
    end: float
    items: list[Item]
    cut: bool = False
    failure: str = ""


def _any_of(terms: Sequence[str]) -> str:
    """GDELT wants parentheses around OR, and nowhere else. A user's word never becomes an operator."""
    words = (" ".join(term.replace('"', " ").replace("(", " ").replace(")", " ").split()) for term in terms)
    quoted = [word if word.isalpha() and word not in ("OR", "AND") else f'"{word}"' for word in words if word]
    return f"({' OR '.join(quoted)})" if len(quoted) > 1 else "".join(quoted)


def _terms(keywords: Sequence[str], query: Query) -> str:
    return " ".join(filter(None, map(_any_of, (keywords, query.names, [query.region]))))


def _stamp(time: float, form: str) -> str:
    return datetime.fromtimestamp(time, UTC).strftime(form)


class Service(ABC):
    name: str
    default_url: str
    most: int
    shortest: float
    pause: float
    translates = False

    def __init__(self, url: str | None = None) -> None:
        self.url = url or os.environ.get(f"INSEMB_{self.name.upper()}_URL") or self.default_url
        if not host_of(self.url):
            raise InsembError(f"{self.url!r} is not a web address. Give one that starts with https://.")

    def speaks(self, lang: str) -> bool:
        return True

    def has_page(self, item: Item) -> bool:
        return True

    @abstractmethod
    def parameters(self, query: Query, start: float, end: float) -> dict[str, object]: ...

    @abstractmethod
    def read(self, reply: Reply) -> list[Item]: ...

    def search(self, crawler: Crawler, query: Query, start: float, end: float) -> Iterator[Answer]:
        """Neither service has paging, so a window with a full reply is asked again in halves."""
        items: list[Item] = []
        url = f"{self.url}{'&' if '?' in self.url else '?'}{urlencode(self.parameters(query, start, end))}"
        try:
            crawler.ask(url, self.pause, lambda reply: items.extend(self.read(reply)))
        except InsembError as error:
            yield Answer(start, end, [], failure=web.short_cause(error))
            return
        full = len(items) >= self.most
        if full and end - start >= 2 * self.shortest:
            middle = start + (end - start) // (2 * self.shortest) * self.shortest
            yield from self.search(crawler, query, start, middle)
            yield from self.search(crawler, query, middle, end)
        else:
            yield Answer(start, end, items, full)


class Gdelt(Service):
    """It searches English translations, so its keywords are English whatever the articles' language."""

    name, default_url = "gdelt", "https://api.gdeltproject.org/api/v2/doc/doc"
    most, shortest, pause, translates = 250, HOUR, 5.0, True

    def speaks(self, lang: str) -> bool:
        return lang not in ("ga", "mt")

    def parameters(self, query: Query, start: float, end: float) -> dict[str, object]:
        spoken = "slovenian" if query.lang == "sl" else language(query.lang).name.lower()
        return {
            "query": f"{_terms(query.english_keywords, query)} sourcelang:{spoken}",
            "mode": "artlist",
            "format": "json",
            "maxrecords": self.most,
            "startdatetime": _stamp(min(start, end - self.shortest), "%Y%m%d%H%M%S"),
            "enddatetime": _stamp(end, "%Y%m%d%H%M%S"),
        }

    def read(self, reply: Reply) -> list[Item]:
        text = reply.content.decode("utf-8-sig", "replace").strip()
        try:
            answer = json.loads(_ESCAPE.sub(r"\1", text), strict=False)
            return [
                Item(key, hit["url"], title, str(hit.get("domain", "")), instant(hit["seendate"]))
                for hit in (answer["articles"] if answer != {} else [])
                for key, title in [(canonical(hit["url"]), " ".join(hit.get("title", "").split()))]
                if key
            ]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            said = f"GDELT answered {' '.join(text.split())[:120]!r}"
            if not text or text[0] == "{" or "limit requests" in text:
                raise web.TransientError(said) from None
            raise InsembError(said) from None


class RssSearch(Service):
    name, default_url = "rss", "https://news.google.com/rss/search"
    most, shortest, pause = 95, DAY, 2.0  # A full reply has about 100 items.

    def has_page(self, item: Item) -> bool:
        """Google's own links lead on only with JavaScript."""
        return host_of(item.url) != "news.google.com" and "/rss/articles/" not in item.url

    def parameters(self, query: Query, start: float, end: float) -> dict[str, object]:
        # The service's days are not those of UTC.
        days = f"after:{_stamp(start - DAY / 2, '%Y-%m-%d')} before:{_stamp(end + DAY - 1, '%Y-%m-%d')}"
        country = _COUNTRIES.get(query.lang, query.lang.upper())
        edition = {"hl": query.lang, "gl": country, "ceid": f"{country}:{query.lang}"}
        return {"q": f"{_terms(query.keywords, query)} {days}", **edition}

    def read(self, reply: Reply) -> list[Item]:
        try:
            items = read_feed(reply.content, "The reply", reply.url, reply.headers.get("Content-Type", ""))
        except UnreadableError as error:
            raise web.TransientError(f"the reply is {error.cause}") from None
        for item in items:
            item.title = item.title.removesuffix(f" - {item.source}")
            if item.text.startswith(item.title) and not self.has_page(item):  # The headline and source again.
                item.text = ""
        return items


SERVICES: dict[str, type[Service]] = {"gdelt": Gdelt, "rss": RssSearch}
