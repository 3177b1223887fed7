"""Whatever users name as their documents: files, folders, lists of addresses, and acts by number."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from insemb import progress, storage
from insemb.errors import InsembError, UnreadableError
from insemb.home import home_folder
from insemb.parallel import core_count
from insemb.sources.documents import MAX_BYTES, Document
from insemb.sources.files import as_list, list_files
from insemb.sources.formats import MARKDOWN, format_of
from insemb.sources.law.acts import Act
from insemb.sources.law.cellar import Celex, Cellar, is_celex
from insemb.sources.tables import SPREADSHEETS, Row, read_rows
from insemb.sources.workers import Job, read_documents
from insemb.storage import PathLike
from insemb.text.languages import language

LISTS = (".csv", ".tsv", *SPREADSHEETS)
_ADDRESS = re.compile(r"https?://\S", re.I)
_HOSTS_AT_ONCE = 8
_LIST_BYTES = 10 << 20


def is_address(name: str) -> bool:
    return bool(_ADDRESS.match(name))


def is_list(path: Path, encoding: str) -> bool:
    """Whether this is a table of addresses or acts, and not one of text."""
    if path.suffix.lower() not in LISTS or path.stat().st_size >= _LIST_BYTES:
        return False
    try:
        addresses, acts, _ = _listed(path, rows := _rows(path, encoding))
    except InsembError:
        return False
    return 2 * (len(addresses) + len(acts)) >= len(rows) - 5


def _rows(path: Path, encoding: str) -> list[Row]:
    return read_rows(path, encoding, errors="replace")  # Only the addresses matter, not how Excel spelled the names.


def _listed(path: Path, rows: list[Row]) -> tuple[list[str], list[str], list[int]]:
    """The addresses and CELEX numbers in a table, and the lines below its header that have neither.

    Of several columns of addresses, that of the PDFs counts.
    """
    columns: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for row in rows:
        for at, cell in enumerate(row.cells):
            if _ADDRESS.match(cell) or cell.lower().startswith("www."):
                columns[at][row.line] = cell if _ADDRESS.match(cell) else f"https://{cell}"
    addresses = max(
        columns.values(), key=lambda found: ("".join(found.values()).lower().count(".pdf"), len(found)), default={}
    )
    acts = {} if addresses else {row.line: cell for row in rows for cell in row.cells if is_celex(cell)}
    if not (used := addresses or acts):
        raise UnreadableError(path, "a table without addresses or CELEX numbers", "Add a column of https:// addresses")
    width = len(next(row for row in rows if row.line in used).filled)
    header = next((row.line for row in rows if len(row.filled) >= width), 0)
    return (
        [*addresses.values()],
        [*acts.values()],
        [row.line for row in rows if row.line > header and row.line not in used],
    )


def _download(url: str, folder: Path) -> Job | UnreadableError:
    from insemb.sources import web

    path = folder / hashlib.sha256(url.encode(errors="replace")).hexdigest()[:24]
    path = path.with_suffix(".md" if url.lower().endswith(MARKDOWN) else "")
    if not path.exists():
        try:
            content = web.fetch(url, limit=MAX_BYTES, attempts=2)
        except InsembError as error:
            return UnreadableError(
                url, f"a dead link: {web.short_cause(error)}", "Check the address and the connection"
            )
        if not content or (".pdf" in url.lower() and format_of(Path("report.pdf"), content) != "pdf"):
            return UnreadableError(url, "a dead link: it gives no PDF", "Download the report in a browser")
        storage.write_bytes(path, content)
    return Job(path, url)


def _download_all(urls: list[str], folder: Path) -> list[Job | UnreadableError]:
    """Several hosts at once, and one request at a time to each."""
    by_host = defaultdict(list)
    for url in urls:
        by_host[urlsplit(url.replace("[", "").replace("]", "")).netloc].append(url)
    results: dict[str, Job | UnreadableError] = {}

    def visit(addresses: list[str]) -> None:
        for url in addresses:
            if not stopped:
                results[url] = _download(url, folder)
                bar.update()

    stopped = False
    with progress.bar("Downloading", len(urls), " reports") as bar, ThreadPoolExecutor(_HOSTS_AT_ONCE) as pool:
        try:
            list(pool.map(visit, by_host.values()))
        finally:
            stopped = True
    return [results[url] for url in urls]


@dataclass
class Collection:
    """Documents to read. What cannot be fetched or read goes to `problems`, and stops nothing else."""

    downloads: Path
    encoding: str = "utf-8"
    jobs: list[Job] = field(default_factory=list)
    acts: list[Celex] = field(default_factory=list)
    problems: list[UnreadableError] = field(default_factory=list)
    _versions: dict[Path, tuple[Celex, str]] = field(default_factory=dict)

    def add(self, paths: PathLike | Iterable[PathLike], celex: str | Iterable[str] = ()) -> None:
        """A list inside a folder is passed over: nothing is downloaded that was not asked for."""
        named, numbers = as_list(paths), as_list(celex)
        urls = [name for name in named if is_address(name)]
        local = [Path(name) for name in named if name not in urls]
        for path in [path for path in local if not path.exists()] if len(named) > 1 else ():
            self.problems.append(UnreadableError(path, "missing", "Check the name and the folder"))
            local.remove(path)
        for path in list_files(local) if local else ():
            try:
                if path.suffix.lower() not in LISTS:
                    self.jobs.append(Job(path, str(path.absolute()), self.encoding))
                elif any(path.samefile(each) for each in local):
                    addresses, acts, lacking = _listed(path, _rows(path, self.encoding))
                    urls, numbers = urls + addresses, numbers + acts
                    remedy = "Write the whole address in the cell"
                    self.problems += [
                        UnreadableError(f"{path}, line {at},", "without an address", remedy) for at in lacking
                    ]
                else:
                    raise UnreadableError(path, "a table inside a folder", "To download what it lists, name it")
            except InsembError as error:
                self.problems.append(UnreadableError.of(path, error))
        self.acts = list(dict.fromkeys([*self.acts, *map(Celex.parse, numbers)]))
        for result in _download_all(list(dict.fromkeys(urls)), self.downloads / "reports") if urls else ():
            if isinstance(result, Job):
                self.jobs.append(result)
            else:
                self.problems.append(result)

    def fetch_acts(self, langs: Sequence[str]) -> None:
        cellar = Cellar(self.downloads / "acts")
        for celex in self.acts:
            for lang in langs:
                try:
                    version, path = cellar.fetch(celex, lang)
                except UnreadableError as error:
                    self.problems.append(error)
                else:
                    self._versions[path] = version, lang
                    self.jobs.append(Job(path, f"{version} ({lang})"))

    def read(self, processes: int | None = None) -> Iterator[Document]:
        """Reading starts now, and goes on while the caller does other work."""
        return self._results(read_documents(self.jobs, processes or core_count()))

    def _results(self, results: Iterator[Document | UnreadableError]) -> Iterator[Document]:
        with progress.bar("Reading", len(self.jobs), " files") as bar:
            for job, result in zip(self.jobs, results, strict=True):
                bar.update()
                if isinstance(result, UnreadableError):
                    self.problems.append(result)
                    if job.path.is_relative_to(self.downloads) and result.cause.startswith("broken"):
                        job.path.unlink(missing_ok=True)  # The next run downloads it again.
                    continue
                if result.act and job.path in self._versions:
                    celex, result.act.lang = self._versions[job.path]
                    result.act.celex = celex.act
                    result.act.version = None if celex.version == "original" else celex.version
                yield result


def read_act(source: PathLike, lang: str | None = None, *, home: PathLike | None = None) -> Act:
    """An act from a file, or from Cellar by its CELEX number and `lang`."""
    collection = Collection(home_folder(home) / "downloads")
    if is_celex(str(source)) and not Path(source).exists():
        if lang is None:
            raise InsembError(f"Say in which language to download {source}, with --lang.")
        collection.add((), str(source))
        collection.fetch_acts([language(lang).code])
    else:
        collection.jobs = [Job(path, str(path)) for path in list_files(source)[:1]]
    for document in list(collection.read()):
        if not document.act:
            raise UnreadableError(document.name, "not an act: it has no articles", "Check that it is the right file")
        return document.act
    raise collection.problems[0]
