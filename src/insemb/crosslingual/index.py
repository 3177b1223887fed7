"""The nearest words to many vectors at once, through a FAISS index of each model.

A language's map into the shared space is a rotation. So its index is built on its own vectors, a query is turned
back to meet it, and one index serves for both, whatever is aligned later.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insemb import progress, storage
from insemb.embedding.model import Model, highest
from insemb.errors import InsembError
from insemb.parallel import core_count

Floats = NDArray[np.float32]
Longs = NDArray[np.int64]

EXACT_WORDS = 200_000
RECALL = 0.965
# Below so many scores, comparing with every word takes less time than loading FAISS.
_DIRECT_SCORES = 20_000_000
_SCORES_AT_ONCE = 40_000_000
_BLOCK = 65_536
_TRIALS = 600
_BANDS = 6


def _direct(model: Model, queries: Floats, n: int) -> tuple[Floats, Longs]:
    parts = np.array_split(queries, 1 + len(queries) * len(model) // 50_000_000)
    scores, rows = zip(*(highest(part @ model.vectors.T / model.norms, n) for part in parts if len(part)), strict=True)
    return np.concatenate(scores), np.concatenate(rows)


class Index(NamedTuple):
    """A flat FAISS index of a small model's words, or of the centres of a large one's clusters.

    Cluster `c` has the words `members[starts[c]:starts[c + 1]]`. A query that is far from every centre has to
    visit more clusters: `probes[i]` of them, if its cosine with the nearest exceeds `i` of the `cuts`.
    """

    flat: Any
    members: Longs
    starts: Longs
    cuts: list[float]
    probes: list[int]
    content: object = None  # What `flat` points into.


def _visit(index: Index, model: Model, queries: Floats, n: int) -> tuple[Floats, Longs]:
    """Each cluster meets all its queries in one matrix product. The scores are exact, so near ties keep their order."""
    import faiss

    bands = np.searchsorted(index.cuts, index.flat.search(queries, 1)[0][:, 0])
    groups = [(np.flatnonzero(bands == band), probes) for band, probes in enumerate(index.probes) if band in bands]
    visits = np.concatenate([index.flat.search(queries[group], probes)[1].ravel() for group, probes in groups])
    visitors = np.concatenate([np.repeat(group, probes) for group, probes in groups])
    order = np.argsort(visits, kind="stable")
    bounds = np.searchsorted(visits[order], np.arange(len(index.starts)))
    scores, rows = np.full((len(visits), n), -np.inf, np.float32), np.full((len(visits), n), -1)

    def search(clusters: Longs) -> None:
        faiss.omp_set_num_threads(1)  # For this thread.
        for cluster in clusters.tolist():
            slots = order[bounds[cluster] : bounds[cluster + 1]]
            if len(members := index.members[index.starts[cluster] : index.starts[cluster + 1]]):
                count, asking = min(n, len(members)), queries[visitors[slots]]
                cosines, found = faiss.knn(asking, model.unit_vectors(members), count, faiss.METRIC_INNER_PRODUCT)
                scores[slots, :count], rows[slots, :count] = cosines, members[found]

    with ThreadPoolExecutor(core_count()) as pool:
        list(pool.map(search, np.array_split(np.flatnonzero(np.diff(bounds)), 8 * core_count())))
    best, best_rows, stop = np.empty((len(queries), n), np.float32), np.empty((len(queries), n), np.int64), 0
    for group, probes in groups:
        start, stop = stop, stop + len(group) * probes
        best[group], columns = highest(scores[start:stop].reshape(len(group), -1), n)
        best_rows[group] = np.take_along_axis(rows[start:stop].reshape(len(group), -1), columns, 1)
    if len(short := np.flatnonzero(best_rows[:, -1] < 0)):  # The clusters that were visited held too few words.
        best[short], best_rows[short] = _direct(model, queries[short], n)
    return best, best_rows


def _search(index: Index, model: Model, queries: Floats, n: int) -> tuple[Floats, Longs]:
    queries = np.ascontiguousarray(queries, np.float32)
    if not index.probes:
        scores, rows = index.flat.search(queries, n)
        return scores, rows
    parts = np.array_split(queries, 1 + len(queries) * max(index.probes) * n // _SCORES_AT_ONCE)
    scores, rows = zip(*(_visit(index, model, part, n) for part in parts), strict=True)
    return np.concatenate(scores), np.concatenate(rows)


def _build(model: Model) -> Index:
    import faiss

    if len(model) <= EXACT_WORDS:
        flat = faiss.IndexFlatIP(model.dim)
        flat.add(model.unit_vectors(slice(None)))
        return Index(flat, np.empty(0, np.int64), np.empty(0, np.int64), [], [])
    progress.say(f"Indexing the {len(model):,} words of {model.name}. This happens once.")
    random, count = np.random.default_rng(0), 3 * round(math.sqrt(len(model)))
    means = faiss.Kmeans(model.dim, count, niter=8, spherical=True, min_points_per_centroid=1)
    means.train(model.unit_vectors(np.sort(random.choice(len(model), min(50 * count, len(model)), replace=False))))
    blocks = (model.unit_vectors(slice(start, start + _BLOCK)) for start in range(0, len(model), _BLOCK))
    clusters = np.concatenate([means.index.search(block, 1)[1][:, 0] for block in blocks])
    # Visit as few clusters as hold the true neighbours of a sample of words, both rare and frequent.
    trials = np.append(random.integers(len(model), size=_TRIALS), np.geomspace(1, len(model) - 1, _TRIALS).astype(int))
    queries = model.unit_vectors(trials)
    cosines, nearest_centres = means.index.search(queries, count)
    ranks = np.argsort(nearest_centres, axis=1)
    needed = np.take_along_axis(ranks, clusters[_direct(model, queries, 11)[1][:, 1:]], 1)
    bands = np.array_split(np.argsort(cosines[:, 0]), _BANDS)
    cuts = [float(cosines[band[0], 0]) for band in bands[1:]]
    probes = [1 + int(np.quantile(needed[band], RECALL)) for band in bands]
    members = np.argsort(clusters, kind="stable")
    return Index(means.index, members, np.searchsorted(clusters[members], np.arange(count + 1)), cuts, probes, means)


@lru_cache(maxsize=24)
def _open(folder: Path) -> Index:
    """FAISS never sees a path, as it fails on some."""
    import faiss

    content, members, starts = (storage.map_array(folder / f"{name}.npy") for name in ("index", "members", "starts"))
    try:
        flat = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(content), len(content)))
    except RuntimeError as error:
        raise storage.DamagedError(folder, "FAISS cannot read it") from error
    manifest = storage.read_manifest(folder)
    return Index(flat, members, starts, manifest["cuts"], manifest["probes"], content)


def index_of(model: Model) -> Index:
    """The model's index, built now if there is none for exactly this model."""
    import faiss

    slot = model.shelf.index(model.short_name)
    with suppress(storage.DamagedError):
        if (folder := slot.current()) and storage.read_manifest(folder)["model"] == model.manifest["id"]:
            return _open(folder)
    index = _build(model)
    with suppress(InsembError), storage.locked(slot.folder), slot.publish() as folder:  # It serves unsaved too.
        arrays = {"index": faiss.serialize_index(index.flat), "members": index.members, "starts": index.starts}
        for name, array in arrays.items():
            storage.write_array(folder / f"{name}.npy", array)
        storage.write_manifest(folder, "index", model=model.manifest["id"], cuts=index.cuts, probes=index.probes)
    return index


def nearest(model: Model, queries: Floats, n: int) -> tuple[Floats, Longs]:
    """For each query, the scores and rows of the `n` nearest words, or of all words if there are fewer."""
    n = min(n, len(model))
    if not len(queries):
        return np.empty((0, n), np.float32), np.empty((0, n), np.int64)
    if len(queries) * len(model) <= _DIRECT_SCORES or len(queries) < 50 or n > 200:
        return _direct(model, queries, n)
    return _search(index_of(model), model, queries, n)
