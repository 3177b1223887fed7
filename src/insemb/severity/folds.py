"""Splitting rows so that nothing about a held-out event is learned beforehand."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from insemb.compiled import Longs
from insemb.errors import InsembError
from insemb.severity.texts import Texts
from insemb.text.indexed import extend_keys

Split = tuple[Longs, Longs]

_HASHES, _BAND = 64, 4
_NEARLY_SAME = 0.6  # The share of their pairs of words that two texts have in common.
_LONG = 30  # A text of so many words that rows share binds them, whatever their other texts say.


def _signatures(texts: Texts) -> NDArray[np.uint64]:
    """MinHash of each distinct text's pairs of stems (Broder 1997). All figures count as one word."""
    tokens, random = texts.tokens, np.random.default_rng(0)
    words = np.where(tokens.is_figure, np.uint64(1), texts.stem_keys)[tokens.ids]
    following = np.where(np.roll(tokens.lines, -1) == tokens.lines, np.roll(words, -1), np.uint64(0))
    pairs, starts = extend_keys(words, following), (np.cumsum(texts.lengths) - texts.lengths)[texts.lengths > 0]
    factors = random.integers(0, 2**63, _HASHES, np.uint64) * np.uint64(2) + np.uint64(1)
    return np.column_stack([np.minimum.reduceat(pairs * factor, starts) for factor in factors])


def _alike(texts: Texts, shortest: int) -> tuple[Longs, Longs]:
    """Pairs of rows whose texts are the same or nearly so."""
    first_rows = np.unique(texts.rows, return_index=True)[1]
    rows = np.flatnonzero(texts.lengths[texts.rows] >= shortest)
    left, right = [rows], [first_rows[texts.rows[rows]]]
    if len(rows):
        signatures, worded = _signatures(texts), np.flatnonzero(texts.lengths > 0)
        for band in np.split(signatures, _HASHES // _BAND, axis=1):
            _, firsts, buckets = np.unique(band.sum(axis=1), return_index=True, return_inverse=True)
            near = (signatures == signatures[firsts[buckets]]).mean(axis=1) >= _NEARLY_SAME
            near &= texts.lengths[worded] >= shortest
            left.append(first_rows[worded[near]])
            right.append(first_rows[worded[firsts[buckets[near]]]])
    return np.concatenate(left), np.concatenate(right)


def group_rows(frame: pd.DataFrame, texts: Sequence[str], lang: str, labels: NDArray[np.object_] | None) -> Longs:
    """A group number for each row: by its label, or without one by its texts."""
    rows = np.arange(len(frame))
    named = np.zeros(len(frame), bool) if labels is None else labels != ""
    links = []
    if labels is not None:
        _, firsts, codes = np.unique(pd.factorize(labels)[0], return_index=True, return_inverse=True)
        links.append((rows[named], firsts[codes[named]]))
    if not named.all() and texts:
        found = [_alike(Texts(frame[list(texts)], lang), 1)]
        found += [_alike(Texts(frame[column], lang), _LONG) for column in texts if len(texts) > 1]
        links += [(left[keep], right[keep]) for left, right in found for keep in [~named[left] | ~named[right]]]
    left, right = (np.concatenate(side) for side in zip((rows, rows), *links, strict=True))
    return np.asarray(connected_components(coo_array((np.ones(len(left)), (left, right))), directed=False)[1], np.int64)


def deal(groups: Longs, count: int, seed: int) -> Longs:
    """A fold for each row. Groups stay whole, and go in a random order, large ones first, to the emptiest fold."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(sizes[order] < len(groups) / (4 * count), kind="stable")]
    loads, fold_of = [0] * min(count, len(sizes)), np.empty(len(sizes), np.int64)
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        fold_of[group] = fold = loads.index(min(loads))
        loads[fold] += size
    return np.asarray(fold_of[codes])


def grouped_splits(groups: Longs, count: int, seed: int) -> list[Split]:
    """The training and the held-out rows of each fold."""
    folds = deal(groups, count, seed)
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]


def forward_splits(times: NDArray[np.float64], groups: Longs | None, count: int, column: str) -> list[Split]:
    """Each period from those before it. An event belongs to the period in which it starts."""
    starts = times if groups is None else pd.Series(times).groupby(groups).transform("min").to_numpy()
    edges = np.unique(starts)
    if len(edges) > count + 1:
        edges = np.unique(np.quantile(starts, np.arange(count + 1) / (count + 1), method="lower"))
    periods = np.searchsorted(edges, starts, "right") - 1
    splits = [(np.flatnonzero(times < edges[at]), np.flatnonzero(periods == at)) for at in range(1, len(edges))]
    splits = [
        (train, test) for train, test in splits if len(np.unique(train if groups is None else groups[train])) >= 5
    ]
    if not splits:
        raise InsembError(
            f"{column} gives no period with enough rows before it, so nothing can be validated forward in time. "
            "Leave out --time, or a --group that runs through all periods."
        )
    return splits
