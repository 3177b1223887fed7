"""Dumps, text files and documents as one restartable stream of sentences."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from insemb import progress
from insemb.compiled import as_bytes
from insemb.errors import InsembError, UnreadableError
from insemb.home import home_folder
from insemb.parallel import core_count
from insemb.sources.dump import dump_tokens, read_header
from insemb.sources.files import BLOCK_BYTES, Advance, as_list, as_utf8, list_files, unpacked_blocks
from insemb.sources.formats import is_document, is_web_page
from insemb.sources.plain import text_tokens
from insemb.storage import PathLike
from insemb.text.languages import language
from insemb.text.repeats import Repeats
from insemb.text.tokeniser import TOKENISER_VERSION, scan
from insemb.text.tokens import Tokens

# More threads than this wait for the one that numbers the words, and only hold memory.
MAX_THREADS = 12


class Source(Protocol):
    """Something to read bytes from. Its `str` names it in messages."""

    @property
    def size(self) -> int: ...

    @property
    def identity(self) -> dict[str, Any]:
        """Facts that change when the content does."""

    def blocks(self, size: int, threads: int, advance: Advance) -> Generator[bytes, None, None]: ...


@dataclass(frozen=True)
class LocalFile:
    path: Path
    document: str | None = None  # Its name, if it is a report or an act.

    def __str__(self) -> str:
        return self.document or str(self.path)

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "file": str(self.path.resolve()),
            "bytes": self.size,
            "modified": self.path.stat().st_mtime_ns,
        }

    def blocks(self, size: int, threads: int, advance: Advance) -> Generator[bytes, None, None]:
        return unpacked_blocks(self.path, size, threads, advance)


def local_files(paths: PathLike | Iterable[PathLike], documents: bool = True) -> list[LocalFile]:
    return [LocalFile(path, str(path) if documents and is_document(path) else None) for path in list_files(paths)]


@dataclass
class Corpus:
    """What training reads. Iterating gives each sentence as a list of tokens, any number of times.

    With `wikipedia`, every source must be a dump in this language.
    """

    lang: str
    sources: Sequence[Source]
    wikipedia: bool = False
    max_articles: int | None = None
    keep_boilerplate: bool = False
    encoding: str = "utf-8"
    threads: int | None = None

    def __post_init__(self) -> None:
        self.lang = language(self.lang).code
        if self.max_articles is not None and self.max_articles < 1:
            raise InsembError(f"max_articles must be 1 or more, not {self.max_articles}.")
        self._threads = min(self.threads or core_count(), MAX_THREADS)

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that decides which tokens come out."""
        options = ("lang", "wikipedia", "max_articles", "keep_boilerplate", "encoding")
        facts = {"sources": [source.identity for source in self.sources], "tokeniser": TOKENISER_VERSION}
        return facts | {option: getattr(self, option) for option in options}

    def __iter__(self) -> Iterator[list[str]]:
        for batch in self._read(int, []):
            yield from batch.sentences()

    def batches(self) -> Iterator[Tokens]:
        """The tokens in bulk, with a progress bar."""
        dropped: list[int] = []
        total = None if self.max_articles else sum(source.size for source in self.sources)
        with progress.bar("Reading", total, "B") as bar:
            yield from self._read(bar.update, dropped)
        if sum(dropped):
            progress.say(f"Left out {sum(dropped):,} tokens of repeated boilerplate (--keep-boilerplate keeps it).")

    def _read(self, advance: Advance, dropped: list[int]) -> Iterator[Tokens]:
        # With a limit, read small blocks and none ahead: each byte may have to be downloaded.
        wanted = self.max_articles
        size = min(max(wanted << 10, 1 << 16), BLOCK_BYTES) if wanted else BLOCK_BYTES
        with closing(self._all(size, advance, dropped)) as batches:
            for batch in batches:
                if wanted and batch.articles >= wanted:
                    yield batch.first_articles(wanted)
                    return
                wanted = wanted and wanted - batch.articles
                yield batch

    def _all(self, size: int, advance: Advance, dropped: list[int]) -> Generator[Tokens, None, None]:
        documents = [source for source in self.sources if isinstance(source, LocalFile) and source.document]
        for source in self.sources:
            if not (isinstance(source, LocalFile) and source.document):
                with closing(source.blocks(size, self._threads, advance)) as blocks:
                    yield from self._tokens(source, blocks, 1 if self.max_articles else self._threads, dropped)
        if documents:
            yield from self._documents(documents, advance, dropped)

    def _documents(self, files: list[LocalFile], advance: Advance, dropped: list[int]) -> Iterator[Tokens]:
        """Their text in this language. One that cannot be used is named at the end, and stops nothing."""
        # Dumps and plain text need none of the readers of documents.
        from insemb.sources.languages import Sorter, describe
        from insemb.sources.workers import Job, read_documents

        results = read_documents([Job(file.path, str(file), self.encoding) for file in files], self._threads)
        sorter, repeats = Sorter([self.lang], self.lang), Repeats()
        for file, result in zip(files, results, strict=True):
            advance(file.size)
            if isinstance(result, UnreadableError):
                sorter.problems.append(result)
            elif paragraphs := sorter.take(result).get(self.lang):
                tokens = scan(as_bytes("\n".join([*paragraphs, "\n"]).encode(errors="replace")), self.lang)
                yield tokens if self.keep_boilerplate else tokens.select(repeats.new(tokens))
        if len(sorter.problems) == len(self.sources):
            raise UnreadableError.of_all(sorter.problems)
        dropped.append(repeats.tokens)
        if sorter.left_out:
            progress.say(f"Left out {describe(sorter.left_out)}.")
        for problem in sorter.problems:
            progress.say(str(problem))

    def _tokens(self, source: Source, raw: Iterator[bytes], threads: int, dropped: list[int]) -> Iterator[Tokens]:
        blocks = as_utf8(raw, source, self.encoding)
        start = next(blocks)
        if is_web_page(start):
            raise InsembError(
                f"{source} is a web page, not a dump or plain text. "
                "If it was meant to be a dump, the download gave an error page: download it again."
            )
        header = read_header(start, source)
        if header is None and self.wikipedia:
            raise InsembError(
                f"{source} is not a Wikipedia dump: it does not start with <mediawiki>. "
                "Give a pages-articles file, or use train-text for plain text."
            )
        if header is None:
            yield from text_tokens(chain([start], blocks), self.lang, threads)
            return
        if self.wikipedia and header.lang not in (None, self.lang):
            raise InsembError(
                f"{source} says in its header that it is in {header.lang!r}, not {self.lang!r}. "
                "Give the matching --lang and dump. If the header is wrong, train-text reads it as --lang says."
            )
        for batch, left_out in dump_tokens(start, blocks, source, header, self.lang, threads, self.keep_boilerplate):
            dropped.append(left_out)
            yield batch


def sentences(
    lang: str,
    paths: PathLike | Iterable[PathLike] = (),
    *,
    celex: str | Iterable[str] = (),
    reports: bool = False,
    max_articles: int | None = None,
    keep_boilerplate: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
    home: PathLike | None = None,
) -> Corpus:
    """The sentences of any files, as training and retraining read them. gensim accepts the result as it is.

    With `reports`, plain text too is read as retraining reads it: in one language, and each sentence once.
    """
    from insemb.sources.collection import Collection, is_address, is_list

    names = as_list(paths)
    listed = [
        name
        for name in names
        if reports or is_address(name) or (Path(name).is_file() and is_list(Path(name), encoding))
    ]
    local = [name for name in names if name not in listed]
    sources = local_files(local) if local or not (listed or celex) else []
    collection = Collection(home_folder(home) / "downloads", encoding)
    collection.add(listed, celex)
    collection.fetch_acts([language(lang).code])
    sources += [LocalFile(job.path, job.name) for job in collection.jobs]
    if not sources:
        raise UnreadableError.of_all(collection.problems)
    for problem in collection.problems:
        progress.say(str(problem))
    return Corpus(lang, sources, False, max_articles, keep_boilerplate, encoding, threads)
