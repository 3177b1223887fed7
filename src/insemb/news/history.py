"""The stored articles in memory, in order of time, by subject and by event."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from insemb.news.store import EVERYTHING, Event, Gap, Store
from insemb.news.stories import sort_into_stories
from insemb.news.subjects import Subject, fold
from insemb.news.times import DAY, Span, uncovered

_NO_FIGURES: Mapping[str, float] = {}
_LONGEST_EVENT = 366 * DAY
_TIME = attrgetter("published")


@dataclass(slots=True, eq=False)
class Article:
    published: float
    title: str
    text: str
    source: str
    url: str
    lang: str
    event: str
    via: str
    story: int
    figures: Mapping[str, float]

    @property
    def content(self) -> str:
        return f"{self.title}. {self.text}" if self.title and not self.text.startswith(self.title) else self.text

    @property
    def headline(self) -> str:
        """The title or, for a report that has none, its first words."""
        words = " ".join((self.title or self.text[:400]).split())
        return words if len(words) <= 160 else words[:160].rpartition(" ")[0] + "…"


def between(articles: Sequence[Article], start: float, end: float) -> Sequence[Article]:
    return articles[bisect_left(articles, start, key=_TIME) : bisect_right(articles, end, key=_TIME)]


def once_each(articles: Iterable[Article]) -> list[Article]:
    """The first article of each story."""
    first: dict[int, Article] = {}
    for article in articles:
        first.setdefault(article.story, article)
    return list(first.values())


def _in_order(articles: Iterable[Article]) -> list[Article]:
    """An order that does not depend on when each was stored."""
    return sorted(set(articles), key=attrgetter("published", "event", "title", "url", "text"))


class History:
    """What was published from `since` on."""

    def __init__(self, store: Store, since: float = -float("inf")) -> None:
        sort_into_stories(store)
        self._reports: defaultdict[str, list[Article]] = defaultdict(list)
        self._linked: defaultdict[str, list[Article]] = defaultdict(list)
        self._found: dict[str, list[Article]] = {}
        by_id, loose, shared = {}, [], dict[str, str]()
        query = (
            "SELECT id, unfiltered, coalesce(nullif(story, 0), id), figures, published, title, text, source, url, "
            "lang, event, via FROM kept WHERE published >= ?"
        )
        for number, unfiltered, story, figures, published, title, text, *rest in store.db.execute(query, [since]):
            source, url, lang, event, via = rest
            source, lang, via = (shared.setdefault(each, each) for each in (source, lang, via))
            stated = json.loads(figures) if figures else _NO_FIGURES
            by_id[number] = article = Article(published, title, text, source, url, lang, event, via, story, stated)
            if unfiltered and not event:
                loose.append(article)
        for number, subject in store.rows("SELECT article, subject FROM links WHERE kept"):
            if number in by_id:
                self._linked[subject].append(by_id[number])
        self.articles, self.loose = _in_order(by_id.values()), _in_order(loose)
        self.reports = [article for article in self.articles if article.event]
        for article in self.reports:
            self._reports[article.event].append(article)
        self.events, self.subjects = store.events(), store.subjects()
        self._coverage, self.gaps = store.coverage(), store.gaps()

    @cached_property
    def _folded(self) -> dict[Article, str]:
        return {article: fold(f"{article.title}\n{article.text}") for article in self.loose}

    @cached_property
    def _perils(self) -> dict[str, str]:
        return {event.id: event.peril for event in self.events}

    @cached_property
    def _event_subjects(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for event in self.events:
            for key in {Subject(event.peril, event.place).key, Subject(event.peril).key}:
                found[key].append(event.id)
        return found

    def about(self, subject: Subject, start: float = -float("inf"), end: float = float("inf")) -> list[Article]:
        """What was collected for a subject, and what speaks of it among the articles that were not filtered."""
        if subject.key not in self._found:
            keys = [key for key in self._linked if key.startswith(subject.key)] if not subject.place else [subject.key]
            found = [article for key in keys for article in self._linked.get(key, ())]
            found += [each for event in self._event_subjects.get(subject.key, ()) for each in self.reports_on(event)]
            self._found[subject.key] = _in_order(found)
        loose = [each for each in between(self.loose, start, end) if subject.is_in(self._folded[each], each.lang)]
        return _in_order([*between(self._found[subject.key], start, end), *loose])

    def reports_on(self, event_id: str) -> list[Article]:
        return self._reports.get(event_id, [])

    def of(self, event: Event, until: float) -> list[Article]:
        """An event's own reports, and the news of its peril and place since it began."""
        named = event.peril and event.subject.place
        news = (
            [
                each
                for each in self.about(event.subject, event.start, min(until, event.start + _LONGEST_EVENT))
                if not each.event
            ]
            if named
            else []
        )
        return _in_order([*between(self.reports_on(event.id), -float("inf"), until), *news])

    def others(self, event: Event, start: float, end: float) -> set[str]:
        """The other events of its peril that were reported on in this time."""
        found = {article.event for article in between(self.reports, start, end)} - {event.id}
        return {each for each in found if self._perils.get(each) == event.peril}

    def coverage(self, subject: Subject) -> dict[str, list[Span]]:
        """For each source, when it would have told of an article on the subject."""
        found: defaultdict[str, list[Span]] = defaultdict(list)
        for key in (EVERYTHING, subject.key):
            for source, spans in self._coverage.get(key, {}).items():
                found[source] += spans
        return found

    @cached_property
    def _gaps(self) -> dict[str, list[Gap]]:
        found = defaultdict(list)
        for gap in self.gaps:
            found[gap.subject].append(gap)
        return found

    def gaps_of(self, subject: Subject, start: float, end: float) -> list[Gap]:
        own = (gap for key in (EVERYTHING, subject.key) for gap in self._gaps.get(key, ()))
        return [gap for gap in own if gap.start < end and gap.end > start]

    def was_cut_off(self, subject: Subject, start: float, end: float) -> bool:
        """Whether a source failed in this time, and no other made up for it."""
        failures = [gap for gap in self.gaps_of(subject, start, end) if gap.failed]
        covered = [span for spans in self.coverage(subject).values() for span in spans] if failures else []
        return any(uncovered(max(gap.start, start), min(gap.end, end), covered) for gap in failures)
