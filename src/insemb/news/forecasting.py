"""From a model, a peril, a place and a date to a forecast."""

import time
from dataclasses import replace
from difflib import get_close_matches

from insemb.errors import InsembError
from insemb.news import times, topics
from insemb.news.collecting import Run, Sources
from insemb.news.forecaster import Forecast, Forecaster, load
from insemb.news.history import History
from insemb.news.intake import Wanted
from insemb.news.series import Series, is_called, onset
from insemb.news.store import FILES, Event, open_store
from insemb.news.subjects import Subject, fold
from insemb.news.times import DAY, When
from insemb.storage import PathLike

LOOK_BACK = 30 * DAY


def event_at(history: History, subject: Subject, moment: float) -> Event | None:
    """The listed event of this name or place that began last, if it is recent or is known by its own reports."""
    begun = [event for event in history.events if event.start <= moment and subject.place and is_called(event, subject)]
    own = begun and history.reports_on(begun[-1].id) and subject.place.lower() != begun[-1].place.lower()
    return begun[-1] if begun and (own or moment - begun[-1].start <= LOOK_BACK) else None


def unlisted(subject: Subject, start: float) -> Event:
    return Event(f"{subject.key}:{times.written(start)}", *subject, "", start)


def _nearest_event(history: History, subject: Subject) -> list[str]:
    """A hint at the stored event that may have been meant."""
    named = {fold(event.name): event for event in history.events if event.name and event.peril in ("", subject.peril)}
    near = (named[name] for name in get_close_matches(fold(subject.place), named, 1, 0.8))
    return [f"The store has {event}, begun {times.written(event.start)}." for event in near]


def forecast(
    model: PathLike | Forecaster,
    peril: str,
    place: str,
    date: When | None = None,
    *,
    start: When | None = None,
    sources: Sources | None = None,
    home: PathLike | None = None,
) -> Forecast:
    """The forecast from what had been published by `date`, or by now. `place` may also be an event's name or number.

    The news is collected first, unless it came from files. Without `start`, the event began when a table of events
    says, or else when the news of it did.
    """
    forecaster, sources = load(model), sources or Sources()
    if sources.lang is None and not sources.feeds:
        sources = replace(sources, lang=forecaster.manifest["lang"])
    subject = Subject.of(peril, place, sources.lang or "en")
    moment = min(times.moment(date, day_end=True) if date else float("inf"), time.time())
    began = None if start is None else times.moment(start)
    if began is not None and began > moment:
        raise InsembError(
            f"--start {start} is after {times.written(moment)}. Give an earlier start, or a later --date."
        )
    with open_store(home, create=True) as store:
        history = History(store)
        event = event_at(history, subject, moment)
        earliest = began if began is not None else event.start if event else moment - LOOK_BACK
        known = history.of(event, moment) if event else history.about(subject, earliest, moment)
        from_files = any(article.via.startswith(FILES) for article in known) or any(
            history.reports_on(each.id) for each in history.events if subject.place and is_called(each, subject)
        )
        run = Run(store, sources, [Wanted(subject, earliest, moment)], search=not from_files)
        problems = run.ask().problems if run.services or sources.feeds else []
        if run.services or sources.feeds:
            history = History(store)
    if began is None and not event:
        began = onset(Series.of(history, subject, moment), topics.Counts(), earliest)
    if began is not None:
        event = event._replace(start=began) if event else unlisted(subject, began)
    if not event or not (made := forecaster.forecasts(history, [(event, moment)])[0]):
        span = f"from {times.written(earliest)[:10]} to {times.written(moment)[:10]}"
        remedy = "Check the place and the date, or collect other sources."
        missing = f"There is no news of {subject} {span} to forecast from. {remedy}"
        raise InsembError("\n".join([*problems, missing, *_nearest_event(history, subject)]))
    made.notes += problems
    return made
