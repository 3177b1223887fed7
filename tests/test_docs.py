"""The manual's examples run, and its links and commands exist."""

import gzip
import lzma
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from insemb.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(text, kind):
    return re.findall(rf"```(?:{kind})\n(.*?)```", text, re.S)


def command_lines(text):
    lines = re.findall(r"^(?:\$ )?insemb (.*)", "".join(blocks(text, "sh|console")), re.M)
    return [shlex.split(line.partition(" >")[0], comments=True) for line in lines]


@pytest.mark.parametrize(
    "page", [path for path, text in PAGES.items() if blocks(text, "python")], ids=lambda path: path.stem
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in blocks(PAGES[page], "python"):
        exec(example, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_commands_parse_and_the_links_lead_somewhere(page):
    for words in command_lines(PAGES[page]):
        command = cli
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context("insemb", words)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists()
        headings = re.findall(r"^#+ (.*)", PAGES.get(path, ""), re.M)
        assert not anchor or anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_command_is_documented():
    listed = set(re.findall(r"^\| `([a-z-]+(?: [a-z]+)?)[ `]", PAGES[ROOT / "docs" / "commands.md"], re.M))
    names = {
        f"{name} {each}".strip()
        for name, command in cli.commands.items()
        for each in getattr(command, "commands", [""])
    }
    assert {name for name in listed if name[0] != "-"} == names


def test_the_tutorial_runs_on_slices_of_real_files(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, source in {"english": "en-wikipedia", "french": "fr-europarl"}.items():
        with lzma.open(data / "text" / f"{source}.txt.xz") as text:
            Path(f"{name}.txt.xz").write_bytes(lzma.compress(b"".join(text.readlines(400_000)), preset=0))
    with gzip.open(next((data / "losses" / "noaa").glob("*d2019*"))) as storms:
        Path("storms.csv.gz").write_bytes(gzip.compress(b"".join(storms.readlines(500_000))))
    Path("reports").mkdir()
    shutil.copy(data / "sfcr" / "fr" / "covea_2022.txt", "reports")
    for lang in ("en", "fr"):
        shutil.copy(data / "law" / "32009L0138" / f"consolidated-2025-01-17.{lang}.html", f"directive.{lang}.html")
    results = [CliRunner().invoke(cli, words) for words in command_lines(PAGES[ROOT / "docs" / "tutorial.md"])]
    assert [result.stderr for result in results if result.exit_code] == []
    assert any("provisions techniques" in result.stdout for result in results)
    assert all(Path(name).exists() for name in ("glossary.xlsx", "storms/report.html", "events.csv"))
