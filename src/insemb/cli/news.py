"""Commands for news."""

from typing import Any

import click

from insemb import news as library
from insemb.cli import options
from insemb.errors import InsembError

_PLACE = 'Such as "Butte, California"; put | between two names of one place.'
_sources = options.together(
    click.option("--feed", "feeds", multiple=True, metavar="URL", help="An RSS or Atom feed."),
    click.option("--lang", metavar="L", help="The articles' language. [default: a source's own, else the peril's]"),
    click.option("--search", multiple=True, metavar="NAME", help="Ask only this service: gdelt, rss or none."),
    click.option("--allow-host", "hosts", multiple=True, metavar="HOST", help="A private host that links may lead to."),
    click.option("--gdelt-url", metavar="URL", help="[default: INSEMB_GDELT_URL, else GDELT's]"),
    click.option("--rss-url", metavar="URL", help="[default: INSEMB_RSS_URL, else Google News]"),
)
_dates = options.together(
    click.option("--from", "since", metavar="DATE", help="The first day, such as 2024-07-24."),
    click.option("--to", "until", metavar="DATE", help="The last day."),
)
_followed = options.together(
    click.option("--peril", multiple=True, help="Such as wildfire, flood or storm. [default: all that was collected]"),
    click.option("--place", multiple=True, help=_PLACE),
    click.option("--model", metavar="DIR", help="A forecast model, from news train."),
    click.option("--false-alarms", default=1.0, show_default=True, help="At most, in a year of one quiet series."),
    _dates,
)


def _take_sources(choices: dict[str, Any]) -> "library.Sources":
    given = {name: choices.pop(name) for name in ("feeds", "lang", "search", "hosts", "gdelt_url", "rss_url")}
    return library.Sources(search=given.pop("search") or None, **given)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[float]:
    return [click.FLOAT(each, option, context) for each in text.split(",")] if text else []


@click.group()
@options.common
def news() -> None:
    """Collect the news of events, warn early, and forecast."""


@news.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--peril", help="Such as wildfire, flood or storm, in any EU language.")
@click.option("--place", multiple=True, help=_PLACE)
@_dates
@click.option("--events", metavar="FILE", help="A table of events: NOAA's, SHELDUS's or your own.")
@_sources
@click.option("--column", multiple=True, metavar="ROLE=NAME", help="Name a table's column, as in loss=Paid.")
@options.encoding
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="Where a table leaves it open.")
@click.option("--day-first/--month-first", default=None, help="Where a table leaves it open.")
@click.option("--out", metavar="FILE", help="Export the whole store as .csv or .xlsx.")
@options.common
def collect(
    column: tuple[str, ...], encoding: str, decimal: str | None, day_first: bool | None, **choices: Any
) -> None:
    """Find and store articles.

    A FILE is a saved feed, a saved page, a table of articles or dated reports, or a folder of them.
    With a peril or events and no files, the search services are asked. Without either, nothing is filtered.
    """
    if odd := next((each for each in column if "=" not in each), None):
        raise InsembError(f"--column {odd} names no role. Write it as ROLE=NAME, such as loss={odd}.")
    reading = library.Reading(dict(each.split("=", 1) for each in column), encoding, decimal, day_first)
    sources = _take_sources(choices)
    result = library.collect(sources=sources, reading=reading, home=options.home(), **choices)
    lines = [
        f"New: {result.articles:,} article(s) and {result.copies:,} copies; {result.left_out:,} more were about "
        f"something else. The store has {result.stored:,}.",
        *[f"Stored {result.events:,} event(s)."] * bool(result.events),
        *[f"Read {result.pages:,} page(s)."] * bool(result.pages),
        *(f"Did not read {count:,} page(s): {cause}." for cause, count in result.unread.items()),
        *result.notes,
        *result.problems,
        *[f"Wrote {choices['out']}"] * bool(choices["out"]),
    ]
    options.show(vars(result), "\n".join(lines))


@news.command()
@_followed
@click.option("--once", is_flag=True, help="Poll once and stop, as for cron.")
@click.option("--every", default="30m", show_default=True, metavar="SPAN", help="Time between polls.")
@click.option("--replay", is_flag=True, help="Ask no source, and give all the alerts of the stored history.")
@_sources
@options.common
def watch(**choices: Any) -> None:
    """Alert once for each event. With --json, an alert is a line of JSON."""
    sources = _take_sources(choices)
    for alert in library.watch(sources=sources, home=options.home(), **choices):
        options.show(alert.as_json(), str(alert))


def _validation(manifest: dict[str, Any]) -> list[str]:
    scores = dict(manifest["validation"])
    warning = scores.pop("warning", None)
    rows = [
        (
            part,
            f"{r['days']:g}",
            r["events"],
            f"{r['rmse_ln']:.2f}",
            f"{r['rmse']:,.1f}",
            f"{r['mape']:.0%}",
            f"{r['coverage']:.0%}",
        )
        for part, moments in scores.items()
        for r in moments
    ]
    lines = [options.table([("held out", "after days", "events", "RMSE of ln", "RMSE", "MAPE", "in interval"), *rows])]
    if warning:
        lines.append(
            f"Warned of {warning['found']:.0%} of the events that went on to pass {manifest['above']:,.0f}, "
            f"and of {warning['false_warnings']:.0%} of the others."
        )
    return lines


@news.command()
@click.option("--out", required=True, metavar="DIR", help="Where to save the model.")
@click.option(
    "--first", multiple=True, metavar="SPAN", help="Use the news of the first 12h, 3d... [default: 12h to 28d]"
)
@click.option("--peril", help="Use only events of this peril.")
@_dates
@click.option("--so-far", metavar="FIGURE", help="The reports' figure of which the loss is the last value.")
@click.option("--above", type=float, help="Also warn of events whose loss will pass this.")
@click.option("--false-warnings", default=0.1, show_default=True, help="Share of the smaller events to warn of.")
@click.option("--embeddings", metavar="NAME", help="Vectors for the text, such as en/general.")
@click.option("--budget", default=120.0, show_default=True, help="Seconds for tuning, in all.")
@options.repeatable
@options.common
def train(budget: float, threads: int | None, seed: int, **choices: Any) -> None:
    """Train a forecast on the stored events and their first news."""
    from insemb import severity

    settings = severity.Settings(budget=budget, threads=threads, seed=seed)
    manifest = library.train(settings=settings, home=options.home(), **choices).manifest
    lines = [f"Saved a model of {len(manifest['events']):,} events in {choices['out']}", *_validation(manifest)]
    options.show({"folder": choices["out"], **manifest, "events": len(manifest["events"])}, "\n".join(lines))


@news.command()
@click.argument("model", metavar="DIR")
@click.option("--peril", required=True, help="Such as wildfire, flood or storm.")
@click.option("--place", required=True, help="A place, or the name or number of a stored event.")
@click.option("--date", metavar="DATE", help="Use only what was published by then. [default: now]")
@click.option("--start", metavar="DATE", help="When the event began. [default: as listed, else when its news did]")
@_sources
@options.common
def forecast(**choices: Any) -> None:
    """Collect an event's news, and forecast its duration and loss."""
    sources = _take_sources(choices)
    made = library.forecast(sources=sources, home=options.home(), **choices)
    head = f"{made.event}, begun {made.start}, from {made.articles:,} article(s) up to {made.as_of}:"
    options.show(made.as_json(), "\n".join([head, f"  {made}.", *made.notes]))


@news.command()
@click.option("--out", default="news.html", show_default=True, metavar="FILE")
@_followed
@click.option("--first", default="7d", show_default=True, metavar="SPAN", help="The news to set against the loss.")
@click.option("--classes", callback=_numbers, metavar="A,B", help="Losses between the classes. [default: thirds]")
@options.common
def report(**choices: Any) -> None:
    """Write one HTML page: timeline, alerts, word clouds and forecasts."""
    path = library.report(home=options.home(), **choices)
    options.show({"file": str(path)}, f"Wrote {path}")


COMMANDS = (news,)
