"""From what users give `align` to each language's pairs of sentences with the pivot."""

import hashlib
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from insemb import progress
from insemb.crosslingual.matching import Pair, match_acts, match_lines, sentences_by_provision
from insemb.errors import InsembError, UnreadableError
from insemb.sources.collection import Collection
from insemb.sources.documents import Document, word_count
from insemb.sources.files import list_files, read_lines, unpacked_blocks
from insemb.sources.formats import format_of
from insemb.sources.languages import by_language
from insemb.sources.law.cellar import Celex, Cellar
from insemb.sources.tmx import read_tmx
from insemb.sources.workers import Job
from insemb.text.identify import identify
from insemb.text.languages import LANGUAGES, language

_TITLE = re.compile(r"^[^\d\n]{5,50}\d{1,4}/\d{1,4}(?:/[A-Z]{2,3})?", re.M)


class Text(NamedTuple):
    """`facts` are its `key`, which a newer version shares, its `name`, and for an act its `version`."""

    facts: dict[str, Any]
    pairs: list[Pair]


def _text(name: str, pairs: list[Pair], celex: str | None = None, version: str | None = None) -> Text:
    pairs = [Pair(place, *(" ".join(text.split()) for text in texts)) for place, *texts in pairs]
    digest = hashlib.sha256("\n".join(pair.pivot_text for pair in pairs).encode(errors="replace")).hexdigest()
    return Text({"key": celex or digest[:24], "name": celex or name, "version": version}, pairs)


def _title(document: Document) -> str:
    """Such as "Regulation (EU) 2016/679", or else the file's name."""
    found = _TITLE.search("\n".join(document.paragraphs[:8]))
    return found[0] if found else Path(document.name).name


def _kind(path: Path) -> str:
    start = next(unpacked_blocks(path, 4096), b"")
    if b"<tmx" in start.replace(b"\0", b""):
        return "tmx"
    return "lines" if format_of(path, start) == "text" else "act"


def _check_language(name: object, found: str | None, given: str) -> None:
    if found not in (given, None):
        raise InsembError(f"{name} is in {language(str(found)).name}, not {language(given).name}. Check L in L=FILE.")


class Inputs:
    """`texts` gathers each language's texts. Lines are paired by the order of the files, and acts by their ids."""

    def __init__(self, pivot: str, downloads: Path, encoding: str, threads: int) -> None:
        self.texts: defaultdict[str, list[Text]] = defaultdict(list)
        self._pivot, self._downloads, self._encoding, self._threads = pivot, downloads, encoding, threads

    def _no_pivot(self, name: object) -> InsembError:
        pivot = language(self._pivot).name
        return InsembError(f"{name} has no {pivot} counterpart. Give the {pivot} text too, or choose another --pivot.")

    def add_files(self, files: list[tuple[str | None, str]]) -> None:
        """Acts and translation memories say what language they are in. Line-aligned text needs to be told."""
        lines: defaultdict[str, list[Path]] = defaultdict(list)
        acts: list[tuple[str | None, Job]] = []
        for lang, name in files:
            for path in list_files(name):
                if (kind := _kind(path)) == "tmx":
                    self._add_memory(path)
                elif kind == "act":
                    acts.append((lang, Job(path, str(path), self._encoding)))
                elif lang:
                    lines[lang].append(path)
                else:
                    raise InsembError(f"{path} is plain text. Give its language: --parallel L={path}")
        self._add_lines(lines)
        if acts:
            collection = Collection(self._downloads, jobs=[job for _, job in acts])
            documents = list(collection.read(self._threads))
            if collection.problems:
                raise collection.problems[0]
            self._add_acts(
                [(self._language_of(each, lang), each) for (lang, _), each in zip(acts, documents, strict=True)]
            )

    def _language_of(self, document: Document, given: str | None) -> str:
        if not document.act:
            raise UnreadableError(
                document.name, "not an act: it has no articles", "Give acts, TMX or line-aligned text"
            )
        groups = by_language(document, given)
        found = max(groups, key=lambda code: word_count(groups[code]))
        _check_language(document.name, found, given or found or "")
        return language(given or found or "").code

    def _add_memory(self, path: Path) -> None:
        pairs = defaultdict(list)
        for number, unit in enumerate(read_tmx(path), 1):
            for lang, text in unit.items():
                if text and unit.get(self._pivot) and lang != self._pivot and lang in LANGUAGES:
                    pairs[lang].append(Pair(f"unit {number}", text, unit[self._pivot]))
        if not pairs:
            raise self._no_pivot(path)
        for lang, found in pairs.items():
            self.texts[lang].append(_text(path.name, found))

    def _lines(self, path: Path, lang: str) -> list[str]:
        lines = [line.strip() for line in read_lines(path, self._encoding)]
        while lines and not lines[-1]:
            lines.pop()
        if not lines:
            raise InsembError(f"{path} has no text. Check that it is the right file.")
        sample = lines[:: 1 + len(lines) // 500]
        found, count = Counter(identify(sample, lang)).most_common(1)[0]
        _check_language(path, found if count > 0.8 * len(sample) else None, lang)
        return lines

    def _add_lines(self, files: dict[str, list[Path]]) -> None:
        pivots = files.pop(self._pivot, [])
        if pivots and not files:
            raise InsembError(f"{pivots[0]} has no translation. Give one: --parallel L=FILE")
        pivot_lines = [self._lines(path, self._pivot) for path in pivots]
        for lang, paths in files.items():
            if not pivots:
                raise self._no_pivot(paths[0])
            if len(pivots) not in (1, len(paths)):
                raise InsembError(
                    f"There are {len(pivots)} files for {self._pivot} and {len(paths)} for {lang}, so it is unclear "
                    "which belong together. Align one text at a time: the runs add up."
                )
            for at, path in enumerate(paths):
                at %= len(pivots)
                pairs = match_lines(self._lines(path, lang), pivot_lines[at], str(path), str(pivots[at]))
                self.texts[lang].append(_text(path.name, pairs))

    def _add_acts(self, documents: list[tuple[str, Document]]) -> None:
        pivots = [(each, sentences_by_provision(each, lang)) for lang, each in documents if lang == self._pivot]
        if len(pivots) == len(documents):
            raise InsembError(f"{documents[0][1].name} has no translation. Give the same act in another language.")
        for lang, document in documents:
            if lang == self._pivot:
                continue
            if not pivots:
                raise self._no_pivot(document.name)
            assert document.act
            ids = {each.id for each in document.act.provisions}
            pivot, sentences = min(pivots, key=lambda each: len(ids ^ each[1].keys()))
            pairs = match_acts(document, lang, pivot, sentences)
            celex = document.act.celex or (pivot.act.celex if pivot.act else None)
            self.texts[lang].append(_text(_title(pivot), pairs, celex, document.act.version))

    def add_celex(self, celex: Celex, langs: list[str]) -> None:
        """Each language gets the newest version that Cellar has in the pivot too. One that it lacks stops no other."""
        cellar, by_version = Cellar(self._downloads / "acts"), defaultdict(list)
        latest, _ = cellar.fetch(celex, self._pivot)
        for lang in langs:
            try:
                version, _ = cellar.fetch(celex, lang)
                by_version[version if version.is_older(latest) else latest].append(lang)
            except UnreadableError as error:
                progress.say(str(error))
        if not by_version:
            raise InsembError(f"Cellar has {celex} in none of these languages: {' '.join(langs)}.")
        for version, found in by_version.items():
            collection = Collection(self._downloads, acts=[version])
            collection.fetch_acts([self._pivot, *found])
            documents = [(str(each.act.lang), each) for each in collection.read(self._threads) if each.act]
            for problem in collection.problems:
                progress.say(str(problem))
            if not documents:
                raise InsembError(f"No articles were found in {version}. Check that it is an act.")
            self._add_acts(documents)
