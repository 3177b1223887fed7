"""Delimited text with stray quotes, or rows of the wrong length. Such a row is recovered or named."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from insemb.errors import InsembError
from insemb.sources.tabular.cells import SAMPLE, UNKNOWN
from insemb.sources.tabular.margins import are_values

_LONGEST_CELL = 1 << 18  # How far to look for the end of a cell with stray quotes.
_MOST_SURPLUS = 100


class Record(NamedTuple):
    line: int
    cells: list[str]
    mended: bool = False


class _Splitter:
    def __init__(self, text: str, separator: str, width: int) -> None:
        self._text, self._separator, self._width = text, separator, width
        mark = re.escape(separator)
        bare = rf'(?! *")([^{mark}\n]*+)'
        self._proper = re.compile(rf' *"((?:[^"]++|"")*+)" *(?={mark}|\n)|{bare}')
        # With quotes left single, a cell ends at a quote before a separator, if the next quote opens a cell.
        inside, next_opens = rf'((?:(?![{mark}\n]").)*?[{mark}\n]?)', rf'(?![^"]*+(?<![{mark}\n])")'
        self._loose, self._loose_last = (
            re.compile(rf'"{inside}"(?={end}){next_opens}|{bare}', re.DOTALL) for end in (mark, r"\n")
        )

    def _cells(self, at: int, loose: bool) -> tuple[list[str], int] | None:
        cells: list[str] = []
        while True:
            if loose:
                found = self._loose.match(self._text, at, at + _LONGEST_CELL)
                if len(cells) >= self._width - 1:
                    found = self._loose_last.match(self._text, at, at + _LONGEST_CELL) or found
            else:
                found = self._proper.match(self._text, at)
            if not found:
                return None
            cells.append(found[2] if found[1] is None else found[1] if loose else found[1].replace('""', '"'))
            at = found.end() + 1
            if self._text[at - 1] == "\n":
                return cells, at

    def _swallows_a_row(self, cells: list[str]) -> bool:
        later = (line for cell in cells for line in cell.split("\n")[1:])
        return any(line.count(self._separator) == self._width - 1 for line in later)

    def records(self, line: int) -> Iterator[Record]:
        text, at = self._text, 0
        while at < len(text):
            end, mended = text.index("\n", at) + 1, False
            cells = text[at : end - 1].split(self._separator)
            if text.find('"', at, end) >= 0:
                found = self._cells(at, loose=False)
                if not found or len(found[0]) != self._width:
                    loose = self._cells(at, loose=True)
                    fits = loose and (not found or len(loose[0]) == self._width)
                    if loose and fits and not self._swallows_a_row(loose[0]):
                        found, mended = loose, True
                if found:
                    cells, end = found
                else:
                    mended = True
            yield Record(line, cells, mended)
            line, at = line + text.count("\n", at, end), end


class _Shape:
    """Which columns hold numbers or dates, judging by the sound rows."""

    def __init__(self, rows: list[list[str]], width: int) -> None:
        self._width, self._known = width, dict[str, bool]()
        columns = [[row[place] for row in rows if row[place].strip().lower() not in UNKNOWN] for place in range(width)]
        self._valued = [bool(cells) and are_values(cells).mean() > 0.8 for cells in columns]
        self._worded = [bool(cells) and not valued for cells, valued in zip(columns, self._valued, strict=True)]

    def learn(self, cells: set[str]) -> None:
        listed = list(cells)
        self._known.update(zip(listed, are_values(listed).tolist(), strict=True))

    def fits(self, cells: list[str]) -> bool:
        pairs = zip(cells, self._valued, strict=False)
        return all(not valued or self._known.get(cell) or cell.strip().lower() in UNKNOWN for cell, valued in pairs)

    def shorten(self, cells: list[str], separator: str) -> list[str] | None:
        """The row with one cell put together again, if only one place explains the surplus."""
        surplus = len(cells) - self._width
        if not "".join(cells[self._width :]).strip() and self.fits(cells):
            return cells[: self._width]
        rows = []
        for place in range(self._width if surplus <= _MOST_SURPLUS else 0):
            pieces = cells[place : place + surplus + 1]
            # A piece next to a number may be part of that number: 1,234.
            torn = any(
                self._known[piece] and 0 <= beside < self._width and self._valued[beside]
                for piece, beside in ((pieces[0], place - 1), (pieces[-1], place + 1))
            )
            row = [*cells[:place], separator.join(pieces), *cells[place + surplus + 1 :]]
            if self._worded[place] and all(map(str.strip, pieces)) and self.fits(row):
                if torn and separator == ",":
                    return None
                rows.append((all(piece.startswith(" ") for piece in pieces[1:]), row))
        prose = [row for spaced, row in rows if spaced]
        return rows[0][1] if len(rows) == 1 else prose[0] if len(prose) == 1 else None


def recover(text: str, separator: str, width: int, first_line: int, name: str) -> list[Record]:
    """The rows of `text`, whose lines all end in a line feed, with `width` cells each."""
    records = list(_Splitter(text, separator, width).records(first_line))
    odd = [place for place, record in enumerate(records) if len(record.cells) != width]
    if not odd:
        return records
    sound = [record.cells for record in records if len(record.cells) == width]
    shape = _Shape(sound[:: 1 + len(sound) * 10 // SAMPLE], width)
    shape.learn({cell for place in odd for cell in records[place].cells})
    foot = len(records)
    while foot and not "".join(records[foot - 1].cells[1:]).strip():
        foot -= 1
    for place in odd:
        line, cells, _ = records[place]
        after = records[place + 1].cells if place + 1 < len(records) else []
        whole = [*cells[:-1], f"{cells[-1]}\n{after[0]}", *after[1:]] if after else []
        row: list[str] | None = None
        if not "".join(cells).strip() or (place >= foot and len(cells) < width):
            records[place] = Record(line, [cells[0], *[""] * (width - 1)], bool(cells[0].strip()))
            continue
        if len(cells) > width:
            row = shape.shorten(cells, separator)
        elif 1 < len(after) < len(whole) == width and shape.fits(whole):  # A line break in a cell without quotes.
            row, records[place + 1] = whole, Record(line, [""])
        elif shape.fits(cells):
            row = cells + [""] * (width - len(cells))
        if row is None:
            raise InsembError(
                f"{name}, line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, and the header has {width}. "
                f"Mend that row: a cell that holds {separator!r} or a line break needs double quotes around it."
            )
        records[place] = Record(line, row, True)
    return records
