"""From reports and law to each language's insurance model."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from insemb import storage
from insemb.embedding.catalogue import load, shelf_of
from insemb.embedding.model import Model
from insemb.embedding.settings import Settings
from insemb.errors import InsembError, UnreadableError
from insemb.home import GENERAL, INSURANCE, UNPACKED, Shelf, home_folder
from insemb.parallel import core_count
from insemb.sources.collection import Collection
from insemb.sources.documents import Document
from insemb.sources.files import as_list
from insemb.sources.termlists import read_terms
from insemb.storage import PathLike
from insemb.text.languages import LANGUAGES, language

# Raise this when a change gives other vectors, so that the same documents are trained again.
METHOD_VERSION = 1

Texts = list[tuple[Document, list[str]]]


@dataclass
class Retraining:
    """The models of the languages that were given text, and what was not used.

    `left_out` counts words by language, with None for those in no known one.
    """

    models: list[Model] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    problems: list[UnreadableError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: Counter[str | None] = field(default_factory=Counter)


def _sort(documents: Iterator[Document], lang: str | None, langs: list[str], result: Retraining) -> dict[str, Texts]:
    from insemb.sources.languages import Sorter

    sorter = Sorter(langs, lang, result.problems, result.left_out)
    texts: dict[str, Texts] = defaultdict(list)
    for document in documents:
        for code, paragraphs in (used := sorter.take(document)).items():
            texts[code].append((document, paragraphs))
        result.notes += [f"{document.name}: {note}" for note in document.notes if used]
    return texts


def _check_documents_are_here(slot: storage.Slot, ids: set[str]) -> None:
    """Retraining must not replace a server's model by one of the few documents on a laptop."""
    folder = slot.current()
    if folder and (folder / UNPACKED).exists() and not ids >= set(storage.read_manifest(folder).get("texts", [])):
        raise InsembError(
            f"{slot.folder} came from a pack without its documents, so retraining would forget them. "
            "Unpack one that was made with insemb pack --documents, or delete that folder to start anew."
        )


def _update(
    shelf: Shelf, base: str, texts: Texts, terms: list[str], forget: list[str], settings: Settings, result: Retraining
) -> None:
    from insemb.embedding.insurance import build
    from insemb.embedding.library import Library
    from insemb.text.tokeniser import spell_terms

    started, general, library = time.monotonic(), load(shelf.lang, base, home=shelf.home), Library(shelf.documents)
    held = set(library.ids)
    for pattern in forget:
        library.forget(pattern)
    for document, paragraphs in texts:
        for earlier in library.add(document, paragraphs):
            result.notes.append(f"{document.name} has changed. Its earlier text counts too, until: --forget {earlier}")
    library.terms = sorted({*library.terms, *filter(None, spell_terms(terms, shelf.lang))})
    slot = shelf.model(INSURANCE)
    _check_documents_are_here(slot, held | set(library.ids))
    if not library.documents:
        if not forget:
            raise InsembError(
                f"{language(shelf.lang).name} has no documents yet. Give reports, or an act with --celex."
            )
        slot.clear()
        library.save()
        result.removed.append(f"{shelf.lang}/{INSURANCE}")
        return
    inputs: dict[str, Any] = {
        "base": {"name": base, "id": general.manifest["id"]},
        "texts": library.ids,
        "own_terms": library.terms,
        "seed": settings.seed,
        "method": METHOD_VERSION,
    }
    try:
        model = Model(folder) if (folder := slot.current()) else None
    except storage.DamagedError:
        model = None
    if model and all(model.manifest.get(key) == value for key, value in inputs.items()):
        result.unchanged.append(model.name)
    else:
        model = build(shelf, general, library, settings.threads or core_count(), settings.seed, started, inputs)
    library.save()
    result.models.append(model)


def retrain(
    lang: str | None = None,
    paths: PathLike | Iterable[PathLike] = (),
    *,
    celex: str | Iterable[str] = (),
    terms: PathLike | Iterable[str] = (),
    forget: str | Iterable[str] = (),
    base: str = GENERAL,
    encoding: str = "utf-8",
    threads: int | None = None,
    seed: int = 0,
    home: PathLike | None = None,
) -> Retraining:
    """Make the insurance model from the `base` model and all the documents given so far.

    Without `lang`, each text goes to the model of its own language. `terms` is a file of terms, or a list.
    """
    settings, base, result = Settings(threads=threads, seed=seed), base.lower(), Retraining()
    paths, celex, forget = as_list(paths), as_list(celex), as_list(forget)
    if base == INSURANCE:
        raise InsembError("Retraining starts from a general model. Name another with --base.")
    if lang:
        lang = load(lang, base, home=home).lang
    elif terms or forget:
        raise InsembError("--terms and --forget belong to one language. Give it with --lang.")
    langs = [lang] if lang else [code for code in LANGUAGES if base in shelf_of(code, home).model_names()]
    if not langs:
        raise InsembError(f"There is no {base} model to retrain. Train one with: insemb train-wiki --lang L")
    own = read_terms(terms, lang, encoding) if lang else []

    collection = Collection(home_folder(home) / "downloads", encoding, problems=result.problems)
    collection.add(paths, celex)
    collection.fetch_acts(langs)
    texts = _sort(collection.read(threads), lang, langs, result)
    if (paths or celex) and not texts:
        raise UnreadableError.of_all(result.problems)
    if not paths and not celex:
        texts = {code: [] for code in langs if lang or (shelf_of(code, home).documents / storage.MANIFEST).exists()}
        if not texts:
            raise InsembError("No documents were given. Name reports, or an act with --celex.")
    for code, found in texts.items():
        shelf = shelf_of(code, home)
        try:
            with storage.locked(shelf.folder):
                _update(shelf, base, found, own, forget, settings, result)
        except UnreadableError as error:
            if len(texts) == 1:
                raise
            result.problems.append(error)
    return result
