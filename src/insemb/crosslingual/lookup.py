"""Looking terms up across languages: the user's corrections first, then dictionaries and the text, then the vectors."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from insemb.crosslingual.bitext import Bitext, Longs, Side
from insemb.crosslingual.corrections import Corrections, term_key
from insemb.crosslingual.evidence import Candidate, candidates
from insemb.crosslingual.guessing import DEFAULT_WEIGHTS, shortlist
from insemb.crosslingual.opened import Opened
from insemb.crosslingual.space import pivot_of
from insemb.errors import InsembError
from insemb.home import PARALLEL
from insemb.storage import PathLike
from insemb.text.grammar import grammar
from insemb.text.languages import language

# Under this confidence there is no answer.
LOWEST = 0.1
# Under this one, the vectors are asked as well as the text.
DOUBTFUL = 0.85
# Links are mostly of common words, so a guess at a rarer one is never as sure as those suggest.
SUREST_GUESS = 0.85
_DICTIONARY = 0.9
_DEFINED = 0.97
_OTHER_FORM = 0.85  # Of the confidence, where the text has the term only in other forms.
_SAME_WORD = 0.45  # The lowest cosine between two inflections.
_MOST_WORDS = 30
_MOST_ANSWERS = 5


class Citation(NamedTuple):
    """`source` is an act's CELEX number or a file's name, and `place` a provision's id or a line."""

    source: str
    version: str | None
    place: str
    text: str
    translation: str

    @property
    def reference(self) -> str:
        """Such as "32009L0138, Article 77(3)"."""
        place = re.sub(r"\.(tit|div)$", ", heading", re.sub(r"\.par_(\w+)", r"(\1)", self.place))
        for prefix, name in ("art_", "Article "), ("rct_", "recital "), ("anx_", "Annex "):
            place = place.replace(prefix, name)
        return f"{self.source}{f' of {self.version}' if self.version else ''}, {place}"


class Translation(NamedTuple):
    """`score` is the chance that it is right. `basis` is correction, dictionary, text or vectors."""

    lang: str
    term: str
    score: float
    basis: str
    citation: Citation | None = None

    def as_json(self) -> dict[str, Any]:
        cited = self.citation
        return self._asdict() | {"citation": cited and cited._asdict() | {"reference": cited.reference}}


def cite(bitext: Bitext, sentence: int, text: str, translation: str) -> Citation:
    origin = bitext.origin(sentence)
    return Citation(origin["name"], origin["version"], bitext.place(sentence), text, translation)


def locate(side: Side, term: str) -> tuple[Longs, np.ndarray, int]:
    """Where a term stands, which of those places spell it exactly, and its number of words."""

    def spellings() -> Iterable[list[str]]:
        for marks in r"[\s_-]+", r"[\s_'’-]+":  # The tokeniser takes a moment to load, and is seldom needed.
            words = re.split(marks, term.lower().strip())
            if all(word in side.word_numbers for word in words) or all(
                word.isascii() and word.isalpha() for word in words
            ):
                yield words
                yield ["".join(words)]
                return
        from insemb.text.tokeniser import tokenise

        yield (words := tokenise(term.replace("_", " "), side.lang)[: _MOST_WORDS + 1])
        yield ["".join(words)]

    for words in spellings():
        places, exact = side.find(words)
        if len(places):
            break
    return places, exact, len(words)


def defined_in(bitext: Bitext, side: int) -> dict[str, list[tuple[int, str]]]:
    """For each term that one side defines, the sentences that do so, with the term on the other side."""
    found = defaultdict(list)
    for sentence, terms in bitext.definitions:
        found[term_key(terms[side])].append((sentence, terms[1 - side]))
    return found


def _merge(found: Iterable[Translation]) -> list[Translation]:
    """Each term once and the surest first. Agreement between two kinds of evidence adds to a score."""
    groups = defaultdict(list)
    for each in found:
        groups[term_key(each.term)].append(each)
    merged = []
    for group in groups.values():
        scores = {each.basis: each.score for each in sorted(group, key=lambda each: each.score)}
        top = max(scores.values())
        score = top + (1 - top) * (sum(scores.values()) - top) / 2
        merged.append(
            group[0]._replace(score=min(score, 1), citation=next(filter(None, (e.citation for e in group)), None))
        )
    return sorted(merged, key=lambda each: -each.score)


class Translator:
    """Looks up terms of the language `source`. It keeps what it has opened, so reuse it for many terms."""

    def __init__(
        self, source: str, *, home: PathLike | Opened | None = None, corrections: Corrections | None = None
    ) -> None:
        self.source = language(source).code
        opened = home if isinstance(home, Opened) else Opened(home)
        self._pivots, self._corrections = opened.pivots, corrections or Corrections(opened.home)
        self.bitext, self._model, self._space = opened.bitext, opened.model, opened.space
        self._entries = cache(self._read_entries)
        self._defined = cache(defined_in)
        self._pivot = pivot_of(self.source, self._pivots)

    def _read_entries(self, bitext: Bitext, side: int) -> dict[str, list[str]]:
        entries = defaultdict(list)
        for row in bitext.dictionary:
            entries[term_key(row[2 + side])].append(row[3 - side])
        return entries

    def _same_word(self, term: str, side: Side, places: Longs) -> np.ndarray:
        """Which places hold another form of the term. Stemmers also join words that the vectors tell apart."""
        _, firsts, forms = np.unique(side.words[places], return_index=True, return_inverse=True)
        if grammar(side.lang).only_plurals:
            plural = [side.written(at, 1)[-1] in "sS" for at in places[firsts]]
            return np.asarray(np.array(plural)[forms] != term.lower().endswith("s"))
        model = self._model(side.lang)
        row, *rows = (model.vocabulary.find(word) for word in [term, *(side.written(at, 1) for at in places[firsts])])
        if row is None or model.short_name == PARALLEL:
            return np.ones(len(places), bool)
        vector = model.unit_vectors(row)
        return np.array([other is None or model.unit_vectors(other) @ vector > _SAME_WORD for other in rows])[forms]

    def _step(
        self, term: str, bitext: Bitext, side: int, within: np.ndarray | None = None
    ) -> list[tuple[Translation, Candidate | None]]:
        """To the pivot from side 0, or from it. `within` are the keys of the sentences to keep to, if there are any."""
        source, target = (bitext.own, bitext.other)[:: 1 - 2 * side]
        places, exact, size = locate(source, term)
        if within is not None and (shared := np.isin(bitext.keys[source.sentences[places]], within)).any():
            places, exact = places[shared], exact[shared]
        if size == 1 and len(places) and not exact.any():
            places = places[self._same_word(term, source, places)]
            exact = exact[: len(places)]
        listed = self._entries(bitext, side).get(term_key(term), [])
        found: list[tuple[Translation, Candidate | None]] = [
            (Translation(target.lang, entry, _DICTIONARY - 0.01 * at, "dictionary"), None)
            for at, entry in enumerate(listed)
        ]
        defined = {} if grammar(target.lang).oblique_definitions else self._defined(bitext, side)
        for sentence, official in defined.get(term_key(term), [])[:1]:
            citation = cite(bitext, sentence, source.sentence(sentence), target.sentence(sentence))
            shown = Candidate(official, _DEFINED, np.empty(0), sentence, np.array([sentence]))
            found.append((Translation(target.lang, official, _DEFINED, "text", citation), shown))
        scale = 0.5 if len(found) > len(listed) else 1 if exact.any() else _OTHER_FORM
        for each in candidates(source, target, places, exact, size)[:_MOST_ANSWERS]:
            citation = cite(bitext, each.sentence, source.sentence(each.sentence), target.sentence(each.sentence))
            found.append((Translation(target.lang, each.written, scale * each.confidence, "text", citation), each))
        return found

    def _through_pivot(self, term: str, first: Bitext, second: Bitext) -> list[Translation]:
        """Both steps keep to the same sentences where the two languages have them, so the sense stays the same."""
        steps = self._step(term, first, 0)
        if settled := self._corrections.get(self.source, term, first.pivot):
            steps = [(Translation(first.pivot, settled, 1, "correction"), None)]
        found = []
        for middle, shown in sorted(steps, key=lambda step: -step[0].score)[:2]:
            keys = first.keys[shown.sentences] if shown else None
            if settled := self._corrections.get(first.pivot, middle.term, second.lang):
                basis = "correction" if middle.basis == "correction" else "dictionary"
                found.append(Translation(second.lang, settled, middle.score, basis))
                continue
            for last, candidate in self._step(middle.term, second, 1, keys):
                citation = last.citation
                if shown and candidate and citation:
                    twins = shown.sentences[keys == second.keys[candidate.sentence]]
                    if len(twins):  # Where the two languages share no text, the pivot's sentence stands between.
                        citation = citation._replace(text=first.own.sentence(twins[0]))
                found.append(last._replace(score=middle.score * last.score, citation=citation))
        return found

    def _from_text(self, term: str, lang: str) -> list[Translation]:
        first, second = self.bitext(self.source), self.bitext(lang)
        if first and second:
            return _merge(self._through_pivot(term, first, second))
        bitext = first or second
        assert bitext
        return _merge(translation for translation, _ in self._step(term, bitext, int(first is None)))

    def _from_vectors(self, terms: list[str], lang: str) -> list[list[Translation]]:
        model = self._model(self.source)
        parts = model.vocabulary.find_all(terms)
        known = [at for at, rows in enumerate(parts) if rows]
        results: list[list[Translation]] = [[] for _ in terms]
        if not known:
            return results
        source, target = self._space(self.source), self._space(lang)
        found = shortlist(
            model, target.model, source.rotation_to(target), [terms[at] for at in known], [parts[at] for at in known]
        )
        facts = [each.facts for each in (source, target) if each.facts]
        chances = found.chances(np.mean([each["weights"] for each in facts] or [DEFAULT_WEIGHTS], axis=0))[:, :-1]
        for at, rows, scores in zip(known, found.rows, SUREST_GUESS * chances, strict=True):
            # One word seldom translates a term that had to be put together from several.
            words = {best: target.model.words[rows[best]] for best in np.argsort(-scores)[:5].tolist()}
            partial = {best: 0.2 if len(parts[at]) > 1 and "_" not in word else 1 for best, word in words.items()}
            results[at] = [
                Translation(lang, language(lang).written(word), float(scores[best]) * partial[best], "vectors")
                for best, word in words.items()
            ]
        return results

    def translate(self, terms: list[str], lang: str, n: int = 3) -> list[list[Translation]]:
        """For each term, at most `n` translations into `lang`, best first."""
        lang = language(lang).code
        if lang == self.source or n < 1:
            raise InsembError(f"Ask for one answer or more, in another language than {self.source}.")
        if pivot_of(lang, self._pivots) != self._pivot:
            raise InsembError(f"{self.source} and {lang} have different pivots. Align both with one.")
        results = [self._from_text(term, lang) for term in terms]
        settled = [self._corrections.get(self.source, term, lang) for term in terms]
        doubtful = [
            at for at, found in enumerate(results) if not settled[at] and (not found or found[0].score < DOUBTFUL)
        ]
        for at, guesses in zip(
            doubtful, self._from_vectors([terms[at] for at in doubtful], lang) if doubtful else [], strict=True
        ):
            room = 1 - (results[at][0].score if results[at] else 0)
            results[at] = _merge([*results[at], *(each._replace(score=each.score * room) for each in guesses)])
        for at, correction in enumerate(settled):
            if correction:
                cited = (each.citation for each in results[at] if term_key(each.term) == term_key(correction))
                results[at] = [Translation(lang, correction, 1, "correction", next(cited, None))]
        return [
            [each._replace(score=round(each.score, 3)) for each in found[:n] if each.score >= LOWEST]
            for found in results
        ]


class Entry(NamedTuple):
    """A term as it was asked for. Its translations come language by language, the best of each first."""

    term: str
    translations: list[Translation]

    def best(self, lang: str) -> Translation | None:
        return next((each for each in self.translations if each.lang == lang), None)


def target_languages(to: str | Iterable[str]) -> list[str]:
    codes = re.findall(r"[^\s,;]+", to) if isinstance(to, str) else list(to)
    if not codes:
        raise InsembError("Name a language to translate into, such as --to en.")
    return list(dict.fromkeys(language(code).code for code in codes))


def translate(
    terms: str | Iterable[str], source: str, to: str | Iterable[str], *, n: int = 3, home: PathLike | None = None
) -> list[Entry]:
    """Look up a term or several in the languages `to`. A term with no good answer has no translations."""
    terms, translator = [terms] if isinstance(terms, str) else list(terms), Translator(source, home=home)
    columns = [translator.translate(terms, lang, n) for lang in target_languages(to)]
    return [Entry(term, [each for column in columns for each in column[at]]) for at, term in enumerate(terms)]
