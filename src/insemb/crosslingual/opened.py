"""What lookups open in the home folder, kept so that many lookups and threads share it."""

import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar, cast

from insemb.crosslingual.bitext import Bitext
from insemb.crosslingual.space import Space, bitext_of, pivot_of, pivots, space_of
from insemb.embedding.catalogue import load, shelf_of
from insemb.embedding.model import Model
from insemb.home import home_folder
from insemb.storage import PathLike

Thing = TypeVar("Thing")

# Each mapped array keeps a file open. All languages together have about 1,000, and macOS allows 256 unless asked.
_OPEN_FILES = 8192


def _allow_open_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _OPEN_FILES else _OPEN_FILES, hard))


class Opened:
    """Each thing is opened on first use, and stays as it was then."""

    def __init__(self, home: PathLike | None = None) -> None:
        _allow_open_files()
        self.home = home_folder(home)
        self._things: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def once(self, key: Hashable, make: Callable[[], Thing]) -> Thing:
        """The result of `make`. Other threads that ask for the same `key` wait for it."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._things:
                self._things[key] = make()
        return cast(Thing, self._things[key])

    @property
    def pivots(self) -> dict[str, str]:
        return self.once("pivots", lambda: pivots(self.home))

    def model(self, lang: str, name: str | None = None) -> Model:
        shelf = shelf_of(lang, self.home)
        chosen = name.lower() if name else self.once(("name", shelf.lang), shelf.usual_name)
        return self.once(("model", shelf.lang, chosen), lambda: load(lang, chosen, home=self.home))

    def bitext(self, lang: str) -> Bitext | None:
        return self.once(("bitext", lang), lambda: bitext_of(shelf_of(lang, self.home)))

    def space(self, lang: str) -> Space:
        """A language's usual model, in the space of its pivot's."""
        return self.once(("space", lang), lambda: space_of(self.model(lang), self.model(pivot_of(lang, self.pivots))))
