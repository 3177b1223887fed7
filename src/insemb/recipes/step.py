"""One step of a recipe, and the stamp by which it knows that it need not run again."""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from insemb import storage
from insemb.errors import InsembError
from insemb.home import Shelf, runs_folder
from insemb.recipes.estimates import Estimate
from insemb.recipes.recipe import Recipe
from insemb.sources.files import reading

DONE, UNCHANGED, FAILED, BLOCKED = "done", "unchanged", "failed", "blocked"
TO_DO, IF_NEEDED = "to do", "if needed"


@dataclass
class Outcome:
    """`status` is done, unchanged, failed or blocked; in a dry run it is to do, if needed or unchanged."""

    step: str
    lang: str | None
    status: str
    seconds: float = 0
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    worker: str | None = None
    estimate: Estimate | None = None


@dataclass
class Stamp:
    """What a step read and made. `files` holds each file's size, times and digest, and `result` is for later steps."""

    inputs: str = ""
    files: dict[str, list[Any]] = field(default_factory=dict)
    outputs: Any = None
    result: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    complete: bool = True


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def version_in(slot: storage.Slot) -> str | None:
    """The id of the slot's artefact, unless there is none or it is damaged."""
    with suppress(storage.DamagedError):
        if folder := slot.current():
            return str(storage.read_manifest(folder)["id"])
    return None


@lru_cache(maxsize=4096)
def _digest(path: Path, *size_and_times: int) -> str:
    return storage.file_digest(path)


def _measured(files: list[Path], known: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """A file is read only if its size or times are not the `known` ones."""
    found = {}
    for path in files:
        with reading(path):
            status, earlier = path.stat(), known.get(str(path), [])
            facts = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            found[str(path)] = earlier if earlier[:3] == facts else [*facts, _digest(path, *facts)]
    return found


def contents(files: dict[str, list[Any]]) -> list[str]:
    return [facts[3] for facts in files.values()]


@dataclass(eq=False)
class Step:
    """`subject` is a language, or the name of a severity model.

    A step is blocked if one that it `needs` fails. For those in `after` it only waits.
    """

    kind: ClassVar[str]
    downloads: ClassVar[bool] = False  # Such steps run one at a time, beside the others.
    one_core: ClassVar[bool] = False

    recipe: Recipe
    home: Path
    subject: str = ""
    needs: list["Step"] = field(default_factory=list)
    after: list["Step"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.kind} {self.subject}".strip()

    @property
    def lang(self) -> str | None:
        return self.subject or None

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.home, self.subject)

    def files(self) -> list[Path]:
        """The user's files that it reads."""
        return []

    def inputs(self) -> Any:
        """All else that decides its result."""
        return None

    def outputs(self, stamp: Stamp) -> Any:
        """What stands now where it writes, so that a result that was removed or replaced is made again."""
        return None

    def check(self) -> None:
        """Raise for a fault of the recipe that only its files show."""

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        """Do the step, and fill in the `new` stamp's result and notes."""
        raise NotImplementedError

    def estimate(self) -> Estimate:
        raise NotImplementedError

    def result_of(self, kind: type["Step"]) -> list[dict[str, Any]]:
        """The results of the needed steps of one kind."""
        return [each.stamp().result for each in self.needs if isinstance(each, kind)]

    def outcome(self, status: str, **facts: Any) -> Outcome:
        return Outcome(self.name, self.lang, status, **facts)

    def failure(self, error: BaseException) -> Outcome:
        if isinstance(error, MemoryError):
            return self.outcome(FAILED, error="Out of memory. Lower dim or max_vocab, or use a larger machine.")
        return self.outcome(FAILED, error=str(error) if isinstance(error, InsembError) else repr(error))

    @property
    def _folder(self) -> Path:
        return runs_folder(self.home) / self.name.replace(" ", "-")

    def stamp(self) -> Stamp:
        try:
            return Stamp(**storage.read_json(self._folder / "stamp.json"))
        except (storage.DamagedError, TypeError):
            return Stamp()

    def _save(self, stamp: Stamp) -> None:
        storage.write_json(self._folder / "stamp.json", asdict(stamp))

    def is_unchanged(self, remember: bool = False) -> bool:
        """Files count by their content. `remember` saves their new times, so that they are not read again."""
        stamp, files = self.stamp(), list(dict.fromkeys(self.files()))
        if not stamp.complete or stamp.inputs != digest_of(self.inputs()) or stamp.outputs != self.outputs(stamp):
            return False
        with reading(self.name):
            if [path.stat().st_size for path in files] != [facts[0] for facts in stamp.files.values()]:
                return False
        now = _measured(files, stamp.files)
        same = contents(now) == contents(stamp.files)
        if same and remember and now != stamp.files:
            stamp.files = now
            self._save(stamp)
        return same

    def perform(self, threads: int, force: bool = False) -> Outcome:
        """A worker may still be at this step for a run that was broken off. Then wait, and take its result."""
        started = time.monotonic()
        with storage.locked(self._folder, wait=True):
            if not force and self.is_unchanged():
                return self.outcome(UNCHANGED)
            earlier = self.stamp()
            new = Stamp(digest_of(self.inputs()), _measured(self.files(), earlier.files))
            self.work(new, earlier, threads)
            new.outputs = self.outputs(new)
            self._save(new)
        return self.outcome(DONE, seconds=round(time.monotonic() - started, 1), notes=new.notes)
