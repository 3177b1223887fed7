import json
import signal
import subprocess
import sys
import threading
import time

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from newsroom import DAY, feed, page, prose, read_rows, stamp, story, write_rows

from insemb import InsembError, news
from insemb.cli import cli
from insemb.news.events import read_events
from insemb.news.store import open_store, store_path
from insemb.news.subjects import Subject, fold, is_physical, keywords, peril_named, perils
from insemb.news.times import uncovered
from insemb.sources.press.searches import Gdelt
from insemb.text.languages import LANGUAGES

NOW = time.time()
WEEK = {"peril": "storm", "place": "Kent", "since": stamp(NOW - 9 * DAY)[:10], "until": stamp(NOW - 2 * DAY)[:10]}


def from_feed(newsroom, *entries, **options):
    newsroom.files["/feed"] = feed(*entries)
    return news.collect(sources=news.Sources([f"{newsroom.url}/feed"], search=[]), **options)


def known(source):
    with open_store(None) as store:
        return store.coverage().get("storm:kent", {}).get(source, []), store.gaps()


def test_a_feed_alone_is_kept_whole_and_text_stays_text(newsroom, tmp_path):
    entries = [newsroom.publish('=HYPERLINK("x")', story(1)), newsroom.publish("Φωτιά, <b> & co", prose(2), NOW - DAY)]
    newsroom.files["/feed"] = feed(*entries)
    out = tmp_path / "out.csv"
    result = CliRunner().invoke(cli, ["news", "collect", "--feed", f"{newsroom.url}/feed", "--out", str(out), "--json"])
    assert json.loads(result.stdout)["articles"] == 2
    first, second = read_rows(out)
    assert (first["title"], first["source"], first["published"]) == (
        '\'=HYPERLINK("x")',
        "Courier",
        stamp(entries[0][2]),
    )
    assert story(1) in first["text"] and "Subscribe" not in first["text"] and second["title"].startswith("Φωτιά")
    assert not newsroom.queries


def test_a_search_keeps_the_event_and_counts_both_services_once(newsroom, tmp_path):
    when = NOW - 4 * DAY
    newsroom.publish("Storm tears roofs off homes in Kent", story(1), when)
    newsroom.publish("Kent MP in political storm over remarks", story(2, "A political storm in Kent."), when)
    newsroom.publish("Long ago a storm hit Kent homes", story(3), NOW - 30 * DAY)
    result = news.collect(**WEEK, out=tmp_path / "out.csv")
    (row,) = read_rows(tmp_path / "out.csv")
    assert (row["title"], row["copies"], row["place"]) == ("Storm tears roofs off homes in Kent", "1", "Kent")
    assert story(1) in row["text"] and result.left_out == 2
    assert not newsroom.fetched("/rss/articles")
    newsroom.requests.clear()
    assert news.collect(**WEEK).articles == 0 and not newsroom.requests


def test_gdelt_is_asked_in_english_and_the_rss_search_in_the_language(newsroom):
    news.collect(**WEEK | {"peril": "φωτιά", "place": 'Rhodes|Ρόδος" (x'}, sources=news.Sources(lang="el"))
    gdelt, rss = newsroom.queries
    assert gdelt["query"].startswith("(wildfire OR") and gdelt["query"].endswith(
        '(Rhodes OR "Ρόδος x") sourcelang:greek'
    )
    assert rss["q"].startswith("(πυρκαγιά OR") and rss["ceid"] == "GR:el"


def test_a_full_reply_is_asked_again_in_halves(newsroom, monkeypatch):
    monkeypatch.setattr(Gdelt, "most", 4)
    for number in range(15):
        newsroom.publish(f"Storm in Kent {number}", story(number), NOW - 8 * DAY + number * DAY / 3)
    assert news.collect(**WEEK, sources=news.Sources(search="gdelt")).articles == 15
    assert len(newsroom.fetched()) == 15


@pytest.mark.parametrize(
    ("service", "reply"),
    [
        ("gdelt", (200, {}, b"Please limit requests to one every 5 seconds.")),
        ("gdelt", (200, {}, b"The specified phrase is too short.")),
        ("gdelt", (200, {}, b"")),
        ("gdelt", (200, {}, b'{"articles": [{"url": "ht')),
        ("gdelt", (429, {}, b"")),
        ("rss", (200, {}, b"<html><body>Before you continue, accept cookies</body></html>")),
        ("rss", (200, {}, feed(("Storm in Kent", "", NOW))[:-30])),
        ("rss", (503, {}, b"")),
    ],
)
def test_an_outage_is_no_quiet_day(newsroom, service, reply):
    newsroom.broken[service] = reply
    with pytest.raises(InsembError, match="could not be searched"):
        news.collect(**WEEK, sources=news.Sources(search=service))
    covered, (gap,) = known(f"{service} en")
    assert not covered and gap.end - gap.start == pytest.approx(8 * DAY)
    newsroom.broken.clear()
    news.collect(**WEEK, sources=news.Sources(search=service))
    assert known(f"{service} en") == ([(gap.start, gap.end)], [])


def test_a_stray_backslash_costs_no_reply(newsroom):
    hit = {"url": f"{newsroom.url}/gone", "title": "Kent's storm", "seendate": stamp(NOW - 4 * DAY, "%Y%m%dT%H%M%SZ")}
    newsroom.broken["gdelt"] = 200, {}, json.dumps({"articles": [hit]}).replace("'", "\\'").encode()
    result = news.collect(**WEEK, sources=news.Sources(search="gdelt"))
    assert (result.articles, result.unread) == (1, {"HTTP 404": 1})


def test_days_beyond_reach_stay_unknown():
    result = news.collect(**WEEK | {"since": "2020-01-01", "until": "2020-01-09"})
    covered, gaps = known("gdelt en")
    assert not covered and len(gaps) == 2 and "count as unknown" in result.notes[0]


def test_a_rerun_fetches_only_what_is_new_or_failed(newsroom):
    old, flaky = newsroom.publish("One", story(1)), newsroom.publish("Two", story(2), path="/news/flaky")
    newsroom.faults["/news/flaky"] = [{"status": 503}] * 2
    assert from_feed(newsroom, old, flaky).unread == {"HTTP 503": 1}
    newsroom.requests.clear()
    new = newsroom.publish("Three", story(3), path="/news/new")
    result = from_feed(newsroom, (old[0], old[1] + "?utm_source=rss#top", old[2]), flaky, new)
    assert sorted(newsroom.fetched()) == ["/news/flaky", "/news/new"] and (result.articles, result.stored) == (1, 3)


def test_an_entry_that_is_updated_is_new(newsroom):
    title, link, when = newsroom.publish("Oak Fire", story(1))
    from_feed(newsroom, (title, link, when, "<description>10 acres</description>"))
    newsroom.publish(title, story(1) + " Now 900 acres.", path=link.removeprefix(newsroom.url))
    update = (title, link, when + DAY, "<description>900 acres</description>")
    assert [from_feed(newsroom, update).stored for _ in range(2)] == [2, 2]


def test_copies_count_once_and_updates_do_not(tmp_path):
    wire = f"{story(1)} Some 40 homes are lost. {prose(9)}"
    texts = {
        "Wire": wire,
        "Herald": f"LONDON (Wire) - {wire} Copyright 2024 Wire.",
        "Post": wire[: len(wire) * 2 // 3],
        "Times": story(2),
    }
    rows = [
        {"published": stamp(NOW + at), "source": name, "title": name, "text": texts[name]}
        for at, name in enumerate(texts)
    ]
    rows.append(rows[0] | {"published": stamp(NOW + 9), "text": wire.replace("40", "75")})
    news.collect(write_rows(tmp_path / "a.csv", rows), out=tmp_path / "out.csv")
    found = [(row["source"], row["copies"]) for row in read_rows(tmp_path / "out.csv")]
    assert found == [("Wire", "2"), ("Times", "0"), ("Wire", "0")]
    assert news.collect(tmp_path / "out.csv", home=tmp_path / "other").stored == 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_loses_nothing_stored(newsroom, tmp_path):
    entries = [newsroom.publish(f"Story {number}", story(number), path=f"/news/{number}") for number in range(4)]
    reached, release, last = threading.Event(), threading.Event(), newsroom.files["/news/3"]
    newsroom.files["/news/3"] = lambda headers: (reached.set(), release.wait(30), last(headers))[-1]
    newsroom.files["/feed"] = feed(*entries)
    with subprocess.Popen(
        [sys.executable, "-m", "insemb", "news", "collect", "--feed", f"{newsroom.url}/feed"]
    ) as child:
        assert reached.wait(60)
        with open_store(None) as store:
            while len(store.rows("SELECT 1 FROM articles WHERE page = 'read'")) < 3 and child.poll() is None:
                time.sleep(0.02)
        child.send_signal(signal.SIGKILL)
    release.set()
    newsroom.requests.clear()
    from_feed(newsroom, *entries, out=tmp_path / "out.csv")
    assert newsroom.fetched() == ["/news/3"]
    assert [story(n) in row["text"] for n, row in enumerate(read_rows(tmp_path / "out.csv"))] == [True] * 4


@pytest.mark.parametrize(
    ("lang", "peril", "place", "text", "expected"),
    [
        ("en", "storm", "Kent", "Storm batters Kent", True),
        ("en", "storm", "Kent", "Storm batters Kentucky", False),
        ("en", "storm", "Kent", "Kent minister at centre of storm over expenses scandal", False),
        ("en", "storm", "Kent", "Minister visits Kent homes damaged by the storm", True),
        ("en", "flood", "Kent", "Flood of complaints for Kent council", False),
        ("en", "wildfire", "Kent", "Kent coach fired", False),
        ("en", "storm", "Kent", f"Kent band storms charts. {prose(1)} A storm indeed.", False),
        ("de", "Hochwasser", "Ahrtal", "Hochwasserschäden im Ahrtal: Häuser zerstört", True),
        ("de", "Sturm", "Berlin", "Sturm der Entrüstung in Berlin", False),
        ("nl", "storm", "Den Haag", "Politieke storm in Den Haag", False),
        ("el", "wildfire", "Ρόδος", "ΦΩΤΙΑ ΣΤΗ ΡΟΔΟ: εκκενώνονται χωριά", True),
        ("bg", "flood", "Варна", "Наводнението във Варна нанесе щети", True),
        ("pl", "flood", "Wrocław", "Powódź we Wrocławiu: ewakuacja", True),
        ("fi", "storm", "Oulu", "Myrskyn jäljiltä Oulussa sähköt poikki", True),
        ("fr", "wildfire", "Gironde", "Feux de forêt en Gironde", True),
    ],
)
def test_what_is_about_the_event(lang, peril, place, text, expected):
    assert Subject.of(peril, place, lang).is_in(fold(text), lang) is expected


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_language_finds_each_peril_by_each_keyword(lang):
    for peril in perils():
        assert peril_named(keywords(peril, lang)[0], lang) == peril
        assert all(is_physical(peril, fold(word), lang) for word in keywords(peril, lang))


def test_a_table_of_events_is_searched_in_each_window(newsroom, tmp_path):
    rows = [
        {
            "Peril": "Windstorm",
            "Place": "Kent",
            "Start": stamp(NOW - days * DAY)[:10],
            "End": stamp(NOW - (days - 1) * DAY)[:10],
            "Loss": 5,
        }
        for days in (60, 30)
    ]
    for days in (59, 45, 25):
        newsroom.publish(f"Storm in Kent {days}", story(days), NOW - days * DAY)
    news.collect(
        events=write_rows(tmp_path / "e.csv", rows), sources=news.Sources(search="gdelt"), out=tmp_path / "o.csv"
    )
    assert [row["title"][-2:] for row in read_rows(tmp_path / "o.csv")] == ["59", "25"]
    with open_store(None) as store:
        assert [(event.peril, event.duration, event.loss) for event in store.events()] == [("storm", 2, 5)] * 2


def test_another_table_does_not_replace_events_with_its_numbers(tmp_path):
    options = {
        "events": write_rows(tmp_path / "e.csv", [{"id": 1, "place": "Kent", "start": "2024-01-21"}]),
        "sources": news.Sources(search="none"),
    }
    assert [news.collect(peril="storm", **options).events for _ in range(2)] == [1, 1]
    with pytest.raises(InsembError, match="another event numbered 1"):
        news.collect(peril="flood", **options)


def test_public_tables_of_events(data):
    import pandas as pd

    path = data / "losses" / "sheldus_v12_wildfire_hurricane.csv"
    events = read_events(path, None, "", "en", news.Reading(), [])
    assert sum(e.loss or 0 for e in events) == pytest.approx(pd.read_csv(path).filter(like="DAMAGE").sum().sum())
    assert "hurricane in Maryland" in map(str, events)
    first = read_events(data / "losses" / "noaa" / "wildfires_ca.csv", None, "", "en", news.Reading(), [])[0]
    assert (first.subject, round(first.duration)) == (("wildfire", "Mariposa, California"), 20)


def test_real_feeds_and_pages_from_files(data, tmp_path):
    news.collect([*(data / "news").glob("*.xml"), *(data / "news").glob("*.html.gz")], out=tmp_path / "out.csv")
    rows = {row["title"]: row for row in read_rows(tmp_path / "out.csv")}
    assert len(read_rows(tmp_path / "out.csv")) == 16 + 69 + 2
    assert rows["Snow Creek Fire (Wildfire)"]["published"] == "2019-08-15T22:11:16Z"
    saved = rows["PG&E begins new mass power shutoff over fire danger"]
    assert saved["published"].startswith("2019-11-20") and len(saved["text"]) > 4000


def test_a_saved_page_keeps_its_encoding_and_zone(tmp_path):
    head = '<meta charset="iso-8859-7"><meta property="article:published_time" content="2023-07-22T12:00:00+03:00">'
    (tmp_path / "p.html").write_bytes(page("Φωτιά", story(1, "Φωτιά στη Ρόδο."), head).decode().encode("iso-8859-7"))
    news.collect(tmp_path / "p.html", out=tmp_path / "out.csv")
    (row,) = read_rows(tmp_path / "out.csv")
    assert "Φωτιά στη Ρόδο" in row["text"] and row["published"] == "2023-07-22T09:00:00Z"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("collect", "Say what to collect"),
        ("collect --place Kent", "Name the peril"),
        ("collect --peril storm --from 1/2/24", "not a date"),
        ("collect --peril storm --from 2024-02-02 --to 2024-01-01", "is after"),
        ("collect --peril storm --lang xx", "not an EU language"),
        ("collect --feed file:///nothing.xml", "is no file"),
        ("collect --out x.csv", "no news in"),
        ("watch --replay", "no news in"),
        ("forecast nowhere --peril storm --place Kent", "holds no forecast model"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    result = CliRunner().invoke(cli, ["news", *arguments.split()])
    assert result.exit_code == 1 and message in result.stderr


def test_a_damaged_store_is_named():
    store_path(None).parent.mkdir(parents=True)
    store_path(None).write_bytes(b"not a database" * 100)
    with pytest.raises(InsembError, match="is damaged"):
        news.collect(**WEEK)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9))))
def test_uncovered_agrees_with_sets(pieces):
    spans = [(start, start + size) for start, size in pieces]
    left = [at for start, end in uncovered(5, 25, spans) for at in range(start, end)]
    assert left == sorted(set(range(5, 25)) - {at for span in spans for at in range(*span)})
