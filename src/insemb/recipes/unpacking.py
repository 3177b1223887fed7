"""`unpack`: verify a pack beside the home folder's contents, and only then switch to it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from insemb import storage
from insemb.crosslingual.space import pivots
from insemb.errors import InsembError
from insemb.home import UNPACKED, Shelf, home_folder
from insemb.recipes.packs import Pack, having, lock_of, model_name
from insemb.recipes.verifying import Archive, opened, verifying
from insemb.storage import PathLike, Slot

SPARE_BYTES = 100e6  # Of the disk stay free.
_BLOCK_BYTES = 4096


@contextmanager
def _staging(home: Path) -> Iterator[Path]:
    """A folder on the home's own disk, from which a rename moves things in. Those of killed runs go first."""
    for stale in home.glob(".unpacking-*"):
        with suppress(InsembError):
            if not stale.is_symlink():
                with storage.locked(stale):
                    storage.prune(stale)
                shutil.rmtree(stale, ignore_errors=True)
    folder = home / f".unpacking-{storage.new_id()}"
    try:
        with storage.locked(folder):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _check_links(archive: Archive, home: Path) -> None:
    beside = [f"{slot}/current.json" for slot in archive.versions] + [
        f"{name}/{UNPACKED}.json" for name in archive.lists
    ]
    for name in [*archive.files, *beside]:
        if not (home / name).resolve().is_relative_to(home.resolve()):
            raise InsembError(
                f"{home / name} lies behind a link that leaves the home folder, and unpack writes only inside it. "
                "Remove the link, or use another --home."
            )


def _is_here(archive: Archive, home: Path, slot: str) -> bool:
    """Whether the home has this very version of a slot, undamaged."""
    names = [name for name in archive.files if name.startswith(f"{slot}/{archive.versions[slot]}/")]
    return all(
        (home / name).is_file() and storage.file_digest(home / name) == archive.files[name]["sha256"] for name in names
    )


def _current(slot: Slot) -> Path | None:
    with suppress(storage.DamagedError):
        return slot.current()
    return None


def _check_home(archive: Archive, staged: Path, home: Path, same: set[str], replace: bool) -> None:
    theirs = {
        slot[:2]: storage.read_manifest(staged / slot / version)["pivot"]
        for slot, version in archive.versions.items()
        if slot[2:] == "/bitext"
    }
    ours = {lang: pivot for lang, pivot in pivots(home).items() if lang not in theirs} if theirs else {}
    if len({*theirs.values(), *ours.values()}) > 1:
        raise InsembError(
            f"{archive.path} is aligned with {min(theirs.values())}, and {', '.join(ours)} here with another pivot. "
            'Nothing was changed. Use another --home, or first run: insemb align --forget "*"'
        )
    own = [
        model_name(slot) or f"the parallel text of {slot[:2]}"
        for slot, version in archive.versions.items()
        if (model_name(slot) or slot[2:] == "/bitext")
        and (folder := _current(Slot(home / slot)))
        and not (folder / UNPACKED).exists()
        and not (folder.name == version and slot in same)
    ]
    if own and not replace:
        raise InsembError(
            f"{archive.path} would replace what was built in {home}: {', '.join(own)}. Nothing was changed. "
            "Add --replace, or use another --home."
        )


def _merged(theirs: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A pack's list, and after it the entries that were made here. Those of the pack before go."""
    paths = folder / storage.MANIFEST, folder / f"{UNPACKED}.json"
    lists: list[dict[str, Any]] = [storage.read_json(path) if path.exists() else {} for path in paths]
    ours, before = lists
    merged = dict(theirs)
    for key in {"entries", "documents", "terms"} & theirs.keys():
        packed = set(map(repr, [*theirs[key], *before.get(key, [])]))
        merged[key] = theirs[key] + [entry for entry in ours.get(key, []) if repr(entry) not in packed]
    return merged


class _Changes:
    """Moves and writes in the home folder, each of which `undo` takes back if a later one fails."""

    def __init__(self, undo: ExitStack, aside: Path) -> None:
        self._undo, self._aside = undo, aside

    def _make_room(self, target: Path) -> None:
        for parent in reversed(target.parents):
            if not parent.exists():
                parent.mkdir()
                self._undo.callback(shutil.rmtree, parent, ignore_errors=True)

    def move(self, source: Path, target: Path) -> None:
        self._make_room(target)
        if target.exists():
            self.move(target, self._aside / storage.new_id())
        source.rename(target)
        self._undo.callback(target.rename, source)

    def write(self, target: Path, value: Any) -> None:
        """The earlier file is copied first, so that putting it back needs no space."""
        self._make_room(target)
        if target.exists():
            storage.write_bytes(kept := self._aside / storage.new_id(), target.read_bytes())
            self._undo.callback(kept.replace, target)
        else:
            self._undo.callback(target.unlink, missing_ok=True)
        storage.write_json(target, value)


def _install(archive: Archive, staged: Path, home: Path, same: set[str]) -> None:
    """New versions move in beside the old ones. Only then do the pointers change, which takes a moment."""
    with storage.writing_to(home), ExitStack() as undo:
        changes = _Changes(undo, staged.with_name("aside"))
        for slot, version in archive.versions.items():
            if slot not in same:
                (staged / slot / version / UNPACKED).touch()
                changes.move(staged / slot / version, home / slot / version)
        for name in having("text", archive.files):
            if not (home / name).exists():
                changes.move(staged / name, home / name)
        for slot, version in archive.versions.items():
            changes.write(Slot(home / slot).pointer, version)
        for name in having("report", archive.files):
            changes.move(staged / name, home / name)
        for name in archive.lists:
            theirs = storage.read_manifest(staged / name)
            changes.write(home / name / storage.MANIFEST, _merged(theirs, home / name))
            changes.write(home / name / f"{UNPACKED}.json", theirs)
        undo.pop_all()
    for slot, version in archive.versions.items():
        storage.prune(home / slot, keep=[version])


def _shadowed(models: list[str], home: Path) -> list[str]:
    usual = {f"{name[:2]}/{Shelf(home, name[:2]).usual_name()}" for name in models if name[2] == "/"}
    return [f"{name} is not in the pack, and queries still take it first." for name in sorted(usual - set(models))]


def unpack(path: PathLike, *, replace: bool = False, home: PathLike | None = None) -> Pack:
    """Verify a pack, and make its models, word links, maps and indexes the current ones. If it fails, none is.

    It takes the place of what earlier packs brought; of what was built here, only with `replace`. All else stays,
    and corrections made here still win.
    """
    folder, path = home_folder(home), Path(path)
    with opened(path) as archive:
        _check_links(archive, folder)
        with _staging(folder) as staging, ExitStack() as locks:
            needs = {"its files": archive.size + 2 * _BLOCK_BYTES * len(archive.files), "to spare": SPARE_BYTES}
            storage.require_space(folder, needs)
            with verifying(path):
                archive.extract(staged := staging / "files")
            for name in sorted(set(map(lock_of, archive.files))):
                locks.enter_context(storage.locked(folder / name))
            same = {slot for slot in archive.versions if _is_here(archive, folder, slot)}
            _check_home(archive, staged, folder, same, replace)
            _install(archive, staged, folder, same)
    result = Pack.of(path, archive.listing, list(archive.files))
    result.notes = _shadowed(result.models, folder)
    return result
