"""The steps that make a language's models, index and map. Each is one call to the library.

Documents and parallel texts add up in the home folder. So a step notes which of them each recipe brought, and takes
those out again when that recipe drops or changes them. What was given by hand stays.
"""

import glob
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from insemb import storage
from insemb.embedding import retraining
from insemb.embedding.catalogue import load
from insemb.embedding.library import Library
from insemb.errors import InsembError
from insemb.home import GENERAL, INSURANCE, Shelf
from insemb.recipes import estimates
from insemb.recipes.estimates import Estimate, Size
from insemb.recipes.fetching import FetchActs, FetchDump
from insemb.recipes.section import RecipeError
from insemb.recipes.sorting import Sort, documents_in
from insemb.recipes.step import Stamp, Step, contents, digest_of, version_in
from insemb.sources.law.cellar import Celex
from insemb.sources.termlists import read_terms

# Of its text, the share that a recipe needs to replace a model from elsewhere. It leaves room for a poor estimate.
_LEAST_SHARE = 0.1


def _usual_version(shelf: Shelf) -> str | None:
    return version_in(shelf.model(shelf.usual_name()))


def size_of(step: Step) -> Size:
    """Of the model that the step's language has, or will have once it is trained."""
    if step.subject in step.recipe.train and not (train := Train(step.recipe, step.home, step.subject)).is_unchanged():
        return train.size()
    folder = step.shelf.model(step.shelf.usual_name()).current()
    manifest = storage.read_manifest(folder) if folder else {"words": 0, "dim": 0}
    return Size(manifest["words"], manifest["dim"])


class Train(Step):
    kind = "train"

    def files(self) -> list[Path]:
        return self.recipe.train[self.subject].files

    def _dump(self) -> dict[str, Any]:
        """The published size and checksum of each part. They stand for the dump, so that it may be deleted."""
        return {} if self.files() else FetchDump(self.recipe, self.home, self.subject).stamp().result.get("parts", {})

    def inputs(self) -> Any:
        wanted = self.recipe.train[self.subject]
        return [wanted.source, asdict(wanted.settings), wanted.options, self._dump()]

    def outputs(self, stamp: Stamp) -> Any:
        return version_in(self.shelf.model(GENERAL))

    def check(self) -> None:
        """Trying out a small recipe must not cost a model that took hours."""
        slot, stamp = self.shelf.model(GENERAL), self.stamp()
        is_own = stamp.outputs == version_in(slot) and stamp.result.get("recipe") == str(self.recipe.file)
        if is_own or not (version_in(slot) and (folder := slot.current())):
            return
        manifest = storage.read_manifest(folder)
        held = manifest["corpus"]["tokens"] if manifest.get("corpus") else manifest["words"]
        if 0 < self.size().tokens < _LEAST_SHARE * held and not self.is_unchanged():
            raise RecipeError(
                f"{self.recipe.file}, train: this would replace {self.subject}/{GENERAL}, which was trained on far "
                f"more text. Nothing was changed. Use another --home, leave out [train], or delete {slot.folder}"
            )

    def _downloaded(self) -> list[Path]:
        """The parts of the dump, if all are here."""
        paths = [self.home / name for name in self._dump()]
        return paths if all(path.exists() for path in paths) else []

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        from insemb.embedding.importing import import_vectors
        from insemb.embedding.training import train_text, train_wiki

        lang, wanted = self.subject, self.recipe.train[self.subject]
        settings = replace(wanted.settings, threads=threads)
        new.result = {"recipe": str(self.recipe.file)}
        if wanted.source == "vectors":
            import_vectors(lang, wanted.files[0], home=self.home)
        elif wanted.source == "text":
            train_text(lang, wanted.files, settings, home=self.home, **wanted.options)
        else:
            dumps, mirror = wanted.files or self._downloaded() or None, self.recipe.mirrors["wikipedia"]
            train_wiki(lang, dumps, settings, mirror=mirror, home=self.home, **wanted.options)

    def size(self) -> Size:
        from insemb.embedding.training import BYTES_PER_TOKEN, TOKENS_PER_ARTICLE, expected_tokens
        from insemb.sources.corpus import Corpus, LocalFile

        wanted = self.recipe.train[self.subject]
        if wanted.source == "vectors":
            numbers = wanted.files[0].stat().st_size / (4 if ".bin" in wanted.files[0].suffixes else 8)
            return Size(numbers / 300, 300)
        limit = wanted.options.get("max_articles")
        if files := wanted.files or self._downloaded():
            tokens = expected_tokens(Corpus(self.subject, list(map(LocalFile, files)), wanted.source == "dumps", limit))
        else:
            tokens = estimates.dump_bytes(self.subject) / BYTES_PER_TOKEN["bz2 dump"]
            tokens = min(tokens, limit * TOKENS_PER_ARTICLE) if limit else tokens
        return estimates.model_size(tokens, wanted.settings)

    def estimate(self) -> Estimate:
        from insemb.embedding.training import BYTES_PER_TOKEN

        wanted, size = self.recipe.train[self.subject], self.size()
        if wanted.source == "vectors":
            return estimates.importing(size)
        # It fetches for itself a dump that is read as it arrives, or that has been deleted.
        fetches = not (wanted.files or self._downloaded()) and (wanted.options["max_articles"] or self._dump())
        missing = size.tokens * BYTES_PER_TOKEN["bz2 dump"] if fetches else 0
        return estimates.total([estimates.download(missing), estimates.training(size, wanted.settings)])


class Retrain(Step):
    kind = "retrain"

    def files(self) -> list[Path]:
        return self.recipe.retrain[self.subject].terms

    def inputs(self) -> dict[str, Any]:
        return {
            "base": version_in(self.shelf.model(GENERAL)),
            "documents": documents_in(self.subject, self.result_of(Sort)),
            "acts": [name for result in self.result_of(FetchActs) for name in result.get("retrain", [])],
            "options": {"seed": self.recipe.retrain[self.subject].seed, "encoding": self.recipe.encoding},
            "method": retraining.METHOD_VERSION,
        }

    def outputs(self, stamp: Stamp) -> Any:
        return version_in(self.shelf.model(INSURANCE))

    def _held(self) -> set[str]:
        library = Library(self.shelf.documents)
        return {*library.terms, *(each.get(key, "") for each in library.documents for key in ("name", "celex"))}

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        from insemb.text.tokeniser import spell_terms

        lang, wanted, held = self.subject, self.inputs(), self._held()
        terms = [term for path in self.files() for term in read_terms(path, lang, self.recipe.encoding)]
        given = {name: f"{digest} {self.recipe.encoding}" for name, digest in wanted["documents"].items()}
        given |= {Celex.parse(name).act: name for name in wanted["acts"]}
        given |= dict.fromkeys(filter(None, spell_terms(terms, lang)), "")
        brought = earlier.result.get(str(self.recipe.file), {})
        dropped = {name for name, mark in brought.items() if name in held and given.get(name) != mark}
        fresh = {name for name, mark in given.items() if name not in held or brought.get(name) != mark}
        paths = [name for name in wanted["documents"] if name in fresh]
        acts = [name for name in wanted["acts"] if Celex.parse(name).act in fresh]
        if not (paths or acts or Library(self.shelf.documents).documents):
            new.notes.append("No document has text in this language, so the general model serves.")
            return
        forget = [glob.escape(name) for name in sorted(dropped)]
        result = retraining.retrain(
            lang, paths, celex=acts, terms=terms, forget=forget, threads=threads, home=self.home, **wanted["options"]
        )
        own = {name: mark for name, mark in given.items() if name in brought or name not in held}
        new.result = earlier.result | {str(self.recipe.file): own}
        new.notes = [*result.notes, *map(str, result.problems)]
        new.notes += [f"Took out {name}: the recipe no longer has it." for name in sorted(dropped - given.keys())]

    def estimate(self) -> Estimate:
        shares = {"": 1 / len(self.recipe.retrain), self.subject: 1}
        tokens = sum(each.tokens() * shares[each.subject] for each in self.needs if isinstance(each, Sort))
        acts = len(self.recipe.retrain[self.subject].celex) * estimates.ACT_TOKENS
        return estimates.retraining(size_of(self), tokens + acts)


class Index(Step):
    kind = "index"

    def inputs(self) -> Any:
        return _usual_version(self.shelf)

    def outputs(self, stamp: Stamp) -> Any:
        return version_in(self.shelf.index(self.shelf.usual_name()))

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        import faiss

        from insemb.crosslingual.index import index_of

        faiss.omp_set_num_threads(threads)
        index_of(load(self.subject, home=self.home))
        if self.outputs(new) is None:
            raise InsembError(f"The index could not be saved in {self.shelf.folder}. Check the disk's free space.")

    def estimate(self) -> Estimate:
        return estimates.indexing(size_of(self))


class Align(Step):
    """If only a model has changed, the stored word links serve, and only the map is fitted again."""

    kind, one_core = "align", True

    @property
    def _pivot(self) -> Shelf:
        return Shelf(self.home, self.recipe.pivot)

    def files(self) -> list[Path]:
        wanted = self.recipe.align[self.subject]
        return [path for _, path in wanted.parallel] + wanted.dictionaries

    def _acts(self) -> list[str]:
        return [name for result in self.result_of(FetchActs) for name in result.get("align", [])]

    def _texts(self) -> Any:
        names = [(lang, path.name) for lang, path in self.recipe.align[self.subject].parallel]
        return [names, self._acts(), self.recipe.pivot, self.recipe.encoding]

    def inputs(self) -> Any:
        return [self._texts(), _usual_version(self.shelf), _usual_version(self._pivot)]

    def outputs(self, stamp: Stamp) -> list[str | None]:
        fitted = self.shelf.map(self.shelf.usual_name(), self._pivot.usual_name())
        return [version_in(self.shelf.bitext), version_in(fitted)]

    def _held(self) -> set[str]:
        folder = self.shelf.bitext.current()
        manifest: dict[str, Any] = storage.read_manifest(folder) if folder else {"texts": [], "dictionary": 0}
        return {text["name"] for text in manifest["texts"]} | ({"dictionary"} if manifest["dictionary"] else set())

    def _link(self, brought: set[str], threads: int) -> None:
        from insemb.crosslingual.aligning import align

        lang, wanted = self.subject, self.recipe.align[self.subject]
        if not (wanted.parallel or wanted.dictionaries or self._acts()):
            raise InsembError(f"Cellar has none of the acts in both {lang} and {self.recipe.pivot}. Add another text.")
        align(
            wanted.parallel,
            celex=self._acts(),
            dictionaries=[(lang, path) for path in wanted.dictionaries],
            langs=[lang],
            pivot=self.recipe.pivot,
            forget=[glob.escape(name) for name in sorted(brought & self._held())],
            encoding=self.recipe.encoding,
            threads=threads,
            home=self.home,
        )

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        from insemb.crosslingual.space import space_of

        texts = digest_of([self._texts(), contents(new.files)])
        new.result = earlier.result | {"texts": texts}
        if earlier.result.get("texts") != texts or earlier.outputs[0] != self.outputs(new)[0]:
            brought = set(earlier.result.get(str(self.recipe.file), []))
            by_hand = self._held() - brought
            try:
                self._link(brought, threads)
            except storage.DamagedError:  # It looks at every language's text, and one was replaced just then.
                self._link(brought, threads)
            new.result[str(self.recipe.file)] = sorted(self._held() - by_hand)
        space_of(load(self.subject, home=self.home), announce=False)
        if None in self.outputs(new):
            raise InsembError(f"The map could not be saved in {self.shelf.folder}. Check the disk's free space.")

    def estimate(self) -> Estimate:
        wanted = self.recipe.align[self.subject]
        tokens = estimates.document_tokens(path for lang, path in wanted.parallel if lang == self.subject)
        return estimates.aligning(tokens + len(wanted.celex) * estimates.ACT_TOKENS)
