"""The steps that download. What they have fetched stays in use until a run asks to refresh it."""

from typing import Any

from insemb import storage
from insemb.errors import UnreadableError
from insemb.recipes import estimates
from insemb.recipes.estimates import Estimate
from insemb.recipes.step import Stamp, Step
from insemb.sources.law.cellar import Celex, Cellar


class Fetch(Step):
    """It runs again if one of the `files` of its result has been deleted."""

    downloads = True

    def outputs(self, stamp: Stamp) -> Any:
        return [name for name in stamp.result.get("files", []) if not (self.home / name).exists()]


class FetchDump(Fetch):
    """The dump may be deleted after training. With `max_articles` it is only chosen here, and read as it arrives."""

    kind = "download"

    @property
    def _whole(self) -> bool:
        return not self.recipe.train[self.subject].options["max_articles"]

    def inputs(self) -> Any:
        return self._whole

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        from insemb.sources import download, web, wikimedia

        with storage.locked(self.shelf.folder):
            folder = wikimedia.DumpFolder(self.shelf.downloads)
            parts = folder.choose(self.subject, self.recipe.mirrors["wikipedia"])
            new.result = {"parts": {part.path.relative_to(self.home).as_posix(): part.identity for part in parts}}
            try:
                if self._whole:
                    storage.require_space(self.home, {"download": sum(part.size - part.bytes_here for part in parts)})
                    wikimedia.download_all(parts)
            except (web.RefusedError, download.ChecksumError):
                folder.forget()
                raise
            folder.forget()

    def estimate(self) -> Estimate:
        here = sum(path.stat().st_size for path in self.shelf.downloads.glob("*/*"))
        return estimates.download(max(estimates.dump_bytes(self.subject) - here, 0) * self._whole)


def _pinned(celex: Celex) -> str:
    """A name for exactly this text, by which it is found on disk without asking Cellar."""
    return f"{celex}-original" if celex.version == "original" else str(celex)


class FetchActs(Fetch):
    """Its result lists the texts for `retrain`, and for `align` the newest that the pivot has too."""

    kind = "acts"

    def inputs(self) -> dict[str, Any]:
        stages: dict[str, Any] = {"retrain": self.recipe.retrain, "align": self.recipe.align}
        wanted: dict[str, Any]
        wanted = {name: stage[self.subject].celex if self.subject in stage else [] for name, stage in stages.items()}
        return wanted | {"pivot": self.recipe.pivot}

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        cellar, wanted = Cellar(self.home / "downloads" / "acts", self.recipe.mirrors["cellar"]), self.inputs()
        new.result = {"retrain": [], "align": [], "files": []}

        def fetch(celex: Celex, lang: str) -> Celex:
            version, path = cellar.fetch(celex, lang)
            new.result["files"].append(path.relative_to(self.home).as_posix())
            return version

        lacking: dict[Celex, UnreadableError] = {}
        for celex in dict.fromkeys(wanted["retrain"] + wanted["align"]):
            try:
                own = fetch(celex, self.subject)
                if celex in wanted["retrain"]:
                    new.result["retrain"].append(_pinned(own))
                if celex in wanted["align"]:
                    other = fetch(celex, self.recipe.pivot)
                    shared = own if own.is_older(other) else other
                    for lang in self.subject, self.recipe.pivot:
                        fetch(shared, lang)
                    new.result["align"].append(_pinned(shared))
            except UnreadableError as error:
                if error.cause.startswith("unavailable"):  # Going on without it would give a poorer model unnoticed.
                    raise
                lacking[celex] = error
        if not new.result["files"]:
            raise UnreadableError.of_all(list(lacking.values()))
        new.notes = list(map(str, lacking.values()))

    def estimate(self) -> Estimate:
        wanted = self.inputs()
        return estimates.download(len({*wanted["retrain"], *wanted["align"]}) * estimates.ACT_BYTES)
