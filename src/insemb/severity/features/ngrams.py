"""TF-IDF of n-grams of words or of letters."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from insemb.compiled import Ints, Keys, Longs
from insemb.severity.features.base import TextFeature
from insemb.severity.texts import Texts
from insemb.text.indexed import END, extend_keys
from insemb.text.keys import keys_of
from insemb.text.wordtable import KeyIndex

_LETTERS = (3, 4, 5)


def _counts(owners: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    known = columns >= 0
    return csr_array((np.ones(known.sum(), np.float32), (owners[known], columns[known])), shape=shape)


class Ngrams(TextFeature):
    """Rows of length 1 over the stemmed n-grams of up to `longest` words that `min_texts` training texts have.

    With `letters`, the n-grams are three to five letters within a word, which forgives typing errors in short notes.
    """

    def __init__(
        self, lang: str = "en", longest: int = 2, letters: bool = False, min_texts: int = 2, most: int = 100_000
    ) -> None:
        self.lang, self.longest, self.letters, self.min_texts, self.most = lang, longest, letters, min_texts, most

    def _word_grams(self, texts: Texts) -> tuple[Longs, Longs, Keys]:
        """The first token, size and key of each n-gram."""
        tokens = texts.tokens
        own = texts.stem_keys[tokens.ids]
        starts, keys = [np.arange(len(own))], [own]
        for size in range(1, self.longest):
            going_on = tokens.joints[starts[-1] + size - 1] != END
            starts.append(starts[-1][going_on])
            keys.append(extend_keys(keys[-1][going_on], own[starts[-1] + size]))
        sizes = np.repeat(np.arange(1, self.longest + 1), list(map(len, starts)))
        return np.concatenate(starts), sizes, np.concatenate(keys)

    @staticmethod
    def _letter_grams(texts: Texts) -> tuple[Ints, list[str]]:
        """The n-grams of each word, and the word of each."""
        padded = [f" {word} " for word in texts.tokens.words]
        grams = [[word[at : at + n] for n in _LETTERS for at in range(len(word) - n + 1)] for word in padded]
        owners = np.repeat(np.arange(len(grams), dtype=np.int32), list(map(len, grams)))
        return owners, [gram for each in grams for gram in each]

    def _count(self, texts: Texts, index: KeyIndex) -> csr_array:
        tokens, width = texts.tokens, len(index.keys)
        if self.letters:
            owners, grams = self._letter_grams(texts)
            words = _counts(tokens.lines, tokens.ids, (len(texts.distinct), len(tokens.words)))
            return words @ _counts(owners, index.find(keys_of(grams)), (len(tokens.words), width))
        starts, _, keys = self._word_grams(texts)
        return _counts(tokens.lines[starts], index.find(keys), (len(texts.distinct), width))

    def _learn(self, texts: Texts) -> None:
        index = KeyIndex()
        if self.letters:
            grams = self._letter_grams(texts)[1]
            firsts = index.add(keys_of(grams))[1]
        else:
            starts, sizes, keys = self._word_grams(texts)
            firsts = index.add(keys)[1]
        holders = np.bincount(self._count(texts, index).indices, minlength=len(index.keys))
        kept = np.argsort(-holders, kind="stable")[: min(self.most, (holders >= self.min_texts).sum())]
        self.keys_, self.holders_ = index.keys[kept], holders[kept].astype(np.int32)
        self.idf_ = (1 + np.log((1 + len(texts.distinct)) / (1 + self.holders_))).astype(np.float32)
        if self.letters:
            self.names_ = [grams[first] for first in firsts[kept].tolist()]
        else:
            examples = zip(starts[firsts[kept]].tolist(), sizes[firsts[kept]].tolist(), strict=True)
            self.names_ = [texts.tokens.term_at(start, size).replace("_", " ") for start, size in examples]
        self.__dict__.pop("_index", None)

    @cached_property
    def _index(self) -> KeyIndex:
        index = KeyIndex()
        index.add(np.array(self.keys_))
        return index

    def _measure(self, texts: Texts) -> csr_array:
        matrix = self._count(texts, self._index)
        matrix.data = (1 + np.log(matrix.data)) * self.idf_[matrix.indices]
        matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
        return matrix
