"""Dates as people write them: 31.01.2024, 1/31/24 2:05 PM, 31 Jan 2024, 2024Q1, 2024, 45322."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from insemb.sources.tabular.cells import SPELLINGS, UNKNOWN, CellError, Strings, Times, distinct, folded, spread

_CLOCK = re.compile(
    r"(?:(?<=\d)t|,? (?:at |um )?|(?<=[a-z]\d{4}):)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?|uhr)?"
    r" ?(?:z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?$"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(?:(\d\d)(?:t?(\d\d)(\d\d)(\d\d)z?)?)?")
_QUARTER = re.compile(r"(\d{4})[ -]?q([1-4])|q([1-4])[ /-]?(\d{4})")
_FILLERS = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th|er|m(?=\d\d$))|\b(?:of|de)\b")
_LONGEST = 60
_FIRST_YEAR, _LAST_YEAR = 1000, 2999
_PIVOT = 50  # Two-digit years run from 1950 to 2049.
_SPREADSHEET_ZERO, _UNIX_ZERO = datetime(1899, 12, 30), datetime(1970, 1, 1)


class Readings(NamedTuple):
    """A cell as a date with the day first, and with the month first."""

    day_first: datetime | None
    month_first: datetime | None


@cache
def _months() -> dict[str, int]:
    meanings: dict[str, set[int]] = {}
    for month, names in enumerate(SPELLINGS["months"], 1):
        for name in names.split():
            for length in range(3, len(name) + 1):
                meanings.setdefault(name[:length], set()).add(month)
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}


def _day(year: str, month: str | int, day: str | int = 1) -> datetime | None:
    full = int(year) + (len(year) == 2) * (1900 if int(year) >= _PIVOT else 2000)
    with suppress(ValueError, OverflowError):
        return datetime(full, int(month), int(day)) if _FIRST_YEAR <= full <= _LAST_YEAR else None
    return None


def _from_number(text: str) -> datetime | None:
    number = float(text.replace(",", "."))
    if number.is_integer() and _FIRST_YEAR <= number <= _LAST_YEAR:
        return datetime(int(number), 1, 1)
    if _LAST_YEAR < number < 100_000:
        return _SPREADSHEET_ZERO + timedelta(seconds=round(number * 86400))
    if 1e8 <= number < 5e9 or 1e11 <= number < 5e12:
        return _UNIX_ZERO + timedelta(seconds=int(number if number < 5e9 else number / 1000))
    return None


def _calendar(text: str) -> Readings:
    one: datetime | None = None
    words = re.findall(r"\d+|[^\W\d]+", _FILLERS.sub(" ", text))
    numbers = [word for word in words if word.isdecimal()]
    if found := _COMPACT.fullmatch(text.removesuffix(".0")):
        if one := _day(found[1], found[2], found[3] or 1):
            one += timedelta(hours=int(found[4] or 0), minutes=int(found[5] or 0), seconds=int(found[6] or 0))
    elif found := _QUARTER.fullmatch(text):
        one = _day(found[1] or found[4], 3 * int(found[2] or found[3]) - 2)
    elif re.fullmatch(r"\d{5,13}([.,]\d+)?|\d{4}([.,]0)?", text):
        one = _from_number(text)
    elif len(words) == len(numbers) == 3 and len(words[0]) != 4:
        first, second, year = words
        # Nobody writes the month first between points.
        return Readings(_day(year, second, first), None if "." in text else _day(year, first, second))
    elif len(words) == len(numbers) == 3:
        one = _day(*words)
    elif len(words) == len(numbers) == 2 and sorted(map(len, words)) in ([1, 4], [2, 4]):
        one = _day(*sorted(words, key=len, reverse=True))
    elif len(words) - 1 == len(numbers) in (1, 2):
        name = next(word for word in words if word not in numbers)
        year, *day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        one = _day(year, _months().get(name, 0), *day)
    return Readings(one, one)


def readings(text: str) -> Readings:
    """`text` is trimmed and in lower case."""
    if len(text) > _LONGEST:
        return Readings(None, None)
    if not (clock := _CLOCK.search(text)):
        return _calendar(text)
    hour, minute, second, half, sign, zone_hours, zone_minutes = clock.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
    zone = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    time = timedelta(hours=hours, minutes=int(minute) - zone, seconds=int(second))
    return Readings(*(day and day + time for day in _calendar(text[: clock.start()])))


def orders(cells: Strings) -> set[bool]:
    """Whether the day comes first, according to each cell that can be read in only one way."""
    found = map(readings, folded(cells).to_pylist())
    return {bool(each.day_first) for each in found if bool(each.day_first) != bool(each.month_first)}


def _iso(cells: Strings) -> Times:
    stamps = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.timestamp("s"))
    return np.asarray(stamps.to_numpy(zero_copy_only=False))


def parse_dates(cells: Strings, day_first: bool | None, hint: Callable[[], bool | None]) -> Times:
    """`hint` says whether the day comes first in the rest of the file."""
    with suppress(pa.ArrowInvalid):
        _iso(spread(cells))  # Arrow is slow to fail on many cells.
        return _iso(cells)
    different, places = distinct(cells)
    texts = folded(different).to_pylist()
    found = [readings(text) for text in texts]

    def refuse(place: int, problem: str) -> CellError:
        return CellError(int((places == place).argmax()), problem)

    if day_first is None:
        days, months = (sum(each[side] is not None for each in found) for side in (0, 1))
        doubtful = next((place for place, each in enumerate(found) if all(each) and each[0] != each[1]), None)
        day_first = days > months if days != months or doubtful is None else hint()
        if day_first is None:
            problem = "where the day or the month may come first. Say which: --day-first or --month-first"
            raise refuse(doubtful or 0, problem)
    chosen = [each.day_first if day_first else each.month_first for each in found]
    for place, (text, date) in enumerate(zip(texts, chosen, strict=True)):
        if date is None and text not in UNKNOWN:
            order = f"but the column is read with the {'day' if day_first else 'month'} first"
            cause = order if any(found[place]) else "which is no date"
            raise refuse(place, f"{cause}. Write it as 2024-01-31, or empty the cell if the date is unknown")
    return np.asarray(pa.array(chosen, pa.timestamp("s")).to_numpy(zero_copy_only=False))[places]
