import shutil

import pytest
from fastapi.testclient import TestClient

from insemb import InsembError, severity
from insemb.web.app import create_app

TEXT = "🌪️ The roof COLLAPSED,\r\nand the door was scratched."


def client_of(*folders):
    return TestClient(create_app(severity=folders), "http://127.0.0.1")


def explain(client, text=TEXT, **more):
    return client.post("/api/severity", json={"text": text, **more}).json()


def test_the_estimate_is_the_models_and_the_spans_are_the_words(storms):
    found = explain(client_of(storms))
    assert found["prediction"] == pytest.approx(severity.load(storms).explain(TEXT).prediction)
    assert found["lower"] < found["prediction"] < found["upper"] and (found["model"], found["target"]) == (
        "storms",
        "loss",
    )
    raising, *_, lowering = found["words"]
    assert raising["effect"] > 0 > lowering["effect"]
    assert [TEXT[start:end] for start, end in raising["spans"] + lowering["spans"]] == ["COLLAPSED", "scratched"]


def test_the_unit_is_named(train_storms, tmp_path):
    train_storms(tmp_path / "euros", "flooded", currency="EUR")
    assert explain(client_of(tmp_path / "euros"))["subject"] == "loss in EUR"


def test_several_models_of_which_one_is_replaced_and_removed(storms, train_storms, tmp_path):
    other = shutil.copytree(storms, tmp_path / "storms")
    client = client_of(storms, other)
    assert [each["name"] for each in client.get("/api/models").json()["severity"]] == [str(storms), str(other)]
    train_storms(other, "flooded", classes=[1e5])
    client.get("/api/models")
    found = explain(client, "The roof was flooded.", model=str(other))
    assert (found["statistic"], found["prediction"], found["words"][0]["term"]) == ("likeliest class", 1, "flooded")
    shutil.rmtree(other)
    assert len(client.get("/api/models").json()["severity"]) == 1
    assert explain(client)["statistic"] == "median"


def test_what_cannot_be_judged_gets_a_message(storms, tmp_path):
    client = client_of(storms)
    assert "empty" in explain(client, " ")["error"]
    assert "Choose one of: storms" in explain(client, model="floods")["error"]
    assert explain(client, "?!")["words"] == []
    with pytest.raises(InsembError, match="no severity model"):
        client_of(tmp_path)
