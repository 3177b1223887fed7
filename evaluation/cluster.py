"""One recipe on two one-core Dask workers against one, on loopback. Linux only, as each worker is pinned to a core."""

import lzma
import os
import sys
from pathlib import Path

from harness import DATA, command, main, table, verdict

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from recipes.local_cluster import LocalCluster

TARGET = 1.8
TEXTS = {"en": "en-wikipedia", "de": "de-wikipedia", "nl": "nl-laws", "fr": "fr-europarl"}
RECIPE = """languages = ["en", "de", "nl", "fr"]
[train]
text = "{{lang}}.txt"
epochs = {epochs}
[retrain]
documents = ['{data}/sfcr/en', '{data}/sfcr/fr', '{data}/sfcr/nl', '{data}/law/32016R0679/oj.{{lang}}.fmx.xml']
[align]
parallel = '{data}/parallel/acquis.{{lang}}.txt.xz'
"""


def _recipe(folder: Path, epochs: int, size: int = -1) -> Path:
    folder.mkdir()
    for lang, name in TEXTS.items():
        with lzma.open(DATA / "text" / f"{name}.txt.xz") as file:
            (folder / f"{lang}.txt").write_bytes(file.read(size).rpartition(b"\n")[0])
    (folder / "recipe.toml").write_text(RECIPE.format(data=DATA.resolve().as_posix(), epochs=epochs))
    return folder / "recipe.toml"


def _seconds(recipe: Path, workers: int) -> float:
    """Of the whole command, on workers that have just started."""
    with LocalCluster(recipe.with_name(f"dask{workers}")) as cluster:
        cluster.add_workers(**{f"worker{number}": "8GB" for number in range(workers)})
        for worker, core in zip(cluster.workers.values(), sorted(os.sched_getaffinity(0)), strict=False):
            for thread in worker.threads():
                os.sched_setaffinity(thread.id, {core})
        return command(recipe.with_name(f"home{workers}"), "run", recipe, "--scheduler", cluster.address).seconds


def _compare(title: str, recipe: Path) -> None:
    command(recipe.with_name("warm-up"), "run", Path(__file__).parents[1] / "pipelines" / "local.toml")
    one, two = _seconds(recipe, 1), _seconds(recipe, 2)
    row = f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}x", f"{TARGET}x, {verdict(one / two >= TARGET)}"
    table(title, ("One worker", "Two workers", "Ratio", "Target"), [row])


def workers(folder: Path) -> None:
    _compare("Four languages, from text to maps", _recipe(folder / "whole", 10))


def short(folder: Path) -> None:
    _compare("The same on 10 MB a language, where starting and waiting count", _recipe(folder / "short", 5, 10 << 20))


if __name__ == "__main__":
    main(__doc__, workers, short)
