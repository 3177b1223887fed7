"""From a term as someone types it to a row of a model."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from insemb.embedding.composing import Composer
from insemb.text.languages import language

# Scanning the list is quicker than indexing it, for the few terms of one query.
_SCANS_BEFORE_INDEX = 10


class Vocabulary:
    """A model's words, most frequent first."""

    def __init__(self, words: list[str], lang: str) -> None:
        self.words, self.lang = words, lang
        self._scans = 0

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _rows_in_any_case(self) -> dict[str, int]:
        return {word.casefold(): row for row, word in reversed(list(enumerate(self.words)))}

    @cached_property
    def _has_capitals(self) -> bool:
        return (spelled := "".join(self.words)) != spelled.lower()

    def row_of(self, word: str) -> int | None:
        """The row of exactly this spelling."""
        self._scans += 1
        if self._scans > _SCANS_BEFORE_INDEX:
            return self._rows.get(word)
        try:
            return self.words.index(word)
        except ValueError:
            return None

    def _spellings(self, term: str) -> Iterator[str]:
        plain = re.sub(r"\s+", "_", term.strip())
        yield from dict.fromkeys([term, plain, plain.lower()])
        if not re.fullmatch(r"[a-z]+(_[a-z]+)*", plain.lower()) or language(self.lang).prefixed:
            from insemb.text.tokeniser import spell_terms  # Only now: loading the compiler takes a moment.

            yield spell_terms([term], self.lang)[0]

    def find(self, term: str) -> int | None:
        """The row of `term`, whatever its capitals, spaces and form of accents."""
        for spelling in self._spellings(term):
            if (row := self.row_of(spelling)) is not None:
                return row
        return self._rows_in_any_case.get(spelling.casefold()) if self._has_capitals else None

    def rows_of(self, words: list[str]) -> NDArray[np.int64]:
        """The row of each of these tokens, or -1."""
        rows = [self._rows.get(word, -1) for word in words]
        if self._has_capitals:
            rows = [
                self._rows_in_any_case.get(word.casefold(), -1) if row < 0 else row
                for word, row in zip(words, rows, strict=True)
            ]
        return np.array(rows, np.int64)

    def parts(self, term: str) -> list[int] | None:
        """The rows from which a vector can be composed for an unknown phrase, compound or inflection."""
        *_, spelling = self._spellings(term)
        return self._composer.parts(spelling.lower())

    @cached_property
    def _composer(self) -> Composer:
        def row_of(word: str) -> int | None:
            return None if (row := int(self.rows_of([word])[0])) < 0 else row

        return Composer(self.words, self.lang, row_of, lambda word: self.near(word, 1, 1))

    def find_all(self, terms: Sequence[str]) -> list[list[int]]:
        """For each term its row, or those of its parts, or none."""
        rows = [self.find(term) for term in terms]
        return [(self.parts(term) or []) if row is None else [row] for term, row in zip(terms, rows, strict=True)]

    def near(self, term: str, count: int = 5, errors: int = 4) -> list[str]:
        """Words spelled almost like `term`: the closest, and of those the most frequent."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        typed = "_".join(term.lower().split())
        most = min(1 + len(typed) // 4, errors, len(typed))
        return [
            word
            for word, _, _ in process.extract(typed, self.words, scorer=OSA.distance, score_cutoff=most, limit=count)
        ]
