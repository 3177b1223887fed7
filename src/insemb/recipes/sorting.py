"""The step that finds each document's languages, so that a new report is read once and retrains only those."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from insemb import storage
from insemb.errors import InsembError
from insemb.recipes import estimates
from insemb.recipes.estimates import Estimate
from insemb.recipes.recipe import Documents
from insemb.recipes.step import Stamp, Step
from insemb.sources.collection import LISTS, Collection, is_address
from insemb.sources.documents import Document
from insemb.sources.tables import read_rows
from insemb.text.languages import LANGUAGES, language


class Sort(Step):
    """Without a subject it sorts the documents of `[retrain]`. Its result has each one's digest and languages."""

    kind = "read"

    @property
    def _documents(self) -> Documents:
        return self.recipe.retrain[self.subject].documents if self.subject else self.recipe.documents

    def files(self) -> list[Path]:
        return self._documents.files

    def inputs(self) -> Any:
        return [self._documents.named, self._documents.files, self.recipe.encoding]

    def _languages(self, document: Document, notes: list[str]) -> list[str]:
        from insemb.sources.languages import Sorter

        sorter = Sorter([self.lang] if self.lang else list(LANGUAGES), self.lang)
        langs = list(sorter.take(document))
        notes += map(str, sorter.problems)
        if langs and not set(langs) & set(self.recipe.retrain):
            notes.append(f"{document.name} is in {language(langs[0]).name}, which this recipe does not retrain.")
        return langs

    def work(self, new: Stamp, earlier: Stamp, threads: int) -> None:
        encoding = self.recipe.encoding
        known = earlier.result["documents"] if earlier.result.get("encoding") == encoding else {}
        collection = Collection(self.home / "downloads", encoding)
        collection.add(self._documents.named)
        if collection.acts:
            raise InsembError(
                f"A table among the documents lists acts, such as {collection.acts[0]}. Give it as celex."
            )
        # A link that has died keeps the text that it gave, and is tried again by the next run.
        dead = [problem.name for problem in collection.problems if is_address(problem.name)]
        found = {name: known[name] for name in dead if name in known}
        digests = {
            job.name: new.files[job.name][3] if job.name in new.files else storage.file_digest(job.path)
            for job in collection.jobs
        }
        found |= {name: known[name] for name, digest in digests.items() if known.get(name, [None])[0] == digest}
        collection.jobs = [job for job in collection.jobs if job.name not in found]
        for document in collection.read(threads):
            if langs := self._languages(document, new.notes):
                found[document.name] = [digests[document.name], langs]
        new.notes += map(str, collection.problems)
        if not found:
            raise InsembError("\n  ".join(["None of the documents could be used:", *new.notes]))
        new.result, new.complete = {"documents": found, "encoding": encoding}, not dead

    def _addresses(self) -> int:
        count = sum(map(is_address, self._documents.named))
        for path in self._documents.files:
            if path.suffix.lower() in LISTS and str(path) in self._documents.named:
                count += sum(any(map(is_address, row.cells)) for row in read_rows(path, errors="replace"))
        return count

    def tokens(self) -> float:
        return estimates.document_tokens(self.files()) + self._addresses() * estimates.REPORT_TOKENS

    def estimate(self) -> Estimate:
        known = self.stamp().result.get("documents", {})
        reports = max(self._addresses() - sum(map(is_address, known)), 0)
        tokens = estimates.document_tokens(path for path in self.files() if str(path) not in known)
        reading = estimates.reading(tokens + reports * estimates.REPORT_TOKENS)
        return estimates.total([estimates.download(reports * estimates.REPORT_BYTES), reading])


def documents_in(lang: str, results: Iterable[dict[str, Any]]) -> dict[str, str]:
    """The name and digest of each sorted document that has text in this language."""
    entries = (entry for result in results for entry in result.get("documents", {}).items())
    return {name: digest for name, (digest, langs) in entries if lang in langs}
