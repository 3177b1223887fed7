"""Reading a pack into a folder of its own, and refusing any that `pack` could not have written."""

import json
import os
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from insemb import progress, storage
from insemb.crosslingual.bitext import Bitext
from insemb.crosslingual.corrections import Corrections
from insemb.embedding.library import Library
from insemb.embedding.model import Model
from insemb.errors import InsembError
from insemb.recipes.packs import FORMAT_VERSION, LISTING, MAX_FILES, MAX_LISTING_BYTES, MEMBER, copy, having, lock_of
from insemb.sources.files import list_files, reading
from insemb.text.languages import LANGUAGES

_FLAT_INDEX = b"IxFI"  # FAISS has other kinds of index, which name files to open.
_FAULTS = (zipfile.BadZipFile, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class Archive:
    """An open pack whose list of files has been checked. Nothing in it is compressed, so it cannot outgrow itself."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path, self._archive = path, archive
        entries = archive.infolist()
        if LISTING not in archive.namelist():
            raise InsembError(f"{path} is a zip file, but not a pack. Make one with: insemb pack FILE")
        self._require(len(entries) <= MAX_FILES, f"it has over {MAX_FILES:,} files")
        for entry in entries:
            self._require(stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG), "a link or a folder", entry)
            stored = entry.compress_type == zipfile.ZIP_STORED and entry.compress_size == entry.file_size
            self._require(stored, "compressed", entry)
        self.size = sum(entry.file_size for entry in entries)
        self._require(self.size <= path.stat().st_size, "it claims to hold more than its own size")
        self._require(archive.getinfo(LISTING).file_size <= MAX_LISTING_BYTES, "its list of files is too long")
        self.listing = archive.read(LISTING)
        facts = json.loads(self.listing)
        if facts["format"] > FORMAT_VERSION:
            raise InsembError(f"{path} was written by a newer insemb. Upgrade insemb to open it.")
        self.files: dict[str, dict[str, Any]] = facts["files"]
        # Each slot's version, and the folders that are lists.
        self.versions: dict[str, str] = {}
        self.lists: set[str] = set()
        for entry in entries:
            if entry.orig_filename != LISTING:
                self._admit(entry)
        self._require(sorted(archive.namelist()) == sorted([*self.files, LISTING]), "a file is missing or there twice")
        self._require(self.versions, "it holds no model")
        self._require({*map(lock_of, having("report", self.files))} <= self.versions.keys(), "a report has no model")

    def _require(self, condition: object, fault: str, entry: zipfile.ZipInfo | None = None) -> None:
        if not condition:
            raise ValueError(f"{entry.orig_filename!r:.100} is {fault}" if entry else fault)

    def _admit(self, entry: zipfile.ZipInfo) -> None:
        found = MEMBER.fullmatch(entry.orig_filename)
        self._require(found, "no place for a model's file", entry)
        assert found
        self._require(self.files.get(entry.filename, {}).get("bytes") == entry.file_size, "not as listed", entry)
        if found["slot"]:
            version = self.versions.setdefault(found["slot"], found["id"])
            self._require(version == found["id"], "of a second version", entry)
        elif found["list"]:
            self.lists.add(found["list"])

    def extract(self, folder: Path) -> None:
        """Write and verify every file, and open what they make up."""
        with progress.bar("Unpacking", self.size, "B") as bar:
            for name, listed in self.files.items():
                with storage.writing_to(folder.parent):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with self._archive.open(name) as member, (folder / name).open("xb") as file:
                        self._require(
                            copy(member, file, bar.update) == listed["sha256"], f"{name} has another checksum"
                        )
                        file.flush()
                        os.fsync(file.fileno())
        try:
            for slot, version in self.versions.items():
                self._require(self._is_sound(folder / slot / version, *slot.split("/")[:2]), f"{slot} is not sound")
            Corrections(folder)
            for name in self.lists:
                storage.read_manifest(folder / name)
                self._require(all(len(text) for text in Library(folder / name).texts()), f"{name} is not sound")
        except InsembError as error:
            raise ValueError(str(error).replace(f"{folder}{os.sep}", "").partition(". ")[0]) from error

    def _is_sound(self, folder: Path, lang: str, kind: str) -> bool:
        """A manifest's names become paths later, so they too must stay inside the home folder."""
        manifest = storage.read_manifest(folder)
        if lang == "severity":  # Its files have checksums of their own, and reading them runs no code.
            return bool(manifest["id"] == folder.name and manifest["kind"] == "severity")
        if manifest["id"] != folder.name or manifest.get("lang", lang) != lang:
            return False
        if kind == "models":
            return all(map(str.isalpha, manifest["arrays"])) and Model(folder).dim == manifest["dim"]
        if kind == "bitext":
            has_models = all(
                any(slot.startswith(f"{code}/models/") for slot in self.versions) for code in (lang, manifest["pivot"])
            )
            return has_models and Bitext(folder).pivot in set(LANGUAGES) - {lang}
        if kind == "maps":
            return "inputs" in manifest and storage.map_array(folder / "rotation.npy").ndim == 2
        return "model" in manifest and storage.map_array(folder / "index.npy")[:4].tobytes() == _FLAT_INDEX


def _refusal(path: Path, cause: object) -> InsembError:
    return InsembError(
        f"{path} is not a whole pack ({str(cause) or 'it is cut short'}). Nothing was changed. "
        "Copy it again, or make it anew with: insemb pack FILE"
    )


@contextmanager
def verifying(path: Path) -> Iterator[None]:
    """Report whatever is wrong inside a pack as a refusal."""
    try:
        yield
    except _FAULTS as error:
        raise _refusal(path, error) from error


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    if list_files(path) != [path]:
        raise InsembError(f"{path} is a folder. Name the file that insemb pack wrote.")
    with reading(path):
        file = path.open("rb")
    with file:
        try:
            with verifying(path):
                archive = Archive(path, zipfile.ZipFile(file))
        except OSError as error:  # It points outside itself.
            raise _refusal(path, error.strerror) from error
        yield archive
