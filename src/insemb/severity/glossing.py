"""Texts in other languages, put word by word into the language of training through aligned vectors."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from scipy.sparse import csr_array
from scipy.special import softmax

from insemb.compiled import Floats
from insemb.embedding.composing import Composer
from insemb.errors import InsembError
from insemb.severity.stored import Stored
from insemb.severity.texts import Texts
from insemb.severity.vectors import WordVectors
from insemb.text.grammar import grammar
from insemb.text.indexed import END
from insemb.text.languages import language

Links = dict[str, dict[str, str]]

READINGS = 7
_GENERAL_WORDS, _RIVAL_WORDS, _SHORTLIST = 15_000, 20_000, 15
# Beside the cosine, what these count for a gloss: its use in training, a like spelling, a link in parallel text, and
# how well it suits other words. They were chosen on texts and dictionaries apart from the scored ones.
_USE, _SPELLING, _LINK, _RIVALS = 0.025, 0.4, 0.15, 0.25
_TEMPERATURE = 0.07
_MARGIN = 3.0  # In nats: how much likelier another language has to be.
_UNKNOWN_RANK = 3e6


class Glosser(Stored):
    """`others` lie in the space of `own`. `links` has, by language, the words that alignment paired with each word.

    `counts` are those of the words in the training texts.
    """

    def __init__(self, own: WordVectors, others: dict[str, WordVectors], links: Links, texts: Texts) -> None:
        self.own, self.others, self.links = own, others, links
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
        return np.asarray(np.array(codes)[scores.argmax(axis=1)[texts.rows]])

    @cached_property
    def _total(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def _candidates(self) -> tuple[list[str], Floats, Floats]:
        """The words that a gloss may be, their vectors, and a bonus for those that training saw."""
        listed = np.union1d(
            np.arange(min(_GENERAL_WORDS, len(self.own.words))), self.own.vocabulary.rows_of(list(self.counts))
        )
        rows = [row for row in listed.tolist() if row >= 0 and self.own.words[row].isalpha()]
        words = [self.own.words[row] for row in rows]
        uses = np.array([self.counts.get(word, 0) for word in words]) * 1e5 / max(self._total, 1)
        return words, self.own.directions(rows), (_USE * np.log1p(np.minimum(uses, 1000))).astype(np.float32)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self._candidates[0])}

    def _choices(self, other: WordVectors, rows: list[int]) -> list[list[str]]:
        """For each word a gloss for each reading, in the proportions of their chances."""
        words, vectors, bonus = self._candidates
        own, count = other.directions(rows), min(_SHORTLIST, len(words))
        small = [
            np.isin(each, list(grammar(lang).function_words))
            for each, lang in (([other.words[row] for row in rows], other.lang), (words, self.own.lang))
        ]
        fits = own @ vectors.T + bonus - (small[0][:, None] != small[1])  # A function word stays one.
        lists = np.argpartition(fits, -count)[:, -count:]
        linked = np.zeros(lists.shape, bool)
        for at, row in enumerate(rows):
            partners = [
                self._numbers[word]
                for word in self.links[other.lang].get(other.words[row], "").split()
                if word in self._numbers
            ]
            missing = [each for each in partners if each not in lists[at]][:count]
            lists[at, : len(missing)] = missing
            linked[at] = np.isin(lists[at], partners)
        listed, places = np.unique(lists, return_inverse=True)
        rivals = other.directions(slice(_RIVAL_WORDS))
        blocks = np.array_split(listed, 1 + len(listed) // 500)
        taken = np.concatenate([(vectors[block] @ rivals.T).max(axis=1) for block in blocks])[places]
        alike = [
            [Levenshtein.normalized_similarity(other.words[row], words[at]) for at in each]
            for row, each in zip(rows, lists.tolist(), strict=True)
        ]
        scores = np.take_along_axis(fits, lists, 1) - _RIVALS * taken + _LINK * linked
        scores += _SPELLING * np.maximum(np.array(alike) - 0.4, 0)
        order = np.argsort(-scores, axis=1, kind="stable")
        chances = softmax(np.take_along_axis(scores, order, 1) / _TEMPERATURE, axis=1).cumsum(axis=1)
        drawn = (chances[:, :, None] < (np.arange(READINGS) + 0.5) / READINGS).sum(axis=1)
        return [
            [words[at] for at in each]
            for each in np.take_along_axis(np.take_along_axis(lists, order, 1), drawn, 1).tolist()
        ]

    def _parts(self, other: WordVectors, words: list[str]) -> list[list[int]]:
        """Each word's row, or those of its parts. One that training saw as it stands has none."""
        composer = Composer(other.words, other.lang, other.vocabulary.row_of, lambda _: [])
        return [
            []
            if word[0].isdigit() or (row < 0 and word in self.counts)
            else [row]
            if row >= 0
            else composer.parts(word) or []
            for word, row in zip(words, other.vocabulary.rows_of(words).tolist(), strict=True)
        ]

    def readings(self, texts: list[str], lang: str) -> list[list[str]]:
        """Several glosses of all the texts, since one is often wrong. A word that nothing is known of stays."""
        if lang not in self.others:
            raise InsembError(
                f"This model reads {', '.join([self.own.lang, *self.others])}, not {language(lang).name}. "
                f"Align {lang} with insemb align, and train the model again."
            )
        other, column = self.others[lang], Texts(texts, lang)
        tokens, choices = column.tokens, dict[int, list[str]]()
        parts = self._parts(other, tokens.words)
        used = sorted({row for each in parts for row in each})
        for start in range(0, len(used), 1000):
            choices.update(
                zip(used[start : start + 1000], self._choices(other, used[start : start + 1000]), strict=True)
            )
        opens, closes = (tokens.joints_before == END).tolist(), (tokens.joints == END).tolist()
        results = []
        for reading in range(READINGS):
            glosses = [
                " ".join(choices[row][(reading + row) % READINGS] for row in rows) or word
                for word, rows in zip(tokens.words, parts, strict=True)
            ]
            lines: list[list[str]] = [[] for _ in column.distinct]
            for word, line, first, last in zip(tokens.ids.tolist(), tokens.lines.tolist(), opens, closes, strict=True):
                lines[line].append((glosses[word].capitalize() if first else glosses[word]) + "." * last)
            results.append([" ".join(lines[row]) for row in column.rows.tolist()])
        return results
