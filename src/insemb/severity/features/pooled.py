"""A text's vector from those of all its words."""

import numpy as np

from insemb.compiled import Floats
from insemb.embedding.model import unit
from insemb.severity.features.base import TextFeature
from insemb.severity.texts import Texts
from insemb.severity.vectors import WordVectors


class PooledVector(TextFeature):
    """The direction of the sum of a text's word vectors. Repeats count by their logarithm, and common words less."""

    def __init__(self, vectors: WordVectors, lang: str = "en") -> None:
        self.vectors, self.lang = vectors, lang

    def _learn(self, texts: Texts) -> None:
        self.names_ = [f"pooled {at}" for at in range(self.vectors.codes.shape[1])]

    def _measure(self, texts: Texts) -> Floats:
        counts, rows = self.vectors.count(texts)
        counts.data = 1 + np.log(counts.data)
        return unit(counts @ (self.vectors.directions(rows) * self.vectors.weights[rows, None]))
