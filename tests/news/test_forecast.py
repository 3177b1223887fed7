import json
import math
import random
import re
import time

import numpy as np
import pytest
from click.testing import CliRunner
from newsroom import DAY, prose, stamp, story, write_rows

from insemb import InsembError, news, severity
from insemb.cli import cli
from insemb.news import estimates, topics
from insemb.news.features import Snapshot, feature_table
from insemb.news.history import Article, History
from insemb.news.store import Event, open_store
from insemb.news.training import _groups
from insemb.severity.texts import Texts

START, FIRES = 19_800 * DAY, 90
QUICK = severity.Settings(learners=("linear",), folds=3, budget=0, threads=1)


def fires():
    """Those in timber burn longer and grow larger. Fire 60 also has a surge of reports."""
    draw, events, reports = random.Random(0), [], []
    for fire in range(FIRES):
        timber, start, acres = fire % 2, START + fire * DAY, draw.uniform(50, 200)
        days = (16 if timber else 4) * draw.uniform(0.8, 1.25)
        for day in range(math.ceil(days)):
            acres *= draw.uniform(1.2, 1.4) if timber else 1.02
            text = f"The fire burns in {'steep timber' if timber else 'short grass'}. {prose(fire, 12)}"
            reports.append(
                {"fire_id": fire, "published": stamp(start + (day + 0.4) * DAY), "acres": round(acres), "text": text}
            )
        events.append(
            {
                "fire_id": fire,
                "name": f"Oak {fire}",
                "start": stamp(start),
                "active_days": days,
                "final_acres": round(acres),
            }
        )
    reports += [
        reports[0] | {"fire_id": 60, "published": stamp(START + 61.5 * DAY + at), "text": f"<script>Fire {at}"}
        for at in range(40)
    ]
    return events, reports


def stored(folder, events, reports):
    folder.mkdir(exist_ok=True)
    files = write_rows(folder / "reports.csv", reports), write_rows(folder / "events.csv", events)
    news.collect(files[0], events=files[1], peril="wildfire", home=folder)
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = stored(tmp_path_factory.mktemp("fires"), *fires())
    return home, news.train(home / "model", first=["1d", "3d"], above=1000, settings=QUICK, home=home)


def test_the_forecast_learns_what_the_reports_say(trained, newsroom):
    home, model = trained
    assert model.manifest["validation"]["duration"][0]["rmse_ln"] < 0.25  # A constant gives 0.7.
    assert model.manifest["validation"]["warning"]["found"] > 0.9
    date = stamp(START + 12 * DAY)[:10]
    arguments = ["news", "forecast", home / "model", "--peril", "wildfire", "--place", "oak 11", "--date", date]
    made = json.loads(CliRunner().invoke(cli, [*map(str, arguments), "--json", "--home", str(home)]).stdout)
    assert made["articles"] == 2 and made["chance"] > 0.5
    assert made["duration"]["lower"] < made["duration"]["prediction"] < made["duration"]["upper"]
    assert 10 < made["duration"]["prediction"] < 22
    with pytest.raises(InsembError, match="no news of"):
        news.forecast(model, "wildfire", "Oak 11", stamp(START), home=home)
    assert not newsroom.queries


def test_later_articles_and_outcomes_change_no_earlier_forecast_or_alert(trained, tmp_path):
    (home, model), (events, reports), cut = trained, fires(), stamp(START + 62 * DAY)
    unknown = [
        {name: event[name] for name in ("fire_id", "name", "start")} for event in events if event["start"] <= cut
    ]
    early = stored(tmp_path / "early", unknown, [report for report in reports if report["published"] <= cut])

    def as_of_the_cut(where, **options):
        alerts = [alert.as_json() for alert in news.watch(replay=True, model=model, home=where, **options)]
        forecasts = [news.forecast(model, "wildfire", f"Oak {fire}", cut, home=where) for fire in (57, 60, 61)]
        return [alert for alert in alerts if alert["time"] <= cut], forecasts

    before = as_of_the_cut(early)
    assert {alert["kind"] for alert in before[0]} == {"anomaly", "warning"}
    named = [alert["event"] for alert in before[0] if alert["event"] and alert["forecast"]["duration"]]
    assert len(named) == len(set(named)) > 25
    assert before == as_of_the_cut(home) == as_of_the_cut(stored(early, events, reports))


def test_an_event_that_outlasts_its_forecast_gets_no_interval_of_zero_width(trained):
    home, model = trained
    going_on, late = (
        news.forecast(model, "wildfire", "Oak 11", stamp(START + day * DAY), home=home) for day in (17, 80)
    )
    assert 6 < going_on.duration.prediction < going_on.duration.upper and "may be over" not in str(going_on.notes)
    assert late.duration is None and "days" not in str(late) and late.loss
    assert "no news since 2024-04-" in late.notes[0] and "at 69 days" in late.notes[1]


@pytest.mark.parametrize(("chance", "noted"), [(0.1, True), (0.9, False)])
def test_a_chance_that_contradicts_the_loss_is_pointed_out(trained, monkeypatch, chance, noted):
    home, model = trained
    monkeypatch.setattr(model, "_chances", lambda estimates: np.full(len(estimates), chance))
    made = news.forecast(model, "wildfire", "Oak 11", stamp(START + 13 * DAY), home=home)
    assert made.loss.prediction > 1000 and any("disagree" in note for note in made.notes) == noted


def test_a_misspelt_event_is_named_in_the_refusal(trained):
    with pytest.raises(InsembError, match=f"The store has Oak 11, begun {stamp(START + 11 * DAY)}"):
        news.forecast(trained[1], "wildfire", "Oaks 11", stamp(START + 13 * DAY), home=trained[0])


def test_training_reads_only_the_first_news(trained, tmp_path):
    events, reports = fires()
    first = [each for each in reports if each["published"] <= stamp(START + (each["fire_id"] + 1) * DAY)]
    telling = [
        each if each in first else each | {"text": f"It lasted {events[each['fire_id']]['active_days']}"}
        for each in reports
    ]
    home = stored(tmp_path / "telling", events, telling)
    scores = [
        news.train(tmp_path / "m", first="24h", settings=QUICK, home=each).manifest["validation"]
        for each in (trained[0], home)
    ]
    assert scores[0] == scores[1]


def test_one_call_collects_and_forecasts(trained, newsroom):
    now = time.time()
    for number, days in enumerate((20, 2.2, 1.5, 0.5)):
        text = story(number, "A wildfire near Paradise burned homes in steep timber.")
        newsroom.publish(f"Wildfire near Paradise, part {number}", text, now - days * DAY)
    made = news.forecast(trained[1], "wildfire", "Paradise")
    assert (made.articles, made.start[:10]) == (3, stamp(now - 2.2 * DAY)[:10])
    assert made.duration.lower >= 2.19 and any("give acres" in note for note in made.notes)


def test_an_outage_is_not_a_day_without_articles(newsroom):
    now, search = time.time(), {"peril": "storm", "place": "Kent", "sources": news.Sources(search="gdelt")}
    newsroom.publish("Storm in Kent", story(1), now - 4 * DAY)
    news.collect(**search, until=stamp(now - 3 * DAY))

    def last_day():
        with open_store(None) as store:
            history = History(store)
        snapshot = Snapshot.of(history, Event("e", "storm", "Kent", "", now - 5 * DAY), now - DAY)
        return feature_table(history, [snapshot])["articles in the last day"][0]

    newsroom.broken["gdelt"] = 503, {}, b""
    with pytest.raises(InsembError):
        news.collect(**search)
    assert math.isnan(last_day())
    newsroom.broken.clear()
    news.collect(**search)
    assert last_day() == 0


def test_events_that_share_a_story_or_an_episode_are_held_out_together():
    def snapshot(name, episode, number):
        return Snapshot(
            Event(name, "", "", "", 0, episode=episode), 0, [Article(0, "", "", "", "", "en", "", "", number, {})]
        )

    a, b, c, d = _groups([snapshot("a", "", 1), snapshot("b", "e", 1), snapshot("c", "e", 2), snapshot("d", "", 3)])
    assert a == b == c != d


def test_training_refuses_too_little_and_a_folder_with_other_things(trained, tmp_path):
    with pytest.raises(InsembError, match="needs 30 events"):
        news.train(tmp_path / "m", until=stamp(START + 9 * DAY), home=trained[0])
    (tmp_path / "papers").mkdir()
    with pytest.raises(InsembError, match="holds other folders"):
        news.train(tmp_path, home=trained[0])
    assert (tmp_path / "papers").exists()


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "en",
            "It burned 1,000 acres and 12 homes; damage is $2.5 million.",
            {"hectares": 404.686, "homes": 12, "money": 2.5e6},
        ),
        (
            "de",
            "Es gab 3 Tote, 1.200 Hektar brannten. Der Schaden: 4 Mrd. Euro",
            {"victims": 3, "hectares": 1200, "money": 4e9},
        ),
        ("en", "", {}),
    ],
)
def test_stated_quantities(lang, text, expected):
    found = dict(zip(estimates.QUANTITIES, estimates.quantities(Texts([text], lang))[0], strict=True))
    assert {name: value for name, value in found.items() if not np.isnan(value)} == pytest.approx(expected)


def test_stated_containment_and_end():
    text, published = "It is 35% contained. The estimated containment date is Jan. 2.", 19_720 * DAY
    assert stamp(published)[:10] == "2023-12-29" and estimates.containment(text) == 35
    assert stamp(estimates.expected_end(text, published))[:10] == "2024-01-03"
    assert np.isnan(estimates.expected_end("It began on Jan. 2.", published))


def test_the_report_is_self_contained_and_headlines_stay_text(trained, tmp_path):
    html = news.report(tmp_path / "r.html", model=trained[1], home=trained[0]).read_text("utf-8")
    assert "&lt;script&gt;Fire" in html and "<script" not in html
    assert {source[:22] for source in re.findall(r'(?:src|href)="([^"]*)', html)} == {"data:image/png;base64,"}
    for caption in ("articles a day", "Very serious", "rank correlation", "The dashed line is the outcome"):
        assert re.search(f"<figcaption>[^<]*{caption}", html)


def test_clouds_have_greek_and_cyrillic(tmp_path):
    from matplotlib import font_manager

    articles = [
        Article(0, "", text, "", "", lang, "", "", 0, {}) for lang, text in (("el", "Η πυρκαγιά"), ("bg", "и пожар"))
    ]
    words = topics.word_counts(articles)
    assert len(words) == 2 and "пожар" in words
    assert set(map(ord, "".join(words))) <= set(
        font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()
    )


def test_a_report_says_that_one_span_shows_no_narrowing(trained, tmp_path):
    model = news.train(tmp_path / "m", first="1d", until=stamp(START + 40 * DAY), settings=QUICK, home=trained[0])
    page = news.report(tmp_path / "r.html", "wildfire", "Oak 11", model=model, home=trained[0])
    assert "This model has one span" in page.read_text("utf-8")
