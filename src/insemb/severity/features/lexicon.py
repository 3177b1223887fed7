"""A disaster lexicon, and the catastrophe paper's document vector over it."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from insemb.compiled import Floats
from insemb.severity.features.base import TextFeature
from insemb.severity.texts import Texts
from insemb.severity.vectors import WordVectors
from insemb.text.grammar import CONTENT, grammar
from insemb.text.languages import language

_LEAST_COSINE = 0.35


@cache
def _seeds() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


class Lexicon(TextFeature):
    """How many keywords of each category a text has.

    `keywords_` gives each keyword's category. They are the seeds and, with `vectors`, the words of the training
    texts that lie nearest to them, up to `size` in all.
    """

    def __init__(self, vectors: WordVectors | None = None, lang: str = "en", size: int = 300) -> None:
        self.vectors, self.lang, self.size = vectors, lang, size

    def _learn(self, texts: Texts) -> None:
        seeds = _seeds()[language(self.lang).code]
        self.names_ = list(seeds)
        self.keywords_ = {word: category for category, words in seeds.items() for word in words.split()}
        if self.vectors is None:
            return
        tokens, known, stems = texts.tokens, list(self.keywords_), grammar(self.lang).stems
        anchors, rows = self.vectors.vocabulary.rows_of(known), self.vectors.vocabulary.rows_of(tokens.words)
        known = [word for word, row in zip(known, anchors, strict=True) if row >= 0]
        words = np.flatnonzero((rows >= 0) & (tokens.word_kinds == CONTENT) & ~tokens.is_figure & (tokens.counts > 1))
        if not known:
            return
        cosines = self.vectors.directions(rows[words]) @ self.vectors.directions(anchors[anchors >= 0]).T
        nearness, taken = cosines.max(axis=1), set(stems(list(self.keywords_)))
        for at in np.argsort(-nearness - 0.03 * np.log(tokens.counts[words]), kind="stable").tolist():
            if (
                len(self.keywords_) < self.size
                and nearness[at] >= _LEAST_COSINE
                and texts.stems[words[at]] not in taken
            ):
                taken.add(texts.stems[words[at]])
                self.keywords_[tokens.words[words[at]]] = self.keywords_[known[cosines[at].argmax()]]

    def _keyword_counts(self, texts: Texts) -> csr_array:
        column_of = {stem: at for at, stem in enumerate(grammar(self.lang).stems(list(self.keywords_)))}
        columns = np.array([column_of.get(stem, -1) for stem in texts.stems], np.int32)[texts.tokens.ids]
        found = texts.tokens.lines[columns >= 0], columns[columns >= 0]
        return csr_array((np.ones(len(found[0]), np.float32), found), (len(texts.distinct), len(self.keywords_)))

    def _measure(self, texts: Texts) -> Floats:
        categories = np.array(list(self.keywords_.values()))[:, None] == np.array(self.names_)
        return np.asarray(self._keyword_counts(texts) @ categories.astype(np.float32))


class KeywordVector(Lexicon):
    """The sum of the keywords' vectors, each weighted by its count in the text: equation 4.1 of the paper."""

    def __init__(self, vectors: WordVectors, lang: str = "en", size: int = 300) -> None:
        super().__init__(vectors, lang, size)

    def _learn(self, texts: Texts) -> None:
        super()._learn(texts)
        assert self.vectors is not None
        rows = self.vectors.vocabulary.rows_of(list(self.keywords_))
        self.table_: Floats = self.vectors.directions(rows) * (rows >= 0)[:, None]
        self.names_ = [f"keywords {at}" for at in range(self.table_.shape[1])]

    def _measure(self, texts: Texts) -> Floats:
        return np.asarray(self._keyword_counts(texts) @ self.table_)
