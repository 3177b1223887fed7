"""One page on the stored news: its timeline and alerts, its words and counts against loss, and the forecasts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from insemb.errors import InsembError
from insemb.news import plots, times, topics
from insemb.news.alerts import Alert, add_evidence, find_alerts
from insemb.news.collecting import window
from insemb.news.features import Snapshot
from insemb.news.forecaster import DURATION, LOSS, WARNING, Estimate, Forecaster, load
from insemb.news.history import Article, History, once_each
from insemb.news.series import Series, followed, is_called
from insemb.news.store import Event, open_store
from insemb.news.subjects import Subject
from insemb.news.times import DAY, When, written
from insemb.news.training import HELD_OUT
from insemb.news.watching import chosen_subjects
from insemb.page import Page
from insemb.storage import PathLike, read_json

_CLASS_NAMES = {2: ("less serious", "serious"), 3: ("less serious", "serious", "very serious")}
_MOST_TIMELINES, _MOST_ALERTS, _MOST_GAPS, _MOST_HEADLINES, _MOST_EVENTS = 6, 50, 20, 20, 6
_FEWEST_POINTS = _TELLING_MOMENTS = 5


def _timelines(
    page: Page, series: Sequence[Series], articles: Sequence[Article], alerts: Sequence[Alert], history: History
) -> None:
    page.heading("Timeline")
    places = sorted(
        (each for each in series if each.subject.place and not each.event), key=lambda each: -len(each.stories)
    )
    coverage = [span for each in series for spans in each.coverage.values() for span in spans]
    if len(series) != 1 or not places:
        plots.timeline(
            page,
            "All articles",
            articles,
            alerts,
            {*coverage} or {s for spans in history.coverage(Subject("")).values() for s in spans},
            [],
        )
    for each in places[:_MOST_TIMELINES]:
        if stories := [story for story in each.stories if story.published >= articles[0].published]:
            own, spans = [alert for alert in alerts if alert.series is each], each.coverage.values()
            failed = [gap[2:4] for gap in history.gaps_of(each.subject, -np.inf, np.inf)]
            plots.timeline(page, str(each), stories, own, {span for some in spans for span in some}, failed)


def _alerts(page: Page, alerts: Sequence[Alert], total: int, false_alarms: float) -> None:
    page.heading("Alerts")
    page.paragraph(
        f"{total:,} alert(s){f'; the latest {len(alerts)} are listed' * (total > len(alerts))}. "
        f"A quiet series gives at most {false_alarms:g} false alarm(s) a year."
    )
    page.items(
        f"{written(each.time)[:10]}, {each.series}: {each.reason}. “{each.headlines[0].headline}”"
        + f" Words: {', '.join(each.words[:5])}." * bool(each.words)
        + f" Forecast then: {each.forecast}." * bool(each.forecast)
        for each in alerts
    )


def _as_one(snapshot: Snapshot) -> list[Article]:
    """An event's news as one text a language, so that the names in one event's many articles count once."""
    articles = snapshot.articles
    return [
        replace(articles[0], lang=lang, title="", text=" ".join({a.content: 0 for a in articles if a.lang == lang}))
        for lang in sorted({article.lang for article in articles})
    ]


def _clouds(page: Page, known: Sequence[Snapshot], outcomes: Any, name: str, classes: Sequence[float]) -> None:
    edges = np.unique(classes or [float(f"{edge:.2g}") for edge in np.quantile(outcomes, [1 / 3, 2 / 3])])
    ranks = np.searchsorted(edges, outcomes, side="right")
    groups = [[each for each, own in zip(known, ranks, strict=True) if own == rank] for rank in range(len(edges) + 1)]
    counts = [topics.word_counts([a for each in group for a in _as_one(each)]) for group in groups]
    everywhere = sum(counts, Counter[str]())
    ranges = [
        f"under {edges[0]:,.12g}",
        *(f"{a:,.12g} to {b:,.12g}" for a, b in pairwise(edges)),
        f"{edges[-1]:,.12g} or more",
    ]
    page.paragraph("A word is the larger, the more of this class's events have it, beyond its share in all classes.")
    for rank, (group, own, span) in enumerate(zip(groups, counts, ranges, strict=True)):
        share = own.total() / max(everywhere.total(), 1)
        excess = {word: (n - share * everywhere[word]) / (everywhere[word] + 10) ** 0.5 for word, n in own.items()}
        label = _CLASS_NAMES[len(groups)][rank].capitalize() if len(groups) in _CLASS_NAMES else f"Class {rank + 1}"
        weights = {word: weight for word, weight in excess.items() if weight > 0} or own
        plots.cloud(page, f"{label}: {name} {span}, {len(group):,} event(s)", weights)


def _severity(
    page: Page,
    history: History,
    events: Sequence[Event],
    articles: Sequence[Article],
    first: float,
    classes: Sequence[float],
) -> None:
    by_loss = any(event.loss is not None for event in events)
    outcome = {event: value for event in events if (value := event.loss if by_loss else event.duration) is not None}
    known = [each for event in outcome if (each := Snapshot.of(history, event, event.start + first)).articles]
    page.heading("Words by severity")
    if not known:
        plots.cloud(page, "All articles", topics.word_counts(articles))
        page.paragraph("To set words and counts against loss, collect with a table of events that has losses.")
        return
    name, values = known[0].event.loss_name if by_loss else "days", np.array([outcome[each.event] for each in known])
    _clouds(page, known, values, name, classes)
    page.heading(f"Articles and topics against {name}")
    page.paragraph(f"Each point is an event, with the news of its first {first / DAY:g} day(s).")
    stories, counts = [once_each(each.articles) for each in known], topics.Counts()
    counts.of([article for each in stories for article in each])
    words = np.array([counts.of(each).sum(axis=0) for each in stories])
    plots.against(page, "Articles", [len(each) for each in stories], name, values)
    plots.against(page, "Topics mentioned", (words > 0).sum(axis=1), name, values)
    if len(known) >= _FEWEST_POINTS:
        plots.topic_links(
            page, topics.categories(), words / np.maximum(words.sum(axis=1, keepdims=True), 1), name, values
        )


def _forecasts(page: Page, history: History, events: Sequence[Event], model: Forecaster, until: float) -> None:
    facts, stored = model.manifest, read_json(model.folder / HELD_OUT)
    page.paragraph(
        f"Bands are {facts['level']:.0%} intervals. For an event that the model was trained on, "
        "they come from the fit that held it out."
    )
    if len(facts["first_days"]) == 1:
        page.paragraph("This model has one span, so each event has one point. Train with several --first to see more.")
    trained = set(facts["events"])
    fresh = [event for event in events if event.id not in trained]
    asked = [
        (event, min(event.start + days * DAY, until))
        for event in fresh
        for before, days in pairwise([0, *facts["first_days"]])
        if event.start + before * DAY < until and days < (event.duration or np.inf)
    ]
    made = model.forecasts(history, asked)
    for part in (part for part in (DURATION, LOSS) if part in facts["parts"]):
        name, held = "days" if part == DURATION else facts["loss_name"], pd.DataFrame(stored[part])
        rows = [
            (event.id, getattr(event, part), (time - event.start) / DAY, *getattr(each, part))
            for (event, time), each in zip(asked, made, strict=True)
            if each
        ]
        live = pd.DataFrame(rows, columns=["event", "actual", "days", *Estimate._fields])
        paths = {key: path for table in (held, live) for key, path in table.groupby("event")}
        shown = sorted(
            (event for event in events if event.id in paths),
            key=lambda e: (min(len(paths[e.id]), _TELLING_MOMENTS), e.start),
        )
        page.paragraph(f"The forecast of {name}, on events that were held out:")
        page.table(
            ("After days", "Events", "RMSE of ln", "RMSE", "MAPE", "In the interval", "Upper / lower end"),
            (
                (
                    f"{row['days']:g}",
                    row["events"],
                    f"{row['rmse_ln']:.2f}",
                    f"{row['rmse']:,.1f}",
                    f"{row['mape']:.0%}",
                    f"{row['coverage']:.0%}",
                    f"{width:,.1f}",
                )
                for row, width in zip(
                    facts["validation"][part],
                    (held["upper"] / held["lower"]).groupby(held["days"]).median(),
                    strict=True,
                )
            ),
        )
        for event in shown[: -_MOST_EVENTS - 1 : -1]:
            plots.narrowing(page, f"{event}, from {written(event.start)[:10]}", name, paths[event.id])
    if warning := facts["validation"].get(WARNING):
        page.paragraph(
            f"Of the held-out events that went on to pass {facts['above']:,.0f}, {warning['found']:.0%} were warned of "
            f"beforehand, and so were {warning['false_warnings']:.0%} of the others."
        )


def report(
    out: PathLike,
    peril: str | Sequence[str] = (),
    place: str | Sequence[str] = (),
    *,
    model: PathLike | Forecaster | None = None,
    since: When | None = None,
    until: When | None = None,
    first: str = "7d",
    classes: Sequence[float] = (),
    false_alarms: float = 1.0,
    home: PathLike | None = None,
) -> Path:
    """Write a self-contained HTML page. Severity classes are split at `classes`, or into thirds."""
    (start, end), span, subjects = window(since, until), times.length(first), chosen_subjects(peril, place, None)
    forecaster = None if model is None else load(model)
    with open_store(home) as store:
        history = History(store)
    series = followed(history, subjects, end)
    chosen = history.articles if subjects is None else {article for each in series for article in each.stories}
    articles = once_each(
        sorted((a for a in chosen if start <= a.published <= end), key=lambda a: (a.published, a.story))
    )
    if not articles:
        raise InsembError("The store has no such articles. Check the peril, place and dates, or collect first.")
    alerts = [alert for alert in find_alerts(history, series, forecaster, false_alarms, end)[0] if alert.time >= start]
    listed = alerts[: -_MOST_ALERTS - 1 : -1]
    add_evidence(history, listed, forecaster)
    wanted: Sequence[Subject] = subjects or ()
    events = [
        e for e in history.events if start <= e.start <= end and (not wanted or any(is_called(e, s) for s in wanted))
    ]

    page = Page(f"News of {', '.join(map(str, wanted[:4]))}{' and more' * (len(wanted) > 4)}" if wanted else "News")
    days = " to ".join(written(articles[at].published)[:10] for at in (0, -1))
    page.paragraph(
        f"{len(articles):,} articles from {days}, "
        f"and {len(events):,} listed event(s). Copies count once. Times are UTC."
    )
    _timelines(page, series, articles, alerts, history)
    _severity(page, history, events, articles, span, classes)
    page.heading("How the forecast narrowed")
    if forecaster:
        followed_events = {event.id: event for event in (*(a.event for a in listed if a.forecast), *events)}
        _forecasts(page, history, list(followed_events.values()), forecaster, min(end, articles[-1].published))
    else:
        page.paragraph("Give a model with --model to see its forecasts.")
    _alerts(page, listed, len(alerts), false_alarms)
    keys = {"", *(subject.key for subject in wanted)}
    if gaps := [
        gap for gap in history.gaps if gap.start < end and gap.end > start and (not wanted or gap.subject in keys)
    ]:
        page.heading(f"Times that a source did not cover ({len(gaps):,})")
        rows = (
            (written(g.start), written(g.end), g.subject, g.source.partition("?")[0], g.cause)
            for g in gaps[-_MOST_GAPS:]
        )
        page.table(("From", "To", "Of", "Source", "Cause"), rows)
    page.heading("Latest headlines")
    page.items(
        f"{written(a.published)[:10]}  {a.headline}" + f" ({a.source})" * bool(a.source)
        for a in articles[: -_MOST_HEADLINES - 1 : -1]
    )
    page.write(Path(out))
    return Path(out)
