"""Local files: saved feeds, saved pages, and tables of articles or of dated reports. Nothing is fetched for them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from insemb import progress
from insemb.errors import InsembError, UnreadableError
from insemb.news.intake import GIVEN, Wanted
from insemb.news.store import COVERED, EVERYTHING, FILES, Event
from insemb.news.subjects import Subject, peril_named
from insemb.news.tables import Reading
from insemb.news.times import Span
from insemb.sources.files import unpacked_blocks
from insemb.sources.press.crawler import FEED_BYTES
from insemb.sources.press.guard import host_of
from insemb.sources.press.items import Item, canonical, digest, feed_span, language_of, read_feed, read_page

if TYPE_CHECKING:
    from insemb.news.collecting import Run

MAX_FIGURES = 30
_MARKUP = re.compile(rb"\W{0,200}?<(?:\?xml|!doctype|!--|html|head|meta|body|rss|feed|rdf)", re.I)
_FEED = re.compile(rb"<(?:rss|feed|rdf:rdf|atom:feed)[\s>]", re.I)
_NO_FIGURE = re.compile(r"(?i)(.*[\W_])?id|copies|index|unnamed.*|")
_BATCH = 5000

Labelled = tuple[Item, Subject | None]


def _markup(path: Path) -> bytes | None:
    """The content of an HTML or XML file."""
    content = b""
    for block in unpacked_blocks(path):
        content += block
        if not _MARKUP.match(content[:400].replace(b"\0", b"")):
            return None
        if len(content) > FEED_BYTES:
            raise UnreadableError(path, f"over {FEED_BYTES >> 20} MB", "Split it")
    return content or None


def _rows(path: Path, reading: Reading, peril: str, lang: str, notes: list[str]) -> Iterator[Labelled]:
    """Columns of numbers are figures that were known when the row was published."""
    roles = reading.open(path)
    table, published = roles.table, roles.moments("published", required=True)
    titles, texts, urls, sources = map(roles.texts, ("title", "text", "url", "source"))
    langs, perils, places = map(roles.texts, ("lang", "peril", "place"))
    events = roles.labels("event")
    free = [name for name in table.columns if name not in roles.used and not _NO_FIGURE.fullmatch(name)]
    numeric = [name for name in free if table.kind(name) == "number"]
    figures = {
        "_".join(name.lower().split()): table.numbers(name).tolist()
        for name in sorted(numeric[:MAX_FIGURES], key=str.lower)
    }
    if not (roles.find("title") or roles.find("text")):
        raise InsembError(f"{path} has no column of text. Call it title or text, or name it with --column text=NAME.")
    if undated := published.count(None):
        notes.append(f"{path}: left out {undated:,} row(s) without a date.")
    notes += table.notes + [f"{path}: took the figures {', '.join(figures)}."] * bool(figures)
    if unused := [name for name in free if name not in numeric[:MAX_FIGURES]]:
        notes.append(f"{path}: did not use {', '.join(unused[:10])}. A figure's column holds only numbers.")
    for row, time in enumerate(published):
        if time is not None:
            stated = {name: values[row] for name, values in figures.items() if values[row] == values[row]}
            url, event, own = urls[row], events[row], language_of(langs[row])
            key = (not event and canonical(url)) or digest(event, time, titles[row], texts[row], sources[row], stated)
            item = Item(key, url, titles[row], sources[row] or host_of(url), time, texts[row], own, event, stated)
            kind = peril_named(perils[row], lang) if perils[row] else peril * bool(places[row])
            yield item, Subject.of(kind, places[row], lang) if kind and ";" not in perils[row] + places[row] else None


def _read(path: Path, reading: Reading, peril: str, lang: str, notes: list[str]) -> tuple[str, list[Labelled]]:
    """The source and its items. The saved copies of one feed are a source, and all other files together are one."""
    if (content := _markup(path)) is None:
        found = list(_rows(path, reading, peril, lang, notes))
        # Rows may share an address, such as that of a page which was read every day.
        keys: set[str] = set()
        for item, _ in sorted(found, key=lambda pair: pair[0].published or 0):
            item.key = (
                digest(item.key, item.published, item.title, item.text) if item.key in keys and item.url else item.key
            )
            keys.add(item.key)
        return FILES, found
    if _FEED.search(content[:8192].replace(b"\0", b"")):
        items = read_feed(content, path)
        return f"{FILES} of {items[0].source if items else path.name}", [(item, None) for item in items]
    if (page := read_page(content, path)).published is None:
        raise UnreadableError(path, "a page that does not say when it was published", "List it in a table, with a date")
    return FILES, [(page, None)]


def _add(run: "Run", via: str, item: Item, label: Subject | None, peril: str, window: Span) -> None:
    wanted = run.wanted
    if item.event or label:
        if not window[0] <= (item.published or 0) <= window[1] or (label and peril and label.peril != peril):
            return
        if item.event:
            run.intake.add(item, via, None)
            subject = label or Subject(peril)
            run.store.add_events([Event(item.event, *subject, "", item.published or 0)], replace=False)
            return
    if label:
        run.intake.add(item, via, [Wanted(label, trust=GIVEN)])
        wanted = wanted and [each for each in wanted if each.subject.place and each.subject.key != label.key]
        if not wanted:
            return
    run.intake.add(item, via, wanted)


def add_files(run: "Run", paths: Sequence[Path], peril: str, window: Span, reading: Reading) -> None:
    """A feed or table is taken to tell all from its first date to its last. A bad file costs only itself."""
    for path in paths:
        try:
            via, found = _read(path, reading, peril, run.sources.lang or "en", run.result.notes)
        except InsembError as error:
            if len(paths) == 1 and not any(map(host_of, run.sources.feeds)):
                raise
            run.result.problems.append(str(error))
            continue
        run.answered = True
        found.sort(key=lambda pair: pair[0].published or 0)
        with progress.bar(path.name, len(found), " articles") as bar:
            for at in range(0, len(found), _BATCH):
                with run.store.transaction():
                    for item, label in found[at : at + _BATCH]:
                        _add(run, via, item, label, peril, window)
                bar.update(len(found[at : at + _BATCH]))
        if dates := [item.published for item, _ in found if item.published is not None]:
            first, last = (via != FILES and feed_span(item for item, _ in found)) or (min(dates), max(dates))
            span = max(first, window[0]), min(last, window[1])
            keys = {EVERYTHING if item.event else label.key for item, label in found if item.event or label}  # type: ignore[union-attr]
            with run.store.transaction():
                if any(not (item.event or label) for item, label in found):
                    run.note_span(via, COVERED, *span)
                for key in keys if span[0] < span[1] else ():
                    run.store.note_span(key, via, COVERED, span)
