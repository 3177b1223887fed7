"""Training a forecast on what was published in the first hours or days of past events."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from insemb import progress, severity
from insemb.errors import InsembError
from insemb.news import times
from insemb.news.collecting import LEAST_WINDOW, window
from insemb.news.features import TEXT, Snapshot, feature_table
from insemb.news.forecaster import (
    DURATION,
    KIND,
    LOSS,
    WARNING,
    Estimate,
    Forecaster,
    bases,
    chance_of_top_class,
    has_passed,
)
from insemb.news.history import History
from insemb.news.store import Event, open_store
from insemb.news.subjects import Subject
from insemb.news.times import DAY, When
from insemb.storage import PathLike, Slot, locked, write_json, write_manifest

FIRST = ("1d", "2d", "3d", "5d", "7d", "14d", "28d")
FEWEST_EVENTS = 30
HELD_OUT = "held_out.json"
_TARGET, _GROUP = "outcome", "group"


def _groups(snapshots: Sequence[Snapshot]) -> NDArray[np.int32]:
    """Events that share an episode or a story are held out together."""
    nodes: dict[object, int] = {}
    edges = [
        (nodes.setdefault(each.event.id, len(nodes)), nodes.setdefault(shared, len(nodes)))
        for each in snapshots
        for shared in [("episode", each.event.episode or each.event.id), *{article.story for article in each.articles}]
    ]
    graph = coo_array((np.ones(len(edges)), np.array(edges).T), (len(nodes), len(nodes)))
    return np.asarray(connected_components(graph, directed=False)[1][[nodes[each.event.id] for each in snapshots]])


def _at_moments(history: History, events: Sequence[Event], first: Sequence[float], part: str) -> list[Snapshot]:
    """A duration is forecast while the event lasts. A loss is forecast for as long as news of it is collected."""

    def counts(event: Event, span: float) -> bool:
        going_on = event.duration is not None and event.duration * DAY > span
        return (
            going_on
            if part == DURATION
            else event.loss is not None and (going_on or span <= max(LEAST_WINDOW, first[0]))
        )

    snapshots = (Snapshot.of(history, e, e.start + span) for e in events for span in first if counts(e, span))
    return [snapshot for snapshot in snapshots if snapshot.articles]


def warning_moments(history: History, event: Event, horizon: float, facts: dict[str, Any]) -> list[Snapshot]:
    """At the first article of each quarter of a day, until the reports show that the mark is passed."""
    firsts: dict[float, float] = {}
    for article in history.of(event, event.start + horizon):
        firsts.setdefault(article.published // (DAY / 4), article.published)
    snapshots = (Snapshot.of(history, event, time) for time in firsts.values())
    return [snapshot for snapshot in snapshots if not has_passed(snapshot, facts)]


def _scores(held: pd.DataFrame) -> list[dict[str, Any]]:
    """For each moment, as the catastrophe paper scores, and on a logarithmic scale."""
    rows = []
    for days, each in held.groupby("days"):
        actual, predicted, positive = (
            each["actual"],
            each["prediction"],
            (each["actual"] > 0) & (each["prediction"] > 0),
        )
        scores = {
            "rmse_ln": np.sqrt(np.mean(np.log(predicted[positive] / actual[positive]) ** 2)),
            "rmse": np.sqrt(np.mean((predicted - actual) ** 2)),
            "mape": np.mean(abs(predicted[positive] / actual[positive] - 1)),
            "coverage": np.mean((each["lower"] <= actual) & (actual <= each["upper"])),
        }
        rows.append(
            {"days": days, "events": len(each), **{name: float(np.nan_to_num(x)) for name, x in scores.items()}}
        )
    return rows


def _warning_level(held: pd.DataFrame, above: float, false_warnings: float) -> dict[str, float]:
    """The chance that so large a share of the smaller events ever reached while they were held out."""
    events = held.groupby("event").agg({"chance": "max", "actual": "first"})
    small, large = (events["chance"][(events["actual"] > above) == side] for side in (False, True))
    level = float(np.quantile(small, 1 - false_warnings, method="higher"))
    return {"level": level, "false_warnings": float((small > level).mean()), "found": float((large > level).mean())}


def _so_far(history: History, loss_name: str, given: str | None) -> str:
    figures = sorted({name for article in history.articles for name in article.figures})
    name = "_".join((given or loss_name).lower().split())
    if given and name not in figures:
        raise InsembError(f"No report has the figure {given!r}. Their figures are: {', '.join(figures) or 'none'}.")
    return next((each for each in (name, name.removeprefix("final_")) if each in figures), "")


def _rows(
    history: History, events: Sequence[Event], first: Sequence[float], facts: dict[str, Any]
) -> dict[str, list[Snapshot]]:
    rows = {part: _at_moments(history, events, first, part) for part in (DURATION, LOSS)}
    sizes = {part: len({each.event.id for each in snapshots}) for part, snapshots in rows.items()}
    if max(sizes.values()) < FEWEST_EVENTS:
        raise InsembError(
            f"Training needs {FEWEST_EVENTS} events with a duration or a loss and with news in their first "
            f"{first[-1] / DAY:g} day(s); the store has {max(sizes.values())}. Collect more, with --events FILE."
        )
    rows = {part: snapshots for part, snapshots in rows.items() if sizes[part] >= FEWEST_EVENTS}
    if (above := facts["above"]) is not None:
        known = (event for event in events if event.loss is not None)
        rows[WARNING] = [each for event in known for each in warning_moments(history, event, first[-1], facts)]
        sides = Counter((event.loss or 0) > above for event in {each.event for each in rows[WARNING]})
        if min(sides[True], sides[False]) < FEWEST_EVENTS // 3:
            raise InsembError(
                f"{sides[True]} events passed {above:,g} and {sides[False]} did not; a warning needs "
                f"{FEWEST_EVENTS // 3} of each. Choose another --above."
            )
    return rows


def _fit(
    history: History, part: str, snapshots: list[Snapshot], folder: Path, facts: dict[str, Any], options: dict[str, Any]
) -> pd.DataFrame:
    """Train one part, and return its forecasts for the rows that it held out."""
    progress.say(f"Training the {part} model on {len(snapshots):,} moments.")
    table = feature_table(history, snapshots)
    names = facts["parts"][part] = [name for name in table.columns if name != TEXT and table[name].nunique(False) > 1]
    actual = np.array([each.event.duration if part == DURATION else each.event.loss for each in snapshots], float)
    base = np.ones(len(actual)) if part == WARNING else bases(part, snapshots, facts)
    model = severity.train(
        table[[TEXT, *names]].assign(**{_TARGET: np.maximum(actual, 0) / base, _GROUP: _groups(snapshots)}),
        folder / part,
        target=_TARGET,
        text=[TEXT],
        features=names,
        group=_GROUP,
        classes=[float(np.nextafter(facts["above"], np.inf))] if part == WARNING else (),
        lang=facts["lang"],
        keep_amounts=True,
        keep_zeros=True,
        trust=names,
        **options,
    )
    held = pd.DataFrame({"event": [each.event.id for each in snapshots], "actual": actual})
    held["days"] = [round((each.time - each.event.start) / DAY, 4) for each in snapshots]
    if part == WARNING:
        return held.assign(chance=chance_of_top_class(model.held_out))
    least = held["days"] * (part == DURATION)
    return held.assign(**{name: np.maximum(model.held_out[name].to_numpy() * base, least) for name in Estimate._fields})


def train(
    out: PathLike,
    *,
    first: str | timedelta | Sequence[str | timedelta] = FIRST,
    peril: str | None = None,
    since: When | None = None,
    until: When | None = None,
    so_far: str | None = None,
    above: float | None = None,
    false_warnings: float = 0.1,
    embeddings: str | None = None,
    settings: "severity.Settings | None" = None,
    home: PathLike | None = None,
) -> Forecaster:
    """Train on the stored events that began between `since` and `until`, as each was known after the `first` spans.

    `so_far` is the reports' figure of which the loss is the last value. With `above`, the model also warns of events
    whose loss will pass that mark, wrongly for a share `false_warnings` of those that will not.
    """
    spans = sorted({times.length(each) for each in ([first] if isinstance(first, str | timedelta) else first or FIRST)})
    if not 0 < false_warnings < 1:
        raise InsembError(f"--false-warnings is a share between 0 and 1, such as 0.1, not {false_warnings}.")
    slot, (start, end), settings = Slot(Path(out)), window(since, until), settings or severity.Settings()
    _require_own(slot)
    with open_store(home) as store:
        history = History(store)
    kind = Subject.of(peril).peril if peril else None
    events = [event for event in history.events if start <= event.start <= end and kind in (None, event.peril)]
    loss_names = Counter(event.loss_name for event in events if event.loss is not None)
    if len({name.lower() for name in loss_names}) > 1:
        raise InsembError(
            f"The events' losses come from different columns ({', '.join(loss_names)}). "
            "Choose among them with --peril, --from or --to, or give the columns one name."
        )
    loss_name = next(iter(loss_names), "loss")
    facts: dict[str, Any] = {"loss_name": loss_name, "so_far": _so_far(history, loss_name, so_far), "above": above}
    rows = _rows(history, events, spans, facts)
    snapshots = [each for part in rows.values() for each in part]
    sizes = [size for each in snapshots if (size := each.latest(facts["so_far"])) > 0]
    facts |= {
        "usual_so_far": float(np.median(sizes or [1])),
        "first_days": [span / DAY for span in spans],
        "level": settings.level,
        "lang": Counter(each.articles[-1].lang for each in snapshots).most_common(1)[0][0],
        "perils": sorted({each.event.peril for each in snapshots}),
        "events": sorted({each.event.id for each in snapshots}),
        "parts": {},
    }
    options = {"embeddings": embeddings, "settings": settings, "home": home}
    with locked(slot.folder), slot.publish() as folder:
        held = {part: _fit(history, part, each, folder, facts, options) for part, each in rows.items()}
        validation: dict[str, Any] = {part: _scores(each) for part, each in held.items() if part != WARNING}
        if above is not None:
            validation[WARNING] = _warning_level(held[WARNING], above, false_warnings)
        write_json(folder / HELD_OUT, {part: each.to_dict("list") for part, each in held.items()}, indent=None)
        write_manifest(folder, KIND, validation=validation, **facts)
    return Forecaster(folder)


def _require_own(slot: Slot) -> None:
    """Publishing a model removes the other folders beside it, so they must all be earlier models."""
    if slot.folder.is_file():
        raise InsembError(f"{slot.folder} is a file. Give a folder for the model.")
    ours = (slot.folder / "lock").exists()
    for path in slot.folder.glob("*"):
        if path.is_dir() and not (ours and len(path.name) == 12 and set(path.name) <= set("0123456789abcdef")):
            raise InsembError(
                f"{slot.folder} holds other folders, such as {path.name}. Give a new folder for the model."
            )
