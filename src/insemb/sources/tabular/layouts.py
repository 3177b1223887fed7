"""Public tables that are known by their columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from insemb.sources.tabular.cells import facts, key


@dataclass(frozen=True)
class Layout:
    """The roles of a recognised table's columns. Each name is one that the table has."""

    name: str
    text: tuple[str, ...] = ()
    features: tuple[str, ...] = ()  # Known at the time.
    categories: tuple[str, ...] = ()  # The features that are labels, even where they look like numbers.
    outcomes: tuple[str, ...] = ()  # What states or follows the loss: never features.
    group: str | None = None
    time: str | None = None
    peril: str | None = None
    region: str | None = None
    place: str | None = None
    currency: str | None = None


class Format:
    """One entry of layouts.toml."""

    def __init__(self, code: str, entry: dict[str, Any]) -> None:
        self.code, self.entry = code, entry
        self.day_first: bool | None = entry.get("day_first")
        self.signs = set(map(key, entry["signs"]))
        self._aliases = {key(name): names for names in entry["aliases"] for name in names}

    def aliases(self, name: str) -> list[str]:
        return list(self._aliases.get(key(name), []))

    def is_outcome(self, name: str) -> bool:
        return bool(re.fullmatch(self.entry["outcomes"], key(name)))

    def rules(self, name: str) -> dict[str, Any]:
        """How a column of this name is read: arguments of Column."""
        rules = {
            rule: value
            for rule in ("unknown", "same")
            for pattern, value in self.entry.get(rule, {}).items()
            if re.fullmatch(pattern, key(name))
        }
        return {"money": any(each in self.entry["amounts"] for each in self.aliases(name)), **rules}


@cache
def _formats() -> list[Format]:
    return [Format(code, entry) for code, entry in facts("layouts.toml").items()]


def recognise(columns: Iterable[str]) -> Format | None:
    keys = set(map(key, columns))
    best = max(_formats(), key=lambda each: len(each.signs & keys) - each.entry["needs"])
    return best if len(best.signs & keys) >= best.entry["needs"] else None
