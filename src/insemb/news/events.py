"""Tables of events: NOAA's, SHELDUS's or the user's own."""

import re
from typing import Any

from insemb.errors import InsembError
from insemb.news.store import Event
from insemb.news.subjects import Subject, peril_named
from insemb.news.tables import Reading, Roles
from insemb.news.times import DAY, HOUR, written
from insemb.sources.tabular.cells import facts


def _american_places(roles: Roles) -> list[str]:
    """A county where it has a name, and otherwise the state: no paper writes of a forecast zone or a FIPS code."""
    table, states = roles.table, {code: name for code, (_, name) in facts("states.toml").items()}

    def column(name: str) -> list[str]:
        return table.texts(name) if table.has(name) else [""] * len(table)

    if table.has("CZ_TYPE"):
        pairs = zip(column("place"), column("CZ_TYPE"), strict=True)
        counties = [
            re.sub(r" (Co|Par)\.?$", "", place.partition(",")[0]) * (kind.strip().upper() == "C")
            for place, kind in pairs
        ]
    else:
        counties = [name.strip().title() for name in column("County Name")]
    regions = (states.get(code.upper(), "") for code in column("region"))
    return [", ".join(filter(None, pair)) for pair in zip(counties, regions, strict=True)]


def _merged(one: Event, other: Event) -> Event:
    start = min(one.start, other.start)
    ends = [each.start + each.duration * DAY for each in (one, other) if each.duration is not None]
    losses = [each.loss for each in (one, other) if each.loss is not None]
    return one._replace(
        start=start, duration=(max(ends) - start) / DAY if ends else None, loss=sum(losses) if losses else None
    )


def read_events(data: Any, peril: str | None, place: str, lang: str, reading: Reading, notes: list[str]) -> list[Event]:
    """Rows of one event are joined, and their losses added. `peril` and `place` stand in for empty cells.

    Where the table names perils, `peril` also chooses among its rows.
    """
    roles = reading.open(data)
    table, chosen = roles.table, Subject.of(peril, place, lang).peril if peril else ""
    starts, ends = roles.moments("start", required=True), roles.moments("end")
    finals = [name for name in table.columns if name.lower().startswith("final")]
    losses, loss_name = roles.numbers("loss", *finals), roles.find("loss", *finals) or "loss"
    loss_name = loss_name.lower()
    perils, names, durations = roles.texts("peril"), roles.texts("name"), roles.numbers("duration")
    if table.layout:
        places, ids, episodes = _american_places(roles), [""] * len(table), list(table.categories("event"))
    else:
        places, ids, episodes = roles.texts("place"), roles.labels("event", "id"), [""] * len(table)
    whole_days = all(each % DAY == 0 for each in (*starts, *ends) if each is not None)
    stated = roles.find("duration") in table.columns
    events: dict[object, Event] = {}
    undated = 0
    for row, (start, end, repeated) in enumerate(zip(starts, ends, table.repeated, strict=True)):
        kind = peril_named(perils[row], lang) if perils[row] else chosen
        undated += start is None
        if start is None or repeated or (chosen and kind != chosen):
            continue
        duration = durations[row]
        if end is not None and (duration is None or not stated):
            duration = -1 if end < start else max(end - start + DAY * whole_days, HOUR) / DAY
        if duration is not None and duration < 0 and not table.layout:
            raise InsembError(f"{table.where(row)}: the event ends before it starts. Correct its dates.")
        duration = None if duration is None or duration < 0 else duration
        where = " ".join((places[row] or place).split())
        what = Subject(kind, where or names[row]).key
        own = ids[row] or f"{what}:{written(start)}"
        event = Event(
            own, kind, where, " ".join(names[row].split()), start, duration, losses[row], loss_name, episodes[row]
        )
        key = ids[row] or (what, episodes[row] or start)
        if key not in events or (event == events[key] and not table.layout):
            events[key] = event
        else:
            events[key] = _merged(events[key], event)
    notes += table.notes + [f"{table.name}: left out {undated:,} row(s) without a start."] * bool(undated)
    if not events:
        raise InsembError(f"{table.name} has no dated event{f' of {chosen}' * bool(chosen)}. Check it, and --peril.")
    by_id: dict[str, Event] = {}
    for event in events.values():  # Two episodes may start in one place at one time.
        by_id[event.id] = _merged(by_id[event.id], event) if event.id in by_id else event
    return list(by_id.values())
