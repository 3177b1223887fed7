import json

import numpy as np
import pandas as pd
import pytest
import sklearn
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

from insemb.cli.ks import COMMANDS
from insemb.errors import InsembError
from insemb.severity.ks import all_ks, dollar_dollar_ks, dollar_ks, ks, premium_gap
from insemb.severity.ks_report import assess_score, ks_table
from insemb.severity.ks_scorers import KsScorer, ks_scorers
from insemb.severity.ks_sorting import sort_descending

SCORES = st.floats(allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0, np.nextafter(1, 2), 2.0])
SMALL = [5, 4, 4, 2, 1], [50, 0, 30, 20, 0], [10, 10, 20, 30, 30]


def book(size=3000, strength=0.7, seed=0):
    random = np.random.default_rng(seed)
    score = random.normal(size=size)
    loss = (random.random(size) < 0.1 * np.exp(strength * score)) * random.lognormal(7, 1, size)
    return score, loss, random.lognormal(6, 0.5, size)


def brute_force(score, loss, premium):
    def shares(amounts):
        return np.array([0, *(amounts[score >= threshold].sum() / amounts.sum() for threshold in score)])

    pairs = (loss > 0, loss == 0), (loss, loss == 0), (loss, premium)
    return [max(shares(first) - shares(second)) for first, second in pairs]


def test_by_hand():
    assert (ks(*SMALL[:2]), dollar_ks(*SMALL[:2]), dollar_dollar_ks(*SMALL)) == pytest.approx((0.5, 0.5, 0.4))
    assert premium_gap(*SMALL, 0.1, "decline") == pytest.approx(0.5 - 0.1)
    assert premium_gap(*SMALL, 0.25, "decline") == pytest.approx(0.65 - 0.25)  # Half of the two equal scores.
    assert premium_gap(*SMALL, 0.3, "fast-track") == pytest.approx(0.3 - 0)


@given(st.lists(st.tuples(SCORES, st.sampled_from([0, 0, 1, 70]), st.integers(0, 9))), SCORES, SCORES)
def test_brute_force_agrees(rows, first, second):
    policies = np.array([(first, 5, 1), (second, 0, 1), *rows], float).T
    assert all_ks(*policies) == pytest.approx(brute_force(*policies), abs=1e-12)
    order, ranked = sort_descending(policies[0])
    assert ranked.tolist() == policies[0][order].tolist() == sorted(policies[0], reverse=True)
    assert sorted(order) == list(range(len(order)))


@pytest.mark.parametrize(
    "change", [np.positive, np.negative, np.round, lambda x: np.exp(9 * x), lambda x: 1e9 + x / 1e4]
)
def test_scipy_and_the_report_agree(change):
    score, loss, premium = book(150_000)
    score = change(score)
    found = all_ks(score, loss, premium)
    reference = ks_2samp(score[loss > 0], score[loss == 0], alternative="less", method="asymp")
    assert found.ks == pytest.approx(reference.statistic, abs=1e-12)
    peaks = assess_score(score, loss, premium, draws=10).peaks.values()
    assert [peak.value for peak in peaks] == pytest.approx(found, abs=1e-12)
    assert [peak.reversed for peak in peaks] == pytest.approx(all_ks(-score, loss, premium), abs=1e-12)


@pytest.mark.parametrize("grouped", [False, True])
def test_row_order_never_matters(grouped):
    score, loss, premium = book()
    rows, group = np.random.default_rng(0).permutation(3000), np.arange(3000) // 3

    def figures(rows):
        report = assess_score(score.round()[rows], loss[rows], premium[rows], group=group[rows] if grouped else None)
        return [[peak.value, peak.lower, peak.upper, peak.random, peak.threshold] for peak in report.peaks.values()]

    np.testing.assert_allclose(figures(rows), figures(slice(None)))


def test_thresholds_mean_what_they_say():
    score, loss, premium = book()
    report = assess_score(score, loss, premium, share=0.2)
    for gap in report.peaks["dollar_dollar_ks"], *report.at_share.values():
        above = score >= gap.threshold
        assert gap.shares == pytest.approx((loss[above].sum() / loss.sum(), premium[above].sum() / premium.sum()))
        assert gap.lower < gap.value < gap.upper
    assert report.at_share["fast-track"].shares[1] == pytest.approx(0.8, abs=0.001)
    assert assess_score(*SMALL).peaks["dollar_dollar_ks"].words == {
        "decline": "Decline scores of 5 and up: policies with 10% of premium carry 50% of loss.",
        "fast-track": "Fast-track scores below 5: policies with 90% of premium carry 50% of loss.",
    }


def test_resampling_by_hands_agrees_with_resampling_rows():
    score, loss, premium = book(6000)
    random, report = np.random.default_rng(1), assess_score(score, loss, premium)
    gaps = [
        premium_gap(score[rows], loss[rows], premium[rows], 0.1) for rows in random.integers(6000, size=(400, 6000))
    ]
    decline = report.at_share["decline"]
    assert decline.upper - decline.lower == pytest.approx(np.ptp(np.quantile(gaps, [0.025, 0.975])), rel=0.15)
    chance = np.mean([all_ks(random.random(6000), loss, premium) for _ in range(300)], axis=0)
    assert [peak.random for peak in report.peaks.values()] == pytest.approx(chance, rel=0.12)


def test_copies_in_one_group_add_no_certainty():
    copies = [np.repeat(each, 9) for each in book(1000)]
    alone, grouped = (assess_score(*copies, group=group).peaks["ks"] for group in (None, np.arange(9000) // 9))
    assert (grouped.upper - grouped.lower) / (alone.upper - alone.lower) == pytest.approx(3, rel=0.2)


def test_a_reversed_score_is_named():
    score, loss, premium = book()
    frame = pd.DataFrame({"s": -score, "l": loss, "p": premium})
    assert "seems reversed" in str(ks_table(frame, "s", "l", "p"))
    report = ks_table(frame, "s", "l", "p", reverse=True)
    peak = report.peaks["ks"]
    assert not report.warnings and f"{peak.threshold} and down" in peak.words["decline"]
    assert peak.policies == np.mean(frame["s"] <= peak.threshold)
    assert not assess_score(*book(strength=0)).reversed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [0, 0]), "no loss at all"),
        (([1, 2], [1, -1]), "loss is negative at position 1"),
        (([1, np.nan], [1, 0]), "score is missing at position 1"),
        (([1, 2], [1, None]), "loss is missing"),
        (([1, 2], [1, 0], [1, np.inf]), "premium is infinite"),
        (([1, 2], [1, 0], [0, 0]), "no premium at all"),
        (([1, 2], [1]), "shape"),
        (([], []), "shape"),
        (([1, 2], [1, 1]), "Every policy has a loss"),
    ],
)
def test_bad_input(arguments, message):
    for call in assess_score, (ks if len(arguments) == 2 else dollar_dollar_ks):
        with pytest.raises(InsembError, match=message):
            call(*arguments)


def test_scorers_get_each_folds_premium():
    score, loss, premium = book()
    X, folds = pd.DataFrame({"x": score, "premium": premium}), KFold(3, shuffle=True, random_state=0)
    fitted = [(Ridge().fit(X.iloc[train], loss[train]), test) for train, test in folds.split(X)]
    expected = [dollar_dollar_ks(model.predict(X.iloc[test]), loss[test], premium[test]) for model, test in fitted]
    for source in "premium", 1, X["premium"][::-1]:
        scorer = KsScorer("dollar_dollar_ks", source)
        assert cross_val_score(Ridge(), X, loss, cv=folds, scoring=scorer) == pytest.approx(expected)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_val_score(
            Ridge(), X, loss, cv=folds, scoring=KsScorer("dollar_dollar_ks"), params={"premium": premium}
        )
    assert routed == pytest.approx(expected)
    search = GridSearchCV(
        LogisticRegression(), {"C": [1]}, scoring=ks_scorers(X["premium"], pd.Series(loss)), refit=False, cv=folds
    )
    found = search.fit(X[["x"]], loss > 0).cv_results_["split0_test_dollar_ks"]
    assert found == pytest.approx([dollar_ks(score[fitted[0][1]], loss[fitted[0][1]])])


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.svg", b"<?xml"), ("p.html", b"<!doctype")])
def test_the_command(tmp_path, name, start):
    (tmp_path / "b.csv").write_text(
        "Score;Loss;Premium\n" + "".join(f"{s};{x},0 €;{p}\n" for s, x, p in zip(*SMALL, strict=True)), "utf-8"
    )
    arguments = [str(tmp_path / "b.csv"), "--score", "score", "--loss", "loss", "--premium", "premium"]
    found = json.loads(CliRunner().invoke(COMMANDS[0], [*arguments, "--json", "--plot", str(tmp_path / name)]).stdout)
    assert [found[key] for key in ("ks", "dollar_ks", "dollar_dollar_ks")] == pytest.approx([0.5, 0.5, 0.4])
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_missing_amount_is_named_by_its_line(tmp_path):
    (tmp_path / "b.csv").write_text("s,l\n1,5\n\n2,\n3,0\n")
    with pytest.raises(InsembError, match=r"loss is missing at .*b.csv, line 4. Write 0"):
        ks_table(tmp_path / "b.csv", "s", "l")
