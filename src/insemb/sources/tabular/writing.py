"""A table's rows written again, with more columns."""

import codecs
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from insemb.errors import InsembError
from insemb.sources.tables import SPREADSHEETS, write_table
from insemb.sources.tabular.cells import CellError, key, spread, strings
from insemb.sources.tabular.column import FORMULA, Column
from insemb.sources.tabular.numbers import Numerals
from insemb.sources.tabular.part import Part
from insemb.sources.tabular.reading import PARQUET, unique_names
from insemb.storage import atomic_file

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767
# Text that a spreadsheet would run, as opposed to a signed amount or a dash.
_HARMLESS = r"^[+\-][$€£ ]?[\d.,' ]*([eE][+\-]?\d+|[kKmMbB%]| ?[$€£])?$"


def _native(series: "pd.Series[Any]") -> Any:
    with suppress(pa.ArrowException):
        if series.dtype.kind in "biufM":
            return pa.array(series, from_pandas=True)
    return Column(series).as_read


def _values(part: Part, name: str, typed: bool) -> Any:
    """A column as it was read. Numbers become numbers in a format with types, or if commas mark their decimals."""
    if not (found := part.names.like(name)):
        return pa.nulls(len(part))
    column, cells = part.own(found[0]), _native(part.frame[found[0]])
    if pa.types.is_large_string(cells.type):
        local = part.separator != "," or part.decimal == ","
        if (typed or local) and column.kind() == "number" and not column.currencies():
            with suppress(CellError):
                numbers = Column(part.frame[found[0]], column.conventions).numbers()
                if typed or Numerals(spread(cells)).marks != {"."}:
                    return pa.array(numbers, from_pandas=True)
    return cells


def _stack(pieces: list[Any]) -> Any:
    kinds = {piece.type for piece in pieces} - {pa.null()}
    kind = kinds.pop() if len(kinds) == 1 else pa.large_string()
    cast = [piece.cast(kind) for piece in pieces]
    return pa.chunked_array(chain.from_iterable(getattr(piece, "chunks", [piece]) for piece in cast), kind)


def _for_csv(cells: Any) -> Any:
    if pa.types.is_timestamp(cells.type):
        cells = Column(cells.to_pandas()).as_read
    if not pa.types.is_large_string(cells.type):
        return cells
    risky = pc.and_not(pc.match_substring_regex(cells, f"^{FORMULA}"), pc.match_substring_regex(cells, _HARMLESS))
    return pc.if_else(risky, pc.replace_substring_regex(cells, "^", "'", max_replacements=1), cells)


def _write_sheet(path: Path, table: Any) -> None:
    texts = (column for column in table.columns if pa.types.is_large_string(column.type))
    longest = max((pc.max(pc.utf8_length(column)).as_py() or 0 for column in texts), default=0)
    if table.num_rows > _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS or longest > _SHEET_CELL:
        raise InsembError(
            f"Cannot write {path}: a sheet holds {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{_SHEET_CELL:,} characters a cell. Write a .csv or .parquet file."
        )

    def cells(column: Any) -> list[object]:
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_finite(column), column, None)
        elif pa.types.is_timestamp(column.type):
            column = _for_csv(column)
        elif pa.types.is_integer(column.type) and (pc.max(column).as_py() or 0) >= 1e15:  # Excel would round it.
            column = column.cast(pa.string())
        return [None if cell == "" else cell for cell in column.to_pylist()]

    write_table(path, chain([table.column_names], zip(*map(cells, table.columns), strict=True)))


def write_parts(path: Path, parts: list[Part], names: list[str], extra: pd.DataFrame) -> None:
    suffix, added = path.suffix.lower(), [str(name) for name in extra.columns]
    if suffix in (*SPREADSHEETS, ".gz", ".bz2", ".xz", ".zip", ".json", ".tsv") and suffix != ".xlsx":
        raise InsembError(f"Cannot write {path}. Give a name that ends in .csv, .xlsx or .parquet.")
    typed = suffix in (".xlsx", *PARQUET)
    columns = [_stack([_values(part, name, typed) for part in parts]) for name in names]
    columns += [_stack([_native(column)]) for _, column in extra.items()]
    taken = set(map(key, added))
    header = [*unique_names([f"{name}_input" if key(name) in taken else name for name in names], tuple(added)), *added]
    if suffix == ".xlsx":
        _write_sheet(path, pa.table(columns, header))
        return
    from pyarrow import csv, parquet

    with atomic_file(path) as file:
        if typed:
            parquet.write_table(pa.table(columns, header), file)
        else:
            # Arrow would put quotes around every name, and some readers miss a quote after a byte order mark.
            shown = _for_csv(strings(header)).to_pylist()
            file.write(codecs.BOM_UTF8 + pd.DataFrame(columns=shown).to_csv(index=False, lineterminator="\n").encode())
            csv.write_csv(pa.table(list(map(_for_csv, columns)), header), file, csv.WriteOptions(include_header=False))
