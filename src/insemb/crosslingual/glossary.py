"""Glossaries in many languages, and the corrections that users make to them."""

import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from insemb import progress, storage
from insemb.crosslingual.bitext import IS_CONTENT, JOINED, Bitext, Side
from insemb.crosslingual.corrections import Corrections, term_key
from insemb.crosslingual.lookup import Citation, Translation, Translator, cite, locate, target_languages
from insemb.crosslingual.space import pivots
from insemb.embedding.catalogue import load, shelf_of
from insemb.embedding.terms import terms as domain_terms
from insemb.errors import InsembError
from insemb.home import GENERAL, INSURANCE
from insemb.sources.files import list_files
from insemb.sources.tables import read_rows
from insemb.sources.termlists import language_columns, read_terms
from insemb.storage import PathLike
from insemb.text.grammar import grammar

DEFAULT_TERMS = 500
LOWEST = 0.25  # A less likely answer would do a glossary more harm than an empty cell.
# A term is only part of another once one word stands beside it in this share of its places, and this often.
_BOUND_SHARE, _BOUND_PLACES = 0.9, 3


class Concept(NamedTuple):
    """One row of a glossary. A definition is a `Citation` whose `text` defines the term in that language."""

    lang: str
    term: str
    translations: dict[str, Translation | None]
    definitions: dict[str, Citation]


def _sides(translator: Translator, lang: str, home: PathLike | None) -> list[tuple[Bitext, Side]]:
    """The texts that are in `lang`. The pivot has those of all languages, each once."""
    if bitext := translator.bitext(lang):
        return [(bitext, bitext.own)]
    others = filter(None, (translator.bitext(code) for code, pivot in pivots(home).items() if pivot == lang))
    return [
        (each, each.other) for each in {tuple(text["key"] for text in b.manifest["texts"]): b for b in others}.values()
    ]


def _stem_key(term: str, lang: str) -> str:
    return " ".join(grammar(lang).stems(term_key(term).split()))


def _definitions(sides: list[tuple[Bitext, Side]]) -> dict[int, tuple[str, Citation]]:
    """Each defined term with its definition, by the key that the sentence has in every language."""
    found = {}
    for bitext, side in sides:
        for line, terms in bitext.definitions:
            stop = line + 1  # A definition that ends in a colon goes on in its points.
            while side.sentence(line).endswith(":") and stop < min(line + 12, len(bitext.keys)):
                if not side.sentence(stop).lstrip("(")[:1].islower() or bitext.place(stop) != bitext.place(line):
                    break
                stop += 1
            definition = cite(bitext, line, " ".join(map(side.sentence, range(line, stop))), "")
            found[int(bitext.keys[line])] = terms[side is bitext.other], definition
    return found


def _defining_sentences(terms: list[str], lang: str, defined: dict[int, tuple[str, Citation]]) -> list[int]:
    """The key of the first sentence that defines each term, or else another inflection of it; or 0."""
    slack = 5 if grammar(lang).cases else 2  # English stems join control and controller, which differ by three letters.
    by_stem: dict[str, list[tuple[int, str]]] = {}
    for key, (term, _) in defined.items():
        by_stem.setdefault(_stem_key(term, lang), []).append((key, term))

    def length(term: str) -> int:
        """Without the plural's ending: a later provision that defines the plural mostly does so for itself alone."""
        return len(re.sub(r"(ies|y|(?<!s)s)$", "", term) if grammar(lang).only_plurals else term)

    def best(term: str) -> int:
        gaps = [(abs(length(other) - length(term)), key) for key, other in by_stem.get(_stem_key(term, lang), [])]
        gap, key = min(gaps, key=lambda each: each[0], default=(0, 0))
        return key if gap <= slack * (term.count(" ") + 1) else 0

    return list(map(best, terms))


def _own_terms(lang: str, sides: list[tuple[Bitext, Side]], home: PathLike | None) -> list[str]:
    """The insurance model's terms, or without one those of the parallel text."""
    from insemb.embedding.adapting import frequencies
    from insemb.text.indexed import IndexedText
    from insemb.text.terminology import Terminology

    names = shelf_of(lang, home).model_names()
    if INSURANCE in names:
        return [each.term for each in domain_terms(lang, home=home)]
    text = IndexedText.of(b"".join(side.source.tobytes() for _, side in sides), lang)
    if GENERAL in names:
        found = Terminology.of(text, partial(frequencies, load(lang, GENERAL, home=home)))
    else:  # With nothing to compare with, phrases and defined terms come first.
        found = Terminology.of(text, lambda _: (text.counts + 1) / len(text) / 10)
    return [each.term for each in found.ranking(text.lines // 100, np.ones(len(found.entries), bool))]


def _as_written(term: str, sides: list[tuple[Bitext, Side]]) -> str | None:
    """The commonest spelling of a term in the text, if it is there."""
    for _, side in sides:
        places, exact, size = locate(side, term)
        if forms := [side.shown(start, size) for start in places[exact][:50].tolist()]:
            return max(forms, key=lambda form: (forms.count(form), form))
    return None


def _is_fragment(term: str, sides: list[tuple[Bitext, Side]]) -> bool:
    """Whether the text has a term only inside a longer one, as cash in cash flows, and so cannot translate it."""
    neighbours = []
    for _, side in sides:
        places, exact, size = locate(side, term)
        near = (places[exact, None] + [-1, size]).clip(0, len(side.stems) - 1)
        joined = side.flags[places[exact, None] + np.array([-1, size - 1], int)] & JOINED > 0
        neighbours.append(np.where(joined & (side.flags[near] & IS_CONTENT > 0), side.stems[near], -1))
    used = [each for each in neighbours if len(each)]
    bound = max(sum(np.bincount(each[each[:, at] >= 0, at]).max(initial=0) for each in used) for at in (0, 1))
    return bool(bound >= max(_BOUND_PLACES, _BOUND_SHARE * sum(map(len, used))))


def glossary(
    source: str,
    to: str | Iterable[str],
    terms: PathLike | Iterable[str] | None = None,
    *,
    n: int = DEFAULT_TERMS,
    encoding: str = "utf-8",
    home: PathLike | None = None,
) -> list[Concept]:
    """The user's `terms`, a file or a list; or else the `n` most typical of the domain that the parallel text has."""
    translator, targets = Translator(source, home=home), target_languages(to)
    source = translator.source
    sides = cache(lambda lang: _sides(translator, lang, home))
    if terms is not None:
        asked = read_terms(terms, source, encoding)
    else:
        distinct: dict[str, str] = {}
        for term in _own_terms(source, sides(source), home):
            if len(distinct) >= n:
                break
            if (written := _as_written(term, sides(source))) and not _is_fragment(term, sides(source)):
                distinct.setdefault(_stem_key(term, source), written)
        asked = list(distinct.values())
        if not asked:
            raise InsembError(f"The parallel text of {source} has no domain terms. Give your own with --terms.")
    columns = {}
    with progress.bar("Translating", len(targets), " languages") as bar:
        for lang in targets:
            columns[lang] = [
                found[0] if found and found[0].score >= LOWEST else None
                for found in translator.translate(asked, lang, 1)
            ]
            bar.update()
    defined = {lang: _definitions(sides(lang)) for lang in (source, *targets)}
    concepts = []
    for at, (term, key) in enumerate(zip(asked, _defining_sentences(asked, source, defined[source]), strict=True)):
        translations = {lang: column[at] for lang, column in columns.items()}
        concepts.append(
            Concept(source, term, translations, {lang: each[key][1] for lang, each in defined.items() if key in each})
        )
    return concepts


def is_glossary(name: PathLike, encoding: str) -> bool:
    """Whether this file was written by `glossary`."""
    path = list_files(name)[0]
    if path.suffix.lower() == ".tbx":
        return True
    return any(cell.lower().endswith(" confidence") for row in read_rows(path, encoding)[:5] for cell in row.cells)


def _entries(path: Path, encoding: str) -> list[dict[str, str]]:
    """Each row's terms by language, the source language first. Cells that are as insemb wrote them are left out."""
    if path.suffix.lower() in (".tbx", ".xml"):
        from insemb.sources.tmx import read_tbx

        return list(read_tbx(path))
    rows = read_rows(path, encoding)
    start, columns = language_columns(rows)
    if not columns:
        raise InsembError(
            f"{path} has no header that names two languages. Head its columns with codes, such as nl and en."
        )
    header = [cell.lower() for cell in rows[start - 1].cells]
    offered = {lang: header.index(f"{lang} as written") for lang in columns if f"{lang} as written" in header}
    entries = []
    for row in rows[start:]:
        cells = row.cells + [""] * len(header)
        if cells[next(iter(columns.values()))]:
            changed = (lang for lang, at in columns.items() if lang not in offered or cells[at] != cells[offered[lang]])
            entries.append({lang: cells[columns[lang]] for lang in changed if cells[columns[lang]]})
    return entries


def correct(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    reset: bool = False,
    encoding: str = "utf-8",
    home: PathLike | None = None,
) -> list[tuple[str, str, str]]:
    """Take over the cells of glossaries that were edited. Returns each term, language and translation.

    `reset` first drops all earlier corrections.
    """
    entries = [
        entry for path in (list_files(paths) if paths or not reset else ()) for entry in _entries(path, encoding)
    ]
    changes, known = [], pivots(home)
    with storage.locked(Corrections(home).folder):
        corrections = Corrections(home)
        if reset:
            corrections.clear()
        for source in dict.fromkeys(next(iter(entry)) for entry in entries if entry):
            translator = Translator(source, home=home, corrections=corrections)
            rows = [entry for entry in entries if next(iter(entry), None) == source]
            for lang in [code for code in dict.fromkeys(code for row in rows for code in row) if code != source]:
                filled = [row for row in rows if lang in row]
                if lang in {*known, *known.values()}:
                    answers = translator.translate([row[source] for row in filled], lang, 1)
                    filled = [
                        row
                        for row, found in zip(filled, answers, strict=True)
                        if not found or found[0].term != row[lang]
                    ]
                changes += [(row, source, lang) for row in filled]
        for row, source, lang in changes:
            corrections.add(source, row[source], lang, row[lang])
        corrections.save()
    return [(row[source], lang, row[lang]) for row, source, lang in changes]
