import os
import re
import subprocess
import sys
from pathlib import Path

from samples import formex

import insemb
from insemb.sources.documents import read_document
from insemb.sources.typeset.furniture import without_journal_notes

SENTENCE = "The insurer shall hold own funds, and it must report on them."


def test_mutated_input_is_read_or_refused(tmp_path):
    script = Path(__file__).parents[2] / "evaluation" / "fuzz.py"
    generated_only = os.environ | {"INSEMB_DATA": str(tmp_path / "absent")}
    command = [sys.executable, script, "--cases", "100", "--untimed"]
    run = subprocess.run(command, env=generated_only, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    rows = re.findall(r"^\| (\w+) \| 100 \| (\d+) \| (\d+) \|", run.stdout, re.M)
    assert len(rows) == 7 and all(int(read) for _, read, _ in rows)


def test_a_quotation_mark_that_is_no_character_is_left_out(tmp_path):
    marks = '<QUOT.START CODE="2018"/>a<QUOT.END CODE="D800"/><QUOT.END CODE="0000"/>'
    (tmp_path / "act.xml").write_bytes(formex([[marks]]))
    assert read_document(tmp_path / "act.xml").paragraphs == ["‘a"]


def test_long_front_matter_with_a_blank_line(tmp_path):
    (tmp_path / "report.md").write_text("---\ntags:\n" + "  - law: EU\n" * 60 + f"\n---\n{SENTENCE}\n")
    assert read_document(tmp_path / "report.md").paragraphs == [SENTENCE]


def test_a_long_chain_of_apostrophes_is_dropped():
    assert insemb.tokenise("before " + "a'" * 1_000_000 + "a after", "en") == ["before", "after"]


def test_the_journals_notes_and_calls_go():
    page = "Directive 2009/138/EC (\n1\n) applies to\n(\n1\n) OJ L 335, 17.12.2009, p. 12.\nall insurers."
    assert without_journal_notes(page) == "Directive 2009/138/EC applies to\nall insurers."
