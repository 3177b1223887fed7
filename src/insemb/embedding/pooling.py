"""One vector for a text, from those of its words and phrases."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from insemb.compiled import Floats
from insemb.embedding.adapting import frequencies
from insemb.embedding.model import Model
from insemb.embedding.vocabulary import Vocabulary
from insemb.text.grammar import CONTENT
from insemb.text.indexed import IndexedText
from insemb.text.phrases import segment

# A word of this frequency counts half (Arora et al. 2017).
_HALF_WEIGHT = 3e-4
_PHRASE_WEIGHT = 1.5


def index_lines(texts: Sequence[str], lang: str) -> IndexedText:
    """Texts as the lines of one."""
    return IndexedText.of("\n".join(each.replace("\n", " ") for each in texts).encode(errors="replace"), lang)


def phrases_of(model: Model) -> list[str]:
    """The phrases that retraining gave a model."""
    added = model.manifest.get("phrases", 0) + model.manifest.get("new_words", 0)
    return [term for term in model.words[len(model) - added :] if "_" in term]


def term_weights(model: Model, terms: list[str]) -> Floats:
    """How much each of these words and phrases counts in a text."""
    weights = _HALF_WEIGHT / (_HALF_WEIGHT + frequencies(model, terms))
    return np.where(["_" in term for term in terms], _PHRASE_WEIGHT, weights).astype(np.float32)


def count_terms(
    text: IndexedText, lines: int, vocabulary: Vocabulary, phrases: list[str]
) -> tuple[csr_array, list[int]]:
    """How often each line has each known content word or phrase, and the vocabulary's row for each column."""
    rows = np.where((text.word_kinds == CONTENT) & ~text.is_figure, vocabulary.rows_of(text.words), -1)[text.ids]
    if phrases:
        starts = segment(len(text), text.find(phrases))
        rows[starts == -2] = -1
        rows[starts >= 0] = vocabulary.rows_of(phrases)[starts[starts >= 0]]
    owners, rows = text.lines[rows >= 0], rows[rows >= 0]
    used = np.bincount(rows) > 0
    columns = (np.cumsum(used) - 1)[rows]
    counts = csr_array((np.ones(len(rows), np.float32), (owners, columns)), shape=(lines, used.sum()))
    return counts, np.flatnonzero(used).tolist()


def embed(model: Model, texts: Sequence[str]) -> Floats:
    """The weighted sum of each text's unit vectors."""
    counts, rows = count_terms(index_lines(texts, model.lang), len(texts), model.vocabulary, phrases_of(model))
    weights = term_weights(model, [model.words[row] for row in rows])
    return np.asarray(counts @ (model.unit_vectors(rows) * weights[:, None]), np.float32)
