"""From a table's columns to the matrices that the learners take."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from insemb.compiled import Floats, Longs
from insemb.embedding.model import unit
from insemb.severity.encoders import Encoder
from insemb.severity.features.base import TextFeature
from insemb.severity.features.columns import Categories, Numbers
from insemb.severity.features.encoded import EncodedImage, EncodedText
from insemb.severity.features.lexicon import KeywordVector, Lexicon
from insemb.severity.features.mentions import Mentions
from insemb.severity.features.ngrams import Ngrams
from insemb.severity.features.pooled import PooledVector
from insemb.severity.schema import Schema
from insemb.severity.stored import Stored
from insemb.severity.texts import Texts
from insemb.severity.vectors import WordVectors
from insemb.text.grammar import grammar

Embedding = WordVectors | Encoder | None

_SHORT_TEXT = 25  # Below so many words, letter n-grams and single occurrences are worth their cost.
_WORDS_FOR_TREES = 60
_LEVELS_FOR_TREES = 10
_COMPONENTS = 12
_LANDMARKS = 256


@dataclass
class Block:
    """Columns of the linear model with one prior variance, and a first guess at their `share` in the signal.

    Trees get the sum over the blocks of one `source`.
    """

    source: str
    matrix: Any
    share: float = 0.05


@dataclass
class Design:
    blocks: list[Block]
    plain: Floats  # Few and dense, with NaN for what is missing: for trees and the network.


class Curved(Stored):
    """Vectors as a linear model needs them, with a Gaussian kernel's features (Nyström), and their main components."""

    def __init__(self, vectors: Floats) -> None:
        sample = np.unique(unit(vectors[np.random.default_rng(0).permutation(len(vectors))[:2000]]), axis=0)
        self.mean = sample.mean(axis=0)
        centred = unit(sample - self.mean)
        self.axes = np.linalg.eigh(centred.T @ centred)[1][:, : -_COMPONENTS - 1 : -1].astype(np.float32)
        self.landmarks = centred[np.random.default_rng(0).permutation(len(centred))[:_LANDMARKS]]
        values, axes = np.linalg.eigh(self._kernel(self.landmarks))
        self.whitening = (axes / np.sqrt(np.maximum(values, 1e-3))).astype(np.float32)

    def _kernel(self, centred: Floats) -> Floats:
        return np.asarray(np.exp(1.5 * (centred @ self.landmarks.T - 1)))

    def centred(self, vectors: Floats) -> Floats:
        return np.asarray(unit(unit(vectors) - self.mean) * vectors.any(axis=1, keepdims=True))

    def expand(self, centred: Floats) -> tuple[Floats, Floats]:
        return self._kernel(centred) @ self.whitening, centred @ self.axes


class Bent(Stored):
    """Numbers as a linear model needs them: standardised, and with ramps between their quantiles."""

    def __init__(self, values: Any, ramps: int) -> None:
        self.numbers = Numbers().fit(values)
        edges = []
        for at, column in enumerate(self.numbers.standardise(values).T):
            known = column[~np.isnan(column)]
            knots = np.unique(np.quantile(known, np.linspace(0, 1, ramps + 1))) if len(known) else known
            edges += [(at, low, high) for low, high in pairwise(knots) if len(knots) > 2]
        columns, self.lows, self.highs = np.array(edges, np.float32).reshape(-1, 3).T
        self.columns: Longs = columns.astype(np.int64)

    def expand(self, values: Any) -> tuple[Floats, Floats]:
        straight = self.numbers.transform(values)
        ramps = np.clip((straight[:, self.columns] - self.lows) / np.maximum(self.highs - self.lows, 1e-6), 0, 1)
        return straight, ramps - np.float32(0.5)


def _text_features(texts: Texts, embedding: Embedding, names: tuple[str, ...], main: bool) -> Iterator[TextFeature]:
    lang, vectors = texts.lang, embedding if isinstance(embedding, WordVectors) else None
    if "ngrams" in names:
        short = np.quantile(texts.lengths, 0.75) < _SHORT_TEXT
        yield Ngrams(lang, min_texts=1 if short else 2)
        if short:
            yield Ngrams(lang, letters=True)
    if "mentions" in names:
        yield Mentions(lang)
    if "lexicon" in names:
        yield Lexicon(vectors, lang)
    if "keywords" in names and vectors and main:
        yield KeywordVector(vectors, lang)
    if "pooled" in names and embedding:
        yield PooledVector(embedding, lang) if isinstance(embedding, WordVectors) else EncodedText(embedding, lang)


class Featuriser(Stored):
    """All transformers of one model. `fit` and `transform` take a frame that `Schema.read` made."""

    def __init__(self, schema: Schema, embedding: Embedding, vision: Encoder | None, names: tuple[str, ...]) -> None:
        self.schema, self.embedding, self.vision, self.names = schema, embedding, vision, names
        self.text_features: dict[str, list[TextFeature]] = {}
        self.shapers: dict[str, Any] = {}
        self.blocks_of: dict[str, int] = {}

    def fit(self, frame: pd.DataFrame) -> Design:
        texts = self._texts(frame)
        for at, (column, each) in enumerate(texts.items()):
            features = _text_features(each, self.embedding, self.names, at == 0)
            self.text_features[column] = [feature.fit(each) for feature in features]
        self.categories = Categories().fit(frame[self.schema.categories])
        self.images = [EncodedImage(self.vision).fit(frame[column]) for column in self.schema.images if self.vision]
        return self._design(frame, texts)

    def transform(self, frame: pd.DataFrame) -> Design:
        return self._design(frame, self._texts(frame))

    def _texts(self, frame: pd.DataFrame) -> dict[str, Texts]:
        """Where the main text is empty, the next one stands in, as an episode's narrative does for its events."""
        columns = {column: frame[column].to_numpy(object) for column in self.schema.texts}
        for other in self.schema.texts[1:]:
            main = columns[self.schema.texts[0]]
            columns[self.schema.texts[0]] = np.where(main == "", columns[other], main)
        return {column: Texts(texts, self.schema.lang) for column, texts in columns.items()}

    def word_blocks(self) -> Iterator[tuple[Ngrams, int]]:
        """The n-grams of each text's words, and the number of their block in a design."""
        for place, features in enumerate(self.text_features.values()):
            if features and isinstance(features[0], Ngrams):
                yield features[0], self.blocks_of[f"text {place} 0"]

    def _shaper(self, key: str, kind: Any, *arguments: Any) -> Any:
        """Fitted on the first rows that pass, which are the training rows."""
        if key not in self.shapers:
            self.shapers[key] = kind(*arguments)
        return self.shapers[key]

    def _common_words(self, ngrams: Ngrams) -> Longs:
        function_words = grammar(self.schema.lang).function_words
        names = enumerate(ngrams.names_[: 20 * _WORDS_FOR_TREES])
        common = [at for at, name in names if name.isalpha() and name not in function_words]
        return np.array(common[:_WORDS_FOR_TREES], np.int64)

    def _design(self, frame: pd.DataFrame, texts: dict[str, Texts]) -> Design:
        blocks: list[Block] = []
        plain: list[Any] = [np.empty((len(frame), 0))]

        def add_vectors(source: str, key: str, vectors: Floats, curved: bool) -> None:
            shaper = self._shaper(key, Curved, vectors)
            straight = shaper.centred(vectors)
            blocks.append(Block(source, straight, 0.7 if curved else 0.03))
            if curved:
                bent, components = shaper.expand(straight)
                blocks.append(Block(source, bent, 0.7))
                plain.append(components)

        if len(self.schema.texts) > 1:  # That another text stands in for the main one says something too.
            plain.append((frame[self.schema.texts[:1]] == "").to_numpy(np.float32))
            blocks.append(Block("", plain[-1]))
        for place, (column, features) in enumerate(self.text_features.items()):
            for at, feature in enumerate(features):
                key, values = f"text {place} {at}", feature.transform(texts[column])
                if isinstance(feature, Ngrams):
                    self.blocks_of[key] = len(blocks)
                    blocks.append(Block(column, values, 0.4 if place or feature.letters else 1))
                    if not feature.letters and not place:
                        plain.append(values[:, self._shaper(key, self._common_words, feature)].toarray() > 0)
                elif isinstance(feature, KeywordVector | PooledVector | EncodedText):
                    add_vectors(column, key, values, not place and not isinstance(feature, KeywordVector))
                else:
                    logs = np.log1p(values) if isinstance(feature, Lexicon) else values
                    blocks.append(Block(column, logs - self._shaper(key, np.mean, logs, 0), 0.03))
                    plain.append(values)
        for at, (column, image) in enumerate(zip(self.schema.images, self.images, strict=True)):
            add_vectors(column, f"image {at}", image.transform(frame[column]), True)
        if self.schema.numbers:
            values = frame[self.schema.numbers].to_numpy(float)
            bent = self._shaper("numbers", Bent, values, 6)
            straight, ramps = bent.expand(values)
            blocks += [Block("", straight[:, [at]]) for at in range(values.shape[1])]
            blocks += [Block("", straight[:, values.shape[1] :]), Block("", ramps, 0.1)]
            plain.append(bent.numbers.standardise(values))
        codes = self.categories.codes(frame[self.schema.categories])
        for column, levels, ranks in zip(self.schema.categories, self.categories.levels_, codes.T, strict=True):
            indicators = Categories.indicators(ranks[:, None], [levels])
            blocks.append(Block(column if len(levels) > _LEVELS_FOR_TREES else "", indicators))
            plain.append(ranks[:, None] == np.arange(min(len(levels), _LEVELS_FOR_TREES)))
        return Design(blocks, np.hstack(plain, dtype=np.float32))
