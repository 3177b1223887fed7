"""Polling for news and alerting, or replaying the stored history in the same way."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta

from insemb import progress
from insemb.errors import InsembError
from insemb.news import times
from insemb.news.alerts import Alert, add_evidence, find_alerts
from insemb.news.anomalies import FEWEST_DAYS, PAST_DAYS, daily_chance
from insemb.news.collecting import Run, Sources, window
from insemb.news.forecaster import Forecaster, load
from insemb.news.history import History
from insemb.news.intake import Wanted
from insemb.news.series import followed
from insemb.news.store import Store, open_store, store_path
from insemb.news.subjects import Subject, asked_in
from insemb.news.times import DAY, When
from insemb.sources.files import as_list
from insemb.sources.press.guard import host_of
from insemb.storage import PathLike, locked

_SHORTEST_INTERVAL = 60.0


def chosen_subjects(peril: str | Sequence[str], place: str | Sequence[str], lang: str | None) -> list[Subject] | None:
    """Each peril in each place. None where neither is given."""
    perils, places = as_list(peril), as_list(place)
    if not (perils or places):
        return None
    return [Subject.of(kind, where, lang or "en") for kind in perils or [""] for where in places or [""]]


def _alerts(
    history: History,
    subjects: Sequence[Subject] | None,
    model: Forecaster | None,
    false_alarms: float,
    span: times.Span,
) -> list[Alert]:
    series = followed(history, subjects, span[1])
    alerts, untested = find_alerts(history, series, model, false_alarms, span[1])
    articles = len({article for each in series for article in each.stories})
    progress.say(
        f"Followed {len(series):,} series of {articles:,} articles; {false_alarms:g} false alarm(s) a year in each."
    )
    if untested:
        progress.say(
            f"{untested[0]}{f' and {len(untested) - 1:,} more series' * (len(untested) > 1)} could not be tested: "
            f"that needs {FEWEST_DAYS} earlier days on which a source was heard."
        )
    return [alert for alert in alerts if alert.time >= span[0]]


def _poll(store: Store, subjects: Sequence[Subject] | None, sources: Sources, usual: str) -> Run:
    """The first poll also searches the past weeks, to learn what is usual."""
    start = (time.time() // DAY - PAST_DAYS) * DAY
    run = Run(
        store, sources, [Wanted(each, start) for each in subjects] if subjects else None, search=True, usual=usual
    )
    if not (run.services or sources.feeds):
        progress.say("No source is asked, so only the stored news is followed. Give --peril and --place, or --feed.")
    for line in [*run.ask().problems, *run.result.notes]:
        progress.say(line)
    return run


def watch(
    peril: str | Sequence[str] = (),
    place: str | Sequence[str] = (),
    *,
    model: PathLike | Forecaster | None = None,
    false_alarms: float = 1.0,
    replay: bool = False,
    once: bool = False,
    every: str | timedelta = "30m",
    since: When | None = None,
    until: When | None = None,
    sources: Sources | None = None,
    home: PathLike | None = None,
) -> Iterator[Alert]:
    """Poll the sources and yield each event's alert once, in this run or any other.

    `replay` asks no source, and yields all the alerts of the stored history. Without a peril, whatever was collected
    is followed, and no search service is asked. `false_alarms` is the most to expect in a year of one quiet series.
    """
    sources, span, interval = sources or Sources(), window(since, until), times.length(every)
    subjects, forecaster = chosen_subjects(peril, place, sources.lang), None if model is None else load(model)
    daily_chance(false_alarms)
    if interval < _SHORTEST_INTERVAL:
        raise InsembError(f"--every {every} would burden the sources. Give 1m or more.")
    if odd := next((feed for feed in sources.feeds if not host_of(feed)), None):
        raise InsembError(f"{odd!r} is not a web address. Store a saved feed with: insemb news collect FILE")
    if replay:
        with open_store(home) as store:
            history = History(store)
        alerts = _alerts(history, subjects, forecaster, false_alarms, span)
        add_evidence(history, alerts, forecaster)
        yield from alerts
        return
    while True:
        started = time.monotonic()
        with open_store(home, create=bool(subjects or sources.feeds)) as store:
            run = _poll(store, subjects, sources, asked_in(as_list(peril), as_list(place)))
            history = History(store)
            alerts = _alerts(history, subjects, forecaster, false_alarms, (span[0], min(span[1], time.time())))
            with locked(store_path(home).parent, wait=True):
                alerts = [alert for alert in alerts if not store.was_alerted(alert.series.key, alert.span)]
                add_evidence(history, alerts, forecaster)
                for alert in alerts:
                    yield alert
                    store.note_alert(alert.series.key, alert.time, alert.as_json())  # Only once it has been shown.
        if once:
            run.require_an_answer()
            return
        time.sleep(max(started + interval - time.monotonic(), 0))
