"""What `collect` and `watch` do with the least that a user may type."""

import time

import pytest
from click.testing import CliRunner
from newsroom import DAY, feed, stamp, story

from insemb import InsembError, news
from insemb.cli import cli
from insemb.news.subjects import asked_in
from insemb.sources.press import crawler


@pytest.mark.parametrize(
    ("peril", "place", "title"),
    [
        ("flood", "Царево", "Наводнение в Царево отнесе мостове, има евакуирани след проливен дъжд"),
        ("wildfire", "Rhodes|Ρόδος", "Μεγάλη πυρκαγιά στη Ρόδο, οι πυροσβέστες δίνουν μάχη με τις φλόγες"),
        ("Waldbrand", "Harz", "Waldbrand im Harz: Die Feuerwehr kämpft gegen die Flammen"),
    ],
)
def test_a_feed_that_declares_no_language_loses_no_article(newsroom, peril, place, title):
    newsroom.files["/feed"] = feed(newsroom.publish(title, title), newsroom.publish("Storm in Kent", story(1)))
    result = news.collect(peril=peril, place=place, sources=news.Sources(f"{newsroom.url}/feed", search="none"))
    assert (result.articles, result.left_out) == (1, 1)


def test_searches_are_in_the_language_of_the_question(newsroom):
    result = news.collect(peril="наводнение", place="Царево")
    list(news.watch("Waldbrand", "Harz", once=True))
    assert [each["hl"] for each in newsroom.queries if "hl" in each] == ["bg", "de"]
    assert "may miss Царево" in result.notes[0]
    assert not news.collect(peril="наводнение", place="Tsarevo|Царево").notes


@pytest.mark.parametrize("perils", [["flood"], ["tornado"], ["Flash Flood"], ["Waldbrand", "наводнение"], []])
def test_a_question_that_leaves_doubt_is_english(perils):
    assert asked_in(perils, ["Rhodes|Ρόδος"]) == "en"


def test_a_run_that_can_ask_nothing_is_refused():
    with pytest.raises(InsembError, match="in the future"):
        news.collect(peril="flood", place="Kent", since=stamp(time.time() + 2 * DAY))
    with pytest.raises(InsembError, match="no source to ask"):
        news.collect(peril="flood", place="Kent", sources=news.Sources(search="none"))


def test_the_pause_of_a_search_does_not_slow_pages(newsroom, monkeypatch):
    waits, (_, url, _), asking = [], newsroom.publish("One", story(1)), crawler.Crawler([newsroom.url])
    monkeypatch.setattr(time, "sleep", waits.append)
    asking.ask(url, 50, lambda reply: None)
    asking.page(url)
    assert max(waits) == 0
    asking.ask(url, 50, lambda reply: None)
    assert max(waits) > 25


def test_the_pages_read_are_counted(newsroom):
    newsroom.files["/feed"] = feed(newsroom.publish("One", story(1)))
    assert "Read 1 page(s)." in CliRunner().invoke(cli, ["news", "collect", "--feed", f"{newsroom.url}/feed"]).stdout
