"""What an insurance model was built from, and the terms that it found."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from insemb import storage
from insemb.embedding.catalogue import shelf_of
from insemb.errors import InsembError
from insemb.home import INSURANCE
from insemb.sources.tables import write_table
from insemb.storage import PathLike
from insemb.text.term import Term


def _folder(lang: str, home: PathLike | None) -> Path:
    shelf = shelf_of(lang, home)
    folder = shelf.model(INSURANCE).current()
    if folder is None or "documents" not in storage.read_manifest(folder):
        raise InsembError(f"{shelf.lang} has not been retrained. Run: insemb retrain --lang {shelf.lang} REPORTS")
    return folder


def terms(lang: str, n: int | None = None, *, home: PathLike | None = None) -> list[Term]:
    """The domain's `n` most typical terms, or all of them."""
    return [Term(*row) for row in storage.read_json(_folder(lang, home) / "terms.json")[:n]]


def write_terms(found: Iterable[Term], path: PathLike) -> None:
    """Write terms as CSV, or as a workbook if the name ends in .xlsx."""
    write_table(Path(path), [Term._fields, *found])


def documents(lang: str, *, home: PathLike | None = None) -> list[dict[str, Any]]:
    """The `id`, `name` and `words` of each document given so far, and for an act its `celex` and `version`."""
    model, library = _folder(lang, home), shelf_of(lang, home).documents  # A pack may have brought the model alone.
    return list(storage.read_manifest(library if (library / storage.MANIFEST).exists() else model)["documents"])
