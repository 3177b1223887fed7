"""Saving, listing and opening the models in the home folder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insemb import progress, storage
from insemb.embedding.model import Model
from insemb.errors import InsembError
from insemb.home import Shelf, home_folder
from insemb.storage import PathLike
from insemb.text.languages import LANGUAGES, language


def shelf_of(lang: str, home: PathLike | None) -> Shelf:
    return Shelf(home_folder(home), language(lang).code)


def load(lang: str, name: str | None = None, *, home: PathLike | None = None) -> Model:
    """Open a model. Without a `name`: `insurance` if there is one, else `general`, else `demo`."""
    shelf = shelf_of(lang, home)
    slot = shelf.model(name or shelf.usual_name())
    folder = slot.current()
    if folder is None:
        remedy = f"Train one with: insemb train-wiki --lang {shelf.lang}"
        if names := shelf.model_names():
            remedy = f"Choose one with --model: {', '.join(names)}."
        raise InsembError(f"There is no model {shelf.lang}/{slot.folder.name} in {shelf.home}. {remedy}")
    try:
        model = Model(folder)
    except storage.DamagedError:
        if slot.current() == folder:
            raise
        return load(lang, name, home=home)  # Another run has just replaced it.
    if (base := model.manifest.get("base")) and (now := shelf.model(base["name"]).current()) and now.name != base["id"]:
        progress.say(
            f"{model.name} was built from an earlier {shelf.lang}/{base['name']}. "
            f"Bring it up to date with: insemb retrain --lang {shelf.lang}"
        )
    return model


def models(*, home: PathLike | None = None) -> list[dict[str, Any]]:
    """The manifest of each finished model, with its `name` and `folder`."""
    found = []
    for lang in LANGUAGES:
        shelf = shelf_of(lang, home)
        for name in shelf.model_names():
            try:
                if folder := shelf.model(name).current():
                    found.append({"name": f"{lang}/{name}", "folder": str(folder), **storage.read_manifest(folder)})
            except InsembError as error:
                progress.say(str(error))
    return found


def save_model(
    shelf: Shelf,
    name: str,
    words: list[str],
    arrays: Mapping[str, NDArray[Any]],
    vectors: Iterable[NDArray[np.float32]],
    tables: Mapping[str, Any] = {},
    **facts: Any,
) -> Model:
    """Make a model the current one of its name. It reads `arrays`, then the blocks of `vectors`, then `words`."""
    norms = []

    def measured() -> Iterator[NDArray[np.float32]]:
        for block in vectors:
            norms.append(np.sqrt(np.einsum("ij,ij->i", block, block)))
            if not np.isfinite(norms[-1]).all():
                raise InsembError("Some vectors are not finite, so the model was not saved. Check the input.")
            yield block

    with shelf.model(name).publish() as folder:
        for key, array in arrays.items():
            storage.write_array(folder / f"{key}.npy", array)
        shape = storage.write_pieces(folder / "vectors.npy", measured(), np.float32)
        storage.write_array(folder / "norms.npy", np.maximum(np.concatenate(norms), np.float32(1e-20)))
        storage.write_json(folder / "words.json", words, indent=None)
        for key, table in tables.items():
            storage.write_json(folder / f"{key}.json", table, indent=None)
        storage.write_manifest(
            folder,
            "vectors",
            lang=shelf.lang,
            words=shape[0],
            dim=shape[1],
            arrays=list(arrays),
            **storage.made_now(),
            **facts,
        )
    return Model(folder)


def drop_unused_stores(shelf: Shelf, keep: str | None = None) -> None:
    """Remove the token stores that no model or checkpoint was built from."""
    with suppress(InsembError):  # An unreadable manifest may refer to any of them.
        used = [storage.read_manifest(folder).get("corpus", {}).get("id") for folder in shelf.artefacts()]
        storage.prune(shelf.stores, [keep, *used])
