import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from storms import HARMS, QUICK, book, storms

import insemb
from insemb import severity
from insemb.cli import cli


def error(predicted, table):
    return np.sqrt(np.mean(np.log10(predicted / table["loss"]) ** 2))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("severity") / "módel"
    return folder, severity.train(
        storms(600), folder, target="loss", group="storm", settings=severity.Settings(folds=3, budget=30)
    )


def test_new_events_score_as_the_validation_said(saved):
    new, model = storms(3000, seed=1), saved[1]
    found = model.predict(new.drop(columns="loss"))
    assert error(found["prediction"], new) == pytest.approx(model.validation["rmse_log10"], abs=0.04)
    assert model.validation["rmse_log10"] < 0.37 < model.validation["baselines"]["TF-IDF"]["rmse_log10"]
    assert 0.87 <= new["loss"].between(found["lower"], found["upper"]).mean() <= 0.95
    assert (new["loss"] < found["prediction"]).mean() == pytest.approx(0.5, abs=0.06)
    assert model.predict(new, mean=True)["prediction"].sum() == pytest.approx(new["loss"].sum(), rel=0.15)
    alone = model.totals(new[:5].assign(storm=list("abcde")))
    np.testing.assert_allclose(alone[["lower", "upper"]], found[["lower", "upper"]][:5], rtol=1e-4)
    totals = model.totals(new).set_index("storm")
    assert (
        0.85
        <= new.groupby("storm")["loss"].sum()[totals.index].between(totals["lower"], totals["upper"]).mean()
        <= 0.96
    )


def test_a_saved_model_predicts_the_same_row_by_row(saved):
    new, (folder, model) = storms(20, seed=2), saved
    pd.testing.assert_frame_equal(severity.load(folder).predict(new), model.predict(new))
    assert model.predict(new[3:4])["prediction"][3] == pytest.approx(model.predict(new)["prediction"][3], rel=1e-4)
    assert {path.suffix for path in folder.rglob("*.*")} == {".json", ".safetensors", ".html"}


def test_unfamiliar_rows_are_marked(saved):
    new = storms(6, seed=3)
    new.loc[0, "zone"], new.loc[1, "wind"], new.loc[2, "text"] = "alpine", 900, "Hackers encrypted our payroll servers"
    new.loc[3, "text"], new.loc[4, "text"] = (
        "Het dak van de schuur is door de storm met een klap van het huis gewaaid",
        "",
    )
    expected = ["new zone", "wind out of range", "unfamiliar words", "text in Dutch", "no text", ""]
    assert saved[1].predict(new)["unfamiliar"].tolist() == expected


def test_explanations_find_the_true_causes(saved):
    overall, text = saved[1].explain(), "Near the mill, the barn was DESTROYED."
    assert (overall.words[0].term, overall.words[-1].term) == ("destroyed", "scratched")
    assert [each.column for each in overall.columns] == ["wind", "zone"]
    ((start, end),) = saved[1].explain(text).words[0].spans
    assert text[start:end] == "DESTROYED"
    row = storms(8).assign(wind=119)
    assert saved[1].explain(data=row, row=2).columns[0].column == "wind"


def test_a_new_process_can_load_every_stored_class():
    code = "import insemb.severity.model as m; known = set(m.stored.Stored._classes); import insemb.severity.training; "
    subprocess.run([sys.executable, "-c", code + "assert known == set(m.stored.Stored._classes)"], check=True)


def test_a_damaged_model_is_refused(saved, tmp_path):
    shutil.copytree(saved[0], tmp_path / "copy")
    path = next((tmp_path / "copy").rglob("*.safetensors"))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(insemb.InsembError, match="damaged"):
        severity.load(tmp_path / "copy")


def test_training_repeats_and_spares_the_users_files(tmp_path):
    (tmp_path / "out" / "mine").mkdir(parents=True)
    table = storms(120)
    first, second = (severity.train(table, tmp_path / "out", target="loss", settings=QUICK) for _ in range(2))
    assert first.validation == second.validation and (tmp_path / "out" / "mine").exists()
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(insemb.InsembError, match="not part of a severity model"):
        severity.train(table, tmp_path, target="loss", settings=QUICK)


def test_with_zeros_the_median_is_still_the_median():
    table, new = storms(900), storms(3000, seed=1)
    for each in table, new:
        spared = np.where(each["zone"] == "coast", 0.2, 0.7) > np.random.default_rng(len(each)).random(len(each))
        each.loc[spared, "loss"] = 0
    found = severity.train(table, target="loss", group="storm", keep_zeros=True, settings=QUICK).predict(new)
    coast = new["zone"] == "coast"
    assert (new["loss"] < found["prediction"])[coast].mean() == pytest.approx(0.5, abs=0.07)
    assert (found["prediction"][~coast] == 0).mean() > 0.95
    assert found["mean"].sum() == pytest.approx(new["loss"].sum(), rel=0.25)


def test_class_probabilities_are_calibrated():
    model, new = severity.train(storms(500), target="loss", classes="1e4,1e5", settings=QUICK), storms(2000, seed=1)
    found, actual = model.predict(new), np.digitize(new["loss"], [1e4, 1e5])
    chances = found.filter(like="probability").to_numpy()
    assert (found["prediction"] == actual).mean() == pytest.approx(chances.max(axis=1).mean(), abs=0.04)
    assert model.validation["accuracy"] > 0.72 and np.sum(model.validation["confusion_matrix"]) == 500


@pytest.mark.parametrize(
    "options",
    [{"classes": [1e4, 1e5], "regress": True}, {"settings": replace(QUICK, scale="box-cox")}, {"per": "value"}],
)
def test_other_ways_to_an_amount(options):
    table, new = storms().assign(value=1e6), storms(500, seed=1).assign(value=1e6)
    found = severity.train(table, target="loss", **{"settings": QUICK} | options).predict(new)
    assert error(found["prediction"] * (1e6 if "per" in options else 1), new) < 0.45


@pytest.mark.parametrize("aim", [{}, {"share": 0.2, "end": "fast-track"}])
def test_a_score_learns_what_the_premium_misses(aim, tmp_path):
    options = {"premium": "premium", "objective": "dollar-dollar-ks", "settings": replace(QUICK, **aim)}
    model, new = severity.train(book(), tmp_path / "score", target="loss", **options), book(30_000, seed=1)
    found = model.predict(new)
    best = insemb.dollar_dollar_ks(new["roof"] == "old", new["loss"], new["premium"])
    assert insemb.dollar_dollar_ks(found["prediction"], new["loss"], new["premium"]) > best - 0.02
    assert model.validation["dollar_dollar_ks"] == pytest.approx(best, abs=0.07)
    above = new["premium"][found["above_threshold"]].sum() / new["premium"].sum()
    assert above == pytest.approx(0.8 if aim else 0.3, abs=0.1)


def test_a_model_outlives_its_vectors_and_reads_an_aligned_language(tmp_path, home):
    random = np.random.default_rng(0)
    english = [*HARMS, *"barn road school house shop bridge farm church tower garage factory pier".split()]
    dutch = "bekrast gedeukt overstroomd verbrand verwoest "
    dutch += "schuur weg klas huis winkel brug hoeve kerk toren stalling fabriek steiger"
    words, basis = {"en": english, "nl": dutch.split()}, random.normal(size=(len(english), 12))
    lines = [random.permutation(len(english))[:5] for _ in range(400)]
    for lang, own in words.items():
        turned = basis @ np.linalg.qr(random.normal(size=(12, 12)))[0]
        rows = [" ".join([word, *map(str, row)]) for word, row in zip(own, turned, strict=True)]
        (tmp_path / f"{lang}.vec").write_text("\n".join(rows) + "\n")
        insemb.import_vectors(lang, tmp_path / f"{lang}.vec")
        (tmp_path / f"law.{lang}").write_text("".join(" ".join(own[at] for at in line) + ".\n" for line in lines))
    insemb.align({lang: tmp_path / f"law.{lang}" for lang in words})
    options = {"target": "loss", "text": "text", "settings": QUICK}
    ranking = severity.compare(storms(150), embeddings=["en/general", tmp_path / "en.vec"], **options)
    scores = {each["embeddings"]: each["rmse_log10"] for each in ranking}
    assert scores["en/general"] == scores[str(tmp_path / "en.vec")] != scores["none"]
    assert list(scores.values()) == sorted(scores.values())

    trained = severity.train(storms(), tmp_path / "out", embeddings="en/general", **options)
    texts = pd.DataFrame({"text": [f"{own[5]} {own[at]} {own[8]}" for own in words.values() for at in range(5)]})
    before = trained.predict(texts)
    shutil.rmtree(home)
    pd.testing.assert_frame_equal(severity.load(tmp_path / "out").predict(texts), before)
    assert before["prediction"][5:].is_monotonic_increasing and before["prediction"][9] > 30 * before["prediction"][5]
    assert before["unfamiliar"][5:].str.contains("Dutch").all()


def test_a_model_of_format_1_still_opens():
    found = severity.load(Path(__file__).with_name("format1")).predict(storms(3000, seed=4))
    assert error(found["prediction"], storms(3000, seed=4)) < 0.45


def run(*arguments):
    return CliRunner().invoke(cli, ["severity", *map(str, arguments)], catch_exceptions=False)


def test_the_commands(tmp_path):
    table, paths = storms(150), {name: tmp_path / name for name in ("t.csv", "m", "p.csv", "e.csv", "h.csv")}
    table.loc[0, "loss"], table.loc[:60, "zone"] = 0, "$x^$"
    table = table.rename(columns={"zone": "<script>alert(1)</script>"})
    table.to_csv(paths["t.csv"], sep=";", decimal=",", index=False)
    quick = "--learner linear --folds 3 --json --group STORM --target Loss --held-out".split()
    trained = run("train", paths["t.csv"], "--out", paths["m"], *quick, paths["h.csv"])
    assert json.loads(trained.stdout)["validation"]["rmse_log10"] < 0.6 and "1 with loss zero" in trained.stderr
    assert pd.read_csv(paths["h.csv"])["prediction"].isna().tolist() == [True] + [False] * 149
    page = (paths["m"] / "report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script" in page and page.count("<img") >= 5
    assert (
        "median of loss"
        in run("predict", paths["m"], paths["t.csv"], "--out", paths["p.csv"], "--totals", paths["e.csv"]).stdout
    )
    written = pd.read_csv(paths["p.csv"])
    assert written["text"].tolist() == table["text"].tolist() and (written["lower"] < written["prediction"]).all()
    assert pd.read_csv(paths["e.csv"])["rows"].sum() == 150
    assert (
        json.loads(run("explain", paths["m"], "a destroyed barn", "--json").stdout)["words"][0]["term"] == "destroyed"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target los", "Did you mean: loss"),
        ("--target text", "line 2"),
        ("--target loss --group zone", "2 groups by zone"),
        ("--target loss --classes 1e7,1e5", "rising thresholds"),
        ("--target loss --classes 1e12", "same class"),
        ("--target loss --objective dollar-dollar-ks", "--premium"),
        ("--target loss --embeddings en/general", "no model en/general"),
        ("--target loss --embeddings gone.bin", "does not exist"),
        ("--target loss --image zone", "no image"),
        ("--target loss --folds 1", "--folds"),
    ],
)
def test_bad_requests_get_a_short_message(options, message, tmp_path):
    storms(60).to_csv(tmp_path / "t.csv", index=False)
    result = run("train", tmp_path / "t.csv", "--out", tmp_path / "m", *options.split())
    assert result.exit_code == 1 and message in result.stderr and not (tmp_path / "m").exists()
