"""What a parallel text says that a term is in the other language."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from insemb.crosslingual.bitext import IS_CONTENT, JOINED, Longs, Side
from insemb.crosslingual.votes import Doubles, votes_for
from insemb.text.grammar import grammar

MOST_PLACES = 100
# Other inflections count as much as so many places with the exact spelling, together.
POOLED = 1.5
# A place counts this much for each side on which it touches another content word, and may be part of a longer term.
NESTED = 0.5
# A multinomial logit, which `evaluation/tune_lookup.py` fits. "None of them" scores 0.
WEIGHTS = {
    "constant": 0.23,
    "share of the votes": 1.28,
    "share of the term's sentences": -0.36,
    "share of its own uses": 0.36,
    "number of sentences": 1.25,
    "links covered": 1.36,
    "weakest link": 0.24,
    "foreign links": -1.69,
    "shorter": -1.51,
    "longer": -0.95,
    "fewer words": -0.42,
    "more words": -0.41,
    "stands free": 0.4,
    "term spelled exactly": 0.27,
}

_CANDIDATES = 10


class Candidate(NamedTuple):
    """A translation, with the sentence that shows it best and all those that have it."""

    written: str
    confidence: float
    features: Doubles
    sentence: int
    sentences: Longs


def _touches(side: Side, starts: Longs, size: int) -> Longs:
    """On how many of its two sides each of these spans touches a content word."""
    before, last = side.flags[starts - 1], side.flags[starts + size - 1]
    after = np.take(side.flags, starts + size, mode="clip")
    both = IS_CONTENT | JOINED
    return np.asarray(before & both == both, np.int64) + np.asarray(
        (last & JOINED > 0) & (after & IS_CONTENT > 0), np.int64
    )


def _weights(source: Side, starts: Longs, size: int, exact: int) -> Doubles:
    """What each place counts. The first `exact` spell the term exactly. Places in the same words count less each."""
    others = len(starts) - exact
    weights = np.append(np.ones(exact), np.full(others, min(POOLED / max(others, 1), 0.5) if exact else 1))
    around = source.stems[starts - 1].astype(np.int64) << 32 | np.take(source.stems, starts + size, mode="clip")
    _, groups, counts = np.unique(around, return_inverse=True, return_counts=True)
    return np.asarray(weights * NESTED ** _touches(source, starts, size) / counts[groups] ** 0.25)


def _spelling(target: Side, starts: Longs, size: int, weights: Doubles) -> int:
    """Which of these places has the form to show: a common one, likely the base form, and not shouting."""
    inner = target.flags[starts - 1] & JOINED > 0
    if grammar(target.lang).cases:  # What opens a clause, or stands alone, is mostly in the nominative.
        weights = weights * np.where(inner, 1, 4) * np.where(_touches(target, starts, size), 1, 2)
    forms = [target.written(start, size) for start in starts.tolist()]
    words = [tuple(each) for each in target.words[starts[:, None] + np.arange(size)].tolist()]
    inflections: Counter[tuple[int, ...]] = Counter()
    spellings: Counter[str] = Counter()
    for form, key, weight, is_inner in zip(forms, words, weights.tolist(), inner.tolist(), strict=True):
        inflections[key] += weight * 0.97 ** len(form)
        spellings[form] += weight * (1 if is_inner and not (form.isupper() and len(form) > 6) else 0.01)
    best = inflections.most_common(1)[0][0]
    lengths = target.lines[target.sentences[starts] + 1] - target.lines[target.sentences[starts]]
    handy = weights / (1 + np.abs(np.log(lengths / 150)))
    return max((at for at, key in enumerate(words) if key == best), key=lambda at: (spellings[forms[at]], handy[at]))


def _thin(places: Longs, most: int) -> Longs:
    return places if len(places) <= most else places[np.linspace(0, len(places) - 1, most).astype(int)]


def _size(side: Side, start: int, size: int) -> tuple[int, int]:
    """The letters and the content words of a span."""
    return len(side.written(start, size)), int(np.count_nonzero(side.flags[start : start + size] & IS_CONTENT))


def candidates(source: Side, target: Side, places: Longs, exact: NDArray[np.bool_], size: int) -> list[Candidate]:
    """The translations of the term of `size` words that stands at `places`, best first."""
    same, others = _thin(places[exact], MOST_PLACES), _thin(places[~exact], MOST_PLACES // 3)
    starts = np.append(same, others)
    if not len(starts) or not len((votes := votes_for(source, target, starts, size)).keys):
        return []
    weights, sentences = _weights(source, starts, size, len(same)), source.sentences[starts]
    cast = votes.chances * weights[votes.places]
    _, examples, groups = np.unique(votes.keys, return_index=True, return_inverse=True)
    totals = np.bincount(groups, cast)
    means = [np.bincount(groups, cast * each) / totals for each in (votes.covered, votes.weakest, votes.foreign)]
    ranked = np.argsort(-totals, kind="stable")[:_CANDIDATES]
    ranked = ranked[totals[ranked] > 0.01 * totals[ranked[0]]].tolist()
    letters, words = _size(source, int(starts[0]), size)
    is_term_sentence = np.zeros(len(source.lines), bool)
    is_term_sentence[source.sentences[places]] = True

    rows = []
    for group in ranked:
        start, span = int(votes.starts[examples[group]]), int(votes.sizes[examples[group]])
        uses = target.find_stems(target.stems[start : start + span].tolist())
        used_in = target.sentences[uses]
        together = used_in[np.searchsorted(used_in, sentences).clip(max=len(uses) - 1)] == sentences
        own_letters, own_words = _size(target, start, span)
        length = np.log((own_letters + 3) / (letters + 3))
        rows.append(
            (
                1,
                np.log(totals[group] / weights.sum() + 0.003),
                np.log(weights[together].sum() / weights.sum() + 0.03),
                np.log(is_term_sentence[used_in].sum() / (len(uses) + 1) + 0.01),
                np.log(min(together.sum(), 10) + 0.5),
                *(each[group] for each in means),
                max(-length, 0),
                max(length, 0),
                np.clip(words - own_words, 0, 2),
                np.clip(own_words - words, 0, 2),
                np.log(((_touches(target, _thin(uses, 200), span) == 0).sum() + 0.3) / (min(len(uses), 200) + 1)),
                bool(len(same)),
            )
        )
    features = np.array(rows, float)
    powers = np.exp(features @ list(WEIGHTS.values()))
    found: list[Candidate] = []
    for at in np.argsort(-powers, kind="stable").tolist():
        chosen = np.flatnonzero(groups == ranked[at])
        spans, span, confidence = votes.starts[chosen], int(votes.sizes[chosen[0]]), powers[at] / (1 + powers.sum())
        # The form follows the places that spell the term exactly. An unlikely answer is not worth the search.
        by_form = cast[chosen] * np.where(votes.places[chosen] < len(same), 1, 0.2)
        start = int(spans[_spelling(target, spans, span, by_form) if confidence > 0.03 or not found else 0])
        where = target.sentences[spans].astype(np.int64)
        found.append(
            Candidate(target.shown(start, span), float(confidence), features[at], int(target.sentences[start]), where)
        )
    return found
