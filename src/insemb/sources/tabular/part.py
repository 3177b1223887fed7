"""The rows of one file or DataFrame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insemb.errors import InsembError
from insemb.sources.tabular import dates
from insemb.sources.tabular.cells import CellError, key
from insemb.sources.tabular.column import Column, Conventions
from insemb.sources.tabular.layouts import Format, recognise
from insemb.sources.tabular.numbers import Numerals

Result = TypeVar("Result")


class Names:
    """Column names, found as they are or else in any letter case and spacing."""

    def __init__(self, names: list[str]) -> None:
        self._exact, self._by_key = set(names), dict[str, list[str]]()
        for name in names:
            self._by_key.setdefault(key(name), []).append(name)

    def __contains__(self, name: str) -> bool:
        return key(name) in self._by_key

    def like(self, name: str) -> list[str]:
        return [name] if name in self._exact else self._by_key.get(key(name), [])


@dataclass(eq=False)
class Part:
    """`lines` gives each row's line in the file, where it has lines."""

    name: str
    frame: pd.DataFrame
    folder: Path = Path()
    lines: Callable[[], NDArray[np.int64]] | None = None
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        self.lines = self.lines and cache(self.lines)
        self._columns: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def names(self) -> Names:
        return Names(list(self.frame.columns))

    @cached_property
    def format(self) -> Format | None:
        return recognise(self.frame.columns)

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines()[row]}" if self.lines else f"{self.name}, row {row + 1}"

    @cached_property
    def _marks(self) -> set[str]:
        samples = (Numerals(self.own(name).sample()) for name in self.frame.columns)
        return {mark for each in samples if (each.valid | each.unknown).all() for mark in each.marks}

    def _decimal_hint(self, mark: str) -> str | None:
        if len(self._marks) == 1:
            return next(iter(self._marks))
        return "." if self.separator == "," and not self._marks else None

    def _order_hint(self) -> bool | None:
        columns = (self.own(name) for name in self.frame.columns)
        orders = {order for column in columns if column.kind() == "date" for order in dates.orders(column.sample())}
        if not orders and self.format and self.separator == ",":
            return self.format.day_first
        return orders.pop() if len(orders) == 1 else None

    def own(self, name: str) -> Column:
        """A column of the file, by its exact name."""
        if name not in self._columns:
            conventions = Conventions(self.decimal, self.day_first, self._decimal_hint, self._order_hint)
            self._columns[name] = Column(
                self.frame[name], conventions, **(self.format.rules(name) if self.format else {})
            )
        return self._columns[name]

    def find(self, name: str) -> str | None:
        """The file's name for a column, which its format may know under several."""
        aliases = self.format.aliases(name) if self.format else []
        return next((found[0] for each in (name, *aliases) if (found := self.names.like(each))), None)

    def read(self, name: str, how: Callable[[Column], Result], derived: Column | None = None) -> Result:
        """A column, read by one of Column's methods. One that the file lacks is unknown throughout."""
        real = self.find(name)
        column = derived or (self.own(real) if real else Column(pd.Series(np.full(len(self), np.nan))))
        try:
            return how(column)
        except CellError as error:
            cell = f"{real or name} is {column.shown(error.row)}"
            raise InsembError(f"{self.where(error.row)}: {cell}, {error.problem}.") from None
