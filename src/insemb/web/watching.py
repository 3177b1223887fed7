"""Keeping something open for as long as the files that it was read from stay the same."""

import gc
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from insemb import progress
from insemb.errors import InsembError

Thing = TypeVar("Thing")
Answer = TypeVar("Answer")

SECONDS_BETWEEN_LOOKS = 1.0


class Watched(Generic[Thing]):
    """The result of `make`, which is made again when one of the `files` comes, goes or changes."""

    def __init__(self, files: Callable[[], Iterable[Path]], make: Callable[[], Thing]) -> None:
        self._files, self._make, self._lock = files, make, threading.Lock()
        self._state, self._looked = self._look(), time.monotonic()
        self._thing = make()

    def _look(self) -> set[tuple[Path, int, int]]:
        state = set()
        for path in self._files():
            with suppress(OSError):
                facts = path.stat()
                state.add((path, facts.st_mtime_ns, facts.st_ino))
        return state

    def get(self, *, fresh: bool = False) -> Thing:
        with self._lock:
            if fresh or time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS:
                if (state := self._look()) != self._state:
                    self._thing, self._state = self._make(), state
                    gc.collect()  # Until then, the earlier models keep their memory and their files.
                self._looked = time.monotonic()
            return self._thing

    def ask(self, question: Callable[[Thing], Answer]) -> Answer:
        """A question that fails because the files were replaced under it is asked again."""
        with progress.silenced():
            thing = self.get()
            while True:
                try:
                    return question(thing)
                except InsembError:
                    failed, thing = thing, self.get(fresh=True)
                    if thing is failed:
                        raise
