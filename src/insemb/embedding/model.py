"""A stored model, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insemb import progress, storage
from insemb.embedding.vocabulary import Vocabulary
from insemb.errors import InsembError, UnknownTermError
from insemb.home import Shelf

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class Neighbour(NamedTuple):
    term: str
    score: float


def unit(vectors: NDArray[np.floating]) -> NDArray[np.float32]:
    """Vectors scaled to length 1. Zero stays zero."""
    lengths = np.sqrt(np.einsum("...j,...j->...", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-20)[..., None], np.float32)


def highest(scores: NDArray[np.float32], n: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The `n` highest scores along the last axis, falling, and their places. Equal scores keep their order."""
    places = np.sort(np.argpartition(-scores, n - 1)[..., :n])
    places = np.take_along_axis(places, np.argsort(-np.take_along_axis(scores, places, -1), kind="stable"), -1)
    return np.take_along_axis(scores, places, -1), places


def check_count(n: int) -> None:
    if n < 1:
        raise InsembError(f"The number of neighbours must be 1 or more, not {n}.")


def _terms(terms: str | Iterable[str]) -> list[str]:
    return [terms] if isinstance(terms, str) else list(terms)


class Model:
    """Word vectors, mapped from disk. `vectors[i]` belongs to `words[i]`, and scores are cosines.

    A trained model also has `counts`, and the network's raw `inputs` and `outputs`. An imported one has not.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = storage.read_manifest(folder)
        self.lang: str = self.manifest["lang"]
        self.short_name, self.shelf = folder.parent.name, Shelf(folder.parents[3], self.lang)
        self.name = f"{self.lang}/{self.short_name}"
        self.words: list[str] = storage.read_json(folder / "words.json")
        self.vocabulary = Vocabulary(self.words, self.lang)
        self.vectors: NDArray[np.float32] = storage.map_array(folder / "vectors.npy")
        self.norms: NDArray[np.float32] = storage.map_array(folder / "norms.npy")
        extra = {name: storage.map_array(folder / f"{name}.npy") for name in self.manifest["arrays"]}
        self.counts: NDArray[np.int64] | None = extra.get("counts")
        self.inputs: NDArray[np.float32] | None = extra.get("inputs")
        self.outputs: NDArray[np.float32] | None = extra.get("outputs")
        if not len(self.words) == len(self.vectors) == len(self.norms):
            raise storage.DamagedError(folder, "its words and vectors do not match")

    def __repr__(self) -> str:
        return f"<Model {self.name}: {len(self):,} words, {self.dim} dimensions>"

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, term: str) -> bool:
        return self.vocabulary.find(term) is not None

    def __getitem__(self, term: str) -> NDArray[np.float32]:
        rows = self._rows(term)
        return np.array(self.vectors[rows].mean(axis=0))

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    def parts(self, term: str) -> list[str]:
        """The words that give `term` its vector: itself if it is known, and otherwise its known parts."""
        return [self.words[row] for row in self._rows(term, announce=False)]

    def _rows(self, term: str, announce: bool = True) -> list[int]:
        if (row := self.vocabulary.find(term)) is not None:
            return [row]
        if (rows := self.vocabulary.parts(term)) is None:
            raise UnknownTermError(term, self.name, self.vocabulary.near(term))
        if announce:
            parts = " + ".join(self.words[row] for row in rows)
            progress.say(f"{term!r} is not in {self.name}. Its vector is composed from: {parts}")
        return rows

    def unit_vectors(self, rows: Any) -> NDArray[np.float32]:
        """The vectors of these rows, scaled to length 1."""
        return np.asarray(self.vectors[rows] / self.norms[rows][..., None])

    def directions(self, parts: list[list[int]]) -> NDArray[np.float32]:
        """For each list of rows, the unit vector that they make together."""
        starts = np.cumsum([0, *map(len, parts)])[:-1]
        return unit(np.add.reduceat(self.unit_vectors([row for rows in parts for row in rows]), starts))

    def offset(self, plus: str | Iterable[str], minus: str | Iterable[str]) -> tuple[NDArray[np.float32], list[int]]:
        """The unit vectors of `plus` less those of `minus`, and the rows that they were made from."""
        added, taken = ([self._rows(term) for term in _terms(terms)] for terms in (plus, minus))
        shift = self.directions(added).sum(axis=0) - self.directions(taken).sum(axis=0)
        return shift, [row for rows in added + taken for row in rows]

    def similar(
        self, term: str, *, plus: str | Iterable[str] = (), minus: str | Iterable[str] = (), n: int = 10
    ) -> list[Neighbour]:
        """The `n` words nearest to `term + plus - minus`, other than those."""
        check_count(n)
        query, used = self.offset([term, *_terms(plus)], minus)
        if np.linalg.norm(query) < 1e-6:
            raise InsembError("These terms add up to no direction at all. Choose others.")
        scores, rows = highest(self.vectors @ unit(query) / self.norms, min(n + len(used), len(self)))
        return self.named(rows.tolist(), scores.tolist(), used)[:n]

    def named(self, rows: list[int], scores: list[float], barred: list[int]) -> list[Neighbour]:
        """These rows as neighbours, other than the `barred` ones."""
        pairs = zip(rows, scores, strict=True)
        return [Neighbour(self.words[row], score if score < 1 else 1.0) for row, score in pairs if row not in barred]

    def similarity(self, a: str, b: str) -> float:
        first, second = self.directions([self._rows(a), self._rows(b)])
        return float(np.clip(first @ second, -1, 1))

    def analogy(self, a: str, b: str, c: str, *, n: int = 10) -> list[Neighbour]:
        """`a` is to `b` as `c` is to what?"""
        return self.similar(b, plus=c, minus=a, n=n)

    def to_gensim(self) -> KeyedVectors:
        """A copy, as gensim's `KeyedVectors`."""
        from gensim.models import KeyedVectors

        result = KeyedVectors(self.dim)
        result.index_to_key, result.vectors = list(self.words), np.array(self.vectors)
        result.key_to_index = {word: row for row, word in enumerate(self.words)}
        result.expandos["count"] = np.arange(len(self), 0, -1) if self.counts is None else np.array(self.counts)
        return result
