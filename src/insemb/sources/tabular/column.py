"""One column of one file, read as numbers, dates, texts or labels."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from insemb.sources.tables import FORMULA_STARTS, cell_text
from insemb.sources.tabular import dates
from insemb.sources.tabular.cells import (
    MISSING,
    SAMPLE,
    CellError,
    Floats,
    Strings,
    Times,
    among,
    distinct,
    folded,
    mask,
    matches,
    spread,
)
from insemb.sources.tabular.numbers import NO_NUMBER, Hint, Numerals, parse_numbers

Kind = Literal["number", "date", "category", "text", "empty"]
FORMULA = "[" + "".join(f"\\x{ord(start):02x}" for start in FORMULA_STARTS) + "]"
_PLAIN_NUMBER = re.compile(r"\+?(-?)0*(\d+)(?:[.,](\d*?)0*)?")
_SIMPLE_LABEL = r"[1-9]\d*|[[:alpha:]][\w/-]*\d[\w/-]*"
_MOSTLY = 0.8


@dataclass(frozen=True)
class Conventions:
    """What the user has said about a file, and what its other columns suggest."""

    decimal: str | None = None
    day_first: bool | None = None
    decimal_hint: Hint = lambda mark: None
    order_hint: Callable[[], bool | None] = lambda: None


def _text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else cell_text(cell).removesuffix(" 00:00:00")


def label(text: str) -> str:
    """The spelling that a value has in every file format."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("–", "-").split())
    if len(text) < 40 and (number := _PLAIN_NUMBER.fullmatch(text)):
        return f"{number[1]}{number[2]}.{number[3] or ''}".removesuffix(".")
    return "" if text in MISSING else text.removesuffix(".")


class Column:
    """`unknown` is a pattern for the cells that stand for no value. `same` maps labels to others."""

    def __init__(
        self,
        series: "pd.Series[Any]",
        conventions: Conventions | None = None,
        *,
        money: bool = False,
        unknown: str | None = None,
        same: dict[str, str] | None = None,
    ) -> None:
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = series.astype(object)
        self._series, self.conventions = series, conventions or Conventions()
        self._money, self._unknown, self._same = money, unknown, same or {}
        self._numeric, self._dated = series.dtype.kind in "biuf", series.dtype.kind == "M"

    @cached_property
    def as_read(self) -> Strings:
        """Every cell as text."""
        series = self._series
        if series.dtype.kind in "iu" or pd.api.types.infer_dtype(series) == "string":
            return pa.array(series, from_pandas=True).cast(pa.large_string()).fill_null("")
        if series.dtype == np.float64 and (series.dropna().abs() < 2**53).all() and not (series % 1).any():
            return pa.array(series, from_pandas=True).cast(pa.int64()).cast(pa.large_string()).fill_null("")
        if series.dtype == np.float32:  # Its shortest spelling: 0.1, not 0.100000001490116.
            series = series.astype(str).astype(float)
        cells = zip(series.tolist(), series.isna().tolist(), strict=True)
        return pa.array(["" if absent else _text(cell) for cell, absent in cells], pa.large_string())

    @cached_property
    def _strings(self) -> Strings:
        cells = self.as_read
        if pc.any(pc.starts_with(cells, "'")).as_py():  # What keeps a spreadsheet from running a cell.
            cells = pc.replace_substring_regex(cells, f"^'('*{FORMULA})", r"\1")
        return pc.if_else(matches(folded(cells), self._unknown), "", cells) if self._unknown else cells

    def shown(self, row: int) -> str:
        text = _text(self._series.iloc[row]).strip()
        return repr(text if len(text) <= 60 else text[:60] + "…")

    def numbers(self) -> Floats:
        conventions = self.conventions
        if self._numeric:
            plain = isinstance(self._series.dtype, np.dtype)
            values = self._series.to_numpy(np.float64) if plain else self._series.to_numpy(np.float64, na_value=np.nan)
            if self._unknown:
                values = np.where(among(self._strings, [""]), np.nan, values)
        elif self._series.dtype == object:  # Cells that are numbers already have no say in how the rest is read.
            cells = self._series.to_numpy()
            native = np.array([isinstance(cell, Number) for cell in cells], bool) & ~among(self._strings, [""])
            rest = pc.if_else(native, "", self._strings)
            values = parse_numbers(rest, conventions.decimal, conventions.decimal_hint, self._money).copy()
            values[native] = cells[native]
        else:
            values = parse_numbers(self._strings, conventions.decimal, conventions.decimal_hint, self._money)
        if (endless := np.isinf(values)).any():
            raise CellError(int(endless.argmax()), NO_NUMBER)
        return values

    def dates(self) -> Times:
        if self._dated and not self._unknown:
            return pd.to_datetime(self._series, utc=True).dt.tz_localize(None).to_numpy("datetime64[s]")
        return dates.parse_dates(self._strings, self.conventions.day_first, self.conventions.order_hint)

    def texts(self) -> list[str]:
        cells = pc.utf8_trim_whitespace(self._strings)
        return ["" if len(text) < 8 and text.lower() in MISSING else text for text in cells.to_pylist()]

    def _by_value(self, different: Strings) -> "Column":
        """The column as numbers or dates, if it spells them in some way of its own."""
        sample = pc.utf8_trim_whitespace(spread(different))
        if (matches(sample, r".{0,30}\d.{0,30}") & ~matches(sample, r"-?\d+")).mean() > 0.3:
            with suppress(CellError):
                if (kind := self.kind()) == "date":
                    return Column(pd.Series(self.dates()))
                if kind == "number" and not matches(sample, r"(?i)\d+[a-z]").any():  # 10B may be a code.
                    return Column(pd.Series(self.numbers()))
        return self

    def categories(self) -> NDArray[np.object_]:
        places: NDArray[np.integer]
        if self._numeric or self._dated:
            places, values = pd.factorize(self._series, use_na_sentinel=False)
            different = Column(pd.Series(values), unknown=self._unknown)._strings
        else:
            different, places = distinct(self._strings)
            if len(different) and (column := self._by_value(different)) is not self:
                return column.categories()
        # Ids come in millions, and most need only their letter case changed.
        labels = pc.ascii_lower(different).to_numpy(zero_copy_only=False)
        hard = ~matches(different, _SIMPLE_LABEL)
        labels[hard] = [label(text) for text in different.filter(hard).to_pylist()]
        for spelling, meaning in self._same.items():
            labels[labels == spelling] = meaning
        return np.asarray(labels[places])

    def currencies(self) -> list[str]:
        if self._numeric or self._dated:
            return []
        signed = self._strings.filter(pc.match_substring_regex(self._strings, r"[^\d.,\- ]"))
        return list(Numerals(distinct(signed)[0]).currencies())

    def sample(self) -> Strings:
        """Cells that are written as text, for what they tell of the file's conventions."""
        if self._numeric or self._dated:
            return pa.array([], pa.large_string())
        cells = self._series.iloc[:SAMPLE].tolist()
        return pa.array([cell for cell in cells if isinstance(cell, str) and cell.strip()], pa.large_string())

    def kind(self) -> Kind:
        """A few stray cells leave a column of numbers what it is, so that using it names them."""
        if self._numeric or self._dated:
            native: Kind = "date" if self._dated else "category" if self._series.dtype.kind == "b" else "number"
            return "empty" if self._series.isna().all() else native
        filled = self._strings.filter(pc.not_equal(pc.utf8_trim_whitespace(self._strings), ""))
        different, places = distinct(spread(filled))
        counts = np.bincount(places, minlength=len(different))
        short = pc.utf8_slice_codeunits(different, 0, 80)
        numerals = Numerals(short, self._money)
        known = ~numerals.unknown
        if not known.any():
            rest = filled.filter(~among(folded(filled), folded(different).to_pylist()))
            if len(rest):
                return Column(pd.Series(rest, dtype="str"), money=self._money).kind()
            return "empty" if among(folded(different), MISSING).all() else "category"
        share = counts * known / counts[known].sum()
        if share[numerals.valid].sum() >= _MOSTLY:
            letters = known & ~numerals.valid & matches(folded(short), "[a-z0-9+<>]{1,3}")
            return "category" if numerals.code.any() or letters.any() else "number"
        dated = np.array([any(dates.readings(text)) for text in folded(short).to_pylist()], bool)
        if share[dated & ~numerals.valid].sum() >= _MOSTLY:
            return "date"
        words = share @ pc.count_substring_regex(different, r"\S+").to_numpy()
        varied = known.sum() > 0.3 * counts[known].sum()
        long = mask(pc.greater(pc.utf8_length(pc.utf8_trim_whitespace(different)), 100))
        return "text" if words >= 5 or (words >= 2.5 and varied) or share[long].sum() > 0.1 else "category"
