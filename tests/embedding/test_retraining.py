import json
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from samples import NOUNS, TOPICS, report, topic_text

import insemb
from insemb import InsembError, UnknownTermError
from insemb.cli import cli
from insemb.embedding.adapting import Adapted
from insemb.embedding.insurance import _moved_most


@pytest.fixture
def general(tmp_path):
    (tmp_path / "general.txt").write_text(topic_text(6000) + "The risk is at the margin of a line.\n" * 9, "utf-8")
    return insemb.train_text("en", tmp_path / "general.txt", insemb.Settings(dim=32, epochs=5, sample=0, threads=1))


@pytest.fixture
def sfcr(tmp_path):
    (tmp_path / "sfcr.txt").write_text(report(), "utf-8")
    return tmp_path / "sfcr.txt"


def check_learned(model):
    own, others = (
        np.mean([model.similarity("Risk Margin", noun) for noun in nouns]) for nouns in (NOUNS[:5], NOUNS[5:])
    )
    assert own > others + 0.05 and not dict(model.similar("risk margin")).keys() & set(TOPICS[2])
    assert model.similar("SCR")[0].term == "solvency_capital_requirement"
    assert all(word in model for word in ("technical", "provisions", "own_risk_and_solvency_assessment"))


def test_it_learns_and_forgets_nothing(general, sfcr):
    before = np.array(general.vectors)
    (model,) = insemb.retrain("en", sfcr, threads=1).models
    check_learned(model)
    assert insemb.load("en").name == "en/insurance" and model.words[: len(general)] == general.words
    assert all(np.array_equal(model[word], general[word]) for word in TOPICS[0] + TOPICS[2])
    assert np.array_equal(insemb.load("en", "general").vectors, before)


def test_a_word_among_its_own_phrases_is_shown_with_other_neighbours(general):
    names = ["risk", *(f"risk_{at}" for at in range(40)), "loss"]
    vectors = general.unit_vectors([general.vocabulary.find("risk")] * 41 + [0])
    adapted = Adapted(np.arange(42), np.array([general.vocabulary.find("risk")] + [-1] * 41), vectors)
    (moved,) = _moved_most(general, SimpleNamespace(entries=names, counts=np.full(42, 20)), adapted)
    assert moved["after"] == ["loss"]


def test_imported_vectors_need_no_corpus(general, sfcr, tmp_path):
    vectors = general.to_gensim()
    vectors.vectors *= 7
    vectors.save_word2vec_format(tmp_path / "v.vec")
    insemb.import_vectors("en", tmp_path / "v.vec")
    (model,) = insemb.retrain("en", sfcr, threads=1).models
    check_learned(model)
    assert np.linalg.norm(model.vectors, axis=1) == pytest.approx(7, rel=1e-3)


def test_documents_add_up_in_any_order_and_train_once(general, sfcr, tmp_path):
    (other := tmp_path / "other.txt").write_text(report(seed=1), "utf-8")
    together = np.array(insemb.retrain("en", [other, sfcr], threads=1).models[0].vectors)
    assert insemb.retrain("en", forget="*").removed == ["en/insurance"]
    assert not list((tmp_path / "home" / "en" / "documents").glob("*.txt"))
    insemb.retrain("en", sfcr, threads=1)
    sfcr.rename(moved := tmp_path / "moved.txt")
    (model,) = insemb.retrain("en", other, threads=1).models
    assert np.array_equal(model.vectors, together)
    again = insemb.retrain("en", [moved, other])
    assert again.unchanged == ["en/insurance"] and again.models[0].folder == model.folder


def test_a_new_general_model_is_noticed(general, sfcr, topics, capsys):
    insemb.retrain("en", sfcr)
    insemb.train_text("en", topics, insemb.Settings(dim=8, epochs=1))
    insemb.load("en")
    assert "built from an earlier en/general" in capsys.readouterr().err
    assert insemb.retrain("en").models[0].dim == 8


def test_each_text_goes_to_its_own_language(general, sfcr, topics, tmp_path):
    dutch = [f"De {a} van de {b} is niet door het bestuur te betalen." for a in NOUNS for b in NOUNS]
    sfcr.write_text(report() + "\n".join(dutch), "utf-8")
    assert insemb.retrain(None, sfcr).left_out == {"nl": 12 * len(dutch)}
    insemb.train_text("nl", topics, insemb.Settings(dim=8, epochs=1))
    english, dutch_model = insemb.retrain(None, sfcr).models
    assert ("bestuur" in english, "bestuur" in dutch_model) == (False, True)


def test_a_failed_run_leaves_the_earlier_model(general, sfcr, tmp_path):
    (model,) = insemb.retrain("en", sfcr).models
    (tmp_path / "bad.pdf").write_bytes(b"%PDF-1.7 cut")
    with pytest.raises(InsembError, match=r"bad\.pdf is broken"):
        insemb.retrain("en", tmp_path / "bad.pdf")
    assert insemb.load("en").folder == model.folder


def test_the_commands(general, sfcr, tmp_path):
    (tmp_path / "bad.pdf").write_bytes(b"%PDF-1.7 cut")
    (tmp_path / "own.csv").write_text("Term\nStorm flood\nunheard of\n", "utf-8")

    def run(*arguments):
        result = CliRunner().invoke(cli, [*map(str, arguments), "--lang", "en"], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    result = run("retrain", sfcr, tmp_path / "bad.pdf", "--terms", tmp_path / "own.csv")
    assert "bad.pdf is broken" in result.stdout and "risk_margin" in result.stdout
    assert "storm_flood" in insemb.load("en") and "No vector for unheard_of" in result.stderr
    found = {each["term"]: each for each in json.loads(run("terms", "--json").stdout)}
    assert found["solvency_capital_requirement"]["acronym"] == "SCR"
    assert found["risk_margin"]["count"] == sum("risk margin" in line for line in set(report().splitlines()))
    assert "risk margin" in found["risk_margin"]["example"]
    run("terms", "--out", tmp_path / "terms.csv")
    assert insemb.read_terms(tmp_path / "terms.csv", "en") == list(found)
    assert "sfcr.txt" in run("documents").stdout


@pytest.mark.parametrize(
    ("term", "parts"),
    [("Storm of the flood", ["storm", "flood"]), ("premiums", ["premium"]), ("floodinsurer", ["flood", "insurer"])],
)
def test_unseen_terms_are_composed_and_say_so(model, term, parts, capsys):
    assert term not in model and model.parts(term) == parts
    assert not {word for word, _ in model.similar(term)} & set(parts)
    assert f"composed from: {' + '.join(parts)}" in capsys.readouterr().err


@pytest.mark.parametrize("term", ["storm gibberish", "of the", "insurrer"])
def test_unknown_parts_are_not_guessed(model, term):
    with pytest.raises(UnknownTermError):
        model.similar(term)


def test_copies_and_changed_files_stay_on_record(general, sfcr, tmp_path):
    (copy := tmp_path / "copy.txt").write_bytes(sfcr.read_bytes())
    assert [each.cause for each in insemb.retrain("en", [sfcr, copy, tmp_path / "absent.pdf"]).problems] == ["missing"]
    assert insemb.retrain("en", forget="sfcr.txt").unchanged
    copy.write_text(report(seed=2), "utf-8")
    (note,) = insemb.retrain("en", copy).notes
    insemb.retrain("en", forget=note.rpartition(" ")[2])
    assert [each["name"] for each in insemb.documents("en")] == [str(copy)]
