"""A peril in a place, and whether an article is about it."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from insemb.errors import InsembError
from insemb.sources.press.searches import Query
from insemb.text.grammar import grammar

_ACCENTS = re.compile("[\u0300-\u036f]")
_SEARCHED_KEYWORDS = 4
_LEAD = 600  # Characters in which an article says what it is about.
_LONG_ENDINGS = ("et", "fi", "hu", "lt")
_LONGEST_NAME = 200
_ALPHABETS = {"el": re.compile("[α-ω]"), "bg": re.compile("[\u0430-\u044f]")}  # Each has one EU language.


@cache
def _table() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("perils.toml").read_text("utf-8"))


def perils() -> list[str]:
    return [name for name in _table()["en"] if name not in ("signs", "figurative", "elsewhere")]


def keywords(peril: str, lang: str) -> list[str]:
    """A peril that is not in the list is its own keyword."""
    return [" ".join(each.split()) for each in (_table()[lang][peril] if peril in perils() else peril).split(",")]


def fold(text: str) -> str:
    """Without capitals and accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).replace("’", "'")


def _inflected(term: str, lang: str, compounds: bool) -> str:
    """A pattern for a term in the forms that its language may give it."""
    words = re.findall(r"\w+", unicodedata.normalize("NFC", term.lower()))
    if lang == "en":
        return r"\W{1,3}".join(map(fold, words)) + "(?:e?s)?" * compounds
    parts = []
    for word, stem in zip(words, grammar(lang).stems(words), strict=True):
        word, stem = fold(word), fold(stem)
        # A short stem begins too many other words.
        stem = stem if word.startswith(stem) and len(stem) >= max(3, len(word) - 2) else word[: max(4, len(word) - 2)]
        room = 0 if len(word) < 4 else len(word) - len(stem) + (5 if lang in _LONG_ENDINGS else 2 + (len(stem) > 4))
        room += 16 * (compounds and grammar(lang).closed_compounds and len(word) > 4 and len(words) == 1)
        parts.append(rf"{stem}\w{{0,{room}}}")
    return r"\W{1,3}".join(parts)


@lru_cache(4096)
def _pattern(terms: tuple[str, ...], lang: str, compounds: bool = False) -> re.Pattern[str]:
    forms = [_inflected(term, lang, compounds) for term in terms if re.search(r"\w", term)]
    return re.compile(rf"\b(?:{'|'.join(forms) or '(?!)'})\b")


@cache
def _beginnings(kind: str, lang: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, fold(_table()[lang][kind]).split()))})")


@cache
def _figurative(lang: str) -> re.Pattern[str]:
    """A single word is taken as it stands: its stem may be the peril's own."""
    terms = [term.strip() for term in _table()[lang]["figurative"].split(",")]
    forms = (_inflected(term, lang, False) if " " in term else rf"{re.escape(fold(term))}\w*" for term in terms)
    return re.compile(rf"\b(?:{'|'.join(forms)})\b")


@lru_cache(4096)
def _peril_pattern(peril: str, lang: str) -> re.Pattern[str]:
    return _pattern(tuple(keywords(peril, lang)), lang, compounds=True)


@lru_cache(4096)
def peril_named(name: str, lang: str = "en") -> str:
    """The listed peril that a name means: "Waldbrand", "Flash Flood", "Hurricane/Tropical Storm"."""
    folded = " ".join(fold(name).split())
    for code in (lang, "en", *_table()):
        exact = [
            (words.index(folded), each) for each in perils() if folded in (words := [*map(fold, keywords(each, code))])
        ]
        if folded in perils() or exact:
            return folded if folded in perils() else min(exact)[1]
    within = [
        (found.start(), -found.end(), peril)
        for peril in perils()
        if (found := _peril_pattern(peril, "en").search(folded))
    ]
    return min(within)[2] if within else " ".join(name.lower().split())


def by_alphabet(text: str) -> str | None:
    """The language of a text that begins mostly in Greek or Cyrillic letters."""
    lead = "".join(filter(str.isalpha, fold(text[:_LEAD])))
    return next((lang for lang, letters in _ALPHABETS.items() if 2 * len(letters.findall(lead)) > len(lead)), None)


def asked_in(named: Iterable[str], places: Iterable[str]) -> str:
    """The language of the user's own words for the perils and places, where they leave no doubt; else English."""
    found = {by_alphabet(place.partition("|")[0]) for place in places}
    for name in (" ".join(fold(each).split()) for each in named):
        codes = [code for code in _table() if any(name in map(fold, keywords(each, code)) for each in perils())]
        found.add(codes[0] if len(codes) == 1 and codes != ["en"] else by_alphabet(name))
    known = [lang for lang in found if lang]
    return known[0] if len(known) == 1 else "en"


def is_physical(peril: str, text: str, lang: str, searched: bool = False) -> bool:
    """Whether folded text is about the peril itself. A search has seen more than a headline, and found it there."""
    literal, figures = _figurative(lang).subn(" ", text)
    pattern = _peril_pattern(peril, lang)
    mentions = [found.start() for found in pattern.finditer(literal)]
    if mentions and len(mentions) < 2 and mentions[0] > _LEAD:
        return False
    if not mentions and (figures or not searched):
        return False
    if peril not in perils():
        return True
    signs = len(set(_beginnings("signs", lang).findall(pattern.sub(" ", literal))))
    doubts = figures + len(set(_beginnings("elsewhere", lang).findall(literal)))
    return signs >= min(doubts, 3) + (len(text) > _LEAD)


class Subject(NamedTuple):
    """A place is its names with | between them, then perhaps a comma and its region. None stands for anywhere."""

    peril: str
    place: str = ""

    @classmethod
    def of(cls, peril: str, place: str = "", lang: str = "en") -> "Subject":
        if not re.search(r"\w", peril):
            raise InsembError(f"Name the peril with --peril: {', '.join(perils())}, or a word of your own.")
        if max(len(peril), len(place)) > _LONGEST_NAME:
            raise InsembError(f"A peril or place has over {_LONGEST_NAME} characters. Give its name alone.")
        return cls(peril_named(peril, lang), " ".join(unicodedata.normalize("NFC", place).split()))

    @property
    def key(self) -> str:
        return f"{self.peril}:{fold(self.place)}"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.place.partition(",")[0].split("|"))))

    def __str__(self) -> str:
        return f"{self.peril} in {self.place}" if self.place else f"{self.peril} anywhere"

    def query(self, lang: str) -> Query:
        own, english = (keywords(self.peril, code)[:_SEARCHED_KEYWORDS] for code in (lang, "en"))
        return Query(own, english, self.names, self.place.partition(",")[2].strip(), lang)

    def is_in(self, text: str, lang: str, searched: bool = False, placed: bool = False) -> bool:
        """Whether folded text is about it. `placed` says that the place is known to be right."""
        here = placed or searched or not self.names or _pattern(self.names, lang).search(text)
        return bool(here) and is_physical(self.peril, text, lang, searched)
