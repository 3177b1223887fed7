"""Which column of a user's table plays which role."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from insemb.errors import InsembError

if TYPE_CHECKING:
    from insemb.sources.tabular import Table

# The usual names of each role's column, best first.
ROLES = {
    "event": "event_id incident_id event",
    "peril": "peril hazard event_type",
    "place": "place location county city municipality region state country",
    "name": "name event_name incident_name",
    "start": "start start_date begin begin_date from date",
    "end": "end end_date to until",
    "duration": "duration duration_days active_days days",
    "loss": "loss damage total_damage total_loss insured_loss cost",
    "published": "published published_at pub_date date time datetime timestamp seendate reported updated",
    "title": "title headline",
    "text": "text content body full_text article report summary description",
    "url": "url link",
    "source": "source publisher domain",
    "lang": "lang language",
}
_OTHER_IDS = ("article", "doc", "document", "item", "news", "report", "row", "source", "story")


@dataclass(frozen=True)
class Reading:
    """How tables are read. `columns` names columns by their roles, where the usual names do not."""

    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(ROLES):
            raise InsembError(f"{unknown.pop()!r} is no role of a column. Use one of: {', '.join(ROLES)}.")

    def open(self, data: Any) -> "Roles":
        from insemb.sources.tabular import read_table

        table = read_table(data, encoding=self.encoding, decimal=self.decimal, day_first=self.day_first)
        return Roles(table, self.columns)


class Roles:
    def __init__(self, table: "Table", given: Mapping[str, str]) -> None:
        self.table, self._given = table, given
        self.used: set[str] = set()

    def find(self, role: str, *others: str) -> str | None:
        """The column of a role. One that the user named must be there, but an event's number may have two names."""
        table, given = self.table, self._given.get(role)
        usual = [*ROLES[role].split(), *others]
        if role == "event":
            words = {name: name.lower().replace("_", " ").split() for name in table.columns}
            usual += [name for name, w in words.items() if len(w) > 1 and w[-1] == "id" and w[0] not in _OTHER_IDS]
        if given and (table.has(given) or role not in ("event", "peril", "place")):
            usual = [table.find(given)]
        found = next((table.find(name) for name in usual if table.has(name)), None)
        self.used |= {found} if found else set()
        return found

    def texts(self, role: str, *others: str) -> list[str]:
        name = self.find(role, *others)
        return [text.strip() for text in self.table.texts(name)] if name else [""] * len(self.table)

    def labels(self, role: str, *others: str) -> list[str]:
        name = self.find(role, *others)
        return list(self.table.categories(name)) if name else [""] * len(self.table)

    def numbers(self, role: str, *others: str) -> list[float | None]:
        name = self.find(role, *others)
        return [None if x != x else x for x in self.table.numbers(name).tolist()] if name else [None] * len(self.table)

    def moments(self, role: str, required: bool = False) -> list[float | None]:
        import numpy as np

        if not (name := self.find(role)):
            if required:
                raise InsembError(
                    f"{self.table.name} has no column of dates. Call it {role}, or name it with --column {role}=NAME."
                )
            return [None] * len(self.table)
        seconds = (self.table.dates(name) - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return [None if each != each else each for each in seconds.tolist()]
