"""An event as it was known at a moment: a row of text and numbers that rests on nothing published later."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from insemb.news import estimates, topics
from insemb.news.history import Article, History, once_each
from insemb.news.store import Event
from insemb.news.times import DAY, HOUR, as_datetime

TEXT = "text"
_RECENT = ("articles in the last day", "growth of articles", "days since the last article")  # Unknown in an outage.
_MOST_CHARACTERS, _MOST_OF_ONE = 20_000, 5000


class Snapshot(NamedTuple):
    event: Event
    time: float
    articles: list[Article]

    @classmethod
    def of(cls, history: History, event: Event, time: float) -> "Snapshot":
        return cls(event, time, history.of(event, time))

    @property
    def days(self) -> float:
        return max(self.time - self.event.start, HOUR) / DAY

    def latest(self, figure: str) -> float:
        return next((each.figures[figure] for each in reversed(self.articles) if figure in each.figures), math.nan)


def _log(value: float) -> float:
    return math.copysign(math.log1p(abs(value)), value)


def _text(articles: Sequence[Article]) -> str:
    """The fullest telling of each story, the latest first."""
    fullest: dict[int, str] = {}
    for article in articles:
        fullest[article.story] = max(fullest.get(article.story, ""), article.content[:_MOST_OF_ONE], key=len)
    return " ".join(dict.fromkeys(reversed(fullest.values())))[:_MOST_CHARACTERS]


def _counts(snapshot: Snapshot, stories: Sequence[Article]) -> dict[str, float]:
    ages = np.array([snapshot.time - article.published for article in stories]) / DAY
    today, yesterday = (ages < 1).sum(), ((ages >= 1) & (ages < 2)).sum()
    angle = 2 * math.pi * (day := as_datetime(snapshot.time).timetuple().tm_yday) / 365.25
    return {
        "days so far": math.log(snapshot.days),
        "day of the year": day,
        "season (sine)": math.sin(angle),
        "season (cosine)": math.cos(angle),
        "articles": _log(len(stories)),
        "articles a day": _log(len(stories) / max(snapshot.days, 1)),
        "articles in the last day": _log(today),
        "growth of articles": _log(today) - _log(yesterday),
        "copies": _log(len(snapshot.articles) - len(stories)),
        "sources": _log(len({article.source for article in snapshot.articles})),
        "days since the last article": _log(ages.min()),
        "share of new texts": len({article.content for article in stories}) / len(stories),
        "length of the last article": _log(len(stories[-1].content)),
        "growth of length": _log(len(stories[-1].content)) - _log(len(stories[0].content)),
    }


def _trend(name: str, snapshot: Snapshot) -> dict[str, float]:
    """A figure of the reports, such as the area burnt."""
    points = [(each.published, each.figures[name]) for each in snapshot.articles if name in each.figures]
    if not points:
        return {}
    (start, first), (end, last) = points[0], points[-1]
    found = {name: last, f"log {name}": _log(last), f"first {name}": _log(first)}
    if end > start:
        before, earlier = next((point for point in reversed(points) if point[0] <= end - DAY / 2), points[0])
        changed = next((b[0] for a, b in reversed(list(pairwise(points))) if a[1] != b[1]), start)
        found |= {
            f"growth of {name}": _log(last) - _log(first),
            f"last growth of {name}": (_log(last) - _log(earlier)) * DAY / max(end - before, DAY / 2),
            f"last change of {name}": _log((last - earlier) * DAY / max(end - before, DAY / 2)),
            f"days since {name} changed": _log((snapshot.time - changed) / DAY),
        }
    return found


def _activity(history: History, snapshot: Snapshot) -> dict[str, float]:
    """Events that go on at once share their weather, and compete for crews. Only a body of reports shows them."""
    if not any(article.event for article in snapshot.articles):
        return {}
    event, time = snapshot.event, snapshot.time
    now, before = history.others(event, time - 3 * DAY, time), history.others(event, time - 10 * DAY, time - 3 * DAY)
    return {"other events": _log(len(now)), "new other events": _log(len(now - before))}


def feature_table(history: History, snapshots: Sequence[Snapshot]) -> pd.DataFrame:
    """A row for each snapshot, all of which have articles."""
    articles = list(dict.fromkeys(article for snapshot in snapshots for article in snapshot.articles))
    rows_of, names = {article: row for row, article in enumerate(articles)}, topics.categories()
    words, stated = np.zeros((len(articles), len(names))), np.zeros((len(articles), len(estimates.QUANTITIES)))
    for places, texts in topics.tokenised(articles):
        words[places], stated[places] = topics.category_counts(texts), estimates.quantities(texts)
    contained = np.array([estimates.containment(article.content) for article in articles])
    ends = np.array([estimates.expected_end(article.content, article.published) for article in articles])

    outlook = cache(estimates.outlook)

    def last(values: np.ndarray) -> float:
        return float(known[-1]) if len(known := values[~np.isnan(values)]) else math.nan

    def describe(snapshot: Snapshot) -> dict[str, object]:
        stories, rows = once_each(snapshot.articles), [rows_of[article] for article in snapshot.articles]
        counts = words[rows].sum(axis=0)
        found = _counts(snapshot, stories) | _activity(history, snapshot)
        if history.was_cut_off(
            snapshot.event.subject, max(snapshot.time - 2 * DAY, snapshot.event.start), snapshot.time
        ):
            found |= dict.fromkeys(_RECENT, math.nan)
        found |= {f"topic {name}": count / max(counts.sum(), 1) for name, count in zip(names, counts, strict=True)}
        found["topics"] = int(np.count_nonzero(counts))
        for name, value in zip(estimates.QUANTITIES, np.fmax.reduce(stated[rows]), strict=True):
            found[f"stated {name}"] = _log(value)
        cues = [outlook(article.content) for article in snapshot.articles]
        found |= {f"outlook {name}": _log(len(set().union(*(each[name] for each in cues)))) for name in cues[0]}
        found["stated containment"] = last(contained[rows])
        found["stated days to go"] = _log((last(ends[rows]) - snapshot.time) / DAY)
        for name in sorted({name for article in snapshot.articles for name in article.figures}):
            found |= {f"reported {key}": value for key, value in _trend(name, snapshot).items()}
        return {TEXT: _text(snapshot.articles), "peril": snapshot.event.peril, **found}

    return pd.DataFrame(list(map(describe, snapshots)))
