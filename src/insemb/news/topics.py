"""What articles speak of: the categories of the disaster lexicon, and their words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from insemb.compiled import Floats
from insemb.news.history import Article
from insemb.severity.features.lexicon import Lexicon
from insemb.severity.texts import Texts
from insemb.text.grammar import CONTENT, grammar

_BATCH = 2000


@cache
def _lexicon(lang: str) -> Lexicon:
    """The seeds alone. A lexicon that was fitted to the articles would carry later news into earlier alerts."""
    return Lexicon(lang=lang).fit([""])


def categories() -> list[str]:
    return list(_lexicon("en").get_feature_names_out())


def tokenised(articles: Sequence[Article]) -> Iterator[tuple[list[int], Texts]]:
    """Some thousands of one language at a time, with their places in `articles`."""
    places = defaultdict(list)
    for place, article in enumerate(articles):
        places[article.lang].append(place)
    for lang, own in places.items():
        for at in range(0, len(own), _BATCH):
            yield own[at : at + _BATCH], Texts([articles[place].content for place in own[at : at + _BATCH]], lang)


def category_counts(texts: Texts) -> Floats:
    return np.asarray(_lexicon(texts.lang).transform(texts), np.float32)


class Counts:
    """Each article's number of words in each category. An article is read once."""

    def __init__(self) -> None:
        self._known: dict[Article, Floats] = {}

    def of(self, articles: Sequence[Article]) -> Floats:
        new = [article for article in dict.fromkeys(articles) if article not in self._known]
        for places, texts in tokenised(new):
            self._known.update(zip((new[place] for place in places), category_counts(texts), strict=True))
        return np.array([self._known[article] for article in articles], np.float32).reshape(-1, len(categories()))


def word_counts(articles: Sequence[Article]) -> Counter[str]:
    """How many of the distinct texts have each content word."""
    counts: Counter[str] = Counter()
    for _, texts in tokenised(articles):
        tokens = texts.tokens
        size = max(len(tokens.words), 1)
        holders = np.bincount(np.unique(tokens.lines.astype(np.int64) * size + tokens.ids) % size, minlength=size)
        for word in np.flatnonzero((tokens.word_kinds == CONTENT) & ~tokens.is_figure).tolist():
            if len(tokens.words[word]) > 2:
                counts[tokens.words[word]] += int(holders[word])
    return counts


def lexicon_words(articles: Sequence[Article], first: Iterable[str] = (), most: int = 8) -> list[str]:
    """The lexicon's words that the articles use most, those of the categories in `first` before the others."""
    counts, ranks, wanted = word_counts(articles), {}, set(first)
    for lang in {article.lang for article in articles}:
        keywords, stems = _lexicon(lang).keywords_, grammar(lang).stems
        kinds = dict(zip(stems(list(keywords)), keywords.values(), strict=True))
        for word, stem in zip(counts, stems(list(counts)), strict=True):
            if stem in kinds:
                ranks[word] = (kinds[stem] not in wanted, -counts[word], word)
    return sorted(ranks, key=ranks.__getitem__)[:most]
