"""What a recipe asks for. All of it is checked as it is read."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from insemb.embedding.settings import Settings
from insemb.recipes.section import Section, setting_names
from insemb.recipes.severities import Fitting, read_fittings
from insemb.sources.collection import LISTS, is_address
from insemb.sources.files import as_utf8, list_files
from insemb.sources.law.cellar import Celex, is_celex
from insemb.sources.tables import read_rows
from insemb.storage import PathLike
from insemb.text.languages import LANGUAGES, language

_SOURCES = ("dumps", "text", "vectors")
_ARTICLES = ("max_articles", "keep_boilerplate")
_MIRRORS = {"wikipedia": "INSEMB_MIRROR", "cellar": "INSEMB_CELLAR", "noaa": ""}


@dataclass
class Training:
    """`source` is dumps, text or vectors. Dumps without `files` are downloaded."""

    source: str
    files: list[Path]
    settings: Settings
    options: dict[str, Any]


@dataclass
class Documents:
    """`named` holds addresses, files and folders, and `files` every file among and below them."""

    named: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)


@dataclass
class Retraining:
    documents: Documents
    celex: list[Celex]
    terms: list[Path]
    seed: int


@dataclass
class Aligning:
    """`parallel` holds files with their languages, the pivot's too."""

    parallel: list[tuple[str, Path]]
    celex: list[Celex]
    dictionaries: list[Path]


@dataclass
class Recipe:
    """Each stage has an entry for the languages that it applies to. `documents` are those for any language."""

    file: Path
    languages: list[str]
    pivot: str
    encoding: str
    threads: int | None
    mirrors: dict[str, str | None]
    documents: Documents = field(default_factory=Documents)
    train: dict[str, Training] = field(default_factory=dict)
    retrain: dict[str, Retraining] = field(default_factory=dict)
    align: dict[str, Aligning] = field(default_factory=dict)
    severity: dict[str, Fitting] = field(default_factory=dict)


def _by_language(top: Section, stage: str, keys: list[str], languages: list[str]) -> dict[str, Section]:
    """`[train.nl]` overrules `[train]`. Where a stage has only such tables, it is for those languages alone."""
    if stage not in top:
        return {}
    shared = top.table(stage)
    if not languages:
        raise top.fault("languages", f'[{stage}] needs it. Put it on the first line: languages = ["en", "nl"]')
    if stray := [key for key in shared.values if key in LANGUAGES and key not in languages]:
        raise shared.fault(stray[0], "this language is not among the recipe's. Add it to languages.")
    shared.allow([*keys, *languages])
    own = [lang for lang in languages if lang in shared]
    chosen = own if own and len(own) == len(shared.values) and stage != "train" else languages
    return {lang: shared.table(lang, inherits=True).allow(keys) for lang in chosen}


def _training(section: Section, lang: str, encoding: str) -> Training:
    named = [key for key in _SOURCES if key in section.values] or [key for key in _SOURCES if key in section]
    if len(named) > 1:
        raise section.fault(named[1], f"a model has one source, and {named[0]} is given too. Leave one out.")
    source = named[0] if named else "dumps"
    files, limit = section.files(source, lang), section.get("max_articles", int)
    if source != "dumps" and not files:
        raise section.fault(source, "names no file. Give one.")
    if source == "vectors" and len(files) > 1:
        raise section.fault(source, f"stands for {len(files)} files. Give one.")
    if limit is not None and limit < 1:
        raise section.fault("max_articles", f"must be 1 or more, not {limit}.")
    articles = {"max_articles": limit, "keep_boilerplate": bool(section.get("keep_boilerplate", bool))}
    if source != "dumps" and (idle := [key for key in _ARTICLES if key in section.values]):
        raise section.fault(idle[0], f"applies to Wikipedia, not to {source}. Leave it out.")
    options: dict[str, Any] = {"dumps": articles, "text": {"encoding": encoding}, "vectors": {}}
    return Training(source, files, section.settings(Settings), options[source])


def _acts(section: Section) -> list[Celex]:
    """CELEX numbers, or tables that list them."""
    acts = []
    for name in section.several("celex", str):
        with section.blaming("celex"):
            if not name.lower().endswith(LISTS):
                acts.append(Celex.parse(name))
                continue
            rows = [row for path in section.existing("celex", name) for row in read_rows(path, errors="replace")]
        found = [(row, next(filter(is_celex, row.cells), None)) for row in rows]
        first = next((at for at, (_, cell) in enumerate(found) if cell), None)
        if first is None:
            raise section.fault("celex", f"{name} lists no CELEX numbers. Add a column of them.")
        if wrong := [row.line for row, cell in found[first:] if not cell]:
            raise section.fault("celex", f"{name}, line {wrong[0]}, has no CELEX number. Mend or remove it.")
        acts += [Celex.parse(cell) for _, cell in found if cell]
    return list(dict.fromkeys(acts))


def _documents(section: Section, languages: list[str]) -> Documents:
    """A folder may still be empty. A table's own documents do not hide those of `[retrain]`, but add to them."""
    found = Documents()
    for name in section.several("documents", str) if "documents" in section.values else ():
        if is_address(name):
            found.named.append(name)
            continue
        for lang in languages if "{lang}" in name else [""]:
            for path in section.existing("documents", name, lang):
                below = (each for each in path.rglob("*") if each.is_file())
                if not path.is_dir() or any("/." not in f"/{each.relative_to(path).as_posix()}" for each in below):
                    found.named.append(str(path))
                    with section.blaming("documents"):
                        found.files += list_files(path)
    return found


def _retraining(section: Section, lang: str) -> Retraining:
    seed = section.settings(Settings).seed
    return Retraining(_documents(section, [lang]), _acts(section), section.files("terms", lang), seed)


def _aligning(section: Section, lang: str, pivot: str) -> Aligning:
    parallel = []
    for name in section.several("parallel", str):
        if "{lang}" not in name and ".tmx" not in name.lower():
            remedy = "Write {lang} where the names of the two files differ, as in law.{lang}.txt"
            raise section.fault("parallel", f"{name} is only one side of a text. {remedy}.")
        for code in (lang, pivot) if "{lang}" in name else [lang]:
            with section.blaming("parallel"):
                parallel += [(code, path) for path in list_files(section.existing("parallel", name, code))]
    found = Aligning(parallel, _acts(section), section.files("dictionaries", lang))
    if not (found.parallel or found.celex or found.dictionaries):
        raise section.fault("", "there is nothing to align on. Give celex, parallel or dictionaries.")
    return found


def _languages(top: Section) -> list[str]:
    codes = top.several("languages", str)
    with top.blaming("languages"):
        return list(LANGUAGES) if codes == ["all"] else list(dict.fromkeys(language(code).code for code in codes))


def _mirrors(section: Section) -> dict[str, str | None]:
    for key in section.allow(_MIRRORS).values:
        if not is_address(address := section.get(key, str) or ""):
            raise section.fault(key, f"{address!r} is not a web address. Give one that starts with https://.")
    return {key: section.get(key, str) or os.environ.get(variable) for key, variable in _MIRRORS.items()}


def read_recipe(path: PathLike) -> Recipe:
    top = Section.read(Path(path))
    top.allow(["languages", "pivot", "encoding", "threads", "mirrors", "train", "retrain", "align", "severity"])
    languages, encoding = _languages(top), top.get("encoding", str) or "utf-8"
    with top.blaming("pivot"):
        pivot = language(top.get("pivot", str) or "en").code
    with top.blaming("threads"):
        threads = Settings(threads=top.get("threads", int)).threads
    with top.blaming("encoding"):
        list(as_utf8([b"test"], path, encoding, "replace"))
    stages = {
        "train": _by_language(top, "train", [*_SOURCES, *_ARTICLES, *setting_names(Settings)], languages),
        "retrain": _by_language(top, "retrain", ["documents", "celex", "terms", "seed"], languages),
        "align": _by_language(top, "align", ["celex", "parallel", "dictionaries"], languages),
    }
    if stages["align"] and (pivot not in languages or len(languages) < 2):
        raise top.fault("languages", f"[align] needs the pivot, {pivot}, and another language. Add them, or set pivot.")
    if pivot in top.table("align"):
        raise top.table("align").fault(pivot, "this is the pivot. Give its texts with the other language's, by {lang}.")

    recipe = Recipe(top.file.resolve(), languages, pivot, encoding, threads, _mirrors(top.table("mirrors")))
    recipe.train = {lang: _training(section, lang, encoding) for lang, section in stages["train"].items()}
    recipe.documents = _documents(top.table("retrain"), languages)
    recipe.retrain = {lang: _retraining(section, lang) for lang, section in stages["retrain"].items()}
    recipe.align = {lang: _aligning(each, lang, pivot) for lang, each in stages["align"].items() if lang != pivot}
    recipe.severity = read_fittings(top.table("severity"), encoding)
    if not any(stages.values()) and not recipe.severity:
        raise top.fault("train", "the recipe asks for nothing. Add [train], [retrain], [align] or [severity.NAME].")
    return recipe
