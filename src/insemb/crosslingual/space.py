"""Models as they lie in the shared space, which is that of the pivot's model."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from insemb import progress, storage
from insemb.crosslingual.bitext import Bitext
from insemb.crosslingual.index import Floats, nearest
from insemb.crosslingual.mapping import METHOD_VERSION, fit_map
from insemb.embedding.catalogue import load, shelf_of
from insemb.embedding.exporting import write_vectors
from insemb.embedding.model import Model, Neighbour, check_count, unit
from insemb.errors import InsembError
from insemb.home import Shelf
from insemb.storage import PathLike
from insemb.text.languages import LANGUAGES


def bitext_of(shelf: Shelf) -> Bitext | None:
    folder = shelf.bitext.current()
    return Bitext(folder) if folder else None


def pivots(home: PathLike | None) -> dict[str, str]:
    """The pivot of each aligned language."""
    folders = ((lang, shelf_of(lang, home).bitext.current()) for lang in LANGUAGES)
    return {lang: storage.read_manifest(folder)["pivot"] for lang, folder in folders if folder}


def pivot_of(lang: str, known: dict[str, str]) -> str:
    """A language's pivot, among the `known` ones of `pivots`. One that is not aligned is an error."""
    if lang not in {*known, *known.values()}:
        remedy = f"Give insemb align a text, or: --celex 32009L0138 --lang {lang}"
        raise InsembError(f"{lang} is not aligned with other languages. {remedy}")
    return known.get(lang, lang)


@dataclass(frozen=True)
class Space:
    """`rotation` turns the vectors of `model` into the space of the model `pivot`. It is None for that model itself."""

    model: Model
    pivot: Model
    rotation: Floats | None = None
    facts: dict[str, Any] | None = None

    @property
    def dim(self) -> int:
        return self.pivot.dim

    def turn(self, vectors: Floats) -> Floats:
        return vectors if self.rotation is None else vectors @ self.rotation

    def __getitem__(self, term: str) -> Floats:
        return self.turn(self.model[term])

    def rotation_to(self, other: "Space") -> Floats:
        """From this model's own vectors to those of the other."""
        if other.pivot.manifest["id"] != self.pivot.manifest["id"]:
            raise InsembError(
                f"{self.model.name} is aligned with {self.pivot.name}, and {other.model.name} with {other.pivot.name}. "
                "Align both with one pivot."
            )
        into = self.turn(np.eye(self.model.dim, dtype=np.float32))
        return into if other.rotation is None else into @ other.rotation.T

    def embed(self, texts: str | Iterable[str]) -> Floats:
        """A unit vector for a text, or a row for each of several. A text with no known word gets zeros."""
        from insemb.embedding.pooling import embed

        rows = unit(self.turn(embed(self.model, [texts] if isinstance(texts, str) else list(texts))))
        return rows[0] if isinstance(texts, str) else rows


def _mapped(model: Model, pivot: Model, bitext: Bitext, announce: bool) -> Space:
    slot = model.shelf.map(model.short_name, pivot.short_name)
    sources = {"model": model.manifest["id"], "pivot": pivot.manifest["id"], "links": bitext.manifest["id"]}
    inputs = sources | {"method": METHOD_VERSION}
    with suppress(storage.DamagedError):
        if (folder := slot.current()) and (facts := storage.read_manifest(folder))["inputs"] == inputs:
            return Space(model, pivot, storage.map_array(folder / "rotation.npy"), facts)
    if announce:
        progress.say(f"Fitting the map from {model.name} to {pivot.name} anew, from the stored word links.")
    rotation, facts = fit_map(model, pivot, bitext)
    with suppress(InsembError), storage.locked(slot.folder), slot.publish() as folder:  # It serves unsaved too.
        storage.write_array(folder / "rotation.npy", rotation)
        storage.write_manifest(folder, "map", inputs=inputs, **facts)
    return Space(model, pivot, rotation, facts)


def space_of(model: Model, pivot: Model | None = None, announce: bool = True) -> Space:
    """A model in the space of `pivot`, or else of its pivot language's usual model. A stale map is fitted again."""
    if pivot and pivot.manifest["id"] == model.manifest["id"]:
        return Space(model, model)
    if (bitext := bitext_of(model.shelf)) is None:
        return Space(model, model)
    if pivot is None or pivot.lang != bitext.pivot:
        pivot = load(bitext.pivot, home=model.shelf.home)
    return _mapped(model, pivot, bitext, announce)


def pair_of(source: Model, target: Model) -> tuple[Space, Space]:
    """Two models in one space. If one is of the pivot language, that is its space."""
    aligned = pivots(source.shelf.home)
    for model in source, target:
        pivot_of(model.lang, aligned)
    pivot = next(
        (each for each, other in ((source, target), (target, source)) if aligned.get(other.lang) == each.lang), None
    )
    return space_of(source, pivot), space_of(target, pivot)


def aligned(lang: str, name: str | None = None, *, home: PathLike | None = None) -> Space:
    """A language's model in the shared space."""
    model = load(lang, name, home=home)
    pivot_of(model.lang, pivots(home))
    return space_of(model)


def embed(texts: str | Iterable[str], lang: str, *, home: PathLike | None = None) -> Floats:
    """Texts of any aligned language as unit vectors in the shared space."""
    return aligned(lang, home=home).embed(texts)


def export_vectors(model: Model, path: PathLike, *, aligned: bool = True) -> None:
    """Write word2vec text, or binary for `.bin`: in the shared space if the language is aligned."""
    space = space_of(model) if aligned else Space(model, model)
    write_vectors(model, path, space.dim, space.turn)


def neighbours(
    model: Model,
    terms: Sequence[str],
    *,
    to: Model | None = None,
    plus: str | Iterable[str] = (),
    minus: str | Iterable[str] = (),
    n: int = 10,
) -> list[list[Neighbour]]:
    """For each term its `n` nearest words, in the model `to` if that is given. An unknown term has none."""
    check_count(n)
    parts = model.vocabulary.find_all(terms)
    known = [at for at, rows in enumerate(parts) if rows]
    shift, used = model.offset(plus, minus)
    queries = unit(model.directions([parts[at] for at in known]) + shift)
    if to is not None and to.manifest["id"] != model.manifest["id"]:
        source, target = pair_of(model, to)
        queries, model, parts, used = unit(queries @ source.rotation_to(target)), to, [[]] * len(terms), []
    scores, rows = nearest(model, queries, n + len(used) + max(map(len, parts), default=0))
    results: list[list[Neighbour]] = [[] for _ in terms]
    for at, found, cosines in zip(known, rows.tolist(), scores.tolist(), strict=True):
        results[at] = model.named(found, cosines, parts[at] + used)[:n]
    return results
