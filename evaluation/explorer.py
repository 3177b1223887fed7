"""How long the explorer's answers take, with one client and with eight at once. It takes about five minutes."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
from harness import DATA, main, table, verdict

import insemb

CLIENTS = 8
QUESTIONS = 160
# Nineteen answers in twenty should come within this time, however many clients ask.
TARGET_SECONDS = 0.25

Question = tuple[str, dict[str, str]]


@contextmanager
def running(home: Path, *options: object) -> Iterator[str]:
    command = ["-m", "insemb", "--home", home, "--json", "serve", "--no-browser", "--port", 0, *options]
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE) as server:
        try:
            yield urlsplit(json.loads(server.stdout.readline())["address"]).netloc
        finally:
            server.terminate()


def client(address: str, questions: list[Question]) -> list[tuple[float, bytes]]:
    """Each answer and its time. The next question follows without a pause."""
    results = []
    with closing(HTTPConnection(address)) as connection:
        for route, query in questions:
            started = time.perf_counter()
            if route == "severity":
                connection.request("POST", "/api/severity", json.dumps(query), {"Content-Type": "application/json"})
            else:
                connection.request("GET", f"/api/{route}?{urlencode(query)}")
            response = connection.getresponse()
            answer = response.read()
            results.append((time.perf_counter() - started, answer))
            if response.status != 200:
                raise RuntimeError(f"{route} {query}: {answer.decode()}")
    return results


def row(address: str, name: str, questions: list[Question]) -> list[object]:
    first = client(address, questions[:1])[0][0]
    alone = client(address, questions)
    with ThreadPoolExecutor(CLIENTS) as pool:
        started = time.perf_counter()
        shares = list(pool.map(client, [address] * CLIENTS, (questions[at::CLIENTS] for at in range(CLIENTS))))
        rate = len(questions) / (time.perf_counter() - started)
    together = [shares[at % CLIENTS][at // CLIENTS] for at in range(len(questions))]
    same = sum(a == b for (_, a), (_, b) in zip(alone, together, strict=True))
    one, eight = (np.quantile([seconds for seconds, _ in each], [0.5, 0.95]) for each in (alone, together))
    times = (f"{1000 * median:.1f} / {1000 * slow:.1f}" for median, slow in (one, eight))
    met = same == len(questions) and eight[1] <= TARGET_SECONDS
    return [name, f"{1000 * first:.0f}", *times, f"{rate:.0f}", f"{same} of {len(questions)}", verdict(met)]


def report(title: str, address: str, kinds: dict[str, list[Question]]) -> None:
    header = ["question", "first", "1 client", f"{CLIENTS} clients", "a second", "same answers", "target"]
    table(f"{title}: milliseconds, median / 95%", header, (row(address, *each) for each in kinds.items()))


def about_words(words: list[str]) -> dict[str, list[Question]]:
    terms = random.Random(0).sample(words, QUESTIONS)
    return {
        "completion": [("complete", {"lang": "en", "text": term[: 1 + at % 6]}) for at, term in enumerate(terms)],
        "neighbours": [("similar", {"lang": "en", "term": term}) for term in terms],
        "analogy": [("analogy", {"lang": "en", "a": terms[0], "b": terms[1], "c": term}) for term in terms],
        "map": [("map", {"lang": "en", "term": term}) for term in terms],
    }


def usual(scratch: Path) -> None:
    home, directive = scratch / "usual", sorted((DATA / "law" / "32009L0138").glob("*.fmx.xml"))
    insemb.train_text("en", sorted((DATA / "text").glob("en*")), insemb.Settings(epochs=2), home=home)
    model = insemb.retrain("en", directive[0], home=home).models[0]
    insemb.align(paths=directive, home=home)
    terms = [each.term for each in insemb.terms("en", QUESTIONS, home=home)]
    translations = [("translate", {"lang": "en", "term": term, "to": "fr"}) for term in terms]
    with running(home) as address:
        report(f"{len(model):,} words", address, about_words(model.words) | {"translation": translations})


def million(scratch: Path) -> None:
    """The largest vocabulary that training gives by default. Its quality does not change the time."""
    settings = insemb.Settings(min_count=1, epochs=1, negative=1, window=1)
    model = insemb.train_text("en", [DATA / "text", *DATA.glob("parallel/*.xz")], settings, home=scratch / "million")
    with running(scratch / "million") as address:
        report(f"{len(model):,} words", address, about_words(model.words))


def severity(scratch: Path) -> None:
    from insemb import severity
    from insemb.sources.tabular import read_table

    storms, folder = read_table(DATA.glob("losses/noaa/StormEvents*")), scratch / "storms"
    choices = {"text": ["EVENT_NARRATIVE"], "group": "EPISODE_ID", "settings": severity.Settings(budget=20, folds=2)}
    severity.train(storms, folder, target="DAMAGE_PROPERTY", home=scratch, **choices)
    texts = random.Random(0).sample(sorted(set(storms.texts("EVENT_NARRATIVE")) - {""}), QUESTIONS)
    with running(scratch, "--severity", folder) as address:
        report("Storm reports", address, {"severity": [("severity", {"text": text}) for text in texts]})


if __name__ == "__main__":
    main(__doc__, usual, million, severity)
