"""A price index, to bring amounts to the prices of one year."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from insemb.errors import InsembError
from insemb.sources.tabular.cells import Floats, key
from insemb.sources.tabular.table import Data, Table, read_table

_YEAR = re.compile("year|jahr|jaar|ann[eé]e|anno|año")
_TIME = re.compile(f"{_YEAR.pattern}|date|datum|timeperiod|time|period|month")
_INDEX = re.compile("annual|cpi|hicp|vpi|ind(ex|ice)|deflator|value|price")
_PERIOD = re.compile("month|monat|maand|mois|quarter|period")
_FALL = 0.25
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass(frozen=True)
class PriceIndex:
    name: str
    levels: dict[int, float]  # Each year's mean.

    @property
    def last_year(self) -> int:
        return max(self.levels)

    def factors(self, years: ArrayLike, to_year: int) -> Floats:
        """What amounts of these years are multiplied by. An unknown year gives NaN."""
        different, places = np.unique(np.floor(np.asarray(years, float)), return_inverse=True)
        if absent := sorted({to_year, *map(int, different[~np.isnan(different)])} - self.levels.keys()):
            listed = ", ".join(map(str, absent[:10])) + ", …" * (len(absent) > 10)
            raise InsembError(f"{self.name} has no index for {listed}. Add a row for each year that is needed.")
        levels = np.array([self.levels.get(year, np.nan) for year in different.tolist()], float)
        return np.asarray(self.levels[to_year] / levels[places])


def _columns(table: Table) -> tuple[str, list[str]]:
    """The column of years or dates, and that of the index, or one for each month."""
    dated = [name for name in table.columns if table.kind(name) == "date"]
    named = [name for pattern in (_YEAR, _TIME) for name in table.columns if pattern.match(key(name))]
    time = [*dated, *named, *table.columns][0]
    numeric = [name for name in table.columns if name != time and table.kind(name) == "number"]
    numeric = [name for name in numeric if not _TIME.fullmatch(key(name)) and not _PERIOD.fullmatch(key(name))]
    if len(months := [name for name in numeric if key(name)[:3] in _MONTHS]) == len(_MONTHS):
        return time, months
    chosen = numeric if len(numeric) == 1 else [name for name in numeric if _INDEX.search(key(name))]
    if len(chosen) != 1:
        raise InsembError(
            f"{table.name} is no price index: it has the columns {', '.join(table.columns[:12])}. "
            "Keep one column of years or dates, and one with the index."
        )
    return time, chosen


def read_prices(path: Data, *, encoding: str = "utf-8", decimal: str | None = None) -> PriceIndex:
    """Read a table of years or dates and index levels. Months and quarters are averaged to years."""
    table = read_table(path, encoding=encoding, decimal=decimal)
    time, names = _columns(table)
    try:
        times = pd.DatetimeIndex(table.dates(time))
    except InsembError:  # Only the year counts, so day and month may stand in either order.
        times = pd.DatetimeIndex(read_table(path, encoding=encoding, day_first=True).dates(time))
    levels = pd.DataFrame({name: table.numbers(name) for name in names}).mean(axis=1)
    known = levels.notna().to_numpy()
    if (bad := (levels <= 0).to_numpy() | (known & times.isna())).any():
        raise InsembError(
            f"{table.where(int(bad.argmax()))} needs a year and an index above zero. Give price levels, not rates."
        )
    if not known.any():
        raise InsembError(f"{table.name} has no index values. Fill the column {names[0]}.")
    periods = [table.categories(name) for name in table.columns if _PERIOD.fullmatch(key(name))]
    if (again := pd.MultiIndex.from_arrays([times, *periods]).duplicated() & known).any():
        raise InsembError(f"{table.where(int(again.argmax()))} repeats an earlier {time}. Keep one series in the file.")
    means = levels[known].groupby(times.year[known]).mean()
    if (means.pct_change() < -_FALL).sum() > len(means) / 10:
        raise InsembError(
            f"{table.name}: {names[0]} often falls steeply, as rates do. Give price levels, such as 104.2."
        )
    return PriceIndex(table.name, dict(zip(map(int, means.index), means.tolist(), strict=True)))
