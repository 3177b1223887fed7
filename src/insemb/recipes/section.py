"""The tables of a recipe's TOML, read so that every fault is named with its key."""

import glob
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from insemb.errors import InsembError
from insemb.sources.files import list_files, read_lines, unpacked_blocks

MAX_BYTES = 1 << 20

Value = TypeVar("Value")
_KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false", dict: "a table"}


class RecipeError(InsembError):
    """A fault in a recipe, found before any work starts."""


def setting_names(kind: type[Any]) -> list[str]:
    """Those of a dataclass of settings. The number of threads is set for the whole recipe, and redoes no step."""
    return [each.name for each in fields(kind) if each.name != "threads"]


class Section:
    """One table. A key that it lacks is looked up in `defaults`, as from `[train.nl]` in `[train]`."""

    def __init__(self, file: Path, values: dict[str, Any], name: str = "", defaults: "Section | None" = None) -> None:
        self.file, self.values, self.name, self.defaults = file, values, name, defaults

    @classmethod
    def read(cls, file: Path) -> "Section":
        if file.is_dir():
            raise RecipeError(f"{file} is a folder. Name a recipe, such as pipelines/local.toml.")
        if len(next(unpacked_blocks(list_files(file)[0], MAX_BYTES + 1), b"")) > MAX_BYTES:
            raise RecipeError(f"{file} is over {MAX_BYTES >> 20} MB. Check that it is a recipe.")
        lines = read_lines(file)
        try:
            return cls(file, tomllib.loads("\n".join([*lines, ""])))
        except (ValueError, RecursionError) as error:
            line = lines[int(at[1]) - 1] if (at := re.search(r"at line (\d+)", str(error))) else ""
            remedy = "Write paths with /, or in 'single quotes'" if "\\" in line else f"Mend {line!r:.100}"
            remedy = remedy if line else "Check its brackets and quotes"
            cause = "it is nested too deep" if isinstance(error, RecursionError) else error
            raise RecipeError(f"{file} is not valid TOML: {cause}. {remedy}.") from None

    def _owner(self, key: str) -> "Section":
        return self.defaults if self.defaults and key not in self.values and key in self.defaults.values else self

    def _full(self, key: str) -> str:
        return f"{self.name}.{key}".strip(".")

    def fault(self, key: str, message: str) -> RecipeError:
        return RecipeError(f"{self.file}, {self._owner(key)._full(key)}: {message}")

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Report the library's own objection to a value as a fault at `key`."""
        try:
            yield
        except RecipeError:
            raise
        except InsembError as error:
            raise self.fault(key, str(error)) from None

    def allow(self, keys: Iterable[str]) -> "Section":
        known = list(keys)
        for key in self.values:
            if key not in known:
                near = get_close_matches(key.lower().replace("-", "_"), known, 1)
                remedy = f"Did you mean {near[0]}?" if near else f"The keys here are: {', '.join(known)}."
                raise self.fault(key, f"there is no such key. {remedy}")
        return self

    def __contains__(self, key: str) -> bool:
        return key in self._owner(key).values

    def _checked(self, key: str, value: Any, kind: type[Value]) -> Value:
        if kind is float and type(value) is int and abs(value) < 2**63:
            value = float(value)
        if type(value) is not kind:
            raise self.fault(key, f"must be {_KINDS[kind]}, not {value!r:.60}.")
        if isinstance(value, str) and not value.strip():
            raise self.fault(key, "it is empty. Give a value, or leave the key out.")
        if isinstance(value, str) and min(value) < " ":
            raise self.fault(key, f"{value!r:.80} holds a control character. Write paths with /.")
        return value

    def get(self, key: str, kind: type[Value]) -> Value | None:
        return self._checked(key, self._owner(key).values[key], kind) if key in self else None

    def several(self, key: str, kind: type[Value]) -> list[Value]:
        """A list, for which a single value may stand."""
        found = self._owner(key).values.get(key, [])
        return [self._checked(key, each, kind) for each in (found if isinstance(found, list) else [found])]

    def values_for(self, kind: type[Any]) -> dict[str, Any]:
        """What is given here for the fields of a dataclass, in their types."""
        values: dict[str, Any] = {}
        for each in (each for each in fields(kind) if each.name in setting_names(kind) and each.name in self):
            first = (get_args(each.type) or [each.type])[0]
            if get_origin(each.type) not in (tuple, Sequence):
                values[each.name] = self.get(each.name, first)  # type: ignore[arg-type]
                continue
            try:
                values[each.name] = self.several(each.name, str)
            except RecipeError:
                if float not in get_args(first):
                    raise
                values[each.name] = self.several(each.name, float)
        return values

    def settings(self, kind: type[Value]) -> Value:
        """A dataclass of settings, which checks its own ranges."""
        values = self.values_for(kind)
        for key, value in values.items():
            with self.blaming(key):
                kind(**{key: value})
        return kind(**values)

    def table(self, key: str, inherits: bool = False) -> "Section":
        return Section(self.file, self.get(key, dict) or {}, self._full(key), self if inherits else None)

    def path(self, name: str) -> Path:
        """Names count from the recipe's folder."""
        return Path(name).expanduser() if name[:2] == "~/" else self.file.absolute().parent / name

    def has_path(self, name: str) -> bool:
        return os.path.exists(self.path(name))  # noqa: PTH110 (pathlib raises for a name that is too long)

    def existing(self, key: str, name: str, lang: str = "") -> list[Path]:
        """The files and folders that a name stands for, which may hold `{lang}` and wildcards."""
        name = name.replace("{lang}", lang) if lang else name
        path, root = self.path(name), self.path(".")
        pattern = str(path) if name[:2] == "~/" else name
        found = [path] if self.has_path(name) else [root / each for each in glob.glob(pattern, root_dir=root)]  # noqa: PTH207
        if not found:
            raise self.fault(key, f"{path} does not exist. Names count from the recipe's folder.")
        return sorted(each.resolve() for each in found)

    def files(self, key: str, lang: str = "") -> list[Path]:
        """The files at `key`, with each folder opened."""
        found = [path for name in self.several(key, str) for path in self.existing(key, name, lang)]
        with self.blaming(key):
            return list_files(found) if found else []
