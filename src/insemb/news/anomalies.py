"""Days on which a series has more articles than its own past explains.

Counts are negative binomial, with a mean for each day of the week. Neither the mean nor the dispersion is known well
from a few weeks, so the chance of a count is averaged over both.
"""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, gammaln

from insemb.errors import InsembError
from insemb.news.times import DAY, Span, uncovered

PAST_DAYS, FEWEST_DAYS = 56, 14
CALM_DAYS = 14  # So many known days without an anomaly end an event.
_OLDEST_DAY = 365
_MARGIN = 0.25  # Real counts may have a heavier tail than the model's.
_SHAPES = np.geomspace(0.1, 300, 32)[:, None]
_POOLED_DAYS = 2  # A weekday's mean is drawn to that of all days, as if by so many of them.
_UNSEEN = 0.05 * DAY  # A day is known if no more than this is missing.

Numbers = NDArray[np.float64]


class Anomaly(NamedTuple):
    """At `article`, the signal's count for the day had `reached` so many. Signal 0 counts all articles."""

    article: int
    signal: int
    reached: int
    expected: float
    chance: float


@dataclass
class Episode:
    """Anomalous days with no calm between them. Only the first gives an alert."""

    first: Anomaly
    days: list[int] = field(default_factory=list)


class Expectation:
    """The distribution of one signal's count on `day`, from its `counts` on earlier `days`."""

    def __init__(self, days: NDArray[np.int64], counts: Numbers, day: int) -> None:
        overall, weekdays = (counts.sum() + 0.5) / len(counts), days % 7
        sizes = np.bincount(weekdays, minlength=7) + _POOLED_DAYS
        totals = np.bincount(weekdays, counts, 7) + _POOLED_DAYS * overall
        means = (totals[weekdays] - counts) / (sizes[weekdays] - 1)  # Each day's from the others.
        # A weekday that has been quiet by luck must not lower the bar.
        self.usual = float(totals[day % 7] / sizes[day % 7])
        mean, k = max(self.usual, (self.usual + overall) / 2), _SHAPES
        fits = gammaln(counts + k) - gammaln(k) - k * np.log1p(means / k) - counts * np.log1p(k / means)
        weights = np.exp((fit := fits.sum(axis=1)) - fit.max())
        self._weights = weights / weights.sum()
        doubt = (1 / k[:, 0] + 1 / max(mean, 1)) / sizes[day % 7] + 1 / (counts.sum() + 0.5)
        self._shapes = 1 / (1 / k[:, 0] + doubt)
        self._shares = mean / (mean + self._shapes)

    def chance(self, count: float) -> float:
        """Of this many or more."""
        return float(self._weights @ betainc(count, self._shapes, self._shares))


def daily_chance(false_alarms: float) -> float:
    if not 0 < false_alarms <= 52:
        raise InsembError(f"--false-alarms is {false_alarms:g}. Give a number a year above 0 and up to 52.")
    return _MARGIN * false_alarms / 365.25


class Detector:
    """Follows one series. `signals` says which signals each article counts for, and `vias` where it came from.

    A day is tested at each of its articles, against the count for a whole day. So an alert comes as early as it can,
    and rests on nothing later. Half of the false alarms go to the first signal, and the other signals share the rest.
    """

    def __init__(
        self,
        published: Sequence[float],
        signals: NDArray[np.bool_],
        vias: Sequence[str],
        coverage: Mapping[str, Sequence[Span]],
        false_alarms: float,
    ) -> None:
        self._days = (np.asarray(published, float) // DAY).astype(np.int64)
        self._signals, self._vias = signals, vias
        others = signals.shape[1] - 1
        self._limits = daily_chance(false_alarms) * np.array([0.5, *[0.5 / others] * others] if others else [1.0])
        last = int(self._days[-1]) if len(published) else 0
        self._known: dict[int, set[str]] = {}
        for source, spans in coverage.items():
            first = max(int(min(spans)[0] // DAY), int(self._days[0]) - _OLDEST_DAY) if len(published) else 1
            missing = np.zeros(max(last + 1 - first, 0))
            for start, end in uncovered(first * DAY, (last + 1) * DAY, spans):
                days = np.arange(start // DAY, -(-end // DAY), dtype=int)
                missing[days - first] += np.minimum(end, (days + 1) * DAY) - np.maximum(start, days * DAY)
            for day in (np.flatnonzero(missing <= _UNSEEN) + first).tolist():
                self._known.setdefault(day, set()).add(source)
        self._past: deque[tuple[int, set[str], Numbers]] = deque(maxlen=2 * PAST_DAYS)
        self.tested_days = self.untested_days = 0

    def _usual_days(self, day: int, sources: frozenset[str]) -> list[tuple[int, set[str], Numbers]]:
        """The latest ordinary days on which all these sources were heard."""
        return [each for each in self._past if sources <= each[1] and day - each[0] <= _OLDEST_DAY][-PAST_DAYS:]

    def _test(self, day: int, start: int, stop: int) -> Anomaly | None:
        """An article counts if its source has a past to compare it with."""
        sources, counts = frozenset[str](), np.zeros(len(self._limits))
        past: list[tuple[int, set[str], Numbers]] = []
        expectations: dict[int, Expectation] = {}
        new: set[str] = set()
        try:
            for article in range(start, stop):
                if (via := self._vias[article]) not in sources:
                    if via in new or len(usual := self._usual_days(day, sources | {via})) < FEWEST_DAYS:
                        new.add(via)
                        continue
                    sources, past, expectations = sources | {via}, usual, {}
                    days, table = np.array([each[0] for each in past]), np.array([each[2] for each in past])
                    means = table.mean(axis=0)
                counts += self._signals[article]
                for signal in np.flatnonzero(self._signals[article] & (counts > means)).tolist():
                    if signal not in expectations:
                        expectations[signal] = Expectation(days, table[:, signal], day)
                    if (chance := expectations[signal].chance(counts[signal])) <= self._limits[signal]:
                        return Anomaly(article, signal, int(counts[signal]), expectations[signal].usual, chance)
            return None
        finally:
            self.tested_days += bool(past)
            self.untested_days += start < stop and not past

    def episodes(self) -> Iterator[Episode]:
        episode, calm = None, 0
        for day in sorted({*self._known, *self._days.tolist()}):
            start, stop = np.searchsorted(self._days, [day, day + 1]).tolist()
            if anomaly := self._test(day, start, stop):
                # An event is no part of the usual past. But to leave out every high day would lower the bar each time.
                if day in self._known and (calm > 1 or not episode):
                    counts = self._signals[start : anomaly.article + 1].sum(axis=0, dtype=float)
                    self._past.append((day, self._known[day], counts))
                episode, calm = episode or Episode(anomaly), 0
                episode.days.append(day)
            elif day in self._known:
                self._past.append((day, self._known[day], self._signals[start:stop].sum(axis=0, dtype=float)))
                calm += 1
                if episode and calm >= CALM_DAYS:
                    yield episode
                    episode = None
        if episode:
            yield episode
