"""What the readers of numbers, dates and labels share."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Strings: TypeAlias = Any  # An Arrow array of text, whole or in chunks, without nulls.
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Times: TypeAlias = NDArray[np.datetime64]

SAMPLE = 2000


def facts(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


SPELLINGS = facts("spellings.toml")
MISSING = frozenset(SPELLINGS["missing"])
UNKNOWN = MISSING | frozenset(SPELLINGS["unknown"])


class CellError(Exception):
    """A cell that cannot be used. The table adds its place and its value."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = int(row), problem


@lru_cache(1 << 12)
def key(name: str) -> str:
    """A column's name without its letter case and spacing."""
    return re.sub(r"[\s_.\-\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def strings(texts: Iterable[str]) -> Strings:
    return pa.array(list(texts), pa.large_string())


def mask(flags: Any) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)


def matches(cells: Strings, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def among(cells: Strings, values: Iterable[str]) -> Mask:
    return mask(pc.is_in(cells, strings(values)))


def folded(cells: Strings) -> Strings:
    """Trimmed, in lower case, and with ordinary digits and spaces."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = strings(unicodedata.normalize("NFKC", cell) for cell in cells.to_pylist())
    return pc.utf8_lower(pc.utf8_trim(cells, " \t\r\n\0\u200b\u200e\ufeff"))


def distinct(cells: Strings) -> tuple[Strings, NDArray[np.int32]]:
    """The different cells in order of appearance, and each row's place among them."""
    coded = pc.dictionary_encode(cells)
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    return coded.dictionary.cast(pa.large_string()), coded.indices.to_numpy()


def spread(cells: Strings) -> Strings:
    """A sample from the whole length."""
    return cells.take(np.linspace(0, len(cells) - 1, SAMPLE).astype(int)) if len(cells) > SAMPLE else cells
