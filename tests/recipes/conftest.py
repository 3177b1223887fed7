import shutil

import pytest
from samples import parallel

from insemb import run_recipe

RECIPE = """languages = ["en", "nl", "fr"]
threads = 1
[train]
text = "general.{lang}.txt"
dim = 16
epochs = 2
[retrain]
documents = "reports"
[align]
parallel = "law.{lang}.txt"
"""


class Project:
    """A recipe in a folder with its files."""

    def __init__(self, folder):
        self.folder, self.recipe = folder, folder / "recipe.toml"
        (folder / "reports").mkdir(parents=True)
        self.recipe.write_text(RECIPE)
        for lang in "en", "nl", "fr":
            self.write(f"general.{lang}.txt", lang, 400, seed=1)
            self.write(f"reports/first.{lang}.txt", lang, 60, seed=2)
            self.write(f"law.{lang}.txt", lang, 150)

    def write(self, name, lang, lines, seed=0):
        (self.folder / name).write_text("\n".join(parallel(lang, lines, seed)) + "\n", "utf-8")

    def edit(self, old, new):
        assert old in self.recipe.read_text()
        self.recipe.write_text(self.recipe.read_text().replace(old, new))

    def run(self, **options):
        return run_recipe(self.recipe, **options)

    def changes(self, **options):
        """The steps that were not skipped."""
        return {each.step: each.status for each in self.run(**options).steps if each.status != "unchanged"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "projét")


@pytest.fixture(scope="session")
def first_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    project = Project(folder / "projét")
    assert set(project.changes(home=folder / "home").values()) == {"done"}
    shutil.copytree(project.folder, folder / "clean")
    return project


@pytest.fixture
def built(first_build, home):
    """A project that has been run. It is run once, and put back for each test."""
    shutil.rmtree(first_build.folder)
    shutil.copytree(first_build.folder.with_name("clean"), first_build.folder)
    shutil.copytree(first_build.folder.with_name("home"), home)
    return first_build


@pytest.fixture
def snapshot():
    """Everything below a folder but its locks."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if path.name != "lock"
    }
