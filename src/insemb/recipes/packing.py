"""`pack`: the finished models, word links, maps and indexes of a home folder as one file."""

import json
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from insemb import __version__, progress, storage
from insemb.crosslingual.corrections import Corrections
from insemb.crosslingual.index import index_of
from insemb.crosslingual.space import pivots, space_of
from insemb.embedding.catalogue import load
from insemb.errors import InsembError
from insemb.home import REPORT, UNPACKED, Shelf, home_folder, severity_folder, severity_slot
from insemb.recipes.packs import FORMAT_VERSION, LISTING, MEMBER, Pack, copy
from insemb.recipes.step import version_in
from insemb.sources.files import as_list, reading
from insemb.storage import PathLike
from insemb.text.languages import LANGUAGES, language

_OURS = (".npy", ".json", ".safetensors")


def _shelves(home: Path, langs: list[str]) -> list[Shelf]:
    """An aligned language brings its pivot."""
    chosen = {language(code).code for code in langs} or {code for code in LANGUAGES if Shelf(home, code).model_names()}
    chosen |= {pivot for lang, pivot in pivots(home).items() if lang in chosen}
    return [Shelf(home, lang) for lang in sorted(chosen)]


def _versions(shelf: Shelf, model_ids: set[str | None]) -> list[Path]:
    """The folders to pack. The usual model's map and index are first brought up to date; stale ones stay behind."""
    model = load(shelf.lang, home=shelf.home)
    space = space_of(model)
    index_of(model)
    slots = [shelf.bitext, *map(shelf.model, shelf.model_names())]
    fresh = model_ids | {version_in(shelf.bitext)}
    for slot in shelf.slots("maps") + shelf.slots("indexes"):
        if version_in(slot) and (folder := slot.current()):
            manifest = storage.read_manifest(folder)
            sources = manifest.get("inputs", manifest)
            if all(sources[key] in fresh for key in ("model", "pivot", "links") if key in sources):
                slots.append(slot)
    needed = [shelf.index(model.short_name)]
    needed += [shelf.map(model.short_name, space.pivot.short_name)] if space.rotation is not None else []
    if not {slot.folder for slot in needed} <= {slot.folder for slot in slots}:
        raise InsembError(f"The map or index of {model.name} could not be saved. Check the space in {shelf.folder}.")
    for name in shelf.model_names():
        load(shelf.lang, name, home=shelf.home)  # A damaged model would be refused by every laptop.
    return [folder for slot in slots if (folder := slot.current())]


def _members(home: Path, shelves: list[Shelf], fitted: list[Path], documents: bool) -> dict[str, Path]:
    model_ids = {version_in(slot) for shelf in shelves for slot in shelf.slots("models")}
    folders = [folder for shelf in shelves for folder in _versions(shelf, model_ids)]
    folders += [Corrections(home).folder, *(shelf.documents for shelf in shelves if documents)]
    folders += filter(None, (severity_slot(folder).current() for folder in fitted))
    paths = [path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file()]
    paths += [path for folder in fitted for path in folder.glob(REPORT)]
    files = {path.relative_to(home).as_posix(): path for path in paths}
    members = {name: path for name, path in files.items() if MEMBER.fullmatch(name)}
    for name, path in files.items():
        if name not in members and path.name[0] != "." and path.suffix in _OURS and path.stem != UNPACKED:
            raise InsembError(f"A pack cannot hold the name {path}. Use small letters, digits, - and _ for a model.")
    return members


def pack(
    path: PathLike, langs: str | Iterable[str] = (), *, documents: bool = False, home: PathLike | None = None
) -> Pack:
    """Write all that queries need of `langs`, or of every language, to one file for `unpack`.

    That includes the parallel texts and the corrections, and without `langs` the home folder's severity models.
    With `documents`, the full text of the documents goes
    along, so that whoever unpacks it can add to them and retrain.
    """
    folder, path = home_folder(home), Path(path)
    shelves = _shelves(folder, langs := as_list(langs))
    fitted = [each for each in sorted(severity_folder(folder).glob("*")) if not langs and severity_slot(each).current()]
    if not shelves and not fitted:
        raise InsembError(f"There are no models in {folder}. Build some, or name another folder with --home.")
    for shelf in shelves:
        load(shelf.lang, home=folder)
    with ExitStack() as stack:
        for place in [shelf.folder for shelf in shelves] + [severity_slot(each).folder for each in fitted]:
            stack.enter_context(storage.locked(place))
        members, files = _members(folder, shelves, fitted, documents), {}
        total = sum(source.stat().st_size for source in members.values())
        file = stack.enter_context(storage.atomic_file(path))
        storage.require_space(path.resolve().parent, {"pack": total})
        with zipfile.ZipFile(file, "w") as archive, progress.bar("Packing", total, "B") as bar:
            for name, source in members.items():
                with reading(source):
                    content = source.open("rb")
                with content, archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    files[name] = {"sha256": copy(content, member, bar.update), "bytes": content.tell()}
            facts = {"format": FORMAT_VERSION, "kind": "pack", "insemb": __version__, "files": files}
            archive.writestr(zipfile.ZipInfo(LISTING), listing := json.dumps(facts, indent=1).encode())
    return Pack.of(path, listing, list(members))
