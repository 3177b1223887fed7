"""Completing what someone has typed of a term."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

_ACCENTS = re.compile("[\u0300-\u036f]+")
_JOINTS = re.compile("[ '’-]")


def _plain(text: str) -> str:
    return _JOINTS.sub("_", _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold())))


class Completer:
    """Offers the domain's `terms` and then the other `words`, each in their order, whatever capitals and accents."""

    def __init__(self, terms: list[str], words: list[str]) -> None:
        self._lists = [(each, "\n" + _plain("\n".join(each)) + "\n") for each in (terms, words) if each]

    def _matches(self, parts: tuple[str, ...]) -> Iterator[str]:
        for terms, lines in self._lists:
            for part in parts:
                row, at = -1, 0
                while (found := lines.find(part, at)) >= 0:
                    row += lines.count("\n", at, found + 1)
                    at = found + 1
                    yield terms[row]

    def complete(self, typed: str, n: int) -> list[str]:
        """The term itself comes first. Terms that start so come before those with a later word that does."""
        start, found = _plain(" ".join(typed.split())), dict[str, None]()
        for term in (
            chain(self._matches((f"\n{start}\n",)), self._matches((f"\n{start}", f"_{start}"))) if start else ()
        ):
            found[term] = None
            if len(found) == n:
                break
        return list(found)
