"""Moments and spans as users write them. Inside the package they are seconds, and moments count from 1970 in UTC."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from insemb.errors import InsembError
from insemb.sources.press.items import instant

HOUR, DAY = 3600.0, 86400.0
When = str | date | datetime
Span = tuple[float, float]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"s": 1.0, "m": 60.0, "h": HOUR, "d": DAY, "w": 7 * DAY}


def moment(when: When, day_end: bool = False) -> float:
    """A date alone stands for its first moment or, with `day_end`, its last."""
    text = when.strip() if isinstance(when, str) else when.isoformat()
    if (found := instant(text)) is None or not "1900" <= text < "3000":
        raise InsembError(f"{text!r} is not a date. Write it as 2024-07-24, or with a time as 2024-07-24T18:00+02:00.")
    return found + (DAY - 1e-3) * (day_end and len(text) <= 10)


def length(span: str | timedelta) -> float:
    found = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([smhdw])(?:ec|in|our|ay|eek)?s?", str(span).strip().lower())
    seconds = span.total_seconds() if isinstance(span, timedelta) else found and float(found[1]) * _UNITS[found[2]]
    if not seconds or not 0 < seconds <= 3660 * DAY:
        raise InsembError(f"{str(span)!r} is not a length of time up to ten years. Write it as 30m, 12h or 3d.")
    return seconds


def as_datetime(time: float) -> datetime:
    return _EPOCH + timedelta(seconds=int(time))


def written(time: float) -> str:
    return as_datetime(time).strftime("%Y-%m-%dT%H:%M:%SZ")


def uncovered(start: float, end: float, spans: Iterable[Span]) -> list[Span]:
    """The parts of a window that lie in none of the spans."""
    parts = []
    for first, last in sorted(spans):
        if first < end and last > start:
            parts.append((start, first))
            start = last
    return [(first, last) for first, last in [*parts, (start, end)] if last - first >= 1]
