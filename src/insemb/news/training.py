"""Training a forecast on what was published in the first hours or days of past events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression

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
    chance_at,
    has_passed,
    model_name,
    nearness,
)
from insemb.news.history import History
from insemb.news.store import Event, open_store
from insemb.news.subjects import Subject
from insemb.news.times import DAY, When
from insemb.storage import PathLike, Slot, locked, read_manifest, write_json, write_manifest

FIRST = ("12h", "1d", "3d", "7d", "14d", "28d")
FEWEST_EVENTS = 30
HELD_OUT = "held_out.json"
_TARGET, _GROUP = "outcome", "group"
Rows = dict[tuple[str, float], list[Snapshot]]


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


def _at_moment(history: History, events: Sequence[Event], span: float, part: str, least: float) -> list[Snapshot]:
    """A duration is forecast while the event lasts, and a loss for at least as long as its news is collected."""
    going_on = {event for event in events if event.duration is not None and event.duration * DAY > span}
    if part == DURATION:
        chosen = [event for event in events if event in going_on]
    else:
        chosen = [event for event in events if event.loss is not None and (span <= least or event in going_on)]
    return [snapshot for event in chosen if (snapshot := Snapshot.of(history, event, event.start + span)).articles]


def warning_moments(history: History, event: Event, horizon: float) -> list[Snapshot]:
    """At the first article of each quarter of a day."""
    firsts: dict[float, float] = {}
    for article in history.of(event, event.start + horizon):
        firsts.setdefault(article.published // (DAY / 4), article.published)
    return [Snapshot.of(history, event, time) for time in firsts.values()]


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


def _calibrate(held: pd.DataFrame, above: float, false_warnings: float) -> dict[str, Any]:
    """Add chances to held-out forecasts, and find the level that so large a share of the smaller events reached."""
    near = nearness(held[list(Estimate._fields)].to_numpy(), above)
    fit = LogisticRegression().fit(np.arcsinh(near)[:, None], held["actual"] > above)
    curve = [float(fit.intercept_[0]), max(float(fit.coef_[0, 0]), 0.01)]
    held["chance"] = chance_at(near, curve)
    events = held.groupby("event").agg({"chance": "max", "actual": "first"})
    small, large = (events["chance"][(events["actual"] > above) == side] for side in (False, True))
    level = float(np.quantile(small, 1 - false_warnings, method="higher"))
    shares = {"false_warnings": float((small > level).mean()), "found": float((large > level).mean())}
    return {"curve": curve, "level": level, **shares}


def _so_far(history: History, loss_name: str, given: str | None) -> str:
    figures = sorted({name for article in history.articles for name in article.figures})
    name = "_".join((given or loss_name).lower().split())
    if given and name not in figures:
        raise InsembError(f"No report has the figure {given!r}. Their figures are: {', '.join(figures) or 'none'}.")
    return next((each for each in (name, name.removeprefix("final_")) if each in figures), "")


def _rows(history: History, events: Sequence[Event], first: Sequence[float], facts: dict[str, Any]) -> Rows:
    """Duration and loss get a model for each moment: the same text in several rows would be learnt by heart."""
    least = max(LEAST_WINDOW, first[0])
    rows = {(part, span): _at_moment(history, events, span, part, least) for part in (DURATION, LOSS) for span in first}
    if (most := max(map(len, rows.values()))) < FEWEST_EVENTS:
        raise InsembError(
            f"Training needs {FEWEST_EVENTS} events with a duration or a loss and with news in their first "
            f"{first[-1] / DAY:g} day(s); the store has {most}. Collect more, with --events FILE."
        )
    rows = {key: snapshots for key, snapshots in rows.items() if len(snapshots) >= FEWEST_EVENTS}
    if (above := facts["above"]) is not None:
        horizon = max(span for _, span in rows)
        moments = [each for e in events if e.loss is not None for each in warning_moments(history, e, horizon)]
        sides = Counter((e.loss or 0) > above for e in {each.event for each in moments if not has_passed(each, facts)})
        if min(sides[True], sides[False]) < FEWEST_EVENTS // 3:
            raise InsembError(
                f"{sides[True]} events went on to pass {above:g} and {sides[False]} did not; a warning needs "
                f"{FEWEST_EVENTS // 3} of each. Choose another --above."
            )
        rows[WARNING, horizon] = moments
    return rows


def _fit(
    history: History, part: str, snapshots: list[Snapshot], folder: Path, facts: dict[str, Any], **options: Any
) -> tuple[list[str], pd.DataFrame]:
    """Train one model. Returns its columns, and its forecasts for the rows that it held out."""
    table, texts = feature_table(history, snapshots), [] if part == WARNING else [TEXT]
    names = [name for name in table.columns if name != TEXT and table[name].nunique(False) > 1]
    actual = np.array([each.event.duration if part == DURATION else each.event.loss for each in snapshots], float)
    base = bases(part, snapshots, facts)
    # For a warning, a size that is revised downwards is one that did not grow.
    target = np.maximum(actual / base[:, 0], 100 * bool(part == WARNING and facts["so_far"]))
    if part == WARNING:  # The other learners build on the linear one, which expects an event's rows to differ by noise.
        options |= {"embeddings": None, "settings": replace(options["settings"], learners=("forest",))}
    with progress.silenced():
        model = severity.train(
            table[[*texts, *names]].assign(**{_TARGET: target, _GROUP: _groups(snapshots)}),
            folder,
            target=_TARGET,
            text=texts,
            features=names,
            group=_GROUP,
            lang=facts["lang"],
            keep_amounts=True,
            keep_zeros=True,
            trust=names,
            **options,
        )
    held = (model.held_out[list(Estimate._fields)] * base).assign(
        event=[each.event.id for each in snapshots],
        actual=actual,
        days=[round((each.time - each.event.start) / DAY, 4) for each in snapshots],
    )
    return [*texts, *names], held[[part != WARNING or not has_passed(each, facts) for each in snapshots]]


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
    if above is not None and not 0 < above < np.inf:
        raise InsembError(f"--above is a loss above 0, not {above}.")
    slot, (start, end), settings = Slot(Path(out)), window(since, until), settings or severity.Settings()
    _require_own(slot)
    with open_store(home) as store:
        history = History(store)
    kind = Subject.of(peril).peril if peril else None
    events = [event for event in history.events if start <= event.start <= end and kind in (None, event.peril)]
    loss_names = Counter(event.loss_name for event in events if event.loss is not None)
    if len(loss_names) > 1:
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
        "first_days": sorted({span / DAY for _, span in rows}),
        "level": settings.level,
        "lang": Counter(each.articles[-1].lang for each in snapshots).most_common(1)[0][0],
        "perils": sorted({each.event.peril for each in snapshots}),
        "events": sorted({each.event.id for each in snapshots}),
        "parts": {},
    }
    settings = replace(settings, budget=settings.budget / len(rows))
    with locked(slot.folder), slot.publish() as folder, progress.bar("Training", len(rows), " models") as bar:
        held: dict[str, pd.DataFrame] = {}
        for (part, span), own in rows.items():
            place = folder / model_name(part, span / DAY)
            columns, made = _fit(history, part, own, place, facts, embeddings=embeddings, settings=settings, home=home)
            facts["parts"].setdefault(part, []).append({"days": span / DAY, "columns": columns})
            held[part] = pd.concat([held.get(part), made], ignore_index=True)
            bar.update()
        validation: dict[str, Any] = {part: _scores(each) for part, each in held.items() if part != WARNING}
        if above is not None:
            validation[WARNING] = _calibrate(held[WARNING], above, false_warnings)
        write_json(folder / HELD_OUT, {part: each.to_dict("list") for part, each in held.items()}, indent=None)
        write_manifest(folder, KIND, validation=validation, **facts)
    return Forecaster(folder)


def _require_own(slot: Slot) -> None:
    """Publishing a model removes the other folders beside it, so they must all be earlier models."""
    if slot.folder.is_file():
        raise InsembError(f"{slot.folder} is a file. Give a folder for the model.")
    current = slot.current()
    ours = read_manifest(current).get("kind") == KIND if current else (slot.folder / "lock").exists()
    for path in slot.folder.glob("*"):
        if path.is_dir() and not (ours and len(path.name) == 12 and set(path.name) <= set("0123456789abcdef")):
            raise InsembError(
                f"{slot.folder} holds other folders, such as {path.name}. Give a new folder for the model."
            )
