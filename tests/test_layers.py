"""Imports run one way, also those inside functions."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import insemb

ROOT = Path(insemb.__file__).parent
LAYERS = ["", "text", "sources", "embedding", "crosslingual", "severity", "news", "recipes", "web", "cli"]
# These two stand above everything: the public names, and `python -m insemb`.
ENTRANCES = {"insemb", "insemb.__main__"}
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def layer(module):
    package = module.split(".")[1]
    return LAYERS.index(package if (ROOT / package).is_dir() else "")


def home_of(package, name):
    """The module that `from package import name` stands for. For a public name, that is the one that defines it."""
    if f"{package}.{name}" in MODULES:
        return f"{package}.{name}"
    return getattr(insemb, name).__module__ if package == "insemb" and name in insemb.__all__ else package


def imported(module, nodes):
    """The project's modules that these nodes import, or reach as `insemb.name`."""
    package = module if MODULES[module].stem == "__init__" else module.rpartition(".")[0]
    names = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names |= {home_of(base, each.name) for each in node.names}
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "insemb" and ".cli" not in module:
            names.add(home_of("insemb", node.attr))
    return (names & MODULES.keys()) - ENTRANCES


@pytest.fixture(scope="module")
def trees():
    return {name: ast.parse(path.read_bytes()) for name, path in MODULES.items() if name not in ENTRANCES}


def test_no_package_imports_a_later_one(trees):
    pairs = [(module, other) for module, tree in trees.items() for other in imported(module, ast.walk(tree))]
    assert ("insemb.embedding.vocabulary", "insemb.text.tokeniser") in pairs  # This one is inside a function.
    assert [(module, other) for module, other in pairs if layer(other) > layer(module)] == []


def test_no_modules_import_each_other(trees):
    graph = {module: imported(module, tree.body) - {module} for module, tree in trees.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(trees)


@pytest.mark.parametrize(
    ("module", "unneeded"),
    [
        ("insemb.sources.corpus", {"insemb.sources.documents", "lxml"}),
        ("insemb.crosslingual.lookup", {"numba", "faiss"}),
        ("insemb.web.app", {"numba", "faiss", "pandas", "sklearn"}),
    ],
)
def test_a_module_loads_nothing_that_it_seldom_needs(module, unneeded):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert unneeded.isdisjoint(loaded.split())
