"""A trained forecast: severity models of duration and of loss for each moment, and one for the warning."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from insemb import severity
from insemb.errors import InsembError
from insemb.news.anomalies import CALM_DAYS
from insemb.news.features import Snapshot, feature_table
from insemb.news.history import History, once_each
from insemb.news.store import Event
from insemb.news.times import DAY, written
from insemb.storage import MANIFEST, DamagedError, PathLike, Slot, read_manifest

KIND = "news forecast"
DURATION, LOSS, WARNING = "duration", "loss", "warning"
Numbers = NDArray[np.float64]


class Estimate(NamedTuple):
    prediction: float
    lower: float
    upper: float

    @classmethod
    def rounded(cls, values: Numbers, least: float) -> "Estimate":
        """To three digits. The last ones would only show how many rows were predicted at once."""
        return cls(*(float(f"{each:.3g}") for each in np.fmax(values, least)))

    def __str__(self) -> str:
        prediction, lower, upper = (f"{each:,.{int(each < 100)}f}" for each in self)
        return f"{prediction} ({lower} to {upper})"


@dataclass
class Forecast:
    """`duration` is in days from the start, if the event goes on. `chance` is that of a loss `above` a mark."""

    event: str
    peril: str
    start: str
    as_of: str
    articles: int
    level: float
    duration: Estimate | None = None
    loss: Estimate | None = None
    loss_name: str = "loss"
    above: float | None = None
    chance: float | None = None
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {name: value._asdict() if isinstance(value, Estimate) else value for name, value in asdict(self).items()}

    def __str__(self) -> str:
        parts = [f"{self.duration} days"] if self.duration else []
        parts += [f"{self.loss_name} {self.loss}"] if self.loss else []
        text = f"{'; '.join(parts)}; with {self.level:.0%} intervals" if parts else "No forecast"
        return text if self.chance is None else f"{text}. Chance of passing {self.above:,.0f}: {self.chance:.0%}"


def bases(part: str, snapshots: Sequence[Snapshot], facts: dict[str, Any]) -> Numbers:
    """A column of factors for a model's results. It predicts a loss as a percentage of the size so far."""
    if part == DURATION or not facts["so_far"]:
        return np.ones((len(snapshots), 1))
    known = np.array([snapshot.latest(facts["so_far"]) for snapshot in snapshots])
    return np.where(known > 0, known, float(facts["usual_so_far"])).reshape(-1, 1) / 100


def has_passed(snapshot: Snapshot, facts: dict[str, Any]) -> bool:
    return any(article.figures.get(facts["so_far"], 0) > facts["above"] for article in snapshot.articles)


def nearness(estimates: Numbers, above: float) -> Numbers:
    """How far each median is above the mark, on a logarithmic scale. A wide interval makes it count for less."""
    median, _, upper = np.log1p(estimates).T
    return np.asarray((median - np.log1p(above)) / (upper - median + 1))


def chance_at(near: Numbers, curve: Sequence[float]) -> Numbers:
    return np.asarray(expit(curve[0] + curve[1] * np.arcsinh(near)))


def model_name(part: str, days: float) -> str:
    return part if part == WARNING else f"{part}-{days:g}d"


class Forecaster:
    """`manifest` says what it was trained on and how well it did on events that it had not seen."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        if self.manifest.get("kind") != KIND or not {"parts", "first_days", "so_far", "above"} <= set(self.manifest):
            raise DamagedError(folder / MANIFEST, "it describes no forecast model")
        self._model = cache(lambda name: severity.load(folder / name))

    @property
    def horizon(self) -> float:
        return float(max(self.manifest["first_days"])) * DAY

    def snapshot(self, history: History, event: Event, time: float) -> Snapshot:
        """The model reads no further into an event than it was trained to."""
        return Snapshot.of(history, event, min(time, event.start + self.horizon))

    def _predict(self, part: str, snapshots: Sequence[Snapshot], table: pd.DataFrame) -> Numbers:
        """Between two moments that have a model, the nearer one counts more."""
        models, logs = self.manifest["parts"][part], np.zeros((len(snapshots), 3))
        moments, days = np.log([each["days"] for each in models]), np.log([each.days for each in snapshots])
        for model, own in zip(models, np.eye(len(models)), strict=True):
            if (rows := (weights := np.interp(days, moments, own)) > 1e-6).any():
                predicted = self._model(model_name(part, model["days"])).predict(
                    table[rows].reindex(columns=model["columns"])
                )
                logs[rows] += weights[rows, None] * np.log1p(predicted[list(Estimate._fields)].to_numpy(float))
        return np.asarray(np.expm1(logs) * bases(part, snapshots, self.manifest))

    def _chances(self, estimates: Numbers) -> Numbers:
        return chance_at(nearness(estimates, self.manifest["above"]), self.manifest["validation"][WARNING]["curve"])

    def chances(self, history: History, snapshots: Sequence[Snapshot]) -> Numbers:
        """Of a loss above the mark."""
        return self._chances(self._predict(WARNING, snapshots, feature_table(history, snapshots)))

    def forecasts(self, history: History, asked: Sequence[tuple[Event, float]]) -> list[Forecast | None]:
        """For each event and moment. There is none where nothing had been published."""
        facts, snapshots = self.manifest, [self.snapshot(history, event, time) for event, time in asked]
        rows = [row for row, snapshot in enumerate(snapshots) if snapshot.articles]
        results: list[Forecast | None] = [None] * len(asked)
        if not rows:
            return results
        known = [snapshots[row] for row in rows]
        table = feature_table(history, known)
        values = {part: self._predict(part, known, table) for part in facts["parts"]}
        chances = self._chances(values[WARNING]) if WARNING in values else None
        trained = set(facts["events"])
        for at, (row, snapshot) in enumerate(zip(rows, known, strict=True)):
            event, time = asked[row]
            stories, now = len(once_each(snapshot.articles)), Snapshot.of(history, event, time)
            results[row] = made = Forecast(
                str(event), event.peril, written(event.start), written(time), stories, facts["level"]
            )
            # Past what the model reads, raising its median to the time gone by would forecast an end at this moment.
            if DURATION in values and (snapshot.time == time or now.days < values[DURATION][at][0]):
                made.duration = Estimate.rounded(values[DURATION][at], now.days)
            if LOSS in values:
                least = now.latest(facts["so_far"]) if snapshot.time < time else 0
                made.loss, made.loss_name = Estimate.rounded(values[LOSS][at], least), facts["loss_name"]
            if chances is not None:
                made.above = facts["above"]
                made.chance = 1.0 if has_passed(now, facts) else round(float(chances[at]), 3)
            made.notes = self._notes(history, snapshot, now, made, event.id in trained)
        return results

    def _notes(self, history: History, snapshot: Snapshot, now: Snapshot, made: Forecast, trained: bool) -> list[str]:
        facts, event, time, last = self.manifest, snapshot.event, now.time, now.articles[-1].published
        at_odds = (
            made.loss and made.chance is not None and (made.loss.prediction > facts["above"]) != (made.chance > 0.5)
        )
        lacking = facts["so_far"] and np.isnan(snapshot.latest(facts["so_far"]))
        earliest = facts["parts"][DURATION][0]["days"] if DURATION in facts["parts"] else 0
        notes = {
            f"There has been no news since {written(last)[:10]}, so the event may be over.": time - last
            > CALM_DAYS * DAY,
            f"No duration is given: at {now.days:,.0f} days, an event that still goes on has outlasted the forecast.": (
                DURATION in facts["parts"] and not made.duration
            ),
            "The loss and the chance come from two models, and here they disagree on passing the mark.": at_odds,
            f"The duration assumes that the event lasts at least {earliest:g} day(s).": snapshot.days < earliest,
            "The model was trained on this event, so this is no test of it.": trained,
            f"The model reads only an event's first {self.horizon / DAY:g} day(s).": snapshot.time < time,
            f"The model was trained on {', '.join(facts['perils'])} only.": event.peril not in facts["perils"],
            f"The model was trained on text in {facts['lang']}.": all(
                a.lang != facts["lang"] for a in snapshot.articles
            ),
            f"The model was trained on reports that give {facts['so_far']}, and these do not.": lacking,
            "A source was out of reach for part of this time, so articles may be missing.": history.gaps_of(
                event.subject, event.start, snapshot.time
            ),
        }
        return [note for note, applies in notes.items() if applies]


def load(model: "PathLike | Forecaster") -> Forecaster:
    """Open a folder that `train` wrote."""
    if isinstance(model, Forecaster):
        return model
    if not (current := Slot(Path(model)).current()):
        raise InsembError(f"{model} holds no forecast model. Make one with: insemb news train --out {model}")
    return Forecaster(current)
