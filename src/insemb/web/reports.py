"""The explorer's answers about the severity of a report, as plain data."""

from collections.abc import Iterable
from pathlib import Path

from insemb.errors import InsembError
from insemb.storage import PathLike
from insemb.web.words import Json


class Reports:
    def __init__(self, folders: Iterable[PathLike], home: Path) -> None:
        pass

    def models(self) -> list[Json]:
        return []

    def explain(self, text: str, name: str | None) -> Json:
        raise InsembError("No severity model is open. Start the explorer with: insemb serve --severity DIR")
