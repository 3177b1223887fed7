"""A file of any format as named columns, without the rows that are no data."""

import datetime
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from insemb.errors import InsembError
from insemb.sources.files import reading
from insemb.sources.tables import SPREADSHEETS, cell_text, read_sheets
from insemb.sources.tabular.cells import mask
from insemb.sources.tabular.column import Column
from insemb.sources.tabular.delimited import Grid, listing, read_delimited
from insemb.sources.tabular.margins import TOP_ROWS, find_header, find_margins
from insemb.sources.tabular.part import Part

PARQUET = (".parquet", ".pq")
_COVER = 0.1  # A sheet this much smaller than the largest is a cover or a summary.


def unique_names(names: list[str], taken: tuple[str, ...] = ()) -> list[str]:
    """A name that occurs again gets a number, and an empty one that of its place."""
    used, counts, result = {*names, *taken}, Counter(taken), []
    for place, name in enumerate(names, 1):
        new = name = name or f"column {place}"
        counts[name] += 1
        while counts[name] > 1 and (new := f"{name} ({counts[name]})") in used:
            counts[name] += 1
        used.add(new)
        result.append(new)
    return result


def _typed(cells: tuple[Any, ...]) -> "pd.Series[Any]":
    """A column of a sheet, in the one type that its cells have."""
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds <= {str}:
        return pd.Series(cells, dtype="str")
    present = [None if cell == "" else cell for cell in cells]
    if kinds <= {int, float}:
        return pd.Series(present, dtype=float)
    return pd.Series(present, dtype="datetime64[us]" if kinds <= {datetime.date, datetime.datetime} else object)


def _read_workbook(path: Path) -> Grid:
    sheets = dict(read_sheets(path))
    sizes = {name: len(rows) * len(rows[0]) for name, rows in sheets.items()}
    chosen = next((name for name, size in sizes.items() if size > _COVER * max(sizes.values())), "")
    rows = sheets.pop(chosen, [])
    first = next((place for place, row in enumerate(rows) if any(cell_text(cell).strip() for cell in row)), None)
    if first is None:
        raise InsembError(f"{path} is empty. Check that it was saved or downloaded completely.")
    top = [list(map(cell_text, row)) for row in rows[: first + TOP_ROWS]]
    header = find_header(top)
    columns = list(zip(*rows[header + 1 :], strict=True)) or [()] * len(top[header])
    frame = pd.DataFrame(dict(enumerate(map(_typed, columns))))
    notes = [f"read only the sheet {chosen!r}, not {', '.join(map(repr, sheets))}"] if sheets else []
    titles = sum(any(map(str.strip, row)) for row in top[:header])
    return Grid(top[header], frame, lambda: np.arange(header + 2, header + 2 + len(frame)), titles, notes)


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    def exact(kind: Any) -> pd.ArrowDtype | None:  # NumPy would round long numbers where some are missing.
        return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None

    with reading(path), path.open("rb") as file:
        try:
            table = parquet.ParquetFile(file).read()
        except pa.ArrowException as error:
            raise InsembError(f"{path} cannot be opened as Parquet ({error}). Save or copy it again.") from error
    kept = [place for place, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    table = table.select(kept)
    for place, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            table = table.set_column(place, field.name, table[place].cast(pa.string()).cast(pa.float64()))
    frame: pd.DataFrame = table.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=exact)
    return frame


def _blank(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind in "fM":
        return column.isna().to_numpy()
    cells = Column(column).as_read
    return mask(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)))


def _trim(path: Path, grid: Grid) -> Part:
    frame, notes = grid.frame, list(grid.notes)
    names = [" ".join(name.split()) for name in grid.names]
    used = [place for place, name in enumerate(names) if name or not _blank(frame.iloc[:, place]).all()]
    names = [names[place] for place in used]
    frame = frame.iloc[:, used].set_axis(unique_names(names), axis=1)
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        notes.append(f"numbered the later columns that are also named {', '.join(twice)}")
    if grid.titles:
        notes.append(f"skipped {grid.titles} row{'s' * (grid.titles > 1)} above the header")
    empty = np.flatnonzero(_blank(frame.iloc[:, 0]))
    for place in range(1, frame.shape[1]):
        empty = empty[_blank(frame.iloc[empty, place])] if len(empty) else empty
    kept = np.delete(np.arange(len(frame)), empty)
    if len(kept) and len(inner := empty[empty < kept[-1]]):
        notes.append(f"skipped empty {listing(grid.lines()[inner])}")
    if len(empty):
        frame = frame.iloc[kept] if len(kept) and kept[-1] >= len(kept) else frame.iloc[: len(kept)]
    if margins := find_margins(frame, kept):
        lines = grid.lines()
        notes += [f"skipped line {lines[kept[row]]}, {what}" for row, what in sorted(margins.items())]
        body = slice(int(0 in margins), min(margins.keys() - {0}, default=len(frame)))
        frame, kept = frame.iloc[body], kept[body]
    rows = slice(None) if len(kept) == len(grid.frame) else kept
    frame = frame.reset_index(drop=True)
    return Part(str(path), frame, path.parent, lambda: grid.lines()[rows], notes, grid.separator)


def frame_part(frame: pd.DataFrame, name: str = "the table", folder: Path = Path()) -> Part:
    names = unique_names([str(column) for column in frame.columns])
    return Part(name, frame if names == list(frame.columns) else frame.set_axis(names, axis=1), folder)


def read_part(path: Path, encoding: str) -> Part:
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        return frame_part(_read_parquet(path), str(path), path.parent)
    return _trim(path, _read_workbook(path) if suffix in SPREADSHEETS else read_delimited(path, encoding))
