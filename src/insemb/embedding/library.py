"""The documents and terms that a language's insurance model is retrained on: all that were given so far."""

import hashlib
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import Any

from insemb import storage
from insemb.errors import InsembError
from insemb.sources.documents import Document, word_count
from insemb.sources.files import reading


class Library:
    """Changes stay in memory until `save`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        manifest = storage.read_manifest(folder) if (folder / storage.MANIFEST).exists() else {}
        self.documents: list[dict[str, Any]] = manifest.get("documents", [])
        self.terms: list[str] = manifest.get("terms", [])
        self._new: dict[str, bytes] = {}

    def add(self, document: Document, paragraphs: list[str]) -> list[str]:
        """Keep these paragraphs of a document. Returns the ids of other texts that came under its name.

        Those stay, since they may be last year's report. Only a version of an act replaces the one that was here.
        """
        text = "\n".join([*paragraphs, ""]).encode(errors="replace")
        entry = {"id": hashlib.sha256(text).hexdigest()[:16], "name": document.name, "words": word_count(paragraphs)}
        if document.act and document.act.celex:
            entry |= {"celex": document.act.celex, "version": document.act.version}
            self.documents = [each for each in self.documents if each.get("celex") != document.act.celex]
        if entry in self.documents:
            return []
        earlier = [each["id"] for each in self.documents if each["name"] == document.name]
        self.documents = sorted([*self.documents, entry], key=lambda each: (each["name"], each["id"]))
        self._new[str(entry["id"])] = text
        return earlier

    @property
    def ids(self) -> list[str]:
        """Those of the distinct texts."""
        return sorted({each["id"] for each in self.documents})

    def forget(self, pattern: str) -> None:
        """Leave out the documents and terms that this name or wildcard stands for."""

        def matches(name: str) -> bool:
            return any(
                each == pattern or fnmatch(each.lower(), pattern.lower()) for each in (name, PurePath(name).name)
            )

        before = len(self.documents) + len(self.terms)
        self.documents = [
            each for each in self.documents if not (any(matches(each.get(key, "")) for key in ("name", "celex", "id")))
        ]
        self.terms = [term for term in self.terms if not (matches(term) or matches(term.replace("_", " ")))]
        if before == len(self.documents) + len(self.terms):
            raise InsembError(f"No document or term is called {pattern!r}. `insemb documents` lists the documents.")

    def texts(self) -> list[bytes]:
        """Each distinct text, a paragraph a line."""
        with reading(self._folder):
            return [self._new.get(each) or self._path(each).read_bytes() for each in self.ids]

    def _path(self, identifier: str) -> Path:
        return self._folder / f"{PurePath(identifier).name}.txt"

    def save(self) -> None:
        for identifier, text in self._new.items():
            if not self._path(identifier).exists():
                storage.write_bytes(self._path(identifier), text)
        storage.write_manifest(self._folder, "documents", documents=self.documents, terms=self.terms)
        for path in set(self._folder.glob("*.txt")) - {self._path(each["id"]) for each in self.documents}:
            path.unlink()
