"""Pretrained encoders from Hugging Face or a local folder, with a cache of what they have encoded."""

import hashlib
import shutil
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from insemb import progress, storage
from insemb.compiled import Floats
from insemb.errors import InsembError
from insemb.home import home_folder
from insemb.severity import torch_process
from insemb.severity.stored import Stored
from insemb.sources.files import reading
from insemb.storage import PathLike

BERT = "google-bert/bert-base-multilingual-cased"
VISION = "facebook/dinov2-small"
_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
_ITEMS_A_CALL = 256
_ONE_AT_A_TIME = threading.Lock()


def _download(name: str) -> Path:
    import truststore
    from huggingface_hub import snapshot_download

    truststore.inject_into_ssl()
    try:
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        progress.say(f"Fetching {name}, unless it is here already.")
        return Path(snapshot_download(name, allow_patterns=_FILES, ignore_patterns=["*/*"]))
    except Exception as error:
        raise InsembError(
            f"{name!r} is no insemb model, file or folder, and Hugging Face did not give it ({type(error).__name__}). "
            "Check the name and the proxy, or give a folder that holds the encoder."
        ) from error
    finally:
        truststore.extract_from_ssl()


def _digest(path: Path) -> bytes:
    with reading(path):
        return bytes.fromhex(storage.file_digest(path))


class Encoder(Stored):
    """A frozen network, known by the hash of its files. A saved model holds a copy of them."""

    _home: PathLike | None = None

    def __init__(self, name: PathLike = BERT, home: PathLike | None = None) -> None:
        torch_process.require(f"The encoder {name}")
        local = Path(name).is_dir()
        self._folder, self._home = Path(name).absolute() if local else _download(str(name)), home
        self.source = self._folder.name if local else str(name)
        if not any(self._folder.glob("*.safetensors")) or not (self._folder / "config.json").exists():
            raise InsembError(f"{name} has no config.json with safetensors weights. Choose an encoder that has.")
        self.source_id = hashlib.sha256(b"".join(map(_digest, self._files()))).hexdigest()[:16]
        self._known: dict[bytes, bytes] = {}

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<Encoder {self.source}>"

    def _files(self) -> list[Path]:
        return sorted(path for pattern in _FILES for path in self._folder.glob(pattern))

    def write_files(self, folder: Path) -> None:
        for path in self._files():
            (folder / self.source_id).mkdir(exist_ok=True)
            with path.open("rb") as source, storage.atomic_file(folder / self.source_id / path.name) as copy:
                shutil.copyfileobj(source, copy, 1 << 22)

    def find_files(self, folder: Path) -> None:
        self._folder, self._known = (folder / Path(self.source_id).name).absolute(), {}

    def cache_in(self, home: PathLike | None) -> None:
        self._home = home

    def _cache(self) -> sqlite3.Connection:
        """On disk if the home folder allows it. It holds hashes and vectors, never a text."""
        folder = home_folder(self._home) / "encodings"
        table = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
        with suppress(OSError, sqlite3.Error):
            folder.mkdir(parents=True, exist_ok=True)
            return sqlite3.connect(folder / f"{Path(self.source_id).name}.sqlite").execute(table).connection
        return sqlite3.connect(":memory:").execute(table).connection

    def _encode(self, function: str, keys: list[bytes], items: Sequence[str]) -> Floats:
        with _ONE_AT_A_TIME:
            if wanted := {key: item for key, item in zip(keys, items, strict=True) if key not in self._known}:
                self._fill(function, wanted)
        vectors = np.frombuffer(b"".join(self._known[key] for key in keys), "<f4")
        return vectors.reshape(len(keys), -1)

    def _fill(self, function: str, wanted: dict[bytes, str]) -> None:
        with closing(self._cache()) as cache:
            for key in wanted:
                self._known.update(cache.execute("SELECT key, vector FROM vectors WHERE key = ?", [key]))
            new = sorted((key for key in wanted if key not in self._known), key=lambda key: -len(wanted[key]))
            with progress.bar("Encoding", len(new), " items") as bar:
                for at in range(0, len(new), _ITEMS_A_CALL):
                    keys = new[at : at + _ITEMS_A_CALL]
                    rows = torch_process.call("encoding", function, str(self._folder), [wanted[key] for key in keys])
                    made = {key: row.astype("<f4").tobytes() for key, row in zip(keys, rows, strict=True)}
                    self._known.update(made)
                    with suppress(sqlite3.Error), cache:
                        cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", made.items())
                    bar.update(len(keys))

    def texts(self, texts: Sequence[str]) -> Floats:
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        return self._encode("encode_texts", keys, texts)

    def images(self, paths: Sequence[str]) -> Floats:
        return self._encode("encode_images", [_digest(Path(path)) for path in paths], paths)
