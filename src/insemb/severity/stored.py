"""Fitted objects as JSON and safetensors. Reading them makes only this package's objects, and runs no code."""

import json
import zlib
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from insemb import storage

_TREE, _ARRAYS = "model.json", "weights.safetensors"


class Stored:
    """An object whose public attributes are its stored form. Those that start with `_` are caches."""

    _classes: ClassVar[dict[str, type["Stored"]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("insemb."):
            Stored._classes[cls.__name__] = cls

    def write_files(self, folder: Path) -> None:
        """Add any files of its own to the folder."""

    def find_files(self, folder: Path) -> None:
        """Find them again."""


def write(folder: Path, root: Stored) -> dict[str, int]:
    """Returns the checksum of each file."""
    arrays: dict[str, NDArray[Any]] = {}
    numbers: dict[int, int] = {}

    def plain(value: Any, path: str) -> Any:
        if isinstance(value, Stored):
            if id(value) in numbers:
                return {"same": numbers[id(value)]}
            number = numbers[id(value)] = len(numbers)
            value.write_files(folder)
            fields = {name: plain(each, f"{path}.{name}") for name, each in vars(value).items() if name[0] != "_"}
            return {"class": type(value).__name__, "number": number, "fields": fields}
        if isinstance(value, np.ndarray):
            arrays[path] = np.ascontiguousarray(value)
            return {"array": path}
        if isinstance(value, dict):
            return {"dict": {key: plain(each, f"{path}.{at}") for at, (key, each) in enumerate(value.items())}}
        if isinstance(value, list | tuple):
            return [each if isinstance(each, str) else plain(each, f"{path}.{at}") for at, each in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    files = {_TREE: json.dumps(plain(root, "model")).encode()}
    files[_ARRAYS] = safetensors.numpy.save(arrays)
    for name, content in files.items():
        storage.write_bytes(folder / name, content)
    return {name: zlib.crc32(content) for name, content in files.items()}


def read(folder: Path, checksums: dict[str, int]) -> Any:
    def content(name: str) -> bytes:
        try:
            data = (folder / name).read_bytes()
        except OSError as error:
            raise storage.DamagedError(folder / name, error.strerror) from error
        if zlib.crc32(data) != checksums.get(name):
            raise storage.DamagedError(folder / name, "its checksum is wrong")
        return data

    arrays = safetensors.numpy.load(content(_ARRAYS))
    objects: dict[int, Stored] = {}

    def rebuilt(value: Any) -> Any:
        if isinstance(value, list):
            return [each if isinstance(each, str) else rebuilt(each) for each in value]
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return arrays[value["array"]]
        if "same" in value:
            return objects[value["same"]]
        if "dict" in value:
            return {key: rebuilt(each) for key, each in value["dict"].items()}
        made = objects[value["number"]] = object.__new__(Stored._classes[value["class"]])
        vars(made).update({name: rebuilt(each) for name, each in value["fields"].items()})
        made.find_files(folder)
        return made

    try:
        return rebuilt(json.loads(content(_TREE)))
    except (KeyError, ValueError) as error:
        raise storage.DamagedError(folder / _TREE, f"it names an unknown part, {error}") from error
