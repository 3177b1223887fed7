"""What surrounds the rows of a table: titles and the header above, totals and footnotes below."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insemb.sources.tabular import dates
from insemb.sources.tabular.cells import SPELLINGS, UNKNOWN, CellError, Mask, strings
from insemb.sources.tabular.column import Column, Conventions
from insemb.sources.tabular.numbers import CURRENCIES, Numerals

TOP_ROWS = 100
_FOOT_ROWS = 10
_TOTAL = re.compile(rf"(?:{'|'.join(SPELLINGS['totals'])})\b(.*)")
_FOOTNOTE = re.compile(r"```|\*|©|(?:sources?|notes?|quelle|bron) ?:|(?:generated|exported|printed) |\(?\d+ rows?\b")
_UNITS = {*SPELLINGS["units"], *CURRENCIES}


def are_values(cells: Sequence[str]) -> Mask:
    """Which cells are numbers or dates."""
    dated = [any(dates.readings(cell.strip().lower())) for cell in cells]
    return np.asarray(Numerals(strings(cell[:80] for cell in cells)).valid | np.array(dated, bool))


def _filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def is_labels(row: Sequence[str]) -> bool:
    cells = _filled(row)
    return bool(cells) and not are_values(cells).any() and not any(cell.lower() in UNKNOWN for cell in cells)


def _is_units(row: Sequence[str]) -> bool:
    cells = [cell.strip().lower() for cell in row if cell.strip()]
    return bool(cells) and all(re.fullmatch(r"\[\D*\]|\(\D*\)|-+|in \S{1,4}", cell) or cell in _UNITS for cell in cells)


def _single_header(lines: list[str]) -> int:
    """Above one column, a title shows only by the empty line after it, and by being wordier than the name."""
    filled = [place for place, line in enumerate(lines) if line]
    first, *later = [place for place in filled if not lines[place].startswith(("# ", "```"))] or filled
    titled = len(later) > 1 and later[0] > first + 1 and later[1] == later[0] + 1
    if titled and len(lines[later[0]].split()) < len(lines[first].split()) and is_labels([lines[later[0]]]):
        return later[0]
    return first


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The place of the column names among the first rows, of which one at least holds something."""
    counts = [len(_filled(row)) for row in rows]
    used = [count for count in counts if count]
    width = max(used[len(used) // 2 :])
    width = (
        min(width, Counter(len(row) for row in rows if _filled(row)).most_common(1)[0][0]) if len(used) > 9 else width
    )

    if width == 1:
        return _single_header([" ".join(_filled(row)) for row in rows])

    def lacks_only_first(place: int) -> bool:  # As pandas and R write a table with its row names.
        return counts[place] == len(rows[place]) - 1 > 0 and not rows[place][0].strip()

    wide = (place for place, count in enumerate(counts) if 2 * count > width or lacks_only_first(place))
    header = next(wide)
    for place in range(header + 1, min(len(rows) - 1, header + 20)):
        names = len(set(_filled(rows[place])))
        below_groups = place == header + 1 and names > len(set(_filled(rows[header]))) and not lacks_only_first(header)
        below_details = not counts[place - 1] and names >= max(counts[:place])
        if (below_groups or below_details) and is_labels(rows[place]) and are_values(rows[place + 1]).any():
            return header if _is_units(rows[place]) else place
    return header


def _as_text(cells: "pd.Series[Any]") -> list[str]:
    return [cell.strip() for cell in Column(cells).as_read.to_pylist()]


def _has_gap(frame: pd.DataFrame, row: list[str]) -> bool:
    """Whether the last row leaves a column empty that the rows before it all fill."""
    return any(not cell and all(_as_text(frame.iloc[-50:-1, place])) for place, cell in enumerate(row))


def _row(frame: pd.DataFrame, place: int) -> list[str]:
    return _as_text(frame.iloc[place].astype(object))


def _adds_up(column: "pd.Series[Any]") -> bool:
    try:
        values = Column(column, Conventions(decimal_hint=lambda mark: ".")).numbers()
    except CellError:
        return False
    parts = values[:-1]
    return bool(np.count_nonzero(parts > 0) > 1 and np.isclose(np.nansum(parts), values[-1], rtol=1e-4, atol=0.011))


def _is_total(frame: pd.DataFrame, row: list[str]) -> bool:
    """Whether the last row sums up the others. "Total" may also be a kind of loss."""
    filled = [place for place, cell in enumerate(row) if cell.lower() not in UNKNOWN]
    values = [place for place, value in zip(filled, are_values([row[each] for each in filled]), strict=True) if value]
    words = [place for place in filled if place not in values]
    if len(words) > 1 or not values:
        return False
    if words:
        if not (total := _TOTAL.match(row[words[0]].lower())):
            return False
        alone = row[words[0]] not in _as_text(frame.iloc[-100_000:-1, words[0]])
        if not total[1].strip(" :") and alone and (words[0] == 0 or _has_gap(frame, row)):
            return True
    elif not _has_gap(frame, row):
        return False
    sums = [_adds_up(frame.iloc[:, place]) for place in values]
    return any(sums) if len(frame) > 4 else all(sums) and (bool(words) or len(frame) > 3)


def _is_footnote(frame: pd.DataFrame, row: list[str], after_gap: bool) -> bool:
    if not row[0] or any(row[1:]):
        return False
    if len(row) == 1 or are_values(row[:1])[0]:
        return row[0] == "```"
    numbered = Column(frame.iloc[:-1, 0].iloc[:TOP_ROWS]).kind() in ("number", "date")
    return numbered or (bool(_FOOTNOTE.match(row[0].lower()) or (after_gap and len(row) > 2)) and _has_gap(frame, row))


def find_margins(frame: pd.DataFrame, places: NDArray[np.intp]) -> dict[int, str]:
    """The first and last rows that are no data, and what they are. `places` jumps where empty rows were."""
    found: dict[int, str] = {}
    if len(frame) > 1 and _is_units(first := _row(frame, 0)):
        under = are_values(_row(frame, 1))
        if any(cell and value for cell, value in zip(first, under, strict=True)):
            found[0] = "a row of units"
    start = len(found)
    for end in range(len(frame), max(start + 1, len(frame) - _FOOT_ROWS), -1):
        body, row = frame.iloc[start:end], _row(frame, end - 1)
        if _is_total(body, row):
            found[end - 1] = "a row of totals"
        elif _is_footnote(body, row, places[end - 1] - places[end - 2] > 1):
            found[end - 1] = "a footnote"
        else:
            break
    return found
