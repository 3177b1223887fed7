import os
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from click.testing import CliRunner
from samples import LEXICON

from insemb.cli import cli
from insemb.web import server


def questions():
    for english, dutch, _ in LEXICON[:4]:
        yield "complete", {"lang": "en", "text": english[:3]}
        yield "similar", {"lang": "en", "model": "general", "term": english}
        yield "map", {"lang": "en", "term": english}
        yield "analogy", {"lang": "en", "a": "storm", "b": "hail", "c": english}
        yield "translate", {"lang": "nl", "term": dutch}
    for word in "collapsed", "scratched":
        yield "severity", {"text": f"The roof was {word}."}
    yield "translate", {"lang": "en", "term": "tiger"}  # Only the vectors can answer this.
    yield "similar", {"lang": "en", "term": "Éléphant"}
    yield "similar", {"lang": "en", "term": "strom"}


def request(route, query):
    return {"method": "POST", "json": query} if route == "severity" else {"method": "GET", "params": query}


def test_eight_clients_get_the_answers_of_one(filled, storms, start):
    def ask_all(address, seed):
        asked = list(enumerate(questions()))
        random.Random(seed).shuffle(asked)
        with httpx2.Client(base_url=address, timeout=120) as client:
            answers = {at: client.request(url=f"api/{route}", **request(route, query)) for at, (route, query) in asked}
        return {at: (answer.status_code, answer.json()) for at, answer in answers.items()}

    alone = ask_all(start("--severity", storms).address, 0)
    assert sorted(status for status, _ in alone.values()) == [200] * (len(alone) - 1) + [404]
    cold = start("--severity", storms).address
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask_all, [cold] * 8, range(8))) == [alone] * 8


def test_every_answer_is_whole_while_a_model_is_replaced(start, add_words):
    add_words("sv", ["storm", "a0", "b0"])
    address, done = start().address, threading.Event()

    def ask():
        seen, last = [], False
        with httpx2.Client(base_url=address, timeout=60) as client:
            while not last:
                last = done.is_set()
                client.get("api/models")
                answer = client.get("api/similar", params={"lang": "sv", "term": "storm"}).json()
                seen.append(sorted(each["term"] for each in answer["neighbours"]))
        return seen

    with ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(ask) for _ in range(3)]
        try:
            for version in range(1, 20):
                add_words("sv", ["storm", f"a{version}", f"b{version}"])
        finally:
            done.set()
    for seen in (each.result() for each in clients):
        assert all(first[1:] == second[1:] for first, second in seen) and seen[-1] == ["a19", "b19"]


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_it_listens_on_loopback_alone_and_stops_quietly(start):
    process = start()
    assert httpx2.get(process.address, timeout=60).status_code == 200
    listening = [each.laddr for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", urlsplit(process.address).port)]
    process.terminate()
    assert process.wait(20) == 0 and process.stderr.read() == b""


def test_a_port_that_is_in_use(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = CliRunner().invoke(cli, ["serve", "--no-browser", "--port", str(port)])
        assert refused.exit_code == 1 and f"Cannot use port {port}" in refused.stderr
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with server._listen("127.0.0.1", None) as other:
            assert other.getsockname()[1] != port


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr("insemb.errors.find_spec", lambda module: None)
    assert 'pip install ".[web]"' in CliRunner().invoke(cli, ["serve"]).stderr
