"""The default figure is one that new events would give."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from storms import QUICK, book, storms

import insemb
from insemb import severity
from insemb.severity import Request, metrics
from insemb.severity.folds import forward_splits, grouped_splits
from insemb.severity.study import prepare


def study(table, target="loss", **options):
    return prepare(insemb.read_table(table), Request(target, **options))


def test_counties_that_share_a_narrative_teach_nothing_about_each_other():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bcdfghklmnprst"), 6)) for _ in range(300)]
    events = [(" ".join(random.choice(words, 40)), 10 ** random.normal(5, 1)) for _ in range(50)]
    rows = [(f"{text} in {words[county]} county", loss) for text, loss in events for county in range(6)]
    found = severity.train(pd.DataFrame(rows, columns=["text", "loss"]), target="loss", settings=QUICK).validation
    assert found["groups"] == 50 and found["rmse_log10"] > 0.9 * found["baselines"]["constant"]["rmse_log10"]


def test_a_stated_loss_is_not_read_off_the_text():
    table = storms(300).assign(loss=(10 ** np.random.default_rng(1).uniform(2, 7, 300)).round())
    table["text"] += [f" Damage came to ${loss:,.0f}." for loss in table["loss"]]
    scores = [
        severity.train(table, target="loss", text="text", keep_amounts=keep, settings=QUICK).validation["rmse_log10"]
        for keep in (False, True)
    ]
    assert scores[0] > 1.35 and scores[1] < 1


def test_columns_that_hold_the_target_are_kept_out():
    table, random = storms(), np.random.default_rng(0)
    loss, part, value = table["loss"], random.uniform(0.001, 0.999, 400) ** 4, 10 ** random.uniform(6, 9, 400)
    leaks = {"euros": loss * 0.9, "logged": np.log(loss), "house": loss * part, "crops": loss * (1 - part)}
    leaks |= {"ratio": loss / value, "band": pd.qcut(loss, 3, ["low", "mid", "high"]).astype(str)}
    found = study(table.assign(**leaks, value=value, claim_id=np.arange(400)), group="storm")
    assert found.schema.columns == ["text", "wind", "value", "zone"]
    assert all(any(note.startswith(f"{name} is kept out") for note in found.facts["notes"]) for name in leaks)
    assert study(table.assign(**leaks), features=["wind", "euros", "loss"]).schema.columns == ["wind"]
    assert study(table.assign(**leaks), features=["euros"], trust=["euros"]).schema.columns == ["euros"]
    assert "claims" not in study(book(), premium="premium").schema.columns


def test_ratios_bands_and_payments_do_not_give_the_target_away():
    table = storms().assign(value=10 ** np.random.default_rng(0).uniform(6, 9, 400))
    ratios = table.assign(ratio=(table["loss"] / table["value"]))
    assert "ratio" not in study(ratios, per="value").schema.columns
    assert "loss" not in study(ratios, "ratio").schema.columns
    assert "paid" not in study(table.assign(paid=(table["loss"] - 50_000).clip(0))).schema.columns
    banded = table.assign(band=pd.qcut(table["loss"], 3, ["low", "mid", "high"]).astype(str))
    assert study(banded, "band", classes="low,mid,high").schema.numbers == ["wind", "value"]


def test_policies_may_run_through_the_periods():
    table = book(600).assign(policy=np.arange(600) // 3, year=[2020, 2021, 2022] * 200)
    (splits,) = study(table, premium="premium", group="policy", time="year").splits(QUICK)
    assert [(len(train), len(test)) for train, test in splits] == [(200, 200), (400, 200)]


def test_every_row_is_accounted_for():
    table = storms(100)
    table.loc[:4, "loss"], table.loc[5:7, "loss"], table.loc[8, "loss"] = 0, np.nan, -5
    assert sorted(study(table).facts["left_out"].values()) == [1, 3, 5] and len(study(table).rows) == 91
    assert len(study(table, keep_zeros=True).rows) == len(study(table, classes=[1e4]).rows) == 96


def test_a_price_index_brings_amounts_to_one_year(tmp_path):
    (tmp_path / "cpi.csv").write_text("year;index\n2000;50\n2020;100\n")
    table = storms(100).assign(when=["2000-06-01", "2020-01-01"] * 50)
    found = study(table, prices=tmp_path / "cpi.csv", date="when", currency="EUR")
    np.testing.assert_allclose(found.outcomes.y, table["loss"] * ([2, 1] * 50))
    assert (found.facts["currency"], found.facts["price_year"]) == ("EUR", 2020)


@given(st.lists(st.integers(0, 12), min_size=2, max_size=80), st.integers(2, 6), st.integers(0, 9))
def test_folds_hold_each_row_out_once_and_split_no_group(labels, count, seed):
    groups = np.array(labels)
    splits = grouped_splits(groups, count, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(groups)))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_forward_folds_learn_only_from_the_past():
    random = np.random.default_rng(0)
    groups = random.integers(60, size=400)
    times = groups + random.uniform(0, 5, 400)
    splits = forward_splits(times, groups, 4, "date")
    assert len(splits) == 4
    for train, test in splits:
        assert times[train].max() < times[test].min() and not set(groups[train]) & set(groups[test])


def test_scores_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    actual, predicted = random.lognormal(size=(2, 200))
    ours = metrics.amount_scores({"actual": actual, "prediction": predicted}, 0)
    names = {"rmse": "root_mean_squared_error", "mae": "mean_absolute_error", "mape": "mean_absolute_percentage_error"}
    for name, theirs in (names | {"r2": "r2_score"}).items():
        assert ours[name] == pytest.approx(getattr(reference, theirs)(actual, predicted))
    actual, predicted = random.integers(3, size=(2, 200))
    ours = metrics.class_scores({"actual_class": actual, "predicted_class": predicted}, 3)
    theirs = reference.precision_recall_fscore_support(actual, predicted, average="macro")[:3]
    assert [ours[name] for name in ("precision", "recall", "f1")] == pytest.approx(theirs)


def test_noaa_supplies_its_own_columns(data):
    found = study(data / "losses" / "noaa" / "hurricanes_us.csv", "damage", classes=[1e5, 1e7])
    assert len(set(found.outcomes.groups)) == 69 and found.facts["currency"] == "USD"
    assert not any("DAMAGE" in name or "DEATHS" in name for name in found.schema.columns)
    assert not any(found.frame[name].str.contains(r"\$\s?\d").any() for name in found.schema.texts)
