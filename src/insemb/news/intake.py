"""Items into the store: each once, with its page's text, and linked to the subjects that it is about."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from insemb import progress
from insemb.errors import InsembError, UnreadableError
from insemb.news.store import NO_PAGE, READ, WAITING, Store
from insemb.news.subjects import Subject, by_alphabet, fold
from insemb.sources import web
from insemb.sources.press.crawler import Crawler, by_host
from insemb.sources.press.guard import PRIVATE, host_of
from insemb.sources.press.items import Item, digest, read_page

# How much of a subject its source answers for: nothing, a mention of it somewhere, the place too, or all of it.
UNCHECKED, SEARCHED, PLACED, GIVEN = range(4)
MAX_TEXT = 200_000
_TRIES = 5
_PAGE_TYPES = ("text/html", "application/xhtml+xml", "text/plain")


class Wanted(NamedTuple):
    subject: Subject
    start: float = -float("inf")
    end: float = float("inf")
    trust: int = UNCHECKED


def _storable(text: str, limit: int = 2000) -> str:
    return text[:limit].replace("\0", "").encode(errors="replace").decode()


def _belongs(wanted: Wanted, published: float, folded: str, has_text: bool, lang: str) -> bool:
    if not wanted.start <= published <= wanted.end:
        return False
    searched = wanted.trust >= SEARCHED and not has_text
    return wanted.trust == GIVEN or wanted.subject.is_in(folded, lang, searched, wanted.trust == PLACED)


class Intake:
    """`lang` overrules the language that a source declares. `usual` is that of a source which declares none."""

    def __init__(self, store: Store, crawler: Crawler, lang: str | None, usual: str) -> None:
        self.store, self.crawler, self.lang, self.usual = store, crawler, lang, usual
        self.now = time.time()
        self.unread: Counter[str] = Counter()
        self.pages = 0
        self._subjects = {subject.key: subject for subject in store.subjects()}

    def _key(self, item: Item, summary: str) -> str:
        """A feed's entry that comes again with a later time and other words is an update, and a new article."""
        known = self.store.rows("SELECT published, summary FROM articles WHERE key = ?", item.key)
        if known and summary and known[0][1] not in ("", summary) and (item.published or 0) > known[0][0]:
            return f"{item.key}#{summary}"
        return item.key

    def add(self, item: Item, via: str, wanted: Sequence[Wanted] | None, fetch: bool = False) -> None:
        """Store an item, inside a transaction. If nothing in particular is `wanted`, it is kept whatever it says."""
        if wanted is not None:
            wanted = [each for each in wanted if item.published is None or each.start <= item.published <= each.end]
            if not wanted:
                return
        summary = digest(item.title, item.text) if item.text and via.startswith("feed ") else ""
        page = WAITING if fetch and host_of(item.url) else NO_PAGE
        key = _storable(self._key(item, summary))
        values = {
            "key": key,
            "published": self.now if item.published is None else item.published,
            "dated": item.published is not None,
            "title": _storable(item.title),
            "source": _storable(item.source),
            "url": _storable(item.url, 8000),
            "lang": self.lang or item.lang or by_alphabet(f"{item.title} {item.text}") or self.usual,
            "event": item.event,
            "figures": json.dumps(item.figures) if item.figures else "",
            "via": via,
            "unfiltered": wanted is None,
            "page": page,
            "story": 0 if item.event else None,  # A report on a numbered event is no copy of another.
            "summary": summary,
            "text": _storable(item.text, MAX_TEXT),
        }
        self.store.rows(
            f"INSERT INTO articles ({', '.join(values)}) VALUES ({', '.join('?' * len(values))}) "
            "ON CONFLICT (key) DO UPDATE SET unfiltered = unfiltered OR excluded.unfiltered, "
            "page = CASE WHEN page IN (?, ?) AND excluded.page = ? THEN excluded.page ELSE page END, "
            "text = CASE WHEN page != ? AND length(text) < length(excluded.text) AND excluded.summary = '' "
            "THEN excluded.text ELSE text END",
            *values.values(),
            *(NO_PAGE, PRIVATE, WAITING, READ),
        )
        if wanted:
            self._link(self.store.rows("SELECT id FROM articles WHERE key = ?", key)[0][0], wanted)

    def _link(self, article: int, wanted: Iterable[Wanted], again: bool = False) -> None:
        query = "SELECT published, title, text, page, lang FROM articles WHERE id = ?"
        published, title, text, page, lang = self.store.rows(query, article)[0]
        folded = fold(f"{title}\n{text}")
        for each in wanted:
            kept = _belongs(each, published, folded, page == READ, self.lang or lang)
            if kept or again or page == WAITING:
                if each.subject.key not in self._subjects:
                    self.store.note_subject(self._subjects.setdefault(each.subject.key, each.subject))
                link = article, each.subject.key, each.start, each.end, each.trust, kept
                conflict = "REPLACE" if kept or again else "IGNORE"
                self.store.rows(f"INSERT OR {conflict} INTO links VALUES (?, ?, ?, ?, ?, ?)", *link)

    def _note_page(self, article: int, page: Item | InsembError) -> None:
        if isinstance(page, InsembError):
            cause = f"it is {page.cause}" if isinstance(page, UnreadableError) else web.short_cause(page)
            self.unread[cause] += 1
            self.store.rows(
                "UPDATE articles SET tries = tries + 1, page = CASE WHEN ? AND tries < ? THEN page ELSE ? END "
                "WHERE id = ?",
                *(isinstance(page, web.UnreachableError), _TRIES - 1, _storable(cause), article),
            )
            return
        self.pages += 1
        self.store.rows(
            "UPDATE articles SET page = ?1, story = NULL, title = CASE title WHEN '' THEN ?2 ELSE title END, "
            "published = CASE WHEN dated OR ?3 IS NULL THEN published ELSE min(?3, published) END, "
            "text = CASE WHEN length(text) > length(?4) THEN text ELSE ?4 END WHERE id = ?5",
            *(READ, _storable(page.title), page.published, _storable(page.text, MAX_TEXT), article),
        )
        query = "SELECT peril, place, start, end, trust FROM links JOIN subjects ON key = subject WHERE article = ?"
        links = [Wanted(Subject(peril, place), *rest) for peril, place, *rest in self.store.rows(query, article)]
        if links:
            self._link(article, links, again=True)

    def read_pages(self) -> None:
        """Fetch the pages that wait, those of an interrupted run among them."""
        waiting: defaultdict[str, list[int]] = defaultdict(list)
        described = set()
        query = f"SELECT id, url, dated AND title != '' FROM articles WHERE page = '{WAITING}'"
        for article, url, complete in self.store.rows(query):
            waiting[url].append(article)
            described |= {url} if complete else set()

        def read(url: str) -> Item:
            reply = self.crawler.page(url)
            if reply.headers.get_content_type() not in _PAGE_TYPES:
                raise UnreadableError(url, "not a web page", "Open it in a browser")
            return read_page(reply.content, url, reply.headers.get_content_charset(), url not in described)

        with progress.bar("Pages", len(waiting), " pages") as bar:
            for batch in by_host(waiting, read):
                with self.store.transaction():
                    for url, page in batch:
                        for article in waiting[url]:
                            self._note_page(article, page)
                bar.update(len(batch))
