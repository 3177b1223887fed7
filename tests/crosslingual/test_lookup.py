import json
import subprocess
import sys
from itertools import permutations

import openpyxl
import pytest
from click.testing import CliRunner
from lxml import etree
from samples import LEXICON

import insemb
from insemb.cli import cli
from insemb.crosslingual.glossary import _as_written, _is_fragment, _sides
from insemb.crosslingual.lookup import Translator
from insemb.sources.tables import read_rows

COLUMNS = {"en": 0, "nl": 1, "fr": 2}


def run(line, *more):
    return CliRunner().invoke(cli, [*line.split(), *map(str, more)], catch_exceptions=False)


def test_every_pair_gives_every_term_with_its_sentences(aligned):
    for source, to in permutations(COLUMNS, 2):
        entries = insemb.translate([words[COLUMNS[source]].upper() for words in LEXICON], source, to)
        for entry, words in zip(entries, LEXICON, strict=True):
            answer = entry.best(to)
            assert (answer.term, answer.basis) == (words[COLUMNS[to]], "text") and answer.score > 0.6
            assert entry.term.lower() in answer.citation.text and answer.term in answer.citation.translation


def test_a_low_limit_on_open_files_is_raised(aligned):
    pytest.importorskip("resource")
    script = """import resource, insemb
resource.setrlimit(resource.RLIMIT_NOFILE, (40, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
print(insemb.translate("premie", "nl", "fr")[0].best("fr").term)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "prime"


def test_inflections_pool(aligned):
    assert insemb.translate("Risk_Margins", "en", "nl")[0].best("nl").term == "risicomarge"


def test_the_commands(aligned, tmp_path):
    (entry,) = json.loads(run("--json translate Risicomarge --from nl --to en,fr -n 1").stdout)
    assert entry["term"] == "Risicomarge"
    assert [(each["lang"], each["term"]) for each in entry["translations"]] == [
        ("en", "risk margin"),
        ("fr", "marge de risque"),
    ]
    result = run("translate xyzzy --from nl --to en")
    assert result.exit_code == 1 and "no good answer" in result.stdout
    (tmp_path / "terms.txt").write_text("xyzzy\npremie\n")
    result = run("--json translate --from nl --to en --file", tmp_path / "terms.txt")
    assert result.exit_code == 0 and [bool(each["translations"]) for each in json.loads(result.stdout)] == [False, True]
    found = json.loads(run("--json similar --lang nl --to en -n 3 --file", tmp_path / "terms.txt").stdout)
    assert [len(each["neighbours"]) for each in found] == [0, 3]
    assert "insemb align" in run("translate premie --from nl --to de").stderr


def test_a_lookup_loads_no_compiler(aligned):
    command = [sys.executable, "-X", "importtime", "-m", "insemb", *"translate premie --from nl --to fr".split()]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imported and "numba" not in imported and "faiss" not in imported


def test_a_glossary_of_the_text_alone_has_definitions(files, tmp_path):
    lines = {
        "en": "(1) ‘risk margin’ means the premium for a loss;",
        "nl": "1) „risicomarge”: de premie voor een verlies;",
    }
    for lang, line in lines.items():
        files[lang].write_text(files[lang].read_text("utf-8") + line, "utf-8")
    insemb.align({lang: files[lang] for lang in lines})
    concept = next(each for each in insemb.glossary("en", "nl") if each.term == "risk margin")
    assert {lang: each.text for lang, each in concept.definitions.items()} == lines
    insemb.write_glossary([concept], tmp_path / "g.tbx")
    assert etree.parse(tmp_path / "g.tbx").xpath("//descrip[@type='definition']/text()") == list(lines.values())


def test_a_glossary_has_whole_terms_with_both_their_quotation_marks(files):
    for lang, name in ("en", "cash flow"), ("fr", "module « flux »"):
        lines = files[lang].read_text("utf-8").splitlines()
        files[lang].write_text(
            "".join(f"{line}\n" for line in lines + [f"{name}: {each}" for each in lines[:40]]), "utf-8"
        )
    insemb.align({lang: files[lang] for lang in ("en", "fr")})
    french = _sides(Translator("fr"), "fr", None)
    assert [_as_written(term, french) for term in ("module flux", "flux")] == ["module « flux »", "flux"]
    (side,) = _sides(Translator("en"), "en", None)
    assert [_is_fragment(term, [side]) for term in ("cash", "flow", "cash flow")] == [True, True, False]


@pytest.mark.parametrize("name", ["g.csv", "g.xlsx", "g.tbx"])
def test_corrections_win(aligned, tmp_path, name):
    path = tmp_path / name
    (tmp_path / "terms.txt").write_text("premie\nschade\n=cmd|<x>\n")
    assert run("glossary --from nl --to en,fr --out", path, "--terms", tmp_path / "terms.txt").exit_code == 0
    (tmp_path / "mine.csv").write_text("nl,en\npremie,fee\n")
    assert len(insemb.correct(tmp_path / "mine.csv")) == 1
    assert insemb.correct(path) == []  # A cell that was not edited undoes nothing.
    if name.endswith("xlsx"):
        book = openpyxl.load_workbook(path)
        assert (book.active["A4"].data_type, read_rows(path)[3].cells[0]) == ("s", "=cmd|<x>")
        book.active["B3"] = "damage"
        book.save(path)
    else:
        path.write_text(
            path.read_text("utf-8").replace(",claim,", ",damage,", 1).replace(">claim<", ">damage<"), "utf-8"
        )
    assert insemb.correct(path) == [("schade", "en", "damage")]
    assert insemb.translate("Schade", "nl", "en")[0].translations[0][1:4] == ("damage", 1, "correction")
    assert insemb.translate("damage", "en", "nl")[0].best("nl").term == "schade"
    insemb.correct(reset=True)
    assert insemb.translate("schade", "nl", "en")[0].best("en").term == "claim"


def test_the_real_directive(data):
    insemb.align(paths=[data / "law" / "32009L0138" / f"oj.{lang}.xhtml" for lang in ("en", "fr")])
    answer = insemb.translate("risk margin", "en", "fr")[0].best("fr")
    assert answer.term == "marge de risque" and "Article" in answer.citation.reference
    assert insemb.translate("equity risk sub-module", "en", "fr")[0].best("fr").term.endswith("«risque sur actions»")
    (authorities,) = insemb.glossary("en", "fr", ["supervisory authorities"])
    assert authorities.definitions["en"].place == "art_13"  # Article 268 defines the plural, for its own title.
