"""The columns that a recognised table is given: damage, duration, peril, region and the like."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insemb.sources.tabular.cells import Floats, Times, facts, key
from insemb.sources.tabular.column import Column
from insemb.sources.tabular.part import Part

Labels = NDArray[np.object_]
# NOAA's web export has XX for every territory and sea. Its forecast offices tell the territories apart.
_OFFICES = {"gum": "GU", "aso": "AS", "stu": "AS", "ppg": "AS", "sju": "PR"}
_LAST_STATE = 56
_UNNAMED_FLOODS = ("", "flooding", "not a named storm")


@cache
def _states(last: int = 99) -> dict[str, str]:
    """Postal codes by any label of a state."""
    states = facts("states.toml").items()
    return {str(each).lower(): code for code, (fips, name) in states for each in (code, fips, name) if fips <= last}


def _mapped(labels: Labels, change: Callable[[str], str]) -> Labels:
    places, different = pd.factorize(labels)
    return np.array([change(each) for each in different], object)[places]


def _months(years: Floats, months: Floats | float) -> Times:
    return np.asarray(((years - 1970) * 12 + months - 1).astype("timedelta64[M]") + np.datetime64("1970-01", "M"))


def _seconds(count: Floats) -> NDArray[np.timedelta64]:
    return np.nan_to_num(count).astype("timedelta64[s]")


class Derived:
    """What all formats share. A method of a column's name computes it."""

    def __init__(self, part: Part) -> None:
        assert part.format
        self._part, self._entry = part, part.format.entry
        found = {name for name, sources in self._entry["derived"].items() if any(map(part.find, sources))}
        found |= {"month", "year"} if "start" in found else set()
        found |= {"duration"} if {"start", "end"} <= found else set()
        self.names = sorted(name for name in found if name not in part.names)
        self._columns: dict[str, Column] = {}

    def column(self, name: str) -> Column | None:
        real = next((each for each in self.names if key(each) == key(name)), None)
        if real and real not in self._columns:
            values = getattr(self, real)()
            self._columns[real] = Column(pd.Series(values, dtype="str" if values.dtype == object else None))
        return self._columns[real] if real else None

    def _numbers(self, name: str) -> Floats:
        return self._part.read(name, Column.numbers)

    def _labels(self, name: str) -> Labels:
        return self._part.read(name, Column.categories)

    def _dates(self, name: str) -> Times:
        return self._part.read(name, Column.dates)

    def start(self) -> Times:
        raise NotImplementedError

    def end(self) -> Times:
        raise NotImplementedError

    def damage(self) -> Floats:
        """One stated side stands for the whole, unless it is zero: then the unknown side is all there is."""
        first, second = map(self._numbers, self._entry["amounts"])
        total = np.nan_to_num(first) + np.nan_to_num(second)
        return np.where((total == 0) & np.isnan(first + second), np.nan, total)

    def duration(self) -> Floats:
        days = (self.end() - self.start()) / np.timedelta64(1, "D")
        return np.where(days < 0, np.nan, days)

    def month(self) -> Floats:
        return pd.DatetimeIndex(self.start()).month.to_numpy(float)

    def year(self) -> Floats:
        return pd.DatetimeIndex(self.start()).year.to_numpy(float)


class _Noaa(Derived):
    def _moment(self, side: str) -> Times:
        if self._part.find(f"{side}_YEARMONTH"):  # The bulk files' own dates have no century.
            day = self._dates(f"{side}_YEARMONTH") + _seconds((self._numbers(f"{side}_DAY") - 1) * 86400)
        elif self._part.find(f"{side}_DATE"):
            day = self._dates(f"{side}_DATE")
        else:
            return self._dates(f"{side}_DATE_TIME")
        hours, minutes = np.divmod(self._numbers(f"{side}_TIME"), 100)
        return day + _seconds(hours * 3600 + minutes * 60)

    def start(self) -> Times:
        return self._moment("BEGIN")

    def end(self) -> Times:
        return self._moment("END")

    def peril(self) -> Labels:
        return _mapped(self._labels("EVENT_TYPE"), str.title)

    def region(self) -> Labels:
        labels = self._labels("STATE" if self._part.find("STATE") else "STATE_ABBR")
        states = _mapped(labels, lambda label: label and _states(_LAST_STATE).get(label, "XX"))
        return np.where(states == "XX", _mapped(self._labels("WFO"), lambda office: _OFFICES.get(office, "XX")), states)

    def place(self) -> Labels:
        names = _mapped(self._labels("CZ_NAME"), lambda name: re.sub(r" (\(zone\)|co|par)$", "", name).title())
        return _mapped(names + ", " + self.region(), lambda place: place.strip(", "))

    def event(self) -> Labels:
        """The episode. The early years have none, and there a day's reports of one peril stay together."""
        episodes = self._labels("EPISODE_ID")
        if all(episodes):
            return episodes
        days = self.start().astype("datetime64[D]").astype(str).astype(object)
        return np.where(episodes == "", self.peril() + " " + days, episodes)


class _Sheldus(Derived):
    def start(self) -> Times:
        if self._part.find("HAZARD_BEGIN_DATE"):
            return self._dates("HAZARD_BEGIN_DATE")
        return _months(self._numbers("Year"), np.nan_to_num(self._numbers("Month"), nan=1)).astype("datetime64[s]")

    def end(self) -> Times:
        return self._dates("HAZARD_END_DATE")

    def duration(self) -> Floats:
        return super().duration() if self._part.find("HAZARD_END_DATE") else self._numbers("Duration_Days")

    def peril(self) -> Labels:
        return _mapped(self._labels("HAZARD_TYPE_COMBO"), str.title)

    def _counties(self) -> Labels:
        """SHELDUS's export puts its codes between apostrophes."""
        codes = _mapped(self._labels("FIPS_CODE"), lambda code: code.strip("'"))
        return _mapped(codes, lambda code: code.zfill(5) if re.fullmatch(r"\d{4,5}", code) else "")

    def region(self) -> Labels:
        coded = _mapped(self._counties(), lambda code: code[:2].lstrip("0"))
        return _mapped(np.where(coded == "", self._labels("State Name"), coded), lambda each: _states().get(each, ""))

    def place(self) -> Labels:
        counties = self._counties()
        return np.where(counties == "", _mapped(self._labels("County Name"), str.title), counties)

    def event(self) -> Labels:
        return overlapping(self.peril(), self.start(), self.end())


class _Nfip(Derived):
    def start(self) -> Times:
        return self._dates("dateOfLoss" if self._part.find("dateOfLoss") else "yearOfLoss")

    def region(self) -> Labels:
        return _mapped(self._labels("state"), str.upper)

    def place(self) -> Labels:
        return _mapped(self._labels("countyCode"), lambda code: code and code.zfill(5))

    def event(self) -> Labels:
        """The named flood of a year. Other claims stay together by state and month."""
        names, months = self._labels("floodEvent"), self.start().astype("datetime64[M]").astype(str).astype(object)
        named = names + " " + _mapped(months, lambda month: month[:4])
        return np.asarray(np.where(np.isin(names, _UNNAMED_FLOODS), self.region() + " " + months, named))

    def building_age(self) -> Floats:
        built = self._dates("originalConstructionDate")
        years = (self.start() - built) / np.timedelta64(1, "D") / 365.25
        return np.where(years < -1, np.nan, np.maximum(years, 0))


def overlapping(perils: Labels, start: Times, end: Times) -> Labels:
    """A label for each run of rows with one peril and overlapping dates. A hurricane's side effects count with it."""
    families = _mapped(perils, lambda peril: "hurricane" if "hurricane" in peril.lower() else peril)
    rows = pd.DataFrame({"peril": families, "start": start, "end": np.fmax(start, end)}).dropna()
    rows = rows.sort_values(["peril", "start"], kind="stable")
    reach = rows.groupby("peril")["end"].cummax().groupby(rows["peril"]).shift()
    first: Any = rows["start"].where(~(rows["start"] <= reach)).ffill()
    labels: Labels = np.full(len(perils), "", object)
    labels[rows.index] = rows["peril"].to_numpy(object) + " " + first.to_numpy("datetime64[D]").astype(str)
    return labels


def derive(part: Part) -> Derived | None:
    return {"noaa": _Noaa, "sheldus": _Sheldus, "nfip": _Nfip}[part.format.code](part) if part.format else None
