"""Running steps on this machine."""

import threading
from queue import SimpleQueue

from insemb import progress
from insemb.parallel import core_count, ordered_map
from insemb.recipes.step import Outcome, Step


def _attempt(step: Step, threads: int, force: bool) -> Outcome:
    progress.say(f"{step.name}: started")
    try:
        return step.perform(threads, force)
    except Exception as error:  # Whatever befalls one language, the others go on.
        return step.failure(error)


class Local:
    """A step has all cores and the main thread, where Ctrl-C saves a checkpoint. A download goes on beside it."""

    def __init__(self) -> None:
        self._waiting: list[tuple[int, Step, bool]] = []
        self._downloaded: SimpleQueue[Outcome] = SimpleQueue()

    def submit(self, step: Step, rank: int, force: bool) -> None:
        if step.downloads:
            threading.Thread(target=lambda: self._downloaded.put(_attempt(step, 1, force)), daemon=True).start()
        else:
            self._waiting = sorted([*self._waiting, (rank, step, force)], key=lambda each: each[0])

    def finished(self) -> list[Outcome]:
        if not self._waiting or not self._downloaded.empty():
            return [self._downloaded.get()]
        first = self._waiting[0][1]
        batch = [each for each in self._waiting if each[1].one_core] if first.one_core else self._waiting[:1]
        self._waiting = [each for each in self._waiting if each not in batch]
        cores = first.recipe.threads or core_count()
        at_once = min(cores, len(batch))
        return list(ordered_map(lambda each: _attempt(each[1], cores // at_once, each[2]), batch, at_once))
