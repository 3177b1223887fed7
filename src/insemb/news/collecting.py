"""Finding the news of events, and keeping it."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from insemb import progress
from insemb.errors import InsembError, UnreadableError
from insemb.news import times
from insemb.news.exporting import write_stories
from insemb.news.intake import PLACED, SEARCHED, Intake, Wanted
from insemb.news.store import BEYOND, COVERED, EVERYTHING, FAILED, Event, Store, open_store
from insemb.news.stories import sort_into_stories
from insemb.news.subjects import Subject, asked_in, by_alphabet
from insemb.news.tables import Reading
from insemb.news.times import DAY, When
from insemb.sources import web
from insemb.sources.files import as_list, list_files
from insemb.sources.press.crawler import Crawler, by_host
from insemb.sources.press.guard import host_of
from insemb.sources.press.items import Item, feed_span, read_feed
from insemb.sources.press.searches import REACH, SERVICES, Answer, Service
from insemb.storage import PathLike
from insemb.text.languages import language

# An event is searched for at least this long. Were it searched only while it lasted, counts would give away its end.
LEAST_WINDOW = 7 * DAY
MAX_WINDOW = 3660 * DAY


@dataclass(frozen=True)
class Sources:
    """Where to look. `search` names the services to ask; None leaves that to the command.

    `hosts`, like those of `feeds`, may be in a private network. `lang` overrules what a source declares.
    """

    feeds: Sequence[str] = ()
    search: Sequence[str] | None = None
    lang: str | None = None
    hosts: Sequence[str] = ()
    gdelt_url: str | None = None
    rss_url: str | None = None

    def __post_init__(self) -> None:
        for name in ("feeds", "hosts", "search"):
            if isinstance(given := getattr(self, name), str):
                object.__setattr__(self, name, [given])
        if self.lang is not None:
            object.__setattr__(self, "lang", language(self.lang).code)
        if unknown := set(self.search or ()) - {*SERVICES, "none"}:
            raise InsembError(f"{unknown.pop()!r} is no search service. Use {', '.join(SERVICES)} or none.")

    def services(self, by_default: bool) -> list[Service]:
        names = self.search if self.search is not None else SERVICES if by_default else ()
        return [kind(getattr(self, f"{name}_url")) for name, kind in SERVICES.items() if name in names]


@dataclass
class Collection:
    """What a run added. `problems` are sources that failed; `unread` counts why pages were not read."""

    articles: int = 0
    copies: int = 0
    left_out: int = 0
    pages: int = 0
    stored: int = 0
    events: int = 0
    unread: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _totals(store: Store) -> tuple[int, int, int]:
    kept, stories = store.rows("SELECT count(*), count(DISTINCT coalesce(nullif(story, 0), id)) FROM kept")[0]
    return stories, kept - stories, store.rows("SELECT count(*) FROM articles")[0][0] - kept


def _days(start: float, end: float) -> str:
    return f"{times.written(start)[:10]} to {times.written(end)[:10]}"


class Run:
    """One round of asking the sources. If nothing in particular is `wanted`, feeds and files are not filtered.

    `usual` is the language where `sources` gives none.
    """

    def __init__(
        self, store: Store, sources: Sources, wanted: Sequence[Wanted] | None, search: bool, usual: str = "en"
    ) -> None:
        self.store, self.sources, self.wanted = store, sources, wanted
        self.services = sources.services(search) if wanted else []
        crawler = Crawler([*sources.feeds, *sources.hosts, *(service.url for service in self.services)])
        self.intake, self.result, self.answered = Intake(store, crawler, sources.lang, usual), Collection(), False
        self._before = _totals(store)

    def note_span(self, source: str, state: str, start: float, end: float, cause: str = "") -> None:
        windows = [(each.subject.key, each.start, each.end) for each in self.wanted or ()]
        for key, first, last in windows if self.wanted is not None else [(EVERYTHING, start, end)]:
            if (span := (max(start, first), min(end, last)))[0] < span[1]:
                self.store.note_span(key, source, state, span, cause=cause)

    def _read_feeds(self, urls: Iterable[str]) -> None:
        def read(url: str) -> list[Item]:
            reply = self.intake.crawler.feed(url)
            return read_feed(reply.content, url, reply.url, reply.headers.get("Content-Type", ""))

        now, feeds = self.intake.now, {url: items for batch in by_host(urls, read) for url, items in batch}
        for url in urls:
            source, items = f"feed {url}", feeds[url]
            polled = self.store.rows("SELECT max(end) FROM spans WHERE source = ? AND state = ?", source, COVERED)[0][0]
            with self.store.transaction():
                if isinstance(items, InsembError):
                    cause = f"it is {items.cause}" if isinstance(items, UnreadableError) else web.short_cause(items)
                    self.note_span(source, FAILED, polled or now - DAY, now, cause)
                    self.result.problems.append(f"The feed {url} could not be read: {cause}.")
                    continue
                self.answered = True
                for item in items:
                    self.intake.add(item, source, self.wanted, fetch=True)
                # An empty feed tells only of the hours since the last poll.
                oldest, _ = feed_span(items) or (polled if polled and now - polled < DAY else now, now)
                self.note_span(source, COVERED, max(oldest, now - REACH), now)

    def _search(self, service: Service) -> None:
        lang, now = self.sources.lang or self.intake.usual, self.intake.now
        if not service.speaks(lang):
            self.result.notes.append(f"{service.name} does not search {language(lang).name}.")
            return
        names = (each.subject.names for each in self.wanted or () if service.translates)
        if foreign := next((each[0] for each in names if each and all(map(by_alphabet, each))), None):
            self.result.notes.append(
                f"{service.name} searches English translations, and may miss {foreign}. Add its English name after a |."
            )
        source, trust = f"{service.name} {lang}", PLACED if service.translates and lang != "en" else SEARCHED
        edge = (now - REACH) // DAY * DAY + DAY

        def keep(answer: Answer, wanted: Wanted) -> None:
            state = FAILED if answer.failure else BEYOND if answer.start < edge else COVERED
            cause = answer.failure or ("older than the service promises to reach" * (state == BEYOND))
            with self.store.transaction():
                for item in answer.items:
                    item.lang = lang
                    self.intake.add(item, source, [wanted], service.has_page(item))
                self.store.note_span(wanted.subject.key, source, state, answer[:2], now, cause)
            self.answered |= not answer.failure

        failures: list[str] = []
        beyond = cut = 0
        with progress.bar(f"Searching {service.name}", len(self.wanted or ()), " searches") as bar:
            for subject, start, end, _ in self.wanted or ():
                end = min(end, now)
                start = start if start > -float("inf") else end - LEAST_WINDOW
                parts = [part for part in ((start, min(end, edge)), (max(start, edge), end)) if part[0] < part[1]]
                beyond += start < edge
                for span in [span for part in parts for span in self.store.unasked(subject.key, source, part)]:
                    for answer in service.search(self.intake.crawler, subject.query(lang), *span):
                        keep(answer, Wanted(subject, start, end, trust))
                        cut += answer.cut
                        if answer.failure:
                            failures.append(f"{subject}, {_days(answer.start, answer.end)}: {answer.failure}")
                bar.update()
        if failures:
            more = f" {len(failures) - 1:,} more searches failed." * (len(failures) > 1)
            self.result.problems.append(f"{service.name} could not be searched for {failures[0].rstrip('.')}.{more}")
        if beyond:
            self.result.notes.append(
                f"{service.name} is sure to reach only to {times.written(edge)[:10]}. Earlier days count as unknown."
            )
        if cut:
            self.result.notes.append(f"{service.name} had more articles than it lists in {cut:,} window(s).")

    def ask(self) -> Collection:
        """Ask the feeds and the services, and read the pages that they link to."""
        with self.store.transaction():
            for wanted in self.wanted if self.wanted and (self.services or self.sources.feeds) else ():
                self.store.note_subject(wanted.subject)
        if feeds := list(dict.fromkeys(url for url in self.sources.feeds if host_of(url))):
            self._read_feeds(feeds)
        for service in self.services:
            self._search(service)
        if feeds or self.services:
            self.intake.read_pages()
        sort_into_stories(self.store)
        after, result = _totals(self.store), self.result
        result.articles, result.copies, result.left_out = (
            max(a - b, 0) for a, b in zip(after, self._before, strict=True)
        )
        result.stored, result.pages, result.unread = after[0], self.intake.pages, dict(self.intake.unread)
        return result

    def require_an_answer(self) -> None:
        if self.result.problems and not self.answered and not self.intake.pages:
            remedy = "Check the names, the connection and the proxy. Nothing was recorded as a quiet day."
            raise InsembError("\n".join([*self.result.problems, remedy]))


def window(since: When | None, until: When | None) -> times.Span:
    start = -float("inf") if since is None else times.moment(since)
    end = float("inf") if until is None else times.moment(until, day_end=True)
    if start > end:
        raise InsembError(f"--from {since} is after --to {until}. Exchange them.")
    return start, end


def _wanted_of(event: Event, start: float, end: float) -> Wanted:
    last = event.start + min(max(((event.duration or 0) + 1) * DAY, LEAST_WINDOW), MAX_WINDOW)
    return Wanted(event.subject, max(event.start, start), min(last, end))


def collect(
    files: PathLike | Iterable[PathLike] = (),
    *,
    peril: str | None = None,
    place: str | Sequence[str] = (),
    since: When | None = None,
    until: When | None = None,
    events: PathLike | None = None,
    sources: Sources | None = None,
    reading: Reading | None = None,
    out: PathLike | None = None,
    home: PathLike | None = None,
) -> Collection:
    """Store the news of a peril in a place, or of a table of `events`, and with `out` export the whole store.

    The search services are asked unless there are `files`. Without a peril or events, nothing is filtered.
    """
    sources, reading, places = sources or Sources(), reading or Reading(), as_list(place)
    start, end = window(since, until)
    named = [*as_list(files), *(feed for feed in sources.feeds if not host_of(feed))]
    if odd := next((name for name in named if "://" in name), None):
        raise InsembError(f"{odd!r} is no file. Give a feed's address, which starts with https://, with --feed.")
    paths, lang = list_files(named) if named else [], sources.lang or "en"
    if not (paths or sources.feeds or peril or places or events or out):
        raise InsembError("Say what to collect: --peril and --place, --events, --feed, or files.")
    if start > time.time():
        raise InsembError(f"--from {since} is in the future. Give an earlier date.")
    if not (paths or sources.feeds or events or out or sources.services(True)):
        raise InsembError("--search none leaves no source to ask. Give --feed or files, or leave it out.")
    listed: list[Event] = []
    wanted: list[Wanted] | None = None
    notes: list[str] = []
    if events is not None:
        from insemb.news.events import read_events

        listed = read_events(events, peril, places[0] if places else "", lang, reading, notes)
        wanted = [_wanted_of(event, start, end) for event in listed if event.peril and event.subject.place]
        if not (paths or wanted):
            raise InsembError(f"{events} names no peril and place to search for. Give --peril, or --column place=NAME.")
    elif peril or places:
        wanted = [Wanted(Subject.of(peril or "", each, lang), start, end) for each in places or [""]]
    elif since or until or set(sources.search or ()) - {"none"}:
        raise InsembError("Dates and searches need a peril. Give --peril, or --events.")
    usual = "en" if events else asked_in([peril] if peril else [], places)
    with open_store(home, create=bool(paths or sources.feeds or wanted)) as store:
        store.require_own_ids(listed)
        run = Run(store, sources, wanted, search=not paths, usual=usual)
        run.result.notes, run.result.events = notes, len(listed)
        if paths:
            from insemb.news.saved import add_files

            add_files(run, paths, Subject.of(peril, "", lang).peril if peril else "", (start, end), reading)
        with store.transaction():
            store.add_events(listed)
        result = run.ask()
        run.require_an_answer()
        if out is not None:
            write_stories(store, Path(out))
    return result
