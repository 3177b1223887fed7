"""A history's alerts, one for an event, each resting only on what was published by its own time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from insemb.news import topics
from insemb.news.anomalies import CALM_DAYS, Anomaly
from insemb.news.forecaster import WARNING, Forecast, Forecaster, has_passed
from insemb.news.forecasting import event_at, unlisted
from insemb.news.history import Article, History, between
from insemb.news.series import Series, signal_names
from insemb.news.store import Event
from insemb.news.times import DAY, Span, written
from insemb.news.training import warning_moments

_HEADLINES = 5
_SAME_EVENT = 3 * DAY  # An anomaly is that of a listed event which began no longer before it.


@dataclass
class Alert:
    """`kind` is "anomaly" or "warning". Another alert of its series within `span` would be of the same event."""

    series: Series
    time: float
    span: Span
    kind: str
    reason: str
    event: Event
    evidence: Sequence[Article]
    measures: dict[str, Any] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    forecast: Forecast | None = None

    def as_json(self) -> dict[str, Any]:
        headlines = [
            {"published": written(each.published), "title": each.headline, "source": each.source, "url": each.url}
            for each in self.headlines
        ]
        return {
            "time": written(self.time),
            "peril": self.series.subject.peril,
            "place": self.series.subject.place,
            "event": self.series.event.id if self.series.event else None,
            "kind": self.kind,
            "reason": self.reason,
            **self.measures,
            "words": self.words,
            "headlines": headlines,
            "forecast": self.forecast and self.forecast.as_json(),
        }

    @property
    def headlines(self) -> list[Article]:
        return list({each.headline: each for each in self.evidence}.values())[: -_HEADLINES - 1 : -1]

    def __str__(self) -> str:
        lines = [f"{written(self.time)}  {self.series}: {self.reason}"]
        lines += [f"  Words: {', '.join(self.words)}"] * bool(self.words)
        lines += [f"  - {each.headline}" + f" ({each.source})" * bool(each.source) for each in self.headlines]
        lines += (
            [f"  Forecast: {self.forecast}", *(f"    {note}" for note in self.forecast.notes)] if self.forecast else []
        )
        return "\n".join("".join(filter(str.isprintable, line)) for line in lines)  # No control codes for the terminal.


def _of_anomaly(history: History, series: Series, anomaly: Anomaly, last_day: int, false_alarms: float) -> Alert:
    time, signal = series.stories[anomaly.article].published, signal_names()[anomaly.signal]
    day = time // DAY * DAY
    event = series.event or event_at(history, series.subject, time)
    if not event or (not series.event and time - event.start > _SAME_EVENT):
        event = unlisted(series.subject, day)
    what = f"articles on {signal}" if anomaly.signal else signal
    reason = f"{anomaly.reached} {what} so far today, against {anomaly.expected:.1f} on a usual day"
    measures = {
        "signal": signal,
        "count": anomaly.reached,
        "expected": round(anomaly.expected, 2),
        "p_value": float(f"{anomaly.chance:.3g}"),
        "false_alarms_a_year": false_alarms,
    }
    span = (day - CALM_DAYS * DAY, (last_day + 1 + CALM_DAYS) * DAY)
    return Alert(series, time, span, "anomaly", reason, event, between(series.stories, day, time), measures)


def _warnings(history: History, series: Sequence[Series], model: Forecaster, until: float) -> list[Alert]:
    """For each event, the first moment at which the chance of passing the mark is over the model's level."""
    facts, owners = model.manifest, {each.event.id: each for each in series if each.event}
    level, rate = (facts["validation"][WARNING][name] for name in ("level", "false_warnings"))
    snapshots = [
        snapshot
        for each in owners.values()
        if each.event and each.event.peril in facts["perils"]
        for snapshot in warning_moments(history, each.event, min(model.horizon, until - each.event.start))
        if not has_passed(snapshot, facts)
    ]
    found: dict[str, Alert] = {}
    chances = model.chances(history, snapshots).tolist() if snapshots else []
    for (event, time, articles), chance in zip(snapshots, chances, strict=True):
        if chance > level and event.id not in found:
            reason = f"{facts['loss_name']} may pass {facts['above']:,.0f} (chance {chance:.0%})"
            measures = {"chance": round(chance, 3), "false_warnings": round(rate, 4)}
            found[event.id] = Alert(owners[event.id], time, (time, time), WARNING, reason, event, articles, measures)
    return list(found.values())


def find_alerts(
    history: History, series: Sequence[Series], model: Forecaster | None, false_alarms: float, until: float
) -> tuple[list[Alert], list[Series]]:
    """The alerts in order of time, and the series that had articles but never a past to compare them with."""
    counts, alerts, untested = topics.Counts(), list[Alert](), []
    counts.of([article for each in series for article in each.stories])
    for each in series:
        detector = each.detector(false_alarms, counts)
        alerts += [_of_anomaly(history, each, e.first, e.days[-1], false_alarms) for e in detector.episodes()]
        untested += [each] if detector.untested_days and not detector.tested_days and not each.event else []
    if model and WARNING in model.manifest["parts"]:
        alerts += _warnings(history, series, model, until)
    firsts: dict[object, Alert] = {}
    for alert in sorted(alerts, key=lambda alert: (alert.time, alert.series.key)):
        if alert.series.event:
            alert.span = (-float("inf"), float("inf"))
        firsts.setdefault((alert.series.key, alert.span), alert)
    return list(firsts.values()), untested


def add_evidence(history: History, alerts: Sequence[Alert], model: Forecaster | None) -> None:
    for alert in alerts:
        alert.words = topics.lexicon_words(alert.evidence, [alert.measures.get("signal", "")])
    # A surge in the reports on many events is not one event that could be forecast.
    single = [alert for alert in alerts if alert.series.event or len({each.event for each in alert.evidence}) == 1]
    if model:
        for alert, made in zip(single, model.forecasts(history, [(a.event, a.time) for a in single]), strict=True):
            alert.forecast = made
