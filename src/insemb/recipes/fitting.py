"""The steps that fetch tables of losses and fit severity models."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from insemb.crosslingual.space import pivots
from insemb.errors import InsembError, require_extra
from insemb.home import REPORT, Shelf, severity_folder, severity_slot
from insemb.recipes import estimates
from insemb.recipes.estimates import Estimate
from insemb.recipes.fetching import Fetch
from insemb.recipes.section import RecipeError
from insemb.recipes.severities import COLUMN_KEYS, Fitting
from insemb.recipes.step import Stamp, Step, digest_of, version_in
from insemb.text.languages import LANGUAGES

if TYPE_CHECKING:
    from insemb.sources.tabular import Table


class FetchStorms(Fetch):
    kind, lang = "noaa", None

    def inputs(self) -> list[int]:
        return self.recipe.severity[self.subject].years

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        from insemb.sources.noaa import download_years

        paths = download_years(self.inputs(), mirror=self.recipe.mirrors["noaa"], home=self.home)
        new.result = {"files": [path.relative_to(self.home).as_posix() for path in paths]}

    def estimate(self) -> Estimate:
        return estimates.download(len(self.inputs()) * estimates.NOAA_YEAR_BYTES)


class Fit(Step):
    """A model on stored vectors also copies those of the aligned languages, so it depends on them all."""

    kind, lang = "severity", None

    @property
    def _wanted(self) -> Fitting:
        return self.recipe.severity[self.subject]

    @property
    def _out(self) -> Path:
        return self._wanted.out or severity_folder(self.home) / self.subject

    def _storms(self) -> list[str]:
        return [name for result in self.result_of(FetchStorms) for name in result.get("files", [])]

    def files(self) -> list[Path]:
        return self._wanted.data + self._wanted.others

    def _vectors(self) -> Any:
        if not self._wanted.vectors:
            return None
        (lang, name), aligned = self._wanted.vectors, pivots(self.home)
        own = [Shelf(self.home, code) for code in ([lang] if lang else LANGUAGES)]
        shelves = [Shelf(self.home, code) for code in sorted({*aligned, *aligned.values()} - {lang})]
        slots = [shelf.model(name or shelf.usual_name()) for shelf in own]
        slots += [shelf.model(shelf.usual_name()) for shelf in shelves] + [shelf.bitext for shelf in own + shelves]
        return list(map(version_in, slots))

    def inputs(self) -> Any:
        wanted = self._wanted
        return [wanted.options, asdict(wanted.settings), wanted.reading, self._storms(), self._vectors()]

    def outputs(self, stamp: Stamp) -> Any:
        """Only the table knows its images, so those of the last fit are watched here, by size and time."""
        found = (path.stat() for path in map(Path, stamp.result.get("images", [])) if path.exists())
        return [version_in(severity_slot(self._out)), digest_of([(each.st_size, each.st_mtime_ns) for each in found])]

    def _table(self, storms: list[str]) -> "Table":
        from insemb.sources.tabular import read_table

        return read_table([*self._wanted.data, *(self.home / name for name in storms)], **self._wanted.reading)

    def _torch_keys(self) -> list[str]:
        """The keys that ask for a network or an encoder."""
        wanted = self._wanted
        name = wanted.options.get("embeddings", "none")
        stored = (model for lang in LANGUAGES for model in Shelf(self.home, lang).model_names())
        asks = {
            "learners": "network" in wanted.settings.learners,
            "embeddings": not (wanted.vectors or Path(name).is_file() or name.lower() in ("none", *stored)),
            "image": "image" in wanted.options,
        }
        return [key for key in asks if asks[key]]

    def check(self) -> None:
        """A missing package or a misspelled column of a local table should not come to light after hours of work."""
        if self.is_unchanged():
            return
        key = next(iter(self._torch_keys()), "")
        try:
            if key:
                require_extra("torch", "this", "torch", "transformers")
            if self._wanted.years:
                return
            key = "data"
            table = self._table([])
            for key in COLUMN_KEYS:
                named = self._wanted.options.get(key, [])
                for column in [named] if isinstance(named, str) else named:
                    table.find(column)
        except InsembError as error:
            raise RecipeError(f"{self.recipe.file}, severity.{self.subject}.{key}: {error}") from None

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        from insemb.severity import wording
        from insemb.severity.training import train

        table, options = self._table(self._storms()), self._wanted.options
        images = table.paths(options["image"]) if "image" in options else []
        new.result = {"images": sorted({str(path) for path in images if path})}
        settings = replace(self._wanted.settings, threads=threads)
        model = train(table, self._out, settings=settings, home=self.home, **options)
        header, (measure, *figures), *_ = wording.score_rows(model.validation)
        scores = ", ".join(f"{name} {figure}" for name, figure in zip(header[1:], figures, strict=True))
        new.notes = [f"{measure} on held-out rows: {scores}.", f"Read {self._out / REPORT}"]

    def estimate(self) -> Estimate:
        size = sum(path.stat().st_size * (5 if path.suffix == ".gz" else 1) for path in self._wanted.data)
        storms = 5 * len(self._wanted.years) * estimates.NOAA_YEAR_BYTES
        settings = self._wanted.settings
        return estimates.fitting(size + storms, settings.budget, 1 + settings.folds * settings.repeats)
