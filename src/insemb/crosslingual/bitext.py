"""A language's stored parallel text with the pivot: its sentences, their word links, and a way to search both sides."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insemb import storage
from insemb.sources.files import read_lines
from insemb.text.grammar import grammar

Longs = NDArray[np.int64]

# What `flags` says of a token: it is no function word; no punctuation follows; a hyphen comes before, or after it.
IS_CONTENT, JOINED, HYPHEN_BEFORE, HYPHEN_AFTER = 1, 2, 4, 8
ARRAYS = (
    "source",
    "lines",
    "spans",
    "words",
    "stems",
    "flags",
    "sentences",
    "partners",
    "strengths",
    "incoming",
    "order",
    "starts",
)
SIDES = ("own", "pivot")
# Opening and closing marks. The single ones of English are left out, since they are also apostrophes.
_PAIRS = ("«»", "“”", "„“", "„”", "()")


class Side:
    """The arrays have an entry for each token, but for `source`, `lines` (where each starts in it) and `starts`.

    `order[starts[s]:starts[s + 1]]` are the tokens of stem `s`.
    """

    source: NDArray[np.uint8]
    lines: Longs
    spans: NDArray[np.int32]
    words: NDArray[np.int32]
    stems: NDArray[np.int32]
    flags: NDArray[np.uint8]
    sentences: NDArray[np.int32]
    partners: NDArray[np.int32]
    strengths: NDArray[np.uint8]
    incoming: NDArray[np.uint8]  # The links from content words that end here, where 128 is one sure link.
    order: NDArray[np.int32]
    starts: Longs

    def __init__(self, folder: Path, lang: str) -> None:
        self.lang = lang
        for name in ARRAYS:
            setattr(self, name, storage.map_array(folder / f"{name}.npy"))
        self._lists = {name: storage.map_array(folder / f"{name}_list.npy") for name in ("word", "stem")}

    def _numbers(self, name: str) -> dict[str, int]:
        spellings = str(self._lists[name].data, "utf-8").split("\n")
        return dict(zip(spellings, range(len(spellings)), strict=True))

    @cached_property
    def word_numbers(self) -> dict[str, int]:
        return self._numbers("word")

    @cached_property
    def _stem_numbers(self) -> dict[str, int]:
        return self._numbers("stem")

    def find_stems(self, stems: list[int]) -> Longs:
        """Where these stems follow each other in one sentence, and are no part of a hyphenated word."""
        rarest = min(range(len(stems)), key=lambda at: self.starts[stems[at] + 1] - self.starts[stems[at]])
        places = self.order[self.starts[stems[rarest]] : self.starts[stems[rarest] + 1]].astype(np.int64) - rarest
        if len(stems) > 1:
            places = places[(places >= 0) & (places + len(stems) <= len(self.stems))]
            for at, stem in enumerate(stems):
                places = places[self.stems[places + at] == stem]
            places = places[self.sentences[places] == self.sentences[places + len(stems) - 1]]
        whole = (self.flags[places] & HYPHEN_BEFORE | self.flags[places + len(stems) - 1] & HYPHEN_AFTER) == 0
        return places[whole] if whole.any() else places

    def find(self, words: list[str]) -> tuple[Longs, NDArray[np.bool_]]:
        """Where these words stand in any inflection, and which of those places spell them exactly."""
        stems = [self._stem_numbers.get(stem, -1) for stem in grammar(self.lang).stems(words)]
        places = self.find_stems(stems) if stems and -1 not in stems else np.empty(0, np.int64)
        wanted = [self.word_numbers.get(word, -1) for word in words]
        return places, (self.words[places[:, None] + np.arange(len(words))] == wanted).all(axis=1)

    def written(self, start: int, size: int) -> str:
        return str(self.source[self.spans[start, 0] : self.spans[start + size - 1, 1]].data, "utf-8")

    def shown(self, start: int, size: int) -> str:
        """As written, and with the quotation mark or bracket beside it that pairs with one inside."""
        text, number = self.written(start, size), self.sentences[start]
        before = str(self.source[self.lines[number] : self.spans[start, 0]].data, "utf-8")
        after = self.sentence(number)[len(before) + len(text) :]
        for opening, closing in map(tuple, _PAIRS):
            surplus = text.count(opening) - text.count(closing)
            if surplus > 0 and (mark := re.match(rf"\s?\{closing}", after)):
                return text + mark[0]
            if surplus < 0 and (mark := re.search(rf"\{opening}\s?$", before)):
                return mark[0] + text
        return text

    def sentence(self, number: int) -> str:
        return str(self.source[self.lines[number] : self.lines[number + 1] - 1].data, "utf-8")


class Bitext:
    """Sentence `i` is from text `origins[i]` of the manifest. `keys[i]` is a hash of its pivot sentence."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = storage.read_manifest(folder)
        self.lang: str = self.manifest["lang"]
        self.pivot: str = self.manifest["pivot"]
        self.own, self.other = Side(folder / SIDES[0], self.lang), Side(folder / SIDES[1], self.pivot)
        self.origins = storage.map_array(folder / "origins.npy")
        self.keys = storage.map_array(folder / "keys.npy")
        self._places = storage.map_array(folder / "places.npy")

    def place(self, sentence: int) -> str:
        return str(self._places[sentence], "ascii")

    def origin(self, sentence: int) -> dict[str, Any]:
        return dict(self.manifest["texts"][self.origins[sentence]])

    def _table(self, name: str) -> list[list[str]]:
        return [line.split("\t") for line in read_lines(self.folder / name)[1:]]

    def links(self) -> list[tuple[str, str, int, float]]:
        """Linked terms, with how often and how exclusively they are linked."""
        return [(term, other, int(count), float(dice)) for term, other, count, dice in self._table("links.tsv")]

    @cached_property
    def dictionary(self) -> list[list[str]]:
        """The user's pairs: the two terms' tokens, and the two as they were written."""
        return self._table("dictionary.tsv") if self.manifest["dictionary"] else []

    @cached_property
    def definitions(self) -> list[tuple[int, list[str]]]:
        """Each sentence that defines a term, and that term on either side."""
        return [(int(sentence), terms) for sentence, *terms in self._table("definitions.tsv")]
