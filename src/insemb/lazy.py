"""Public names that are imported when they are first used."""

from collections.abc import Callable
from importlib import import_module


def exports(package: str, names: dict[str, str]) -> tuple[list[str], Callable[[str], object], Callable[[], list[str]]]:
    """A package's `__all__`, `__getattr__` and `__dir__`. `names` has each module's public names, between spaces.

    A module listed under its own name is itself public.
    """
    module_of = {name: module for module, listed in names.items() for name in listed.split()}

    def find(name: str) -> object:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{module_of[name]}")
        return module if name == module_of[name] else getattr(module, name)

    return sorted(module_of), find, lambda: sorted(module_of)
