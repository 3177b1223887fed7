import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from samples import TOPICS

import insemb
from insemb.cli import cli


def run(line, *more):
    return CliRunner().invoke(cli, [*line.split(), *map(str, more)], catch_exceptions=False)


def answer(line, *more):
    result = run("--json " + line, *more)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_from_text_to_answers(topics, tmp_path):
    assert answer("train-text --lang en --dim 16 --epochs 5 --sample 0", topics)["words"] == 24
    assert [model["name"] for model in answer("models")] == ["en/general"]
    found = answer("similar --lang EN Storm -n 3")
    assert [set(each) for each in found] == [{"term", "score"}] * 3 and found[0]["term"] in TOPICS[0]
    assert answer("similarity --lang en storm", found[0]["term"]) == pytest.approx(found[0]["score"], abs=1e-5)
    assert answer("analogy --lang en storm hail tiger") == answer("similar --lang en hail --plus tiger --minus storm")
    (tmp_path / "pairs.csv").write_text("storm,hail,9\nstorm,tiger,1\nclaim,otter,1\nclaim,unseen,5\n")
    assert answer("evaluate --lang en --similarity", tmp_path / "pairs.csv")[0]["coverage"] == 0.75
    answer("export --lang en", tmp_path / "v.bin")
    answer("import --lang nl --home", tmp_path / "élders", tmp_path / "v.bin")
    assert "imported v.bin" in run("--home", tmp_path / "élders", "models").stdout


def test_the_demo_leaves_other_models_alone(model):
    assert "acid:" in run("demo").stdout
    assert insemb.load("en").folder == model.folder
    assert answer("similar --lang en --model demo ocean")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("similar --lang en premuim", "Did you mean: premium"),
        ("similar --lang nl olifant", "insemb train-wiki --lang nl"),
        ("similar --lang xx a", "not an EU language"),
        ("similar --lang en --model ../x a", "cannot name a model"),
        ("train-text --lang en absent.txt", "absent.txt does not exist"),
        ("train-text --lang en --dim 0 absent.txt", "dim must be"),
        ("train-wiki --lang en --mirror file:///tmp", "not a web address"),
        ("export --lang en absent/v.txt", "Cannot write"),
    ],
)
def test_errors_are_short(model, line, message):
    result = run(line)
    assert result.exit_code == 1 and message in result.stderr and result.stdout == ""


def test_output_is_utf8_whatever_the_console(tmp_path):
    (tmp_path / "el.txt").write_text("Η ΟΔΟΣ. Ħamrun", "utf-8")
    command = [sys.executable, "-m", "insemb", "extract", "--lang", "el", tmp_path / "el.txt"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert result.stdout.decode() == "η οδος\nħamrun\n"


@pytest.mark.parametrize(("line", "heavy"), [("--help", "numpy"), ("similar --lang en Storm", "numba")])
def test_heavy_packages_load_only_when_needed(model, line, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "insemb", *line.split()]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imported and heavy not in imported


def test_every_public_name_resolves():
    assert all(getattr(insemb, name).__name__.rpartition(".")[2] == name for name in insemb.__all__)
