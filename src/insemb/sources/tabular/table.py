"""A table from one file or several, whose columns are read as what they are needed for."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insemb.errors import InsembError
from insemb.sources.files import list_files
from insemb.sources.tabular.cells import Floats, Mask, Times, key
from insemb.sources.tabular.column import Column, Kind
from insemb.sources.tabular.derived import derive, overlapping
from insemb.sources.tabular.layouts import Format, Layout
from insemb.sources.tabular.part import Names, Part
from insemb.sources.tabular.reading import frame_part, read_part
from insemb.sources.tabular.writing import write_parts
from insemb.storage import PathLike

Result = TypeVar("Result")
_DECIMALS = {None: None, ".": ".", "point": ".", ",": ",", "comma": ","}
_KINDS: tuple[Kind, ...] = ("text", "category", "date", "number", "empty")
_LISTED = 40


def _joined(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


class Table:
    """Made by `read_table`. Each file keeps its own way of writing numbers and dates."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts, self._derived = parts, [derive(part) for part in parts]
        self._starts = [0, *accumulate(map(len, parts))]
        others = len(parts) - 1
        self.name = parts[0].name + (f" and {others} more file{'s' * (others > 1)}" if others else "")
        self.columns: list[str] = []
        for part in parts:
            known = Names(self.columns)
            self.columns += [name for name in part.frame.columns if name not in known]
        own = Names(self.columns)
        supplied = dict.fromkeys(name for each in self._derived if each for name in each.names if name not in own)
        self._all = [*self.columns, *supplied]
        self._names = Names(self._all)
        self.notes = [f"{part.name}: {note}." for part in parts for note in part.notes]
        for part in parts if others and not self._format else ():
            if absent := [name for name in self.columns if name not in part.names]:
                self.notes.append(f"{part.name}: its rows have no {', '.join(absent)}.")

    def __len__(self) -> int:
        return self._starts[-1]

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self):,} rows, {len(self.columns)} columns>"

    @cached_property
    def _format(self) -> Format | None:
        formats = {part.format for part in self._parts} - {None}
        return formats.pop() if len(formats) == 1 else None

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every row in order, as read."""
        frames = [
            pd.DataFrame({name: part.frame[found[0]] for name in self.columns if (found := part.names.like(name))})
            for part in (self._parts if len(self._parts) > 1 else [])
        ]
        return pd.concat(frames, ignore_index=True)[self.columns] if frames else self._parts[0].frame

    def _like(self, name: str) -> list[str]:
        aliases = self._format.aliases(name) if self._format else []
        return next((found for each in (name, *aliases) if (found := self._names.like(each))), [])

    def has(self, name: str) -> bool:
        return bool(self._like(name))

    def find(self, name: str) -> str:
        """The real name of a column, or of a derived one, given in any letter case and spacing."""
        found = self._like(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise InsembError(f"{self.name} has the columns {' and '.join(found)}. Spell {name!r} as one of them.")
        by_key = {key(each): each for each in self._all}
        near = [*get_close_matches(key(name), by_key), *(each for each in by_key if key(name) in each)]
        listed = ", ".join(each[:40] for each in self._all[:_LISTED]) + ", …" * (len(self._all) > _LISTED)
        guesses = ", ".join(by_key[each] for each in list(dict.fromkeys(near))[:5])
        remedy = f"Did you mean: {guesses}?" if near else f"Its columns are: {listed}."
        raise InsembError(f"{self.name} has no column {name!r}. {remedy}")

    def _read(self, name: str, how: Callable[[Column], Result]) -> list[Result]:
        name = self.find(name)
        columns = [each.column(name) if each else None for each in self._derived]
        if name == "event" and any(columns) and self._format and self._format.code == "sheldus":
            columns = [made and overlaps for made, overlaps in zip(columns, self._overlaps, strict=True)]
        return [part.read(name, how, made) for part, made in zip(self._parts, columns, strict=True)]

    @cached_property
    def _overlaps(self) -> list[Column]:
        """SHELDUS's events, which may reach from one file into the next."""
        perils = self.categories("peril") if self.has("peril") else np.full(len(self), "", object)
        events = overlapping(perils, self.dates("start"), self.dates("end" if self.has("end") else "start"))
        return [Column(pd.Series(piece, dtype="str")) for piece in np.split(events, self._starts[1:-1])]

    def kind(self, column: str) -> Kind:
        """What most of the cells are. Codes with zeros in front are categories."""
        name = self.find(column)
        try:
            kinds = self._read(name, Column.kind)
        except InsembError:  # A derived column with a bad cell behind it. Using it names the cell.
            return "date" if name in ("start", "end") else "category" if name == "event" else "number"
        return min(kinds, key=_KINDS.index)

    def numbers(self, column: str) -> Floats:
        """NaN where unknown. The result may share memory with the table, and is then read-only."""
        if len(self._parts) > 1:
            self.currency(column)
        return _joined(self._read(column, Column.numbers))

    def dates(self, column: str) -> Times:
        """In seconds, NaT where unknown. A time with a zone becomes UTC."""
        return _joined(self._read(column, Column.dates))

    def texts(self, column: str) -> list[str]:
        return [text for texts in self._read(column, Column.texts) for text in texts]

    def categories(self, column: str) -> NDArray[np.object_]:
        """Labels that are the same in every file format, and empty where unknown."""
        return _joined(self._read(column, Column.categories))

    def currency(self, column: str) -> str | None:
        """The ISO code of the currency that the cells show."""
        firsts = {
            codes[0]: part.name
            for part, codes in zip(self._parts, self._read(column, Column.currencies), strict=False)
            if codes
        }
        if len(firsts) > 1:
            stated = " and ".join(f"{code} in {name}" for code, name in firsts.items())
            raise InsembError(f"{self.find(column)} is in {stated}. Convert the amounts to one currency.")
        return next((code for code in firsts if code != "XXX"), None)

    def _locate(self, row: int) -> tuple[Part, int]:
        place = bisect_right(self._starts, row) - 1
        return self._parts[place], int(row) - self._starts[place]

    def where(self, row: int) -> str:
        """The file and line of a row, for a message. `row` counts from 0."""
        part, row = self._locate(row)
        return part.where(row)

    def folder(self, row: int) -> Path:
        """The folder from which a relative path in this row starts."""
        return self._locate(row)[0].folder

    def paths(self, column: str) -> list[Path | None]:
        """The file that each row names, from its own file's folder."""
        names = enumerate(self.texts(column))
        return [self.folder(row) / name.replace("\\", "/") if name else None for row, name in names]

    @cached_property
    def repeated(self) -> Mask:
        """The rows that report an earlier row's record again, as overlapping exports do."""
        name = self._format and self._format.entry.get("id")
        if not name or not self.has(name):
            return np.zeros(len(self), bool)
        ids = pd.Series(self.categories(name))
        return (ids.duplicated() & (ids != "")).to_numpy()

    @cached_property
    def layout(self) -> Layout | None:
        if not self._format:
            return None
        entry = self._format.entry

        def present(*names: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(found[0] for name in names if (found := self._like(name))))

        roles = {"group": "event", "time": "start", "peril": "peril", "region": "region", "place": "place"}
        return Layout(
            entry["name"],
            present(*entry.get("text", ())),
            present(*entry["features"], *entry["categories"]),
            present(*entry["categories"]),
            tuple(filter(self._format.is_outcome, self._all)),
            currency=entry["currency"],
            **{role: next(iter(present(name)), None) for role, name in roles.items()},
        )

    def write(self, path: PathLike, extra: pd.DataFrame | None = None) -> None:
        """Write every row with the `extra` columns, as .xlsx or .parquet by the name, and otherwise as CSV."""
        extra = pd.DataFrame(index=range(len(self))) if extra is None else extra
        if len(extra) != len(self):
            raise ValueError(f"{len(extra)} extra rows for a table of {len(self)}")
        write_parts(Path(path), self._parts, self.columns, extra)


Data: TypeAlias = PathLike | Iterable[PathLike] | pd.DataFrame | Table


def read_table(
    data: Data, *, encoding: str = "utf-8", decimal: str | None = None, day_first: bool | None = None
) -> Table:
    """Read CSV, workbooks or Parquet files as one table, or wrap a DataFrame.

    `decimal` ("point" or "comma") and `day_first` settle 1.234 and 01/02/2024 where a file does not.
    """
    if isinstance(data, Table):
        return data
    if decimal not in _DECIMALS:
        raise InsembError(f"{decimal!r} is no decimal mark. Give point or comma.")
    if isinstance(data, pd.DataFrame):
        parts = [frame_part(data)]
    else:
        parts = [read_part(path, encoding) for path in list_files(data)]
        if not any(map(len, parts)):
            raise InsembError(f"{parts[0].name} has a header and no rows. Check that it was exported completely.")
    for part in parts:
        part.decimal, part.day_first = _DECIMALS[decimal], day_first
    return Table(parts)
