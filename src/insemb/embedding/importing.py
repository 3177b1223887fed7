"""Reading vectors in the word2vec formats, which include fastText's `.vec` and GloVe's text."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from insemb import progress, storage
from insemb.compiled import Floats, as_bytes
from insemb.embedding.catalogue import drop_unused_stores, save_model, shelf_of
from insemb.embedding.decimals import read_rows
from insemb.embedding.exporting import is_binary
from insemb.embedding.model import Model
from insemb.errors import InsembError
from insemb.home import GENERAL
from insemb.parallel import core_count, ordered_map
from insemb.sources.files import BLOCK_BYTES, as_utf8, list_files, recut, unpacked_blocks
from insemb.storage import PathLike

MAX_DIM = 16_384
_LONGEST_WORD = 4096
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,9})[ \t]*(?:\r?\n|\r)")
_FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"

Block = tuple[list[bytes], Floats]


def _text_blocks(blocks: Iterator[bytes], dim: int, path: Path) -> Iterator[Block]:
    def read(text: bytes) -> Block:
        most = len(text) // (2 * dim) + 1
        spans, rows = np.empty((most, 2), np.int64), np.empty((most, dim), np.float32)
        count, fault = read_rows(as_bytes(text), spans, rows)
        if fault >= 0:
            line = text[fault : fault + 40].splitlines()[0].decode(errors="ignore")
            raise InsembError(
                f"{path}: the line that starts with {line!r} is not a word and {dim} numbers. "
                "Check that the file is complete, and in the word2vec format."
            )
        return [text[start:stop] for start, stop in spans[:count].tolist()], rows[:count]

    def cut(text: bytes) -> int:
        return max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 or len(text) * (len(text) > BLOCK_BYTES)

    return ordered_map(read, recut(blocks, cut), min(core_count(), 4))


def _binary_blocks(blocks: Iterator[bytes], dim: int, path: Path) -> Iterator[Block]:
    data = b""
    for block in blocks:
        data, at, words, rows = data + block, 0, [], []
        while (space := data.find(b" ", at, at + _LONGEST_WORD)) >= 0 and space + 4 * dim < len(data):
            words.append(data[at:space])
            at = space + 1 + 4 * dim
            rows.append(data[space + 1 : at])
        yield words, np.frombuffer(b"".join(rows), "<f4").reshape(-1, dim)
        data = data[at:]
        if len(data) > _LONGEST_WORD + 4 * dim:
            break
    if data.strip():
        raise InsembError(f"{path} is truncated, or is not binary word2vec. If it is text, rename it to .txt.")


def read_vectors(path: Path, words: list[str]) -> Iterator[Floats]:
    """The vectors, in blocks. `words` grows along with them."""
    with progress.bar("Reading", path.stat().st_size, "B") as bar:
        blocks = unpacked_blocks(path, threads=core_count(), advance=bar.update)
        if not is_binary(path):
            blocks = as_utf8(blocks, path)  # type: ignore[assignment]
        start = next(blocks, b"")
        if start.startswith(_FASTTEXT_MODEL):
            raise InsembError(f"{path} is a whole fastText model. Import the .vec file that comes with it.")
        header = _HEADER.match(start)
        dim = int(header[2]) if header else len(start.lstrip().split(b"\n", 1)[0].split()) - 1
        if not 0 < dim <= MAX_DIM or (is_binary(path) and not header):
            raise InsembError(
                f"{path} is not a word2vec file: its first line should be two numbers, words and dimension."
            )
        body = chain([start[header.end() if header else 0 :]], blocks)
        seen: dict[str, None] = {}
        count = 0
        for spellings, rows in (_binary_blocks if is_binary(path) else _text_blocks)(body, dim, path):
            new = []
            for row, spelling in enumerate(spellings):
                word = b"_".join(spelling.split()).decode(errors="replace")
                if word and word not in seen:
                    seen[word] = None
                    new.append(row)
            if not np.isfinite(rows).all():
                raise InsembError(f"{path} holds numbers that are not finite. Export the vectors again.")
            count += len(rows)
            yield rows[new]
    if not seen or (header and count != int(header[1])):
        stated = f", and its first line says {int(header[1]):,}" if header else ""
        raise InsembError(f"{path} holds {count:,} words{stated}. Check that the file is complete.")
    if count > len(seen):
        progress.say(f"{count - len(seen):,} words came more than once; each keeps its first vector.")
    words += seen


def import_vectors(lang: str, path: PathLike, *, name: str = GENERAL, home: PathLike | None = None) -> Model:
    """Make a word2vec file a model: text, or binary if the name ends in `.bin`. It may be compressed."""
    shelf, words = shelf_of(lang, home), list[str]()
    if list_files(path) != [Path(path)]:
        raise InsembError(f"{path} is a folder. Name the file of vectors in it.")
    with storage.locked(shelf.folder):
        model = save_model(shelf, name, words, {}, read_vectors(Path(path), words), imported=str(Path(path).resolve()))
        drop_unused_stores(shelf)
    return model
