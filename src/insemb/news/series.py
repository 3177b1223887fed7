"""The series that are followed: a peril in a place, or the reports on one event."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from insemb.news import topics
from insemb.news.anomalies import CALM_DAYS, Detector
from insemb.news.history import Article, History, once_each
from insemb.news.store import Event
from insemb.news.subjects import Subject, fold, perils
from insemb.news.times import DAY, Span

_RUN_GAP = 4 * DAY  # A longer silence ends a run of articles.


def signal_names() -> list[str]:
    return ["articles", *topics.categories()]


class Series(NamedTuple):
    """`stories` has each story once."""

    subject: Subject
    event: Event | None
    stories: list[Article]
    coverage: Mapping[str, Sequence[Span]]

    @classmethod
    def of(cls, history: History, subject: Subject, until: float, event: Event | None = None) -> "Series":
        articles = history.of(event, until) if event else history.about(subject, end=until)
        return cls(subject, event, once_each(articles), history.coverage(subject))

    @property
    def key(self) -> str:
        return f"event {self.event.id}" if self.event else self.subject.key

    def __str__(self) -> str:
        return str(self.event or self.subject)

    def detector(self, false_alarms: float, counts: topics.Counts) -> Detector:
        signals = np.column_stack([np.ones(len(self.stories), bool), counts.of(self.stories) > 0])
        published, vias = [each.published for each in self.stories], [each.via for each in self.stories]
        return Detector(published, signals, vias, self.coverage, false_alarms)


def is_called(event: Event, subject: Subject) -> bool:
    names = {fold(each) for each in (event.id, event.name, event.place)}
    return event.peril in ("", subject.peril) and (not subject.place or fold(subject.place) in names)


def followed(history: History, subjects: Sequence[Subject] | None, until: float) -> list[Series]:
    """The series of these subjects and their events; by default, of everything that was collected."""
    events = [event for event in history.events if history.reports_on(event.id)]
    if subjects is None:
        anywhere = {Subject(event.peril) for event in events if event.peril}
        anywhere |= {each for each in map(Subject, perils()) if history.loose and history.about(each, end=until)}
        subjects = sorted({each.key: each for each in (*anywhere, *history.subjects)}.values())
    else:
        events = [event for event in events if any(is_called(event, subject) for subject in subjects)]
        subjects = [each for each in subjects if not (each.place and any(is_called(e, each) for e in events))]
    series = [Series.of(history, subject, until) for subject in subjects]
    return series + [Series.of(history, event.subject, until, event) for event in events]


def onset(series: Series, counts: topics.Counts, earliest: float) -> float | None:
    """When the event that is now in the news began: on the first day of its anomaly, or with its run of articles."""
    times = [article.published for article in series.stories if article.published >= earliest]
    episodes = list(series.detector(1.0, counts).episodes())
    if episodes and times and times[-1] // DAY - episodes[-1].days[-1] < CALM_DAYS:
        return episodes[-1].days[0] * DAY
    starts = [later for earlier, later in pairwise([-float("inf"), *times]) if later - earlier > _RUN_GAP]
    return starts[-1] // DAY * DAY if starts else None
