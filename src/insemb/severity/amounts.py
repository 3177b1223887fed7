"""Masking the amounts of money that a text states, since they give the loss away."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insemb.compiled import Longs, as_bytes
from insemb.severity.cues import CURRENCY, HEDGE, LARGE, LINK, LOSS, NUMBER, PRICE, SCALE
from insemb.severity.texts import Texts
from insemb.text.grammar import CONTENT
from insemb.text.indexed import END, SPACE

MASK = "¤amount"
_SIGN = re.compile(rb"\$|\xc2[\xa3\xa5]|\xe2\x82[\xac\xb1\xb9]")
_LOSS_BEFORE, _LOSS_AFTER = 12, 5  # A bare figure is an amount within so many words of one such as "damage".


def _signed(texts: Texts) -> NDArray[np.bool_]:
    """The tokens next to a currency sign: the number after it, or else what stands before it."""
    tokens = texts.tokens
    signs = np.array([found.span() for found in _SIGN.finditer(tokens.source)], int).reshape(-1, 2)
    lines = np.searchsorted(np.flatnonzero(as_bytes(tokens.source) == ord("\n")), signs[:, 0])
    places = np.searchsorted(tokens.spans[:, 0], signs[:, 1])
    before, after = np.maximum(places - 1, 0), np.minimum(places, len(tokens) - 1)
    leads = (places < len(tokens)) & (tokens.lines[after] == lines) & (tokens.spans[after, 0] - signs[:, 1] <= 2)
    leads &= texts.marks[after] & (NUMBER | SCALE) > 0
    follows = (places > 0) & (tokens.lines[before] == lines) & (signs[:, 0] - tokens.spans[before, 1] <= 4)
    signed = np.zeros(len(tokens), bool)
    signed[after[leads]] = signed[before[follows & ~leads]] = True
    return signed


def find_amounts(texts: Texts, suspect: bool = False) -> tuple[Longs, Longs]:
    """The first and last token of each amount. To `suspect` is to take any figure that looks like a price too."""
    tokens, marks = texts.tokens, texts.marks
    places = np.flatnonzero(marks & (NUMBER | SCALE | CURRENCY))
    if not len(places):
        return places, places
    sentences = np.cumsum(np.roll((tokens.joints == END) & (marks & SCALE == 0), 1))  # Not after "Mio."
    left, right = places[:-1], places[1:]
    unlinked = np.cumsum(marks & LINK == 0)
    joined = (unlinked[right - 1] == unlinked[left]) & (sentences[left] == sentences[right])
    opens = np.flatnonzero(np.append(True, ~(joined & (tokens.lines[left] == tokens.lines[right]))))
    first, last = places[opens], places[np.append(opens[1:], len(places)) - 1]
    held = np.bitwise_or.reduceat(marks[places] | _signed(texts)[places] * np.uint16(CURRENCY), opens)

    following = np.minimum(last + 1, len(marks) - 1)
    counts_things = (tokens.joints[last] >= SPACE) & (tokens.word_kinds[tokens.ids[following]] == CONTENT)
    counts_things &= marks[following] & (LOSS | HEDGE) == 0
    losses = np.flatnonzero(marks & LOSS)
    near_loss = np.zeros(len(first), bool)
    for side in (-1, 0) if len(losses) else ():
        word = losses[np.clip(np.searchsorted(losses, first) + side, 0, len(losses) - 1)]
        close = (word >= first - _LOSS_BEFORE) & (word <= last + _LOSS_AFTER)
        near_loss |= close & (sentences[word] == sentences[first]) & (tokens.lines[word] == tokens.lines[first])
    stated = (held & CURRENCY > 0) & (held & (NUMBER | SCALE) > 0)
    scaled = (held & SCALE > 0) & (held & NUMBER > 0) | (held & PRICE * suspect > 0)
    money = stated | (~counts_things & (scaled | (near_loss & (held & (LARGE | SCALE) > 0))))
    return first[money], last[money]


def mask_amounts(texts: Any, lang: str = "en") -> list[str]:
    """The texts with one fixed word in the place of each amount of money."""
    column = Texts.of(texts, lang)
    first, last = find_amounts(column, suspect=True)
    source, spans = column.tokens.source, column.tokens.spans
    cuts = zip([0, *spans[last, 1].tolist()], [*spans[first, 0].tolist(), len(source)], strict=True)
    masked = MASK.encode().join(source[start:stop] for start, stop in cuts).decode().split("\n")
    return [masked[row] for row in column.rows.tolist()]
