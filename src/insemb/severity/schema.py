"""The columns that a model reads, and how it reads them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insemb.errors import InsembError
from insemb.severity.amounts import mask_amounts
from insemb.severity.stored import Stored
from insemb.sources.tabular import Table

MOST_CHARACTERS = 1_000_000


def years_of(table: Table, column: str) -> NDArray[np.float64]:
    """Dates as years with a fraction."""
    dates = table.dates(column)
    first = dates.astype("datetime64[Y]")
    return np.where(np.isnat(dates), np.nan, 1970 + first.astype(float) + (dates - first) / np.timedelta64(366, "D"))


def _texts(table: Table, column: str) -> list[str]:
    texts = table.texts(column)
    for row, text in enumerate(texts):
        if len(text) > MOST_CHARACTERS:
            raise InsembError(f"{table.where(row)}: {column} is over {MOST_CHARACTERS:,} characters. Shorten it.")
    return texts


def _images(table: Table, column: str) -> list[str]:
    paths = table.paths(column)
    for row, path in enumerate(paths):
        if path and not path.is_file():
            raise InsembError(f"{table.where(row)}: there is no image {path}. Paths start at the table's folder.")
    return [str(path or "") for path in paths]


@dataclass
class Schema(Stored):
    """`numbers` includes `dates`. A table may lack the `optional` columns, which its layout supplied."""

    lang: str = "en"
    texts: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    keep_amounts: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.texts, *self.numbers, *self.categories, *self.images]

    def absent(self, table: Table) -> list[str]:
        """The optional columns that the table lacks. Lacking any other, or all texts, is an error."""
        absent = [column for column in self.columns if not table.has(column)]
        textless = set(self.texts) <= set(absent)
        for column in absent:
            if column not in self.optional or (column in self.texts and textless) or absent == self.columns:
                raise InsembError(
                    f"{table.name} has no column {column!r}, which the model was trained on. "
                    f"Add it, or rename one of: {', '.join(table.columns[:30])}."
                )
        return absent

    def unknown(self, rows: int) -> pd.DataFrame:
        """Rows of which nothing is known."""
        cells = {column: np.nan if column in self.numbers else "" for column in self.columns}
        return pd.DataFrame(
            {column: pd.Series(cell, range(rows), float if cell else object) for column, cell in cells.items()}
        )

    def read(self, table: Table) -> pd.DataFrame:
        """The model's columns for every row, with the texts as they stand."""
        frame, absent = self.unknown(len(table)), self.absent(table)
        for column in (column for column in self.columns if column not in absent):
            if column in self.numbers:
                values = years_of(table, column) if column in self.dates else table.numbers(column)
                frame[column] = np.where(np.isfinite(values), values, np.nan)
            elif column in self.categories:
                frame[column] = pd.Series(table.categories(column), dtype=object)
            else:
                frame[column] = pd.Series((_texts if column in self.texts else _images)(table, column), dtype=object)
        return frame

    def masked(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.keep_amounts:
            return frame
        texts = {
            column: pd.Series(mask_amounts(frame[column], self.lang), frame.index, object) for column in self.texts
        }
        return frame.assign(**texts)
