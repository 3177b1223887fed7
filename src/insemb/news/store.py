"""The SQLite file that holds articles, events, what was searched, and the alerts given."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from insemb.errors import InsembError
from insemb.home import home_folder
from insemb.news.subjects import Subject
from insemb.news.times import DAY, HOUR, Span, uncovered, written
from insemb.storage import DamagedError, PathLike, writing_to

VERSION = 1
# What is known of an article's page. Any other state is the reason why it was not read.
READ, NO_PAGE, WAITING = "read", "", "waiting"
# What is known of a span of time. Only the first makes a day without articles a quiet one.
COVERED, BEYOND, FAILED = "covered", "beyond reach", "failed"
FILES, EVERYTHING = "files", ""
_INDEXING_LAG = 6 * HOUR
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS articles (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, published REAL NOT NULL, dated INTEGER NOT NULL,
    title TEXT NOT NULL, source TEXT NOT NULL, url TEXT NOT NULL, lang TEXT NOT NULL, event TEXT NOT NULL,
    figures TEXT NOT NULL, via TEXT NOT NULL, unfiltered INTEGER NOT NULL, page TEXT NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0, story INTEGER, summary TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS waiting ON articles (id) WHERE page = '{WAITING}';
CREATE INDEX IF NOT EXISTS unsorted ON articles (published) WHERE story IS NULL;
CREATE TABLE IF NOT EXISTS links (
    article INTEGER, subject TEXT, start REAL, end REAL, trust INTEGER, kept INTEGER,
    PRIMARY KEY (article, subject)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS subjects (key TEXT PRIMARY KEY, peril TEXT, place TEXT);
CREATE TABLE IF NOT EXISTS bands (band INTEGER, published REAL, article INTEGER,
    PRIMARY KEY (band, published, article)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS spans (subject TEXT, source TEXT, state TEXT, start REAL, end REAL, final REAL, cause TEXT);
CREATE INDEX IF NOT EXISTS spans_of ON spans (subject, source);
CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY, peril TEXT, place TEXT, name TEXT, start REAL, duration REAL,
    loss REAL, loss_name TEXT, episode TEXT);
CREATE TABLE IF NOT EXISTS alerts (series TEXT, time REAL, alert TEXT);
CREATE VIEW IF NOT EXISTS kept AS SELECT * FROM articles
    WHERE unfiltered OR EXISTS (SELECT 1 FROM links WHERE article = id AND kept);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Event(NamedTuple):
    """`duration`, in days, and `loss` are outcomes: models are trained to them, and no feature reads them."""

    id: str
    peril: str
    place: str
    name: str
    start: float
    duration: float | None = None
    loss: float | None = None
    loss_name: str = "loss"
    episode: str = ""

    @property
    def subject(self) -> Subject:
        return Subject(self.peril, self.place or self.name)

    def __str__(self) -> str:
        return self.name or (str(self.subject) if self.place else f"{self.peril or 'event'} {self.id}")


class Gap(NamedTuple):
    """A time of which a source told nothing, and why."""

    subject: str
    source: str
    start: float
    end: float
    cause: str
    failed: bool


def store_path(home: PathLike | None) -> Path:
    return home_folder(home) / "news" / "news.sqlite"


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.db.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is stored or none. A second writer waits."""
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def note_subject(self, subject: Subject) -> None:
        self.rows("INSERT OR IGNORE INTO subjects VALUES (?, ?, ?)", subject.key, *subject)

    def subjects(self) -> list[Subject]:
        return [Subject(*row) for row in self.rows("SELECT peril, place FROM subjects ORDER BY key")]

    def add_events(self, events: Iterable[Event], replace: bool = True) -> None:
        verb = "REPLACE" if replace else "IGNORE"
        self.db.executemany(f"INSERT OR {verb} INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", events)

    def require_own_ids(self, events: Iterable[Event]) -> None:
        """Two tables may both count from 1. Their events must not replace each other."""
        stored = {event.id: event for event in self.events()}
        for event in events:
            old = stored.get(event.id, event)
            if (old.peril and event.peril and old.peril != event.peril) or abs(old.start - event.start) > 180 * DAY:
                raise InsembError(
                    f"The store has another event numbered {event.id}: {old}, of {written(old.start)[:10]}. "
                    "Give this table's events other numbers, or use another --home."
                )

    def events(self) -> list[Event]:
        return [Event(*row) for row in self.rows("SELECT * FROM events ORDER BY start, id")]

    def note_span(
        self, subject: str, source: str, state: str, span: Span, asked: float = float("inf"), cause: str = ""
    ) -> None:
        """Join it with the like spans that it touches. What was recent when `asked` may still grow."""
        start, end = span
        final = min(end, asked - _INDEXING_LAG)
        like = "FROM spans WHERE subject = ? AND source = ? AND state = ? AND start <= ? AND end >= ?"
        which = subject, source, state, end + 1, start - 1
        for first, last, settled in self.rows(f"SELECT start, end, final {like}", *which):
            start, end, final = min(start, first), max(end, last), max(final, settled)
        self.rows(f"DELETE {like}", *which)
        self.rows("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?)", subject, source, state, start, end, final, cause)

    def unasked(self, subject: str, source: str, span: Span) -> list[Span]:
        query = "SELECT start, final FROM spans WHERE subject = ? AND source = ? AND state != ? AND final > start"
        return uncovered(*span, self.rows(query, subject, source, FAILED))

    def coverage(self) -> dict[str, dict[str, list[Span]]]:
        """For each subject and source, the spans in which it would have told of any article."""
        found: dict[str, dict[str, list[Span]]] = {}
        for subject, source, *span in self.rows(
            "SELECT subject, source, start, end FROM spans WHERE state = ?", COVERED
        ):
            found.setdefault(subject, {}).setdefault(source, []).append((span[0], span[1]))
        return found

    def gaps(self) -> list[Gap]:
        covered = self.coverage()
        query = "SELECT subject, source, start, end, cause, state FROM spans WHERE state != ? ORDER BY start"
        return [
            Gap(subject, source, *part, cause, state == FAILED)
            for subject, source, start, end, cause, state in self.rows(query, COVERED)
            for part in uncovered(start, end, covered.get(subject, {}).get(source, []))
        ]

    def was_alerted(self, series: str, span: Span) -> bool:
        return bool(self.rows("SELECT 1 FROM alerts WHERE series = ? AND time BETWEEN ? AND ?", series, *span))

    def note_alert(self, series: str, time: float, alert: object) -> None:
        self.rows("INSERT INTO alerts VALUES (?, ?, ?)", series, time, json.dumps(alert))


@contextmanager
def open_store(home: PathLike | None, create: bool = False) -> Iterator[Store]:
    path = store_path(home)
    if not create and not path.exists():
        raise InsembError(f"There is no news in {path.parents[1]}. Run insemb news collect first, or give --home.")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # The default journal, unlike a write-ahead log, also works on a network drive.
        with closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise InsembError(f"{path} was written by a newer insemb. Upgrade insemb to open it.")
            if not version:
                db.executescript(_SCHEMA)
            db.execute("PRAGMA cache_size = -65536")
            yield Store(db)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            raise DamagedError(path, error) from error
        if not isinstance(error, sqlite3.OperationalError):
            raise
        raise InsembError(
            f"Cannot use {path}: {error}. Check the free space and your rights, or wait for another run to end."
        ) from error
