"""Texts in other languages, put word by word into the language of training through aligned vectors."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from scipy.sparse import csr_array

from insemb.compiled import Floats, Longs
from insemb.errors import InsembError
from insemb.severity.stored import Stored
from insemb.severity.texts import Texts
from insemb.severity.vectors import WordVectors
from insemb.text.indexed import END
from insemb.text.languages import language

_GENERAL_WORDS = 15_000
_SHORTLIST = 20
_USE, _SPELLING, _HUBS = 0.03, 0.25, 0.5  # What a word's use in training, a like spelling and being a hub count.
_MARGIN = 4.0  # In nats: how much likelier another language has to be.
_UNKNOWN_RANK = 3e6


class Glosser(Stored):
    """`others` lie in the space of `own`. `counts` are those of the words in the training texts."""

    def __init__(self, own: WordVectors, others: dict[str, WordVectors], texts: Texts) -> None:
        self.own, self.others = own, others
        self.counts = dict(zip(texts.tokens.words, texts.tokens.counts.tolist(), strict=True))

    def languages(self, texts: Texts) -> NDArray[np.str_]:
        """For each row, the language in whose word list its words rank highest."""
        tokens, codes = texts.tokens, [self.own.lang, *self.others]
        rows = np.array([each.vocabulary.rows_of(tokens.words) for each in (self.own, *self.others.values())])
        chances = 1 / (np.where(rows < 0, _UNKNOWN_RANK, rows) + 10)
        chances[0] += 10 * np.array([self.counts.get(word, 0) for word in tokens.words]) / max(self._total, 1)
        uses = csr_array((np.ones(len(tokens)), (tokens.lines, tokens.ids)), (len(texts.distinct), len(tokens.words)))
        scores = uses @ (np.log(chances) * ~tokens.is_figure).T
        scores[:, 0] += _MARGIN
        return np.array(codes)[scores.argmax(axis=1)][texts.rows]

    @cached_property
    def _total(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def _candidates(self) -> tuple[list[str], Floats, Floats]:
        """The words that a gloss may be, their vectors, and a bonus for those that training saw."""
        rows = np.union1d(
            np.arange(min(_GENERAL_WORDS, len(self.own.words))), self.own.vocabulary.rows_of(list(self.counts))
        )
        rows = [row for row in rows.tolist() if row >= 0 and self.own.words[row].isalpha()]
        words = [self.own.words[row] for row in rows]
        uses = np.array([self.counts.get(word, 0) for word in words]) * 1e5 / max(self._total, 1)
        return words, self.own.directions(rows), (_USE * np.log1p(np.minimum(uses, 1000))).astype(np.float32)

    @cached_property
    def _hubness(self) -> dict[str, Floats]:
        return {}

    def _nearest(self, other: WordVectors, rows: Longs) -> list[str]:
        words, vectors, bonus = self._candidates
        if other.lang not in self._hubness:
            sample = other.directions(np.arange(min(len(other.words), 20_000))[::10])
            near = (np.sort(block @ sample.T)[:, -5:].mean(axis=1) for block in np.array_split(vectors, 8))
            self._hubness[other.lang] = np.concatenate(list(near))
        glosses, count = [], min(_SHORTLIST, len(words))
        for block in np.array_split(rows, 1 + len(rows) // 1000):
            scores = other.directions(block) @ vectors.T + (bonus - _HUBS * self._hubness[other.lang])
            for row, own, best in zip(block.tolist(), scores, np.argpartition(scores, -count)[:, -count:], strict=True):
                alike = [max(Levenshtein.normalized_similarity(other.words[row], words[at]) - 0.4, 0) for at in best]
                glosses.append(words[best[np.argmax(own[best] + _SPELLING * np.array(alike))]])
        return glosses

    def gloss(self, texts: list[str], lang: str) -> list[str]:
        """An unknown compound is glossed by its parts, and any other unknown word stays."""
        if lang not in self.others:
            raise InsembError(
                f"This model reads {', '.join([self.own.lang, *self.others])}, not {language(lang).name}. "
                f"Align {lang} with insemb align, and train the model again."
            )
        other, column = self.others[lang], Texts(texts, lang)
        tokens = column.tokens
        rows = other.vocabulary.rows_of(tokens.words).tolist()
        parts = [
            []
            if word[0].isdigit()
            else [row]
            if row >= 0
            else []
            if word in self.counts
            else other.vocabulary.parts(word) or []
            for word, row in zip(tokens.words, rows, strict=True)
        ]
        used = np.array(sorted({row for each in parts for row in each}), np.int64)
        gloss_of = dict(zip(used.tolist(), self._nearest(other, used), strict=True))
        glosses = [
            " ".join(map(gloss_of.__getitem__, each)) or word for word, each in zip(tokens.words, parts, strict=True)
        ]
        lines: list[list[str]] = [[] for _ in column.distinct]
        places = zip(
            tokens.ids.tolist(),
            tokens.lines.tolist(),
            tokens.joints_before.tolist(),
            tokens.joints.tolist(),
            strict=True,
        )
        for word, line, before, after in places:
            lines[line].append((glosses[word].capitalize() if before == END else glosses[word]) + "." * (after == END))
        return [" ".join(lines[row]) for row in column.rows.tolist()]
