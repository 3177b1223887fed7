import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import insemb
from insemb.web import watching
from insemb.web.completion import Completer
from insemb.web.layout import lay_out


def get(client, route, status=200, **query):
    response = client.get(f"/api/{route}", params=query)
    assert response.status_code == status, response.text
    return response.json()


def terms(found):
    return [each["term"] for each in found]


def test_the_models_and_their_links(filled, client):
    found = {each["code"]: each for each in get(client, "models")["languages"]}
    assert {code: each["translates_to"] for code, each in found.items()} == {
        "de": [],
        "en": ["fr", "nl"],
        "fr": ["en", "nl"],
        "nl": ["en", "fr"],
    }
    assert [each["name"] for each in found["en"]["models"]] == ["general", "insurance"]
    assert found["en"]["default"] == "insurance"


@pytest.mark.parametrize("name", ["general", "insurance"])
def test_neighbours_and_analogies_are_gensims(filled, client, name):
    theirs = insemb.load("en", name).to_gensim()
    ours = get(client, "similar", lang="en", model=name, term="Storm", n=5)["neighbours"]
    assert [(each["term"], pytest.approx(each["score"], abs=1e-3)) for each in ours] == theirs.most_similar(
        "storm", topn=5
    )
    ours = get(client, "analogy", lang="en", model=name, a="storm", b="tiger", c="claim", n=3)["neighbours"]
    assert terms(ours) == [word for word, _ in theirs.most_similar(["tiger", "claim"], ["storm"], topn=3)]


def test_a_composed_term_names_its_parts(filled, client):
    assert terms(get(client, "similar", lang="en", term="hail storm")["composed_of"]) == ["hail", "storm"]
    assert get(client, "similar", lang="en", term="risk margin")["composed_of"] == []
    assert get(client, "map", lang="en", term="hail storm")["points"][0]["label"] == "hail storm"


def test_a_term_in_all_languages_with_its_sentences(filled, client):
    found = get(client, "translate", lang="nl", term="risicomarge", n=1)["translations"]
    assert [(each["lang"], each["term"]) for each in found] == [("en", "risk margin"), ("fr", "marge de risque")]
    for each in found:
        assert "risicomarge" in each["citation"]["text"] and each["term"] in each["citation"]["translation"]
    assert "not aligned" in get(client, "translate", 400, lang="de", term="storm")["error"]


def test_completion_puts_the_domains_terms_first(filled, client):
    found = get(client, "complete", lang="en", text="MAR")
    assert {"term": "risk_margin", "label": "risk margin"} in found and "market" in terms(found)
    assert terms(get(client, "complete", lang="en", n=3)) == [each.term for each in insemb.terms("en", 3)]
    completer = Completer(["marge_de_solvabilité"], ["solvant", "l'été", "sol", "Solvabilité", "absolu"])
    assert completer.complete("sol", 9) == ["sol", "marge_de_solvabilité", "solvant", "Solvabilité"]
    assert completer.complete("L’ete", 9) == ["l'été"]


@given(st.lists(st.text("ab_", min_size=1, max_size=5), unique=True), st.text("ab", min_size=1, max_size=3))
def test_completion_is_a_filter_of_the_words(words, typed):
    matching = [word for word in words if word.startswith(typed) or f"_{typed}" in word]
    expected = sorted(matching, key=lambda word: (word != typed, not word.startswith(typed)))
    assert Completer([], words).complete(typed, 4) == expected[:4]


def test_the_map_keeps_distances(filled, client):
    points = get(client, "map", lang="en", model="general", term="storm")["points"]
    assert terms(points) == [
        "storm",
        *terms(get(client, "similar", lang="en", model="general", term="storm", n=24)["neighbours"]),
    ]
    model = insemb.load("en", "general")
    true = pdist([model[term] for term in terms(points)], "cosine")
    assert spearmanr(true, pdist([(each["x"], each["y"]) for each in points])).statistic > 0.8


@pytest.mark.parametrize("count", [1, 2, 5])
def test_equal_vectors_have_a_place(count):
    points = lay_out(np.full((count, 4), 0.5, np.float32))
    assert points.shape == (count, 2) and (abs(points) <= 1).all()


def test_an_empty_home(client, home):
    assert get(client, "models")["languages"] == []
    assert "no model en/general" in get(client, "similar", 400, lang="en", term="storm")["error"]
    assert "--severity" in client.post("/api/severity", json={"text": "Hail."}).json()["error"]
    assert not home.exists()


@pytest.mark.parametrize(
    ("status", "query", "message"),
    [
        (404, {"term": "strom"}, "Did you mean: storm"),
        (404, {"term": "?!"}, "not in the vocabulary"),
        (404, {"term": "\0"}, "not in the vocabulary"),
        (400, {"lang": "xx"}, "not an EU language"),
        (400, {"model": "../fr"}, "cannot name a model"),
        (422, {"term": " "}, "term"),
        (422, {"term": "a" * 501}, "500 characters"),
        (422, {"n": 101}, "100"),
    ],
)
def test_a_bad_question_gets_a_message(filled, client, status, query, message):
    for route in "similar", "map":
        assert message in get(client, route, status, **{"lang": "en", "term": "storm"} | query)["error"]


def test_a_damaged_model_costs_only_itself(filled, client):
    (insemb.load("en", "general").folder / "words.json").write_text("[")
    assert "damaged" in get(client, "similar", 500, lang="en", model="general", term="storm")["error"]
    assert get(client, "similar", lang="en", term="storm")["neighbours"]


def test_replaced_models_and_corrections_count(filled, client, add_words, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "SECONDS_BETWEEN_LOOKS", -1)
    for word in "gammal", "ny":
        add_words("sv", ["storm", word])
        assert terms(get(client, "similar", lang="sv", term="storm")["neighbours"]) == [word]
    assert terms(get(client, "translate", lang="en", term="storm", to="nl", n=1)["translations"]) == ["onweer"]
    (tmp_path / "mine.csv").write_text("en,nl\nstorm,noodweer\n")
    insemb.correct(tmp_path / "mine.csv")
    assert terms(get(client, "translate", lang="en", term="storm", to="nl", n=1)["translations"]) == ["noodweer"]


def test_a_question_survives_the_removal_of_the_files_under_it(filled, client, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "SECONDS_BETWEEN_LOOKS", 1000)
    get(client, "models")
    get(client, "similar", lang="en", term="storm")
    (tmp_path / "terms.txt").write_text("line of business\n")
    insemb.retrain("en", terms=tmp_path / "terms.txt", threads=1)  # Completion has yet to read the old terms.
    assert "risk_margin" in terms(get(client, "complete", lang="en", text="risk m"))


def test_only_this_computers_names_and_own_page_are_served(client):
    for route in "/", "/api/models":
        assert client.get(route, headers={"Host": "localhost:8724"}).status_code == 200
        for host in "example.test", "127.0.0.1.example.test:8724", "":
            assert client.get(route, headers={"Host": host}).status_code == 400
    for site, status in {"same-origin": 200, "same-site": 403, "cross-site": 403}.items():
        assert client.get("/api/models", headers={"Sec-Fetch-Site": site}).status_code == status


def test_requests_are_limited(client):
    def post(content, kind="application/json"):
        return client.post("/api/severity", content=content, headers={"Content-Type": kind}).status_code

    assert post(b" " * (1 << 20) + b"{}") == post(iter([b" " * 4096] * 300)) == 413
    assert post(b'{"text": "%b"}' % (b"a" * 100_001)) == post(b"{") == post(b'{"text": "a"}', "text/plain") == 422
    assert post(b"[" * 100_000) in (400, 422) and post(rb'{"text": "\ud800"}') in (400, 422)
    assert client.get("/api/similar", params={"term": "a" * 20_000}).status_code == 414


def test_nothing_comes_from_elsewhere(client):
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    assert client.get("/main.js").headers["Content-Type"].startswith("text/javascript")
    assert {client.get(route).status_code for route in ("/docs", "/redoc", "/app.py", "/%2e%2e/app.py")} == {404}


def test_the_manual_has_every_route(client):
    manual = (Path(__file__).parents[2] / "docs" / "explorer.md").read_text("utf-8")
    routes = {*get(client, "openapi.json")["paths"], "/api/openapi.json"}
    assert set(re.findall(r"^\| `(?:GET|POST) (/api/[\w.]+)", manual, re.M)) == routes
