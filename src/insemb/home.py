"""Where things are kept in the home folder."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from insemb.errors import InsembError
from insemb.storage import PathLike, Slot

GENERAL = "general"
INSURANCE = "insurance"
PARALLEL = "parallel"
REPORT = "report.html"  # Beside a severity model.
UNPACKED = "unpacked"  # Marks what came from a pack.
# Without a name, a command takes the first of these models that exists.
PREFERRED = (INSURANCE, GENERAL, PARALLEL, "demo")


def home_folder(home: PathLike | None = None) -> Path:
    """`home`, else `INSEMB_HOME`, else the platform's folder for user data."""
    if chosen := home or os.environ.get("INSEMB_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("insemb", appauthor=False)


def runs_folder(home: Path) -> Path:
    """Where the steps of recipes note what they have done."""
    return home / "recipes"


def severity_folder(home: Path) -> Path:
    """Where recipes keep their severity models, each in a folder of its own."""
    return home / "severity"


def severity_slot(folder: Path) -> Slot:
    """The model in one such folder."""
    return Slot(folder / "severity")


def _checked(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name.lower()):
        raise InsembError(f"{name!r} cannot name a model. Use letters, digits, - and _.")
    return name.lower()


@dataclass(frozen=True)
class Shelf:
    """One language's part of the home folder."""

    home: Path
    lang: str

    @property
    def folder(self) -> Path:
        return self.home / self.lang

    @property
    def downloads(self) -> Path:
        return self.folder / "downloads"

    @property
    def stores(self) -> Path:
        return self.folder / "tokens"

    @property
    def documents(self) -> Path:
        return self.folder / "documents"

    @property
    def bitext(self) -> Slot:
        return Slot(self.folder / "bitext")

    def map(self, name: str, pivot_name: str) -> Slot:
        return Slot(self.folder / "maps" / f"{name}.{pivot_name}")

    def index(self, name: str) -> Slot:
        return Slot(self.folder / "indexes" / name)

    def model(self, name: str) -> Slot:
        return Slot(self.folder / "models" / _checked(name))

    def checkpoint(self, name: str) -> Slot:
        return Slot(self.folder / "checkpoints" / _checked(name))

    def model_names(self) -> list[str]:
        return [slot.folder.name for slot in self.slots("models")]

    def usual_name(self) -> str:
        """The model that a command takes when it is given no name."""
        names = self.model_names()
        return next((each for each in PREFERRED if each in names), GENERAL)

    def slots(self, kind: str) -> list[Slot]:
        """The filled slots among the models, checkpoints, maps or indexes."""
        return [Slot(path.parent) for path in sorted(self.folder.glob(f"{kind}/*/current.json"))]

    def artefacts(self) -> list[Path]:
        """The folders of the current models and checkpoints."""
        return [folder for slot in self.slots("models") + self.slots("checkpoints") if (folder := slot.current())]
