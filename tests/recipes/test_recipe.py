import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import insemb
from insemb import InsembError
from insemb.recipes.recipe import read_recipe

STORMS = 'severity.a = { noaa = 2020, target = "damage", '


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs", "epoch", "train.epoch: there is no such key. Did you mean epochs?"),
        ("[align]", "[allign]", "allign: there is no such key. Did you mean align?"),
        (
            "[retrain]",
            "[train.nl]\nmin-count = 2\n[retrain]",
            "train.nl.min-count: there is no such key. Did you mean min_",
        ),
        ("[retrain]", "[train.de]\n[retrain]", "train.de: this language is not among"),
        ("dim = 16", 'dim = "16"', "train.dim: must be a whole number, not '16'"),
        ("dim = 16", "dim = true", "train.dim: must be a whole number"),
        ("dim = 16", "dim = 0", "train.dim: dim must be a whole number from 1"),
        ("dim = 16", "sample = nan", "train.sample: sample must be"),
        ("dim = 16", "dim = ", "is not valid TOML: Invalid value (at line 5"),
        ("dim = 16", 'vectors = "law.en.txt"', "train.vectors: a model has one source"),
        ('"fr"]', '"uk"]', "languages: 'uk' is not an EU language code"),
        ('"en", ', "", "languages: [align] needs the pivot"),
        ("general.", "generl.", "train.text: "),
        ('"reports"', '"C:\\Users\\me"', "Write paths with /"),
        ('"reports"', '"old\\reports"', "retrain.documents: 'old\\reports' holds a control character"),
        ("documents", 'celex = "2009/138"\ndocuments', "retrain.celex: '2009/138' is not a CELEX number"),
        ("law.{lang}", "law.nl", "align.parallel: law.nl.txt is only one side"),
        ('parallel = "law.{lang}.txt"', "", "align.nl: there is nothing to align on"),
        ("threads = 1", 'encoding = "ansi-x"', "encoding: 'ansi-x' is not a text encoding"),
        ("threads = 1", 'mirrors.cellar = "ftp.example"', "mirrors.cellar: 'ftp.example' is not a web address"),
        ('[train]\ntext = "general.{lang}.txt"\ndim = 16\nepochs = 2', "", "has no general model of en. Add [train]"),
        ("threads = 1", 'severity.target = "loss"', "severity.target: each model needs a table with a name"),
        ("threads = 1", "severity.a.noaa = 2020", "severity.a.target: it is missing"),
        ("threads = 1", STORMS + "folds = 1 }", "severity.a.folds: --folds must be from 2"),
        ("threads = 1", STORMS + 'feature = "x" }', "severity.a.feature: there is no such key. Did you mean features?"),
        ("threads = 1", STORMS + 'learners = ["lineair"] }', "severity.a.learners: 'lineair' is no choice"),
        ("threads = 1", STORMS + 'embeddings = "de/general" }', "severity.a.embeddings: neither this recipe nor"),
        ("threads = 1", STORMS + "regress = true }", "severity.a: --regress predicts"),
        ("threads = 1", "threads = " + "[" * 5000, "nested too deep"),
        ("threads = 1", "#" * (1 << 20), "is over 1 MB"),
    ],
    ids=lambda text: text[:24],
)
def test_a_fault_is_named_with_its_key_before_any_work(project, home, old, new, message):
    project.edit(old, new)
    with pytest.raises(InsembError, match=re.escape(message)):
        project.run()
    assert not home.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_as_notepad_saves_it(project, encoding):
    clean = read_recipe(project.recipe)
    project.recipe.write_bytes(project.recipe.read_text().replace("\n", "\r\n").encode(encoding))
    assert read_recipe(project.recipe) == clean


def test_a_language_overrules_its_stage_and_names_may_have_wildcards(project):
    project.edit("[retrain]", '[train.fr]\nvectors = "law.fr.txt"\n[train.nl]\ntext = "*.nl.txt"\ndim = 8\n[retrain]')
    project.edit("[align]", "[align.nl]")
    recipe = read_recipe(project.recipe)
    assert [path.name for path in recipe.train["nl"].files] == ["general.nl.txt", "law.nl.txt"]
    assert recipe.train["nl"].settings == insemb.Settings(dim=8, epochs=2)
    assert (recipe.train["en"].source, recipe.train["fr"].source, list(recipe.align)) == ("text", "vectors", ["nl"])


def test_another_pivot_than_the_homes_is_refused(built):
    built.edit("threads = 1", 'pivot = "fr"')
    with pytest.raises(InsembError, match=r"pivot: the languages in .* are aligned with en"):
        built.run()


KEYS = """languages pivot encoding threads mirrors mirrors.noaa train train.nl train.nl.dumps train.vectors
train.max_articles train.sample train.seed retrain retrain.celex retrain.fr.documents retrain.terms align align.en
align.parallel align.dictionaries severity severity.a severity.a.data severity.a.noaa
severity.a.target severity.a.classes severity.a.embeddings""".split()
VALUES = [*'[] [[]] {} [{}] -1 1e999 true 2020-01-01 "" "." "*" "[" "{lang}" "all" "a.csv" "nl"'.split(), "9" * 400]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from([*VALUES, f'"{"x" * 400}"']), max_size=2))
def test_any_value_gives_a_plan_or_a_message(project, values):
    values = {"languages": '["en", "nl", "fr"]', "train.dim": 8} | values
    project.recipe.write_text("".join(f"{key} = {value}\n" for key, value in values.items()))
    with suppress(InsembError):
        assert project.run(dry_run=True).estimate.seconds > 0
