import json
import time

import numpy as np
import pytest
from click.testing import CliRunner
from newsroom import DAY, prose, stamp, story, write_rows
from scipy import stats

from insemb import news
from insemb.cli import cli
from insemb.news.anomalies import Detector, Expectation

START = 19_800 * DAY
QUIET, GRAVE = "A storm passed Kent.", "A storm in Kent killed two, and residents are missing."


def episodes(counts, coverage=None, false_alarms=1.0):
    published = np.repeat(np.arange(len(counts)), counts) * DAY + 60.0
    signals, spans = np.ones((len(published), 1), bool), coverage or [(0, len(counts) * DAY)]
    return list(Detector(published, signals, ["a"] * len(published), {"a": spans}, false_alarms).episodes())


def store(folder, days):
    rows = [
        {"published": stamp(START + day * DAY + 60 * at), "peril": "storm", "place": "Kent"}
        | {"title": f"Report {day}.{at} \x1b[2J", "text": f"{lead} {prose(day * 1000 + at, 40)}"}
        for day, leads in enumerate(days)
        for at, lead in enumerate(leads)
    ]
    news.collect(write_rows(folder / "articles.csv", rows))


def test_with_a_long_past_the_chance_is_that_of_the_true_distribution():
    truth = stats.nbinom(3, 3 / 13)
    counts = truth.rvs(20_000, random_state=0).astype(float)
    chance = Expectation(np.arange(len(counts)), counts, len(counts)).chance(30)
    assert chance == pytest.approx(truth.sf(29), rel=0.35)


@pytest.mark.parametrize(("mean", "shape"), [(0.3, 1), (4, 2), (15, 8)])
def test_quiet_series_keep_to_the_stated_rate(mean, shape):
    means = mean * np.resize([1.3, 1.2, 1.2, 1.2, 1.2, 0.5, 0.4], 8 * 365)
    counts = np.random.default_rng(1).negative_binomial(shape, shape / (shape + means))
    assert sum(len(each.days) for each in episodes(counts, false_alarms=4)) <= 8 * 4


def test_an_event_is_one_episode_and_the_next_is_another():
    counts = np.full(150, 3)
    counts[[60, 61, 64, 70, 120]] = 30
    assert [each.days for each in episodes(counts)] == [[60, 61, 64, 70], [120]]


def test_the_days_of_an_outage_do_not_make_ordinary_news_an_anomaly():
    counts = np.array([20] * 20 + [0] * 60 + [20] * 3)
    assert episodes(counts)
    assert not episodes(counts, [(0, 20 * DAY), (80 * DAY, 83 * DAY)])


def test_replay_gives_evidence_as_text_and_json_lines(tmp_path):
    store(tmp_path, [[QUIET] * 2] * 30 + [[QUIET] * 20] * 2 + [[QUIET] * 2] * 20 + [[QUIET] * 25])
    lines = CliRunner().invoke(cli, ["news", "watch", "--replay", "--json"]).stdout.splitlines()
    first, _ = map(json.loads, lines)
    assert (first["peril"], first["place"], first["time"][:10]) == ("storm", "Kent", stamp(START + 30 * DAY)[:10])
    assert first["count"] < 20 and first["words"] == ["storm"]
    assert first["headlines"][0]["title"].startswith(f"Report 30.{first['count'] - 1}")
    text = CliRunner().invoke(cli, ["news", "watch", "--replay"], color=True).stdout
    assert "storm in Kent" in text and "Report 30." in text and "\x1b" not in text


def test_a_category_may_surge_while_the_count_does_not(tmp_path):
    store(tmp_path, [[QUIET] * 8] * 40 + [[GRAVE] * 8])
    (alert,) = news.watch(replay=True)
    assert alert.measures["signal"] == "people" and "killed" in alert.words[:3]


def test_polling_alerts_once_and_as_the_replay_does(newsroom):
    today = time.time() // DAY * DAY
    for day in range(4, 57, 2):
        newsroom.publish(f"Storm in Kent {day}", story(day), today - day * DAY + 600)
    sources = news.Sources(search="gdelt")
    assert not list(news.watch("storm", "Kent", once=True, sources=sources))
    for number in range(12):
        newsroom.publish(f"Storm wrecks Kent {number}", story(100 + number), time.time() - 120 + number)
    polls = [[a.as_json() for a in news.watch("storm", "Kent", once=True, sources=sources)] for _ in range(2)]
    assert list(map(len, polls)) == [1, 0]
    assert polls[0] == [alert.as_json() for alert in news.watch("storm", "Kent", replay=True)]
    assert len(newsroom.fetched()) == len(newsroom.index)


def test_polling_goes_on_through_an_outage(newsroom, monkeypatch, capsys):
    pauses = []

    def pause(seconds):
        if seconds > 30:
            pauses.append(seconds)
            newsroom.broken.clear()
        if len(pauses) == 2:
            raise KeyboardInterrupt

    newsroom.broken["gdelt"] = (500, {}, b"")
    newsroom.publish("Storm in Kent", story(1))
    monkeypatch.setattr(time, "sleep", pause)
    with pytest.raises(KeyboardInterrupt):
        list(news.watch("storm", "Kent", every="10m", sources=news.Sources(search="gdelt")))
    assert "HTTP 500" in capsys.readouterr().err and len(newsroom.fetched()) == 1 and 500 < pauses[0] <= 600
