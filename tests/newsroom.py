"""Made-up news, and a server that gives the documented replies of GDELT and of news search by RSS."""

import csv
import json
import random
import re
import time
from datetime import UTC, datetime
from email.utils import formatdate
from html import escape
from urllib.parse import parse_qs, urlsplit

from local_server import LocalServer

DAY = 86400
HTML = {"Content-Type": "text/html; charset=utf-8"}
_WORDS = [a + b + c for a in "bdklmnprstvz" for b in "aeiou" for c in ("lo", "mi", "na", "pe", "ru", "ska", "to")]


def prose(seed, words=120):
    return " ".join(random.Random(seed).choices(_WORDS, k=words)) + "."


def story(seed, lead="The storm damaged homes in Kent, and high wind felled trees."):
    return f"{lead} {prose(seed)}"


def page(title, text, head=""):
    body = f"<nav><a href='/'>Subscribe today</a></nav><article><h1>{escape(title)}</h1><p>{escape(text)}</p></article>"
    return f"<!doctype html><html><head><title>{escape(title)}</title>{head}</head><body>{body}</body></html>".encode()


def feed(*entries):
    """Each entry is a title, a link, a time and perhaps more markup."""
    items = "".join(
        f"<item><title>{escape(title)}</title><link>{escape(link)}</link>"
        f"<pubDate>{formatdate(when, usegmt=True)}</pubDate>{''.join(more)}</item>"
        for title, link, when, *more in entries
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>Courier</title>{items}</channel></rss>'.encode()


def stamp(when, form="%Y-%m-%dT%H:%M:%SZ"):
    return datetime.fromtimestamp(when, UTC).strftime(form)


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class _Routes(dict):
    def __init__(self, services):
        self.services = services

    def get(self, path):
        if service := self.services.get(urlsplit(path).path):
            return lambda _: service({name: values[0] for name, values in parse_qs(urlsplit(path).query).items()})
        return super().get(path)


class Newsroom(LocalServer):
    """`broken` maps "gdelt" or "rss" to the reply that it gives in place of results."""

    def __init__(self):
        super().__init__()
        self.files = _Routes({"/gdelt": self._gdelt, "/rss/search": self._rss})
        self.index, self.queries, self.broken = [], [], {}

    def publish(self, title, text, when=None, path=None):
        """Put up a page that the services find, and return it as a feed's entry."""
        path = path or f"/news/{len(self.files)}"
        self.files[path] = lambda _: (200, HTML, page(title, text))
        self.index.append((title, self.url + path, int(when or time.time() - 2 * DAY)))
        return self.index[-1]

    def fetched(self, prefix="/news/"):
        return [path for _, path, _ in self.requests if path.startswith(prefix)]

    def _gdelt(self, asked):
        self.queries.append(asked)
        if "gdelt" in self.broken:
            return self.broken["gdelt"]
        groups = re.findall(r"\((.*?)\)", asked["query"])
        if any(" OR " not in group for group in groups) or " OR " in re.sub(r"\(.*?\)", "", asked["query"]):
            return 200, {}, b"Parentheses may only be used around OR'd statements."
        hits = [
            {"url": url, "title": title, "seendate": stamp(when, "%Y%m%dT%H%M%SZ"), "domain": "courier.example"}
            for title, url, when in self.index
            if asked["startdatetime"] <= stamp(when, "%Y%m%d%H%M%S") <= asked["enddatetime"]
        ]
        return 200, {}, json.dumps({"articles": hits[: int(asked["maxrecords"])]} if hits else {}).encode()

    def _rss(self, asked):
        self.queries.append(asked)
        if "rss" in self.broken:
            return self.broken["rss"]
        after, before = re.search(r"after:(\S+) before:(\S+)", asked["q"]).groups()
        source = '<source url="https://courier.example">The Courier</source>'
        hits = [
            (f"{title} - The Courier", f"{self.url}/rss/articles/{number}", when, source)
            for number, (title, _, when) in enumerate(self.index)
            if after <= stamp(when, "%Y-%m-%d") < before
        ]
        return 200, {}, feed(*hits[:100])
