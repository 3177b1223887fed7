import bz2
import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from samples import dump, formex, page, parallel

import insemb
from insemb import InsembError, run_recipe, storage
from insemb.cli import cli

PIPELINES = Path(__file__).parents[2] / "pipelines"


def done(*names):
    return dict.fromkeys(names, "done")


def document_names(lang):
    return sorted(Path(each["name"]).name for each in insemb.documents(lang))


def test_a_recipe_gives_what_the_commands_give(built, tmp_path):
    other, settings = tmp_path / "other", insemb.Settings(dim=16, epochs=2, threads=1)
    insemb.train_text("nl", built.folder / "general.nl.txt", settings, home=other)
    insemb.retrain("nl", built.folder / "reports" / "first.nl.txt", threads=1, home=other)
    assert np.array_equal(insemb.load("nl").vectors, insemb.load("nl", home=other).vectors)
    assert insemb.translate(["risicomarge"], "nl", "fr")[0].translations[0].term == "marge de risque"


def test_nothing_is_redone_for_files_that_were_only_touched(built, home, snapshot):
    before = snapshot(home)
    assert built.changes(dry_run=True) == {} and snapshot(home) == before
    for path in built.folder.rglob("*.txt"):
        os.utime(path, (1e9, 1e9))
    built.edit("threads = 1", "threads = 2  # Another machine.")
    assert built.changes() == {}


def test_a_change_that_keeps_size_and_time_is_seen(built):
    path = built.folder / "general.fr.txt"
    times = path.stat()
    path.write_bytes(path.read_bytes().replace(b"maison", b"saison"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns + (os.name == "nt") * 100))
    assert built.changes() == done("train fr", "retrain fr", "index fr", "align fr")


def test_a_new_report_redoes_only_what_depends_on_it(built, home):
    built.write("reports/new.txt", "nl", 60, seed=3)
    forecast = built.changes(dry_run=True)
    assert forecast.pop("read") == "to do" and set(forecast.values()) == {"if needed"} and "train nl" not in forecast
    assert built.changes() == done("read", "retrain nl", "index nl", "align nl")
    assert document_names("nl") == ["first.nl.txt", "new.txt"]

    links = (home / "nl" / "bitext" / "current.json").read_text()
    built.write("reports/new-en.txt", "en", 60, seed=3)
    assert built.changes() == done("read", "retrain en", "index en", "align nl", "align fr")
    assert (home / "nl" / "bitext" / "current.json").read_text() == links


def test_a_setting_or_a_lost_result_redoes_its_language(built, home):
    built.edit("[retrain]", "[train.nl]\nwindow = 3\n[retrain]")
    steps = "train nl", "retrain nl", "index nl", "align nl"
    assert built.changes(dry_run=True) == dict.fromkeys(steps, "to do")
    assert built.changes() == done(*steps)
    assert [insemb.load(lang, "general").manifest["settings"]["window"] for lang in ("nl", "fr")] == [3, 8]
    shutil.rmtree(home / "fr" / "indexes")
    shutil.rmtree(home / "nl" / "bitext")
    (home / "recipes" / "read" / "stamp.json").write_text("[")
    assert built.changes() == done("read", "index fr", "align nl")


def test_what_a_recipe_drops_goes_and_what_was_given_by_hand_stays(built):
    built.write("by hand.txt", "nl", 60, seed=4)
    insemb.retrain("nl", built.folder / "by hand.txt")
    built.write("reports/[draft].txt", "nl", 60, seed=5)
    (built.folder / "terms.txt").write_text("schip en huis\n")
    built.edit("[align]", '[retrain.nl]\nterms = "terms.txt"\n[align]')
    built.run()
    assert document_names("nl") == ["[draft].txt", "by hand.txt", "first.nl.txt"]
    assert insemb.load("nl").manifest["own_terms"] == ["schip_en_huis"]

    (built.folder / "reports" / "[draft].txt").unlink()
    built.write("reports/first.nl.txt", "nl", 70, seed=6)
    (built.folder / "terms.txt").write_text("winst en verlies\n")
    for lang in "en", "nl", "fr":
        built.write(f"newer.{lang}.txt", lang, 140, seed=7)
    built.edit("law.{lang}", "newer.{lang}")
    assert not built.run().failed
    assert document_names("nl") == ["by hand.txt", "first.nl.txt"]
    assert insemb.load("nl").manifest["own_terms"] == ["winst_en_verlies"]
    assert [each.sentences for each in insemb.align()] == [140, 140]


def test_an_unusable_report_is_named_and_a_language_may_have_none(project):
    (project.folder / "reports" / "first.fr.txt").unlink()
    (project.folder / "reports" / "scan.pdf").write_bytes(b"%PDF-1.4 broken")
    found = {each.step: each for each in project.run().steps}
    assert {each.status for each in found.values()} == {"done"}
    assert "scan.pdf" in found["read"].notes[0] and insemb.load("fr").name == "fr/general"


def test_a_failed_language_stops_no_other_and_is_listed(project):
    (project.folder / "general.nl.txt").write_text("te kort\n")
    result = CliRunner().invoke(cli, ["run", str(project.recipe), "--json"])
    assert result.exit_code == 1
    assert "train nl: " in result.stderr.rpartition("Error:")[2] and "Unfinished languages: nl." in result.stderr
    steps = {each["step"]: each["status"] for each in json.loads(result.stdout)["steps"]}
    assert (steps["train nl"], steps["align nl"], steps["align fr"]) == ("failed", "blocked", "done")
    project.write("general.nl.txt", "nl", 400)
    assert project.changes() == done("train nl", "retrain nl", "index nl", "align nl")


def test_a_busy_pivot_blocks_only_the_alignments(project, home):
    with storage.locked(home / "en"):
        run = project.run()
    assert [(each.step, "Another insemb run" in each.error) for each in run.failed] == [("train en", True)]
    assert run.unfinished == ["en", "fr", "nl"] and insemb.load("nl").name == "nl/insurance"
    with storage.locked(home / "recipes"), pytest.raises(InsembError, match="Another insemb run"):
        project.run()


def test_large_languages_go_first(project, capsys):
    project.write("general.fr.txt", "fr", 900)
    project.write("general.en.txt", "en", 200)
    project.run()
    started = [line[6:8] for line in capsys.readouterr().err.splitlines() if line[:5] == "train" and "started" in line]
    assert started == ["fr", "nl", "en"]


def publish(server, lang, date, seed):
    content = bz2.compress(dump([page(f"P {at}", text) for at, text in enumerate(parallel(lang, 300, seed))], lang))
    name = f"{lang}wiki-{date}-pages-articles.xml.bz2"
    job = {"status": "done", "files": {name: {"size": len(content), "sha1": hashlib.sha1(content).hexdigest()}}}
    server.files[f"/{lang}wiki/"] = f'<a href="{date}/">'.encode()
    server.files[f"/{lang}wiki/{date}/dumpstatus.json"] = json.dumps({"jobs": {"articlesdump": job}}).encode()
    server.files[f"/{lang}wiki/{date}/{name}"] = content


def test_a_recipe_that_downloads(project, server, home, monkeypatch):
    monkeypatch.setattr("insemb.sources.law.cellar.PAUSE", 0)
    codes = {"eng": "en", "nld": "nl", "fra": "fr"}

    def act(headers):
        lang = codes[headers["Accept-Language"]]
        return 200, {}, formex([[line] for line in parallel(lang, 120)], lang.upper())

    for lang in "en", "nl":
        publish(server, lang, "20261101", 1)
    server.files["/resource/celex/32009L0138"] = act
    server.files["/report.txt"] = "\n".join(parallel("nl", 60, 2)).encode()
    server.faults["/report.txt"] = [{"status": 404}]
    project.recipe.write_text(f"""languages = ["en", "nl", "fr"]
        mirrors = {{ wikipedia = "{server.url}", cellar = "{server.url}" }}
        train = {{ dim = 16, epochs = 2, keep_boilerplate = true, en.max_articles = 250 }}
        retrain = {{ celex = "32009L0138-original", documents = ["reports", "{server.url}/report.txt"] }}
        align.celex = ["32009L0138-original", "32015R0035-original"]""")
    assert project.run(dry_run=True).estimate.download > 1e9 and not server.requests and not home.exists()

    run = project.run()
    assert [each.step for each in run.failed] == ["download fr"] and run.unfinished == ["fr"]
    assert "not in Cellar" in next(each for each in run.steps if each.step == "acts nl").notes[0]
    assert insemb.load("en", "general").manifest["corpus"]["articles"] == 250
    assert insemb.translate(["risicomarge"], "nl", "en")[0].translations[0].citation.source == "32009L0138"

    publish(server, "fr", "20261101", 1)
    assert {"download fr", "align fr", "read", "retrain nl"} <= project.changes().keys()
    assert document_names("nl") == ["32009L0138 (nl)", "first.nl.txt", "report.txt"]
    shutil.rmtree(home / "nl" / "downloads")
    publish(server, "fr", "20261201", 2)
    server.requests.clear()
    assert project.changes() == {} and not server.requests
    assert {name for name in project.changes(refresh=True) if "train" in name} == {"train fr", "retrain fr"}


@pytest.mark.parametrize("recipe", sorted(PIPELINES.glob("*.toml")), ids=lambda path: path.name)
def test_a_dry_run_of_each_shipped_recipe_is_offline_and_writes_nothing(recipe, home, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("it went to the network"))
    result = CliRunner().invoke(cli, ["run", str(recipe), "--dry-run"])
    assert result.exit_code == 0 and not home.exists()
    assert result.stdout.split()[:6] == ["step", "status", "download", "disk", "memory", "time"]
    assert "These are estimates" in result.stdout
    if recipe.stem == "eu24":
        assert [result.stdout.count(f"\n{kind} ") for kind in ("train", "retrain", "index", "align")] == [
            24,
            24,
            24,
            23,
        ]


def test_the_local_recipe_runs_from_a_clone():
    assert not run_recipe(PIPELINES / "local.toml").failed
    found = {concept.term.lower(): concept.translations["en"] for concept in insemb.glossary("nl", "en")}
    assert found["risicomarge"].term == "risk margin"


def test_a_small_recipe_replaces_no_large_model_but_its_own(project, home, snapshot):
    project.write("general.en.txt", "en", 4000)
    insemb.train_text("en", project.folder / "general.en.txt", insemb.Settings(dim=8, epochs=1))
    for _ in "trained by hand", "trained by another recipe":
        before = snapshot(home)
        with pytest.raises(InsembError, match="would replace en/general"):
            run_recipe(PIPELINES / "local.toml")
        assert snapshot(home) == before and not project.run().failed
    project.write("general.en.txt", "en", 200)
    assert project.changes()["train en"] == "done"


def test_the_manuals_recipe_is_valid(project):
    project.recipe.write_text((PIPELINES.parent / "docs" / "recipes.md").read_text("utf-8").split("```")[3][4:])
    assert {"read", "align fr", "severity storms"} <= project.changes(dry_run=True).keys()
