"""A domain's vocabulary: its words and phrases, how they compare with general text, and which are its terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from insemb.compiled import Ints, Longs
from insemb.text.definitions import acronyms, defined_terms
from insemb.text.grammar import CONTENT, grammar
from insemb.text.indexed import IndexedText, Occurrences
from insemb.text.phrases import learn_phrases, phrase_budget, segment, shape_scores
from insemb.text.syntax import Syntax, analyse
from insemb.text.term import Term

Doubles = NDArray[np.float64]
Numbers = NDArray[np.signedinteger]

MAX_TERMS = 20_000
# General text is taken to have a phrase this much less often than its rarest word, for each further word.
_PHRASE_DISCOUNT = 0.15
_LOWEST_RATIO, _HIGHEST_RATIO = 5, 400
_EXAMPLE_WORDS = 22


@dataclass
class Terminology:
    """`entries` are the text's words and then its phrases. The other arrays follow that order."""

    text: IndexedText
    syntax: Syntax
    entries: list[str]
    counts: Longs
    ratios: Doubles
    phrases: Occurrences  # Their terms count from the start of `entries`.
    long_forms: dict[int, int]  # From each acronym.
    named: set[int]  # Entries that the text defines, or the user lists.

    @classmethod
    def of(
        cls, text: IndexedText, frequencies: Callable[[list[str]], Doubles], own: Sequence[str] = ()
    ) -> "Terminology":
        """`frequencies` gives those of words in general text, and `own` are the user's terms."""
        syntax, short_forms = analyse(text), acronyms(text)
        named = [*own, *(term for _, term in defined_terms(text.source.decode(), text.lang))]
        offered = [*named, *(form for forms in short_forms.values() for form in forms)]
        phrases = [term for term in dict.fromkeys([*offered, *learn_phrases(text, syntax)]) if "_" in term]
        phrases = phrases[: max(phrase_budget(len(text)) + len(own), len(set(offered)))]
        spelled = set(text.words)
        phrases = [term for term in phrases if term not in spelled]
        found = text.find(phrases)
        entries = text.words + phrases
        counts = np.append(text.counts, np.bincount(found.terms, minlength=len(phrases)))

        rows = {entry: row for row, entry in enumerate(entries)}
        general = np.append(frequencies(text.words), np.ones(len(phrases)))
        for row, phrase in enumerate(phrases, len(text.words)):
            parts = [rows[word] for word in phrase.split("_") if word in rows]
            content = max(int((text.word_kinds[parts] == CONTENT).sum()), 2)
            general[row] = general[parts].min(initial=1) * _PHRASE_DISCOUNT ** (content - 1)
        long_forms = {
            rows[short]: rows[max(forms, key=lambda form: forms[form] * counts[rows[form]])]
            for short, forms in short_forms.items()
        }
        found = found._replace(terms=found.terms + len(text.words))
        ratios = counts / max(len(text), 1) / general
        return cls(text, syntax, entries, counts, ratios, found, long_forms, {rows[t] for t in named if t in rows})

    def tokens(self, chosen: NDArray[np.bool_] | None = None) -> Ints:
        """For each token the entry that starts there, or -1 inside a phrase. Only `chosen` occurrences count."""
        starts = segment(len(self.text), self.phrases, chosen)
        return np.where(starts == -1, self.text.ids, np.maximum(starts, -1))

    @cached_property
    def _sizes(self) -> Longs:
        sizes = np.ones(len(self.entries), np.int64)
        sizes[self.phrases.terms] = self.phrases.sizes
        return sizes

    def _standing(self, starts: Longs, entries: Numbers, documents: Numbers) -> tuple[Doubles, Longs]:
        """How often each entry is a whole noun phrase, where each further use in a document counts for less."""
        weights = self.syntax.opens[starts] * self.syntax.closes[starts + self._sizes[entries] - 1]
        pairs, places = np.unique(entries.astype(np.int64) << 32 | documents[starts], return_inverse=True)
        size = len(self.entries)
        share = np.bincount(entries, weights, size) / (np.bincount(entries, minlength=size) + 1)
        standing = np.bincount(pairs >> 32, np.bincount(places, weights) ** 0.6, size)
        return np.asarray(standing, float) * np.minimum(2 * share, 1), np.bincount(pairs >> 32, minlength=size)

    def _examples(self, starts: Longs, entries: Numbers) -> Longs:
        """For each entry, its place in the sentence that is nearest to a handy length."""
        order = np.lexsort((np.abs(self.text.sentence_around(starts)[1] - _EXAMPLE_WORDS), entries))
        places = np.zeros(len(self.entries), np.int64)
        places[entries[order[::-1]]] = starts[order[::-1]]
        return places

    def _names(self, spread: Longs, documents: int) -> NDArray[np.bool_]:
        """The words that look like one insurer's own names: always with a capital, and in few of the documents."""
        text = self.text
        capitals = np.frombuffer(text.source, np.uint8)[text.spans[:, 0]] - np.uint8(ord("A")) < 26
        always = np.bincount(text.ids[capitals], minlength=len(text.words)) >= 0.95 * text.counts
        rare = spread[: len(always)] <= max(documents / 2, 1)
        return np.asarray(always & rare & (not grammar(text.lang).capital_nouns))

    def _scores(self, standing: Doubles, places: Longs, names: NDArray[np.bool_]) -> Doubles:
        text, syntax = self.text, self.syntax
        shapes = (1 - syntax.verb[places].astype(np.float64)) * (syntax.kinds[places] == CONTENT)
        shapes *= ~text.is_figure[text.ids[places]]
        for size in np.unique(self._sizes).tolist():
            rows = np.flatnonzero(self._sizes == size)
            if size > 1:
                shapes[rows] = np.sqrt(shape_scores(text, syntax, places[rows], size, self.counts[rows]))
            shapes[rows[names[text.ids[places[rows, None] + np.arange(size)]].any(axis=1)]] *= 0.5
        offered = [*self.named, *self.long_forms.values()]
        shapes[offered], standing[offered] = 1, standing[offered] + 1
        keyness = np.log(np.clip(self.ratios, _LOWEST_RATIO, _HIGHEST_RATIO) / _LOWEST_RATIO)
        keyness[list(self.named)] = np.maximum(keyness[list(self.named)], 1)
        return np.asarray(np.log1p(standing) * keyness * shapes)

    def ranking(self, documents: Numbers, known: NDArray[np.bool_]) -> list[Term]:
        """The `known` entries that look like terms, best first. `documents` gives each token's document."""
        text, tokens = self.text, self.tokens()
        starts = np.flatnonzero(tokens >= 0)
        standing, _ = self._standing(starts, tokens[starts], documents)
        all_starts: Longs = np.append(np.arange(len(text)), self.phrases.starts)
        all_entries: Longs = np.append(text.ids.astype(np.int64), self.phrases.terms)
        _, spread = self._standing(all_starts, all_entries, documents)
        places = self._examples(all_starts, all_entries)
        free = np.unique(tokens[starts])
        places[free] = self._examples(starts, tokens[starts])[free]
        names = self._names(spread, int(documents[-1]) + 1)
        names[list(self.long_forms)] = False
        scores = self._scores(standing, places, names) * known * (self.counts > 0)
        short = {long: self.entries[acronym].upper() for acronym, long in self.long_forms.items()}
        rows = np.argsort(-scores, kind="stable")[: min(np.count_nonzero(scores > 0), MAX_TERMS)]
        sentences = zip(*(each.tolist() for each in text.sentence_around(places[rows])), strict=True)
        return [
            Term(
                self.entries[row],
                round(float(scores[row]), 2),
                int(self.counts[row]),
                int(spread[row]),
                float(f"{self.ratios[row]:.3g}"),
                short.get(row, ""),
                text.written(*sentence)[:600],
            )
            for row, sentence in zip(rows.tolist(), sentences, strict=True)
        ]
