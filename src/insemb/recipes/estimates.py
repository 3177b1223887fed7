"""What a step is expected to cost on two cores. The rates are those of `docs/benchmarks.md`; the sizes are assumed."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from insemb.embedding.settings import Settings

_DUMP_GB = tomllib.loads(Path(__file__).with_name("wikipedias.toml").read_text("utf-8"))
DOWNLOAD_RATE = 5e6
ACT_BYTES, ACT_TOKENS = 2e6, 100_000
REPORT_BYTES, REPORT_TOKENS = 2e6, 40_000
NOAA_YEAR_BYTES = 12e6
_PAGE_BYTES, _PAGE_TOKENS, _SENTENCE_TOKENS = 20_000, 400, 25
_XML_PER_TOKEN = 9e9 / 400e6
_PROCESS = 200e6  # Python with the compiled code loaded.


class Estimate(NamedTuple):
    """Bytes to download, bytes that stay on disk, bytes of memory at the peak, and seconds."""

    download: float = 0
    disk: float = 0
    memory: float = 0
    seconds: float = 0


class Size(NamedTuple):
    """Of a model, and of the text that it is trained on."""

    words: float
    dim: int
    tokens: float = 0

    @property
    def table(self) -> float:
        return 4 * self.words * self.dim


def total(estimates: Iterable[Estimate]) -> Estimate:
    """Of steps that run one after the other."""
    download, disk, memory, seconds = zip(Estimate(), *estimates, strict=True)
    return Estimate(sum(download), sum(disk), max(memory), sum(seconds))


def dump_bytes(lang: str) -> float:
    return float(_DUMP_GB[lang]) * 1e9


def document_tokens(files: Iterable[Path]) -> float:
    """Reports, acts and parallel text, by their kind and size."""
    per_byte = {".pdf": _PAGE_TOKENS / _PAGE_BYTES, ".txt": 1 / 6, ".md": 1 / 6, ".gz": 1 / 2, ".xz": 1, ".bz2": 1}
    return sum(path.stat().st_size * per_byte.get(path.suffix.lower(), 1 / 10) for path in files)


def model_size(tokens: float, settings: Settings) -> Size:
    return Size(settings.expected_words(tokens), settings.dim, tokens)


def download(size: float) -> Estimate:
    return Estimate(size, size, _PROCESS, size / DOWNLOAD_RATE)


def training(size: Size, settings: Settings) -> Estimate:
    """A million words take twice as long. The token store is mapped, and Dask counts that as memory."""
    epochs = settings.for_corpus(int(size.tokens)).epochs or 1
    seconds = size.tokens * epochs / 6.5e6 * size.dim / Settings.dim * (1 + min(size.words / 1e6, 1))
    store, besides = 2.25 * size.tokens, min(_PROCESS + 2 * size.tokens, 1e9)
    reading = size.tokens * _XML_PER_TOKEN / 57e6
    return Estimate(0, store + 3 * size.table, 2 * size.table + store + besides, 2 + reading + seconds)


def importing(size: Size) -> Estimate:
    return Estimate(0, size.table, _PROCESS + size.table, 1 + size.table / 20e6)


def reading(tokens: float) -> Estimate:
    return Estimate(0, 0, _PROCESS, 0.3 + tokens / _PAGE_TOKENS * 3.1 / 750)


def retraining(size: Size, tokens: float) -> Estimate:
    return Estimate(0, size.table + 6 * tokens, _PROCESS + size.table + 180 * tokens, 4.3 + 5.8e-6 * tokens)


def indexing(size: Size) -> Estimate:
    from insemb.crosslingual.index import EXACT_WORDS

    if size.words <= EXACT_WORDS:
        return Estimate(0, size.table, _PROCESS + 3 * size.table, 0.3 + size.table / 200e6)
    return Estimate(0, 16 * size.words, 1e9 + size.table, 66 * size.table / 640e6)


def aligning(tokens: float) -> Estimate:
    """`tokens` are those of one side."""
    lines = tokens / _SENTENCE_TOKENS
    return Estimate(0, 75 * tokens, _PROCESS + 18_000 * lines, 2.4 + 7.8e-4 * lines)


def fitting(size: float, budget: float, fits: int) -> Estimate:
    """`size` is that of the table as text. Tuning stops at the `budget`. The rest is assumed."""
    return Estimate(0, 50e6, 500e6 + 10 * size, 5 + budget + fits * size / 3e6)


def duration(seconds: float) -> str:
    """A time, for people."""
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
