import gzip
import random

import pytest
from samples import LEXICON

from insemb import InsembError, pack, severity, unpack

QUICK = 'learners = "linear"\nfolds = 2\nbudget = 0\n'


def losses(rows=120, seed=0):
    """A fire costs a hundred times as much as anything else."""
    rng, others = random.Random(seed), [words[0] for words in LEXICON if words[0] != "fire"]
    for _ in range(rows):
        word, factor = rng.choice([("fire", 100), ("storm", 1)])
        yield f"The {word} is in the {' and the '.join(rng.sample(others, 5))}.", round(factor * rng.uniform(800, 1200))


def write_claims(project, seed=0):
    lines = "".join(f"{text},{loss}\n" for text, loss in losses(seed=seed))
    (project.folder / "claims.csv").write_text(f"report,paid\n{lines}")


def test_a_model_follows_its_table_and_vectors_and_travels_in_a_pack(built, home, tmp_path):
    write_claims(built)
    model = (
        f'[severity.claims]\ndata = "claims.csv"\ntarget = "payd"\ntext = "report"\nembeddings = "en/general"\n{QUICK}'
    )
    built.edit("[align]", f"{model}[align]")
    with pytest.raises(InsembError, match=r"severity\.claims\.target: .* no column 'payd'\. Did you mean: paid"):
        built.run(dry_run=True)
    built.edit("payd", "paid")
    (fitted,) = (each for each in built.run().steps if each.status != "unchanged")
    assert (fitted.step, fitted.status) == ("severity claims", "done") and built.changes() == {}
    assert f"model {severity.load(home / 'severity' / 'claims').validation['rmse_log10']:.3f}" in fitted.notes[0]
    write_claims(built, seed=1)
    assert built.changes(dry_run=True) == {"severity claims": "to do"}
    write_claims(built)

    assert "severity/claims" in pack(tmp_path / "all.pack").models
    unpack(tmp_path / "all.pack", home=tmp_path / "laptop")
    here, there = (severity.load(each / "severity" / "claims") for each in (home, tmp_path / "laptop"))
    expected = here.predict(built.folder / "claims.csv")
    assert there.predict(built.folder / "claims.csv").equals(expected) and here.validation["rmse_log10"] < 0.3
    assert (tmp_path / "laptop" / "severity" / "claims" / "report.html").exists()

    # It reads the other languages through their vectors, but one that fails does not hold it back.
    (built.folder / "general.fr.txt").write_text("trop court\n")
    built.write("reports/new.txt", "nl", 60, seed=3)
    changes = built.changes()
    assert (changes["train fr"], changes["severity claims"]) == ("failed", "done")


def test_storms_are_downloaded_once_and_fitted(project, server):
    name = "StormEvents_details-ftp_v1.0_d2020_c20260101.csv.gz"
    rows = "".join(f"{at},{loss},{text}\n" for at, (text, loss) in enumerate(losses()))
    server.files = {"/": name.encode(), f"/{name}": gzip.compress(f"EVENT_ID,PAID,NARRATIVE\n{rows}".encode())}
    project.recipe.write_text(
        f'mirrors.noaa = "{server.url}"\n[severity.storms]\nnoaa = 2020\nout = "fitted"\ntarget = "paid"\n'
        f'text = "narrative"\nclasses = [1e4]\n{QUICK}'
    )
    assert project.changes() == {"noaa storms": "done", "severity storms": "done"}
    assert severity.load(project.folder / "fitted").validation["accuracy"] > 0.9
    server.requests.clear()
    assert project.changes() == {} and not server.requests
    assert project.changes(refresh=True) == {"noaa storms": "done"}


@pytest.mark.parametrize("line", ['embeddings = "bert"', 'learners = "network"', 'image = "photo"'])
def test_a_missing_extra_is_named_before_any_work(project, home, monkeypatch, line):
    monkeypatch.setattr("insemb.errors.find_spec", lambda module: None)
    project.edit("[align]", '[severity.storms]\nnoaa = 2020\ntarget = "damage"\nembeddings = "en/general"\n[align]')
    assert project.changes(dry_run=True)["severity storms"] == "to do"
    project.edit('embeddings = "en/general"', line)
    with pytest.raises(InsembError, match=rf"severity\.storms\.{line.split()[0]}: .*pip install .*torch"):
        project.run(dry_run=True)
