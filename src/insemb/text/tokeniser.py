"""The one tokeniser: text to lower-case words, sentences, paragraphs and articles.

`docs/text.md` lists the rules.
"""

from collections.abc import Iterable
from copy import deepcopy
from functools import cache
from typing import NamedTuple

import numpy as np

from insemb.compiled import Bytes, Ints, Keys, Longs, as_bytes, helper, inline, kernel
from insemb.text.characters import (
    ACCENT,
    APOSTROPHE,
    CAPITAL,
    DIGIT,
    INVISIBLE,
    LINE,
    PARAGRAPH,
    SPACE,
    STOP,
    characters,
    decode,
)
from insemb.text.keys import find, key_of, key_set
from insemb.text.languages import language
from insemb.text.tokens import ARTICLE_END, PARAGRAPH_END, SENTENCE_END, WORD_END, Tokens

# Raise this when a change gives other tokens, so that no stored tokens are reused for new training.
TOKENISER_VERSION = 1
MAX_TOKEN_BYTES = 200
MAX_TEXT_BYTES = 1 << 29

_DOT, _COMMA, _COLON, _SLASH, _UNDERSCORE, _QUOTE, _BLANK, _NEWLINE, _RETURN, _S, _W = b".,:/_' \n\rsw"
_N, _T = b"nt"
_SIGMA = int.from_bytes("σ".encode(), "little")
_FINAL_SIGMA_BYTE = "ς".encode()[1]
_CAPITAL_VOWELS = tuple(map(ord, "AEIOUÁÉÍÓÚ"))


class Token(NamedTuple):
    """A word, and the characters `source[start:end]` that it was read from."""

    text: str
    start: int
    end: int
    sentence: int


class _Rules(NamedTuple):
    kinds: Bytes
    spellings: Longs
    accented: Keys
    composed: Longs
    abbreviations: Keys
    elided: Keys
    all_elided: bool
    ordinal_dot: bool
    possessive_s: bool
    prefixed: bool


@cache
def _rules(lang: str) -> _Rules:
    facts = language(lang)
    kinds, spellings, accented, composed = deepcopy(characters())
    for variant, standard in facts.variants.items():
        composed[composed == spellings[ord(variant)]] = spellings[ord(standard)]
        kinds[ord(variant)], spellings[ord(variant)] = kinds[ord(standard)], spellings[ord(standard)]
    return _Rules(
        kinds,
        spellings,
        accented.astype(np.uint64),
        composed,
        key_set(facts.abbreviations.split()),
        key_set(facts.elided.split()),
        facts.elided == "*",
        facts.ordinal_dot,
        facts.possessive_s,
        facts.prefixed,
    )


@inline
def _put(text: Bytes, end: int, spelling: int) -> int:
    while spelling:
        text[np.uintp(end)] = spelling & 0xFF
        spelling >>= 8
        end += 1
    return end


@helper
def _joins(source: Bytes, at: int, word: Bytes, size: int, previous: int, rules: _Rules) -> bool:
    """Whether the mark at `at` lies inside a word. `word` ends in `size` characters without a mark."""
    mark, after = decode(source, at)
    point, beyond = decode(source, after)
    following = rules.kinds[point]
    if following > DIGIT:
        return False
    if mark == _UNDERSCORE:
        return True
    if following == DIGIT:
        return previous == DIGIT and mark in (_DOT, _COMMA)
    single = rules.kinds[decode(source, beyond)[0]] > ACCENT
    if mark == _DOT:
        return size == 1 and previous != DIGIT and single
    if rules.kinds[mark] != APOSTROPHE or rules.all_elided:
        return False
    if rules.possessive_s and single and rules.spellings[point] == _S:
        return False
    return len(word) > MAX_TOKEN_BYTES or find(rules.elided, key_of(word, 0, len(word))) < 0


@inline
def _read_word(source: Bytes, at: int, text: Bytes, start: int, rules: _Rules) -> tuple[int, int, int, int]:
    """Spell the word at `at` into `text`.

    Returns its end in `source` and in `text`, its characters since the last inner mark, and the last one's kind.
    """
    kinds, spellings = rules.kinds, rules.spellings
    end, size, previous, last, last_start = start, 0, 0, 0, start
    while at < len(source):
        byte = source[np.uintp(at)]
        if byte < 0x80 and kinds[byte] <= DIGIT:
            previous, last, last_start = kinds[byte], spellings[byte], end
            text[np.uintp(end)] = last
            at, end, size = at + 1, end + 1, size + 1
            continue
        if byte == _BLANK:
            break
        point, after = decode(source, at)
        kind = kinds[point]
        if kind <= DIGIT:
            previous, last, last_start = kind, spellings[point], end
            end, size = _put(text, end, last), size + 1
        elif kind == ACCENT:
            # An accent that makes no letter marks stress, as in Бълга́рия, and is left out.
            pair = find(rules.accented, np.uint64(last << 16 | point))
            if pair >= 0:
                last = rules.composed[pair]
                end = _put(text, last_start, last)
        elif kind != INVISIBLE:
            if not _joins(source, at, text[start:end], size, previous, rules):
                break
            if last == _SIGMA and size > 1:
                text[end - 1] = _FINAL_SIGMA_BYTE
            text[end] = _QUOTE if kind == APOSTROPHE else byte
            end, size = end + 1, 0
        at = after
    if last == _SIGMA and size > 1:
        text[end - 1] = _FINAL_SIGMA_BYTE
    return at, end, size, previous


@helper
def _address_end(source: Bytes, at: int, word: Bytes, rules: _Rules) -> int:
    """Where the web address that starts with `word` ends; `at` if there is none."""
    if at + 2 >= len(source):
        return at
    scheme = source[at] == _COLON and source[at + 1] == _SLASH and source[at + 2] == _SLASH
    host = source[at] == _DOT and len(word) == 3 and word[0] == word[1] == word[2] == _W
    stop = at
    while scheme or host:
        point, after = decode(source, at)
        kind = rules.kinds[point]
        if at >= len(source) or kind in (SPACE, LINE, PARAGRAPH):
            break
        at = after
        if kind <= DIGIT:
            stop = at
    return stop


@inline
def _is_abbreviation(word: Bytes, size: int, last_kind: int, rules: _Rules) -> bool:
    if last_kind == DIGIT:
        return rules.ordinal_dot and len(word) <= 2
    initial = size == 1 and not (len(word) > 1 and word[-2] == _QUOTE)
    return initial or find(rules.abbreviations, key_of(word, 0, len(word))) >= 0


@kernel
def _scan(source: Bytes, rules: _Rules, text: Bytes, bounds: Ints, keys: Keys, breaks: Bytes, spans: Ints) -> int:
    """Fill the arrays of `Tokens`, and `spans` unless it is empty. Returns the number of tokens."""
    at = count = end = lines = 0
    level = WORD_END
    stopped = spaced = False  # A sentence ends at a stop, then white space, then a capital.
    bounds[0] = 0
    while True:
        point, after = decode(source, at)
        kind = rules.kinds[point]
        if kind > DIGIT and at < len(source):
            if kind == SPACE:
                spaced = stopped
            elif kind == STOP:
                stopped = True
            elif kind == LINE:
                lines += point == _NEWLINE or decode(source, after)[0] != _NEWLINE
                level = ARTICLE_END if lines > 1 else max(level, PARAGRAPH_END)
            elif kind == PARAGRAPH:
                level = max(level, PARAGRAPH_END)
            elif point == _COMMA:
                stopped = spaced = False
            if kind == STOP or kind > PARAGRAPH:
                lines = 0
            at = after
            continue

        if at >= len(source) or (spaced and kind == CAPITAL):
            level = max(level, SENTENCE_END)
        if count and level > breaks[count - 1]:
            breaks[count - 1], text[end - 1] = level, _NEWLINE
        if at >= len(source):
            return count
        level, lines, stopped, spaced = WORD_END, 0, False, False

        start = at
        if rules.prefixed and point in (_N, _T) and decode(source, after)[0] in _CAPITAL_VOWELS:
            text[end] = point
            at, stop, size, last_kind = after, end + 1, 1, 0
        else:
            at, stop, size, last_kind = _read_word(source, at, text, end, rules)
        finish = at
        if at < len(source) and source[at] in (_DOT, _COLON):
            at = _address_end(source, at, text[end:stop], rules)
            if at > finish:
                continue
            at += source[at] == _DOT and _is_abbreviation(text[end:stop], size, last_kind, rules)
        elif at < len(source):
            at += source[at] == _BLANK
        if stop - end <= MAX_TOKEN_BYTES:
            keys[count], breaks[count] = key_of(text, end, stop), WORD_END
            if len(spans):
                spans[count, 0], spans[count, 1] = start, finish
            text[stop] = _BLANK
            count, end = count + 1, stop + 1
            bounds[count] = end


def _run(source: Bytes, lang: str, spans: Ints) -> Tokens:
    room = len(source) + 1
    if room > MAX_TEXT_BYTES:
        raise ValueError(f"Tokenise at most {MAX_TEXT_BYTES:,} bytes at once, not {len(source):,}.")
    text, bounds = np.empty(2 * room, np.uint8), np.empty(room, np.int32)
    keys, breaks = np.empty(room, np.uint64), np.empty(room, np.uint8)
    source = source.view()
    source.flags.writeable = False  # One signature, so one compilation.
    count = _scan(source, _rules(lang), text, bounds, keys, breaks, spans)
    return Tokens(text[: bounds[count]], bounds[: count + 1], keys[:count], breaks[:count])


def scan(source: Bytes, lang: str) -> Tokens:
    """Tokenise UTF-8. A line is a paragraph, and a blank line ends an article."""
    return _run(source, lang, np.empty((0, 2), np.int32))


def scan_with_spans(source: Bytes, lang: str) -> tuple[Tokens, Ints]:
    """The tokens, and for each the bytes of `source` at which it starts and ends."""
    spans = np.empty((len(source) + 1, 2), np.int32)
    tokens = _run(source, lang, spans)
    return tokens, spans[: len(tokens)]


def _utf8(text: str) -> Bytes:
    return as_bytes(text.encode(errors="replace"))


def tokenise(text: str, lang: str) -> list[str]:
    """The words of `text`, spelled as every model spells them."""
    return scan(_utf8(text), lang).lines().split()


def spell_terms(terms: Iterable[str], lang: str) -> list[str]:
    """Terms as models spell them, with underscores between their words."""
    return ["_".join(tokenise(term.replace("_", " "), lang)) for term in terms]


def locate_tokens(text: str, lang: str) -> list[Token]:
    """The words of `text`, each with its place in `text` and the number of its sentence."""
    source = _utf8(text)
    tokens, spans = scan_with_spans(source, lang)
    places = np.searchsorted(np.flatnonzero(source & 0xC0 != 0x80), spans)
    ended = tokens.breaks > WORD_END
    sentences: Longs = np.cumsum(ended) - ended
    return list(map(Token, tokens.lines().split(), *places.T.tolist(), sentences.tolist()))
