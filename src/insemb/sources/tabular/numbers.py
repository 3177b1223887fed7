"""Numbers as people write them: 1.234,50 €, ($300), 2.5M, 12%."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from insemb.sources.tabular.cells import (
    SPELLINGS,
    UNKNOWN,
    CellError,
    Floats,
    Mask,
    Strings,
    among,
    distinct,
    folded,
    mask,
    matches,
    spread,
    strings,
)

CURRENCIES = {sign: code for code, signs in SPELLINGS["currencies"].items() for sign in (code.lower(), *signs)}
_SCALES: dict[str, int] = SPELLINGS["scales"]
_TRUTHS: dict[str, int] = SPELLINGS["truths"]
_SIGN, _SCALE = ("|".join(map(re.escape, sorted(words, key=len, reverse=True))) for words in (CURRENCIES, _SCALES))
_PARTS = (
    rf"^(?P<before>[(+\-−– ]*)(?P<lead>{_SIGN})?\.??(?P<inside>[(+\-−– ]*)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?|[.,]?\d[\d.,]*?)(?:e(?P<power>[+-]?\d{1,3}))?(?:[.,]-+)? ?"
    rf"(?:(?P<scale>{_SCALE})\.?)?(?P<close>\))? ?(?:(?P<trail>{_SIGN})\.?)?(?P<after>[)\-−])?$"
)
_DIGITS = {
    ".": r"(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?",
    ",": r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?",
}
_GAPS = strings(spell(word) for word in UNKNOWN for spell in (str.lower, str.upper, str.capitalize))
_OTHER = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}
NO_NUMBER = "which is no number. Correct it, or empty the cell if the value is unknown"

# Given the mark in a cell such as 1.234, the decimal mark that the rest of the file speaks for.
Hint = Callable[[str], str | None]


def _look_up(words: Strings, table: dict[str, int]) -> Floats:
    places = pc.index_in(words, strings(table)).fill_null(len(table))
    found: Floats = np.array([*table.values(), 0], float)[places.to_numpy()]
    return found


class Numerals:
    """Cells taken apart into sign, currency, digits and scale. `money` lets h and m scale a bare number."""

    def __init__(self, cells: Strings, money: bool = False) -> None:
        self._cells = cells = folded(cells)
        found = pc.extract_regex(cells, _PARTS)
        self._part = part = {field.name: pc.struct_field(found, field.name).fill_null("") for field in found.type}
        nothing = pa.scalar("", cells.type)
        signs = pc.binary_join_element_wise(part["before"], part["inside"], part["close"], part["after"], nothing)
        self._negative = matches(signs, r" *([\-−–] *|\( *\))")
        self._digits = pc.replace_substring_regex(part["digits"], "[ '’]", "")
        self._sign = pc.if_else(pc.equal(part["lead"], ""), part["trail"], part["lead"])
        self._priced = ~among(self._sign, [""])
        formed = ~among(self._digits, [""]) & (self._negative | matches(signs, r" *\+? *"))
        if not (money or self._priced.any() or among(part["scale"], ["k", "b", "bn"]).any()):
            formed &= ~mask(pc.match_substring_regex(cells, "h$"))  # Hours.
            formed &= ~among(part["scale"], ["m"]) | ~mask(pc.match_substring(cells, " "))  # Metres.
        self._fits = {mark: formed & matches(self._digits, pattern) for mark, pattern in _DIGITS.items()}
        self.unknown, self.truth = among(cells, UNKNOWN), among(cells, _TRUTHS)
        self.valid: Mask = self._fits["."] | self._fits[","]
        # Zeros in front, or more digits than a float holds.
        self.code = matches(cells, r"0\d+|\d{16,}")

    def _only(self, mark: str) -> Mask:
        return self._fits[mark] & ~self._fits[_OTHER[mark]]

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell can only be read with."""
        return {mark for mark in _DIGITS if self._only(mark).any()}

    def currencies(self) -> dict[str, int]:
        """Each currency, and the first cell in it."""
        first: dict[str, int] = {}
        for sign in pc.unique(self._sign).to_pylist():
            if sign:
                first.setdefault(CURRENCIES[sign], pc.index(self._sign, sign).as_py())
        return first

    def decimal(self, hint: Hint) -> str:
        if marks := self.marks:
            return max(sorted(marks), key=lambda mark: self._only(mark).sum())
        open_to_both = self.valid & ~matches(self._digits, r"\d*")
        if not open_to_both.any():
            return "."
        row = int(open_to_both.argmax())
        mark = self._digits[row].as_py()[-4]
        scaled = self._part["scale"][row].as_py() or self._part["power"][row].as_py()
        sign = CURRENCIES.get(self._sign[row].as_py())
        if sign and not scaled and (mark == "," or sign == "EUR"):  # Money has no third decimal.
            return _OTHER[mark]
        # Whoever writes 12.500 for twelve and a half writes 800.000, not 800.
        grouped = matches(self._digits, r"\d+\.\d\d0").any() and matches(self._digits, r"[1-9]\d{0,2}").any()
        if (hinted := hint(mark)) and not (grouped and hinted == mark):
            return hinted
        raise CellError(
            row,
            f"where the {_NAMES[mark]} may mark thousands or decimals. "
            "Give the decimal mark: --decimal point or --decimal comma",
        )

    def values(self, mark: str) -> Floats:
        usable = self._fits[mark]
        if (bad := ~(usable | self.unknown | self.truth)).any():
            row = int(bad.argmax())
            other = f"but the column is read with a decimal {_NAMES[mark]}. Write all its numbers in one way"
            raise CellError(row, other if self.valid[row] else NO_NUMBER)
        if len(currencies := self.currencies()) > 1:
            (first, _), (second, row), *_ = currencies.items()
            raise CellError(row, f"in {second}, after amounts in {first}. Convert the column to one currency")
        digits = pc.replace_substring(pc.replace_substring(self._digits, _OTHER[mark], ""), ",", ".")
        stated = pc.if_else(pc.equal(self._part["power"], ""), "0", self._part["power"]).cast(pa.float64())
        powers = pa.array((stated.to_numpy() + _look_up(self._part["scale"], _SCALES)).astype(int)).cast(digits.type)
        # Scaling the text, not the float, makes 4.1M exactly 4100000.
        exact = pc.binary_join_element_wise(digits, powers, pa.scalar("e", digits.type))
        values = pc.if_else(usable, exact, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(self.truth, _look_up(self._cells, _TRUTHS), np.where(self._negative, 0 - values, values))


def _plain(cells: Strings, mark: str) -> Floats:
    """Raises ArrowInvalid unless every cell is empty or has just digits and this decimal mark."""
    if pc.any(pc.or_(pc.starts_with(cells, " "), pc.ends_with(cells, " "))).as_py():
        cells = pc.ascii_trim_whitespace(cells)
    if pc.any(gaps := pc.is_in(cells, _GAPS)).as_py():
        cells = pc.if_else(gaps, None, cells)
    if mark == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "x"), ",", ".")
    return np.asarray(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))


def parse_numbers(cells: Strings, decimal: str | None, hint: Hint, money: bool = False) -> Floats:
    sample = spread(cells)
    # Without a sign of either mark, the comma's route takes whole numbers and refuses 1.234.
    mark = decimal or ("." if Numerals(distinct(sample)[0]).marks == {"."} else ",")
    if decimal or mark == "." or not pc.any(pc.match_substring(cells, ",")).as_py() or Numerals(sample).marks:
        with suppress(pa.ArrowInvalid):
            _plain(sample, mark)  # Arrow is slow to fail on many cells.
            return _plain(cells, mark)
    different, places = distinct(cells)
    numerals = Numerals(different, money)
    try:
        return numerals.values(decimal or numerals.decimal(hint))[places]
    except CellError as error:
        raise CellError(int((places == error.row).argmax()), error.problem) from None
