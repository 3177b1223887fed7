"""Artefacts on disk, and writes that either complete or leave the earlier state whole."""

import errno
import json
import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from insemb import __version__, progress
from insemb.errors import InsembError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_NPY_HEADER_BYTES = 128  # NumPy pads the header of a plain vector or matrix of any length to this.
# NumPy reads a header with `ast`, which fails at times in Python 3.11 when two threads use it at once.
_PARSING = threading.Lock()

PathLike = str | os.PathLike[str]


def new_id() -> str:
    return os.urandom(6).hex()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Report a full disk or a refused write as an error that names `path`."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "the disk is full. Free some space, or choose another place, and run it again"
        else:
            remedy = f"{error.strerror or error}. Check that the place exists and that you may write there"
        raise InsembError(f"Cannot write {path}: {remedy}.") from error


def require_space(folder: Path, needs: dict[str, float]) -> None:
    """Refuse a job whose named parts, in bytes, will not fit on the disk of `folder`."""
    free, total = shutil.disk_usage(folder).free, sum(needs.values())
    if total > free:
        parts = ", ".join(f"{name} {progress.size(size)}" for name, size in needs.items() if size)
        raise InsembError(
            f"{folder} has {progress.size(free)} of free disk space, and this needs about "
            f"{progress.size(total)} ({parts}). Free some space, or choose another disk with --home."
        )


class BusyError(InsembError):
    """A folder that another run is writing to."""


@contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Be the only run that writes in `folder`, or `wait` to be. The system lifts the lock if the process dies."""
    from filelock import FileLock, Timeout

    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(folder / "lock").acquire(timeout=-1 if wait else 0)
        except Timeout:
            raise BusyError(
                f"Another insemb run is writing to {folder}. Wait for it to end, or use another --home."
            ) from None
        with held:
            yield


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is complete. A link keeps pointing to it."""
    with writing_to(path):
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise InsembError(f"Cannot write {path}: it is {kind}. Give the name of a file.")
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{target.name}.{new_id()}.tmp")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file in the home folder, making its folder if need be."""
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path) as file:
        file.write(content)


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    write_bytes(path, json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace"))


def write_array(path: Path, array: NDArray[Any]) -> None:
    """Write a `.npy` file, in pieces so that a view is never copied whole."""
    write_pieces(path, np.array_split(array, 1 + array.nbytes // (4 << 20)), array.dtype)


def write_pieces(path: Path, pieces: Iterable[NDArray[Any]], dtype: DTypeLike) -> tuple[int, ...]:
    """Write the concatenation of `pieces` as a `.npy` file, and return its shape."""
    shape: tuple[int, ...] = (0,)
    with atomic_file(path) as file:
        file.seek(_NPY_HEADER_BYTES)
        for piece in pieces:
            file.write(np.ascontiguousarray(piece, dtype).data)
            shape = (shape[0] + len(piece), *piece.shape[1:])
        file.seek(0)
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        assert file.tell() == _NPY_HEADER_BYTES
    return shape


class DamagedError(InsembError):
    """A stored file that cannot be read."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause}). Restore it from a backup, or build it again.")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise DamagedError(path, getattr(error, "strerror", "it is not valid JSON")) from error


def map_array(path: Path) -> NDArray[Any]:
    """A `.npy` file, mapped read-only."""
    try:
        with _PARSING:
            return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise DamagedError(path, getattr(error, "strerror", "it is cut short, or not an array")) from error


def made_now() -> dict[str, str]:
    """When, and by which version, a model is made: facts for its manifest."""
    return {"created": datetime.now(UTC).isoformat(timespec="seconds"), "insemb": __version__}


def write_manifest(folder: Path, kind: str, **facts: Any) -> None:
    """Describe an artefact. This comes last: a folder without a manifest is unfinished."""
    write_json(folder / MANIFEST, {"format": FORMAT_VERSION, "kind": kind, "id": folder.name, **facts})


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise DamagedError(folder / MANIFEST, "it has no format version")
    if manifest["format"] > FORMAT_VERSION:
        raise InsembError(f"{folder} was written by a newer insemb. Upgrade insemb to open it.")
    return manifest


def prune(parent: Path, keep: Iterable[str | None] = ()) -> None:
    """Remove the other folders in `parent`. One that Windows still has mapped goes the next time."""
    kept = set(keep)
    for folder in parent.glob("*"):
        if folder.is_dir() and folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)


class Slot:
    """A named place that holds one current artefact.

    Each version has a folder of its own and `current.json` names one of them, so a new version never
    replaces a file that a reader has mapped.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pointer = folder / "current.json"

    def current(self) -> Path | None:
        if not self.pointer.exists():
            return None
        name = read_json(self.pointer)
        if not (isinstance(name, str) and name.isalnum()):
            raise DamagedError(self.pointer, "it names no version")
        return self.folder / name

    @contextmanager
    def publish(self) -> Iterator[Path]:
        """Yield an empty folder, which becomes the current version if the block completes."""
        draft = self.folder / new_id()
        with writing_to(self.folder):
            draft.mkdir(parents=True)
            try:
                yield draft
            except BaseException:
                shutil.rmtree(draft, ignore_errors=True)
                raise
            write_json(self.pointer, draft.name)
        prune(self.folder, keep=[draft.name])

    def clear(self) -> None:
        self.pointer.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
