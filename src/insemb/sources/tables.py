"""Tables as people save them, and CSV that Excel opens."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from insemb.errors import InsembError
from insemb.sources.files import read_lines, reading
from insemb.storage import atomic_file

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = "\t;|,"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SAMPLE_LINES = 1000


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def _split(lines: list[str], separator: str) -> list[Row]:
    """The rows that hold anything. If quotes do not pair up, none of them reaches past its line."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    rows, start = [], 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error:
        single = (csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True) for line in lines)
        rows = [(number, next(each, [])) for number, each in enumerate(single, 1)]
    return _tidy((number, list(map(_unguard, cells))) for number, cells in rows)


def _tidy(rows: Iterable[tuple[int, Sequence[str]]]) -> list[Row]:
    stripped = (Row(number, [cell.strip() for cell in cells]) for number, cells in rows)
    return [row for row in stripped if any(row.cells)]


def stated_separator(line: str) -> str | None:
    """The separator that a first line such as `sep=;` tells Excel to use."""
    return first[4] if len(first := line.strip('" ')) == 5 and first.lower().startswith("sep=") else None


def likeliest_separator(lines: list[str], width: int = 2, separators: str = SEPARATORS) -> str | None:
    """The separator that gives the most rows one number of cells, of `width` or more."""

    def regularity(separator: str) -> float:
        sizes = [len(row.cells) for row in _split(lines[:_SAMPLE_LINES], separator)]
        wide = Counter(size for size in sizes if size >= width)
        return (max(wide.values()) + wide.total()) / len(sizes) if 2 * wide.total() >= len(sizes) > 0 else 0

    scores = {separator: regularity(separator) for separator in separators}
    # Cells may hold spaces, so a space separates only where nothing else does.
    best = max(scores, key=lambda separator: min(scores[separator], 1e-9) if separator == " " else scores[separator])
    return best if scores[best] else None


def split_rows(lines: list[str], width: int = 2, separators: str = SEPARATORS) -> list[Row]:
    if lines and (stated := stated_separator(lines[0])):
        return _split(["", *lines[1:]], stated)
    return _split(lines, likeliest_separator(lines, width, separators) or "\t")


def read_sheets(path: Path) -> Iterator[tuple[str, list[list[Any]]]]:
    """The name and the cells of each sheet that is visible and holds any."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with reading(path), path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            for sheet in (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible):
                if cells := book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                ):
                    yield sheet.name, cells
    except CalamineError as error:
        raise InsembError(f"{path} cannot be opened as a workbook ({error}). Save it again, as .xlsx.") from error


def cell_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def read_rows(path: Path, encoding: str = "utf-8", separators: str = SEPARATORS, errors: str = "strict") -> list[Row]:
    """The rows of a delimited text file, or of the first sheet of a workbook."""
    if path.suffix.lower() not in SPREADSHEETS:
        return split_rows(read_lines(path, encoding, errors), 2, separators)
    _, sheet = next(read_sheets(path), ("", []))
    return _tidy(enumerate((list(map(cell_text, row)) for row in sheet), 1))


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip("'").startswith(FORMULA_STARTS) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell.lstrip("'").startswith(FORMULA_STARTS) else cell


def _write_csv(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    """UTF-8 with a byte order mark. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
    csv.writer(text).writerows(map(_guard, row) for row in rows)
    text.detach()


def _write_workbook(file: BinaryIO, rows: Iterable[Sequence[object]]) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(line, column, cell, None if line else bold)
        sheet.freeze_panes(1, 1)
        sheet.autofit(350)


def write_table(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """A header and rows, as a workbook if the name ends in .xlsx, and otherwise as CSV. Text stays text."""
    with atomic_file(path) as file:
        (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(file, rows)
