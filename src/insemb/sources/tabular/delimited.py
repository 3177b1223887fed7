"""CSV and its kin. Arrow reads a sound file; any other goes row by row."""

import csv
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from insemb.errors import InsembError
from insemb.sources.files import as_utf8, unpacked_blocks
from insemb.sources.tables import SEPARATORS, likeliest_separator, stated_separator
from insemb.sources.tabular.margins import TOP_ROWS, find_header, is_labels
from insemb.sources.tabular.ragged import recover

MAX_BYTES = 16 << 30
MAX_COLUMNS = 20_000
_TOP_BYTES = 1 << 20
_BLOCK_BYTES = 16 << 20
_NO_SEPARATOR = "\x1f"
_LINE_END = re.compile(rb"\r\n?|\n")


class Grid(NamedTuple):
    """The rows below a header, empty ones included."""

    names: list[str]
    frame: pd.DataFrame
    lines: Callable[[], NDArray[np.int64]]
    titles: int
    notes: list[str]
    separator: str | None = None


def listing(lines: Any) -> str:
    """Line numbers for a note."""
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


def _content(path: Path, encoding: str) -> bytearray:
    content = bytearray()
    for block in as_utf8(unpacked_blocks(path), path, encoding):
        content += block
        if len(content) > MAX_BYTES:
            raise InsembError(f"{path} holds over {MAX_BYTES >> 30} GB of text. Keep only the columns that you need.")
    if not content.endswith(b"\n"):
        content += b"\n"
    return content


def _top_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):  # A cell too long for a header.
        for row in islice(reader, TOP_ROWS + next(place for place, line in enumerate(lines) if line.strip())):
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _separator(lines: list[str]) -> str:
    first = next(place for place, line in enumerate(lines) if line.strip())
    unquoted = re.sub(r'"[^"]*"', "", lines[first])
    in_first = max(SEPARATORS, key=unquoted.count)
    separator = likeliest_separator(lines)
    if separator is None or (separator not in unquoted and unquoted.count(in_first) > 5):
        return in_first if in_first in unquoted else _NO_SEPARATOR
    if separator in unquoted or not "".join(lines[first + 1 : first + 2]).strip():
        return separator
    # Either a title stands right above the header, or this is one column whose cells hold the separator.
    header = next((line for line in lines[first:] if separator in line), "")
    prose = separator == "," and header.count(", ") == header.count(",")
    titled = is_labels(header.split(separator)) and (not prose or not is_labels(lines[-2].split(separator)))
    return separator if titled else in_first if in_first in unquoted else _NO_SEPARATOR


def _quotes_pair_up(body: memoryview, separator: str) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled. Arrow would take any other in silence."""
    data, bounds, seen = np.frombuffer(body, np.uint8), np.zeros(256, bool), 0
    bounds[list(f'{separator}\r\n"'.encode())] = True
    for start in range(0, len(data), _BLOCK_BYTES):
        quotes = start + np.flatnonzero(data[start : start + _BLOCK_BYTES] == ord('"'))
        # Before the first byte stands the last, which is a line feed.
        if not (bounds[data[quotes[seen % 2 :: 2] - 1]].all() and bounds[data[quotes[1 - seen % 2 :: 2] + 1]].all()):
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _read_sound(body: memoryview, separator: str, width: int, quoted: bool) -> pd.DataFrame:
    names = list(map(str, range(width)))
    table = arrow_csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)),
        arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    frame: pd.DataFrame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow", np.nan))
    return frame


def _count_lines(frame: pd.DataFrame, first: int, quoted: bool) -> NDArray[np.int64]:
    heights = np.ones(len(frame), np.int64)
    for _, column in frame.items() if quoted else ():
        heights += pc.count_substring_regex(pa.array(column), r"\r\n?|\n").to_numpy()
    return first + np.cumsum(heights) - heights


def read_delimited(path: Path, encoding: str) -> Grid:
    content = _content(path, encoding)
    lines = [line.decode(errors="replace") for line in content[:_TOP_BYTES].splitlines()[: 10 * TOP_ROWS]]
    if stated := stated_separator(lines[0]):
        lines[0] = ""
    if not any(line.strip(SEPARATORS + ' "') for line in lines) or not "".join(lines).strip():
        raise InsembError(f"{path} is empty. Check that it was saved or downloaded completely.")
    separator = stated if stated and stated.isascii() and stated not in '" ' else _separator(lines)
    rows, ends = _top_rows(lines, separator)
    if not any(cell.strip() for row in rows for cell in row) or max(map(len, rows)) > MAX_COLUMNS:
        raise InsembError(f"{path} does not start as a table of up to {MAX_COLUMNS:,} columns. Save it as CSV.")
    header = find_header(rows)
    names, first = rows[header], ends[header] + 1
    titles = sum(any(map(str.strip, row)) for row in rows[:header])
    start = next(islice(_LINE_END.finditer(content), ends[header] - 1, None)).end()
    body, quoted = memoryview(content)[start:], content.find(b'"', start) >= 0
    if not quoted or _quotes_pair_up(body, separator):
        with suppress(pa.ArrowInvalid):
            frame = _read_sound(body, separator, len(names), quoted)
            return Grid(names, frame, partial(_count_lines, frame, first, quoted), titles, [], separator)
    text = str(body, "utf-8").replace("\r\n", "\n").replace("\r", "\n")
    records = recover(text, separator, len(names), first, str(path))
    frame = pd.DataFrame([record.cells for record in records], columns=range(len(names)), dtype="str")
    mended = [record.line for record in records if record.mended]
    notes = [f"recovered {listing(mended)}, with stray quotes or the wrong number of cells"] if mended else []
    numbers = np.array([record.line for record in records], np.int64)
    return Grid(names, frame, lambda: numbers, titles, notes, separator)
