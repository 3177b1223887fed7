"""Forecasts and warnings on real wildfires; false alarms on quiet series; the speed of collecting and of replay."""

import csv
import gzip
import json
import threading
import time
from contextlib import ExitStack
from email.utils import formatdate
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, Run, command, main, measure, table, verdict
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import KFold

from insemb import news
from insemb.news.anomalies import Detector
from insemb.news.history import History
from insemb.news.store import open_store
from insemb.news.times import DAY, written
from insemb.sources.press.crawler import PAUSE

REPORTS, OUTCOMES = DATA / "news" / "wildfire_reports.csv.xz", DATA / "news" / "wildfire_outcomes.csv"
LARGE, LAST_SEASON, DAYS = 10_000, 2026, (1, 3, 7)
WEEK = np.array([1.3, 1.2, 1.2, 1.2, 1.2, 0.5, 0.4])
PAGES = 2000
ONE_AT_A_TIME = """
import sys, feedparser, requests, trafilatura
print(sum(bool(trafilatura.extract(requests.get(each.link).text)) for each in feedparser.parse(sys.argv[1]).entries))
"""


@cache
def _fires() -> pd.DataFrame:
    """A row for each report, read without insemb."""
    fires = pd.read_csv(OUTCOMES, parse_dates=["start"], dtype={"fire_id": str})
    reports = pd.read_csv(REPORTS, parse_dates=["published"], dtype={"fire_id": str}).merge(fires, on="fire_id")
    return reports.assign(days=(reports["published"] - reports["start"]).dt.total_seconds() / DAY).sort_values("days")


def _known(days: int) -> pd.DataFrame:
    """The fires that were still active after so many days, and had been reported on."""
    early = _fires()[(_fires()["days"] <= days) & (_fires()["active_days"] > days)].groupby("fire_id")
    return early.last().assign(text=early["text"].agg(lambda texts: " ".join(texts.dropna().unique())))


@cache
def _home(scratch: Path) -> Path:
    news.collect(REPORTS, events=OUTCOMES, peril="wildfire", home=scratch / "fires")
    return scratch / "fires"


@cache
def _held_out(scratch: Path) -> dict[str, pd.DataFrame]:
    """With the default settings, each fire's forecasts come from the one of five fits that did not see it."""
    model = news.train(scratch / "model", above=LARGE, home=_home(scratch))
    return {part: pd.DataFrame(rows) for part, rows in json.loads((model.folder / "held_out.json").read_text()).items()}


def _baselines(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    def figures(rows: pd.DataFrame) -> np.ndarray:
        return np.column_stack([np.log1p(rows["acres"].fillna(train["acres"].median())), rows["contained"].fillna(0)])

    logs, words = np.log(train["active_days"]), TfidfVectorizer(min_df=2, sublinear_tf=True)
    ridge = RidgeCV(np.geomspace(0.1, 30, 8)).fit(words.fit_transform(train["text"]), logs)
    predicted = {
        "constant": logs.mean(),
        "size and containment": LinearRegression().fit(figures(train), logs).predict(figures(test)),
        "TF-IDF ridge": ridge.predict(words.transform(test["text"])),
    }
    return np.exp(pd.DataFrame(predicted, test.index))


def _scored(days: int, baselines: pd.DataFrame, ours: pd.DataFrame, target: float | None = None) -> list[tuple]:
    actual, rows = _known(days)["active_days"][baselines.index], []
    ours = ours.loc[actual.index]
    for name, predicted in baselines.assign(insemb=ours["prediction"]).items():
        error, own = np.sqrt(np.mean(np.log(predicted / actual) ** 2)), name == "insemb"
        rmse, mape = np.sqrt(np.mean((predicted - actual) ** 2)), np.mean(abs(predicted / actual - 1))
        inside = f"{actual.between(ours['lower'], ours['upper']).mean():.0%}" * own
        goal = f"{target}, {verdict(error <= target)}" if target and own else ""
        rows.append((days, len(actual), name, f"{error:.3f}", f"{rmse:.1f}", f"{mape:.0%}", inside, goal))
    return rows


HEADER = ("Day", "Fires", "Forecast", "RMSE of ln", "RMSE, days", "MAPE", "In the 90% interval", "Target")


def duration(scratch: Path) -> None:
    held, rows = _held_out(scratch)["duration"], []
    for days in DAYS:
        known = _known(days)
        folds = KFold(5, shuffle=True, random_state=0).split(known)
        baselines = pd.concat(_baselines(known.iloc[train], known.iloc[test]) for train, test in folds)
        rows += _scored(days, baselines, held[held["days"] == days].set_index("event"), 0.72 if days == 3 else None)
    table("Active days of the fires still active, 5 folds", HEADER, rows)


def last_season(scratch: Path) -> None:
    model = news.train(scratch / "earlier", until=f"{LAST_SEASON - 1}-12-31", home=_home(scratch))
    with open_store(_home(scratch)) as store:
        history = History(store)
    events, rows = {event.id: event for event in history.events}, []
    for days in DAYS:
        known = _known(days)
        train, test = (known[(known["start"].dt.year == LAST_SEASON) == side] for side in (False, True))
        made = model.forecasts(history, [(events[fire], events[fire].start + days * DAY) for fire in test.index])
        rows += _scored(days, _baselines(train, test), pd.DataFrame([each.duration for each in made], test.index))
    table(f"Active days of the fires of {LAST_SEASON}, trained on the seasons before", HEADER, rows)


def warning(scratch: Path) -> None:
    """Each rule's level is the lowest that warns of no more than so many of the fires that stay small."""
    reports, fires = _fires(), _fires().groupby("fire_id")["final_acres"].first()
    passed = reports[reports["acres"] > LARGE].groupby("fire_id")["days"].min().reindex(fires.index, fill_value=np.inf)
    before = reports[reports["days"] < passed[reports["fire_id"]].to_numpy()]
    large, small = (fires.index[(fires > LARGE) == side].intersection(before["fire_id"]) for side in (True, False))
    rules = {
        "current size": before.rename(columns={"fire_id": "event", "acres": "score"}),
        "insemb": _held_out(scratch)["warning"].rename(columns={"chance": "score"}),
    }
    rows = []
    for share in (0.05, 0.1, 0.2):
        found = {}
        for name, scores in rules.items():
            peaks = scores.groupby("event")["score"].max().reindex(small).fillna(0)
            level = peaks.sort_values(ascending=False).iloc[int(share * len(small))]
            warned = scores[scores["score"] > level].groupby("event")["days"].min()
            leads = (passed - warned)[large].dropna()
            assert (leads > 1e-3).all()
            found[name], gain = len(leads), ""
            if name == "insemb":
                ratio = found[name] / found["current size"]
                gain = f"{ratio - 1:+.0%}" + f" (+25%, {verdict(ratio >= 1.25)})" * (share == 0.1)
            lead = f"{leads[np.isfinite(leads)].median():.1f}"
            rows.append((f"{(peaks > level).sum()} ({share:.0%})", name, len(leads), lead, gain))
    table(
        f"Warning of the {len(large)} fires first reported under {LARGE:,} acres that passed it; {len(small)} did not",
        ("False alarms", "Rule", "Found beforehand", "Median lead, days", "Gain"),
        rows,
    )


def false_alarms(scratch: Path) -> None:
    """All six signals are tested, with a stated rate of one a year. Then every 90th day is made a surge."""
    random, years = np.random.default_rng(2024), 40

    def anomalous_days(counts: np.ndarray) -> list[list[int]]:
        published = np.repeat(np.arange(len(counts)), counts) * DAY + 60
        signals = random.random((len(published), 6)) < [1, 0.9, 0.6, 0.4, 0.3, 0.1]
        detector = Detector(published, signals, ["a"] * len(published), {"a": [(0, len(counts) * DAY)]}, 1.0)
        return [episode.days for episode in detector.episodes()]

    def row(kind: str, mean: float, variance: float) -> tuple:
        means, spread = mean * np.resize(WEEK, years * 365), np.sqrt(np.log1p(variance))
        gamma = random.gamma(1 / variance, variance, len(means))
        noise = gamma if kind == "gamma" else random.lognormal(-(spread**2) / 2, spread, len(means))
        counts = random.poisson(means * noise)
        rate, surges = len(anomalous_days(counts)) / years, np.arange(89, 10 * 365, 90)
        counts[surges] += random.poisson(5 + 5 * mean, len(surges))
        found = np.isin(surges, [day for days in anomalous_days(counts[: 10 * 365]) for day in days]).mean()
        return kind, mean, variance, f"{rate:.2f}", f"1, {verdict(rate <= 1)}", f"{found:.0%}"

    table(
        f"Quiet series with a weekly rhythm, {years} years each",
        ("Noise", "Articles a day", "Its variance", "False alarms a year", "Stated", "Surges of 5 + 5 × mean found"),
        (row(kind, *each) for kind in ("gamma", "log-normal") for each in ((0.2, 1), (1, 0.5), (5, 0.5), (20, 0.1))),
    )


def _words(random: np.random.Generator, count: int) -> str:
    return " ".join(random.choice(_vocabulary(), count))


@cache
def _vocabulary() -> np.ndarray:
    return np.array(" ".join(_fires()["text"].dropna().unique()[:500]).split())


class _Host(BaseHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass

    def do_GET(self) -> None:
        self.server.arrivals.append(time.monotonic())
        time.sleep(0.1)
        body = self.server.pages.get(self.path)
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body or b"")


def collecting(scratch: Path) -> None:
    """Each page is a real one of 105 kB, with a paragraph of its own. Each host has its own port."""
    pages, random = PAGES, np.random.default_rng(0)
    head, _, tail = gzip.decompress((DATA / "news" / "d0382c0d.html.gz").read_bytes()).partition(b"<p>")
    with ExitStack() as stack:
        hosts = [stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Host)) for _ in range(20)]
        for host in hosts:
            host.pages, host.arrivals = {}, []
            threading.Thread(target=host.serve_forever, daemon=True).start()
            stack.callback(host.shutdown)
        items = []
        for number in range(pages):
            host = hosts[number % len(hosts)]
            host.pages[f"/{number}"] = head + f"<p>{_words(random, 100)}</p><p>".encode() + tail
            link = f"http://127.0.0.1:{host.server_port}/{number}"
            items.append(
                f"<item><title>Story {number}</title><link>{link}</link><pubDate>{formatdate()}</pubDate></item>"
            )
        hosts[0].pages["/feed"] = f'<rss version="2.0"><channel>{"".join(items)}</channel></rss>'.encode()
        feed = f"http://127.0.0.1:{hosts[0].server_port}/feed"
        ours = command(scratch / "pages", "news", "collect", "--feed", feed, "--json")
        closest = min(later - earlier for host in hosts for earlier, later in pairwise(host.arrivals))
        theirs = measure("-c", ONE_AT_A_TIME, feed)
    assert json.loads(ours.output)["pages"] == int(theirs.output) == pages
    ratio = theirs.seconds / ours.seconds
    row = (f"{theirs.seconds:.0f} s", f"{ours.seconds:.0f} s", f"{ratio:.1f}x", f"{closest:.2f} s")
    table(
        f"Collecting {pages:,} pages from 20 hosts that answer in 100 ms",
        ("requests and trafilatura", "insemb", "Speed", "Closest two requests to a host", "Target"),
        [(*row, f"5x and {PAUSE} s, {verdict(ratio >= 5 and closest >= PAUSE)}")],
    )


def replay(scratch: Path) -> None:
    """Articles of 150 words on 20 places, 100 a day in all, with a surge in one place every ten days."""
    runs = {}
    for size in (10_000, 30_000, 100_000):
        random, path = np.random.default_rng(0), scratch / f"{size}.csv"
        moments = np.sort(random.uniform(0, size / 100, size))
        places = np.where(
            (moments % 10 < 1) & (random.random(size) < 0.5), moments // 10 % 20, random.integers(0, 20, size)
        )
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerow(["published", "peril", "place", "title", "text"])
            csv.writer(file).writerows(
                (written(1.6e9 + day * DAY), "wildfire", f"Place {place:.0f}", _words(random, 8), _words(random, 150))
                for day, place in zip(moments, places, strict=True)
            )
        home = scratch / str(size)
        runs[size] = command(home, "news", "collect", path), command(home, "news", "watch", "--replay", "--json")
    first = runs[10_000][1]

    def growth(run: Run) -> float:
        return max(run.seconds / first.seconds, run.private_bytes / first.private_bytes)

    rows = [
        (
            f"{size:,}",
            f"{stored.seconds:.1f} s",
            f"{run.seconds:.1f} s",
            f"{run.private_bytes / 1e6:,.0f} MB",
            len(run.output.splitlines()),
            f"linear, {verdict(growth(run) <= size / 10_000)}" * (size > 10_000),
        )
        for size, (stored, run) in runs.items()
    ]
    table("Replay", ("Articles", "Storing", "Replay", "Peak private", "Alerts", "Target"), rows)


if __name__ == "__main__":
    main(__doc__, duration, last_season, warning, false_alarms, collecting, replay)
