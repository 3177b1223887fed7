"""Many hosts at once, and each of them gently: one request at a time, paced, and as its robots.txt allows."""

import string
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, Queue
from typing import TypeVar
from urllib.parse import quote, urljoin, urlsplit

from protego import Protego

from insemb.errors import InsembError
from insemb.sources import web
from insemb.sources.press.guard import REDIRECTS, DeclinedError, Reply, get, host_of

PAUSE = 0.25
PAGE_BYTES, PAGE_SECONDS = 5 << 20, 20.0
FEED_BYTES, FEED_SECONDS = 32 << 20, 60.0
LONGEST_PAUSE = 60.0
_AGENT = "insemb"
_ROBOTS_BYTES = 512 << 10  # RFC 9309 asks that this much be read.
_HOSTS_AT_ONCE = 32
_ATTEMPTS = 2
_FAILURES_OF_A_HOST = 3
_HOPS = 6

Result = TypeVar("Result")


@dataclass
class _Host:
    pause: float
    turn: threading.Lock = field(default_factory=threading.Lock)
    search_pause: float = 0.0
    last: float = -float("inf")
    resume: float = -float("inf")
    failures: int = 0
    reading_rules: threading.Lock = field(default_factory=threading.Lock)
    rules: dict[str, Protego | InsembError] = field(default_factory=dict)


class Crawler:
    """`named` has the hosts that the user gave, which may be in a private network."""

    def __init__(self, named: Iterable[str] = ()) -> None:
        self._named = {host_of(each) or each.lower().strip("[]") for each in named}
        self._hosts: dict[tuple[str | None, int | None], _Host] = {}

    def _host(self, url: str) -> _Host:
        if not host_of(url):
            raise DeclinedError("it is no web address")
        parts = urlsplit(url)
        return self._hosts.setdefault((parts.hostname, None if parts.port in (80, 443) else parts.port), _Host(PAUSE))

    def _paced(self, url: str, limit: int, seconds: float, check: Callable[[Reply], None] | None) -> Reply:
        host = self._host(url)

        def attempt() -> Reply:
            pause = max(host.pause, host.search_pause if check else 0)
            wait = max(host.last + pause, host.resume) - time.monotonic()
            if wait > LONGEST_PAUSE:
                raise web.UnreachableError(url, web.TransientError(f"the host asks for a pause of {wait:,.0f} s"))
            time.sleep(max(wait, 0))
            try:
                reply = get(url, self._named, limit, seconds)
                if check and reply.status not in REDIRECTS:
                    check(reply)
            except web.TransientError as fault:
                host.resume, fault.wait = time.monotonic() + fault.wait, 0
                raise
            finally:
                host.last = time.monotonic()
            return reply

        with host.turn:
            if host.failures >= _FAILURES_OF_A_HOST:
                raise web.UnreachableError(url, web.TransientError("the host keeps failing"))
            try:
                reply = web.persist(url, attempt, _ATTEMPTS + bool(check))
            except (web.UnreachableError, web.RefusedError) as error:
                host.failures += bool(check) or isinstance(error, web.UnreachableError)
                raise
            host.failures = 0
            return reply

    def _follow(
        self, url: str, limit: int, seconds: float, robots: bool = False, check: Callable[[Reply], None] | None = None
    ) -> Reply:
        for _ in range(_HOPS):
            if robots and not self._rules(url).can_fetch(url, _AGENT):
                raise DeclinedError("robots.txt forbids it")
            reply = self._paced(url, limit, seconds, check)
            if reply.status not in REDIRECTS:
                return reply
            target = quote(reply.headers.get("Location", "").encode("latin-1", "replace"), safe=string.punctuation)
            try:
                url = urljoin(url, target)
            except ValueError:
                raise DeclinedError("it redirects to no web address") from None
        raise DeclinedError("it redirects in a circle")

    def _rules(self, url: str) -> Protego:
        """As RFC 9309 has it: no robots.txt allows everything, and one that cannot be reached allows nothing."""
        host, address = self._host(url), urljoin(url, "/robots.txt")
        with host.reading_rules:
            if address not in host.rules:
                try:
                    content = self._follow(address, PAGE_BYTES, PAGE_SECONDS).content[:_ROBOTS_BYTES]
                    host.rules[address] = rules = Protego.parse(content.decode("utf-8-sig", "replace"))
                    rate = rules.request_rate(_AGENT)
                    spacing = rate.seconds / rate.requests if rate and rate.requests else 0
                    host.pause = max(host.pause, rules.crawl_delay(_AGENT) or 0, spacing)
                except web.RefusedError:
                    host.rules[address] = Protego.parse("")
                except InsembError as error:
                    host.rules[address] = error
        if isinstance(found := host.rules[address], InsembError):
            raise found.with_traceback(None)
        return found

    def page(self, url: str) -> Reply:
        return self._follow(url, PAGE_BYTES, PAGE_SECONDS, robots=True)

    def feed(self, url: str) -> Reply:
        """A feed that the user named. Its host's robots.txt sets only the pace."""
        with suppress(InsembError):
            if self._rules(url) and (host := self._host(url)).pause > LONGEST_PAUSE:
                host.last = -float("inf")
        return self._follow(url, FEED_BYTES, FEED_SECONDS)

    def ask(self, url: str, pause: float, check: Callable[[Reply], None]) -> Reply:
        """A search, whose `pause` slows no pages. `check` raises for an error that came with status 200."""
        host = self._host(url)
        host.search_pause = max(host.search_pause, pause)
        return self._follow(url, FEED_BYTES, FEED_SECONDS, check=check)


def by_host(urls: Iterable[str], work: Callable[[str], Result]) -> Iterator[list[tuple[str, Result | InsembError]]]:
    """Run `work` on each address, a thread for a host. Yields whatever has arrived since the last yield."""
    lanes: defaultdict[str, list[str]] = defaultdict(list)
    for url in urls:
        lanes[urlsplit(url).netloc.lower() if host_of(url) else ""].append(url)
    waiting, left = deque(sorted(lanes.values(), key=len, reverse=True)), sum(map(len, lanes.values()))
    done: Queue[tuple[str, Result | Exception]] = Queue()
    stopped = threading.Event()

    def run(lane: list[str]) -> None:
        for url in lane:
            if stopped.is_set():
                return
            try:
                done.put((url, work(url)))
            except Exception as error:
                done.put((url, error))

    def serve() -> None:
        with suppress(IndexError):
            while True:
                run(waiting.popleft())

    for _ in range(min(_HOSTS_AT_ONCE, len(lanes))):
        threading.Thread(target=serve, daemon=True).start()  # Ctrl-C need not wait for a slow host.
    try:
        while left:
            batch: list[tuple[str, Result | InsembError]] = []
            with suppress(Empty):
                while True:
                    url, result = done.get(block=not batch, timeout=0.5)
                    if isinstance(result, Exception) and not isinstance(result, InsembError):
                        raise result
                    batch.append((url, result))
            left -= len(batch)
            yield batch
    finally:
        stopped.set()
