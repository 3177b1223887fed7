"""Syndicated copies. Articles that tell one story in nearly the same words get one story number."""

import re
import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from insemb.news.store import Store
from insemb.news.subjects import fold
from insemb.news.times import DAY

_WITHIN = 7 * DAY
_SHARED = 0.75  # Of the shorter text's runs of three words. Papers add a credit, and cut from the end.
_SHARED_UNDER_ANOTHER_HEADLINE = 0.92  # Within one source, which may write of many events from one template.
_FEWEST_WORDS, _MOST_WORDS = 25, 2000
_FEWEST_HEADLINE_WORDS = 4
_BANDS, _PER_BAND, _COMPARED = 12, 4, 4
_BATCH = 500
_ODD = np.random.default_rng(0).integers(1 << 62, size=2 * _BANDS + 2, dtype=np.uint64) * np.uint64(2) + np.uint64(1)
_WORD = re.compile(r"\w+")
_COLUMNS = "id, published, story, source, title, text"


class _Print(NamedTuple):
    id: int
    published: float
    story: int
    source: str
    headline: list[str]
    words: list[str]
    runs: NDArray[np.uint64]
    cut: bool

    @classmethod
    def of(cls, id: int, published: float, story: int, source: str, title: str, text: str) -> "_Print":
        words = _WORD.findall(fold(text))[:_MOST_WORDS]
        hashes = np.array([zlib.crc32(word.encode()) for word in words] * (len(words) >= _FEWEST_WORDS), np.uint64)
        runs = hashes[:-2] * _ODD[-1] + hashes[1:-1] * _ODD[-2] + hashes[2:]
        headline = _WORD.findall(fold(title))
        cut = text.endswith(("...", "…", "…]"))
        return cls(id, published, story, source, headline, words, np.unique(runs ^ runs >> np.uint64(31)), cut)

    def bands(self) -> list[int]:
        """Pairs of MinHash values, of which near copies share some, and the headline."""
        found = [zlib.crc32(" ".join(self.headline or self.words).encode())]
        if len(self.runs):
            least = (self.runs[:, None] * _ODD[:-2]).min(axis=0)
            found += (least[::2] * _ODD[-1] + least[1::2]).view(np.int64).tolist()
        return found


def _alike(one: _Print, other: _Print) -> bool:
    own, retitled = one.source == other.source, one.headline != other.headline
    if len(one.runs) and len(other.runs):
        if own and retitled and (one.cut or other.cut):
            return False
        fewer, more = sorted((len(one.runs), len(other.runs)))
        share = _SHARED_UNDER_ANOTHER_HEADLINE if own and retitled else _SHARED
        return len(np.intersect1d(one.runs, other.runs, assume_unique=True)) >= share * max(fewer, more / 3)
    telling = len(one.headline) >= _FEWEST_HEADLINE_WORDS and not (own and one.words and other.words)
    telling |= one.words == other.words and len(one.words) + len(one.headline) >= _FEWEST_HEADLINE_WORDS
    return telling and not retitled and abs(one.published - other.published) <= DAY


def _is_update(one: _Print, other: _Print) -> bool:
    """Whether a source tells its own story again with new figures."""
    earlier, later = sorted((one, other), key=lambda each: each.published)
    figures = {word for word in later.words if word[0].isdigit()}
    return one.source == other.source and bool(earlier.words and figures - {*earlier.words, *earlier.headline})


def _story(store: Store, article: _Print, recent: dict[int, _Print]) -> int:
    bands, time = article.bands(), article.published
    near = "SELECT article FROM bands WHERE band = ? AND published BETWEEN ? AND ? ORDER BY published"
    votes: Counter[int] = Counter()
    for band in bands:
        votes.update(row[0] for row in store.rows(f"{near} DESC LIMIT {_PER_BAND}", band, time - _WITHIN, time))
        votes.update(row[0] for row in store.rows(f"{near} LIMIT {_PER_BAND}", band, time + 1e-3, time + _WITHIN))
    votes.pop(article.id, None)
    store.db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?, ?)", [(band, time, article.id) for band in bands])
    query = f"SELECT {_COLUMNS} FROM articles WHERE id = ?"
    numbers = [number for number, _ in votes.most_common(_COMPARED)]
    candidates = (recent.get(number) or _Print.of(*store.rows(query, number)[0]) for number in numbers)
    alike = [other for other in candidates if other.story and _alike(article, other)]
    outdated = {other.story for other in alike if _is_update(article, other)}
    return next((other.story for other in alike if other.story not in outdated), article.id)


def sort_into_stories(store: Store) -> None:
    """Number the articles that have no story yet. Others keep theirs, so later news changes no earlier count."""
    unsorted = f"SELECT {_COLUMNS} FROM articles WHERE story IS NULL ORDER BY published, id LIMIT"
    while store.rows(f"{unsorted} 1"):
        recent: dict[int, _Print] = {}
        with store.transaction():
            for row in store.rows(f"{unsorted} {_BATCH}"):
                article = _Print.of(*row)
                recent[article.id] = article = article._replace(story=_story(store, article, recent))
                store.rows("UPDATE articles SET story = ? WHERE id = ?", article.story, article.id)
