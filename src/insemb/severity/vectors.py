"""A severity model's own copy of word vectors, which outlives the model that it came from."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from insemb.compiled import Floats
from insemb.embedding.importing import import_vectors
from insemb.embedding.model import Model, unit
from insemb.embedding.pooling import count_terms, phrases_of, term_weights
from insemb.embedding.vocabulary import Vocabulary
from insemb.severity.stored import Stored
from insemb.severity.texts import Texts

MOST_WORDS = 150_000
_BLOCK = 20_000


class WordVectors(Stored):
    """The directions of a model's most frequent words, its phrases and any `also`, in a byte a dimension.

    `rotation` turns them into another language's space.
    """

    def __init__(
        self, model: Model, also: Iterable[str] = (), most: int = MOST_WORDS, rotation: Floats | None = None
    ) -> None:
        self.lang, self.source, self.phrases = model.lang, model.name, phrases_of(model)
        self.source_id: str = model.manifest["id"]
        rows = np.union1d(np.arange(min(most, len(model))), model.vocabulary.rows_of([*also, *self.phrases]))
        rows = rows[rows >= 0]
        self.words = [model.words[row] for row in rows.tolist()]
        self.weights = term_weights(model, self.words)
        blocks = (model.unit_vectors(rows[at : at + _BLOCK]) for at in range(0, len(rows), _BLOCK))
        self.codes = np.concatenate([_bytes(block if rotation is None else block @ rotation) for block in blocks])

    @classmethod
    def of_file(cls, path: Path, lang: str, also: Iterable[str] = ()) -> "WordVectors":
        """From a word2vec file."""
        with TemporaryDirectory(ignore_cleanup_errors=True) as home:
            vectors = cls(import_vectors(lang, path, home=home), also)
        vectors.source = path.name
        return vectors

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<WordVectors of {self.source}>"

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words, self.lang)

    @property
    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    def directions(self, rows: Any) -> Floats:
        return unit(self.codes[rows].astype(np.float32))

    def count(self, texts: Texts) -> tuple[csr_array, list[int]]:
        """How often each distinct text has each known term, and the row here of each column."""
        return count_terms(texts.tokens, len(texts.distinct), self.vocabulary, self.phrases)


def _bytes(vectors: Floats) -> Any:
    return np.rint(vectors * (127 / np.maximum(abs(vectors).max(axis=1, keepdims=True), 1e-20))).astype(np.int8)
