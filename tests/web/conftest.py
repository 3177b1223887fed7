import json
import random
import shutil
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from fastapi.testclient import TestClient
from samples import NOUNS, parallel, report, topic_text

import insemb
from insemb.web.app import create_app


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """English has both models, and is aligned with Dutch and French. German is on its own."""
    folder = tmp_path_factory.mktemp("explorer")
    texts = {lang: "\n".join(parallel(lang)) + "\n" for lang in ("en", "nl", "fr")}
    texts |= {"general": topic_text() + texts["en"] + report(seed=1), "report": report(), "de": topic_text(500)}
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    home, settings = folder / "home", insemb.Settings(dim=24, epochs=5, sample=0, threads=1)
    insemb.train_text("en", folder / "general", settings, home=home)
    insemb.train_text("de", folder / "de", settings, name="mine", home=home)
    insemb.retrain("en", folder / "report", threads=1, home=home)
    insemb.align({lang: folder / lang for lang in ("en", "nl", "fr")}, home=home)
    return home


@pytest.fixture(scope="session")
def train_storms(tmp_path_factory):
    """Trains a severity model on reports in which one word multiplies the loss by 100, and another divides it by 10."""
    import pandas as pd

    from insemb import severity

    def train(folder=None, raising="collapsed", **options):
        rng, rows = random.Random(0), []
        for _ in range(200):
            word, factor = rng.choice([(raising, 100), ("scratched", 0.1), ("seen", 1)])
            text = f"The {word} roof was near the {' and the '.join(rng.sample(NOUNS, 4))}."
            rows.append({"report": text, "loss": 10_000 * factor * rng.lognormvariate(0, 0.3)})
        folder, settings = folder or tmp_path_factory.mktemp("saved") / "storms", severity.Settings("linear", folds=2)
        severity.train(pd.DataFrame(rows), folder, target="loss", text=["report"], settings=settings, **options)
        return folder

    return train


@pytest.fixture(scope="session")
def storms(train_storms):
    return train_storms()


@pytest.fixture
def filled(built, home):
    return shutil.copytree(built, home)


@pytest.fixture
def client(home):
    return TestClient(create_app(home=home), "http://127.0.0.1")


@pytest.fixture
def add_words(tmp_path):
    """Makes a general model of these words, with random vectors."""

    def add(lang, words):
        rows = np.random.default_rng(0).standard_normal((len(words), 8))
        lines = [f"{len(words)} 8", *(" ".join(map(str, [word, *row])) for word, row in zip(words, rows, strict=True))]
        (tmp_path / "words.vec").write_text("\n".join(lines), "utf-8")
        return insemb.import_vectors(lang, tmp_path / "words.vec")

    return add


@pytest.fixture
def start(home):
    """Runs `insemb serve`, and gives its process with the `address`."""
    with ExitStack() as stack:

        def run(*options):
            command = [sys.executable, "-m", "insemb", "serve", "--json", "--no-browser", "--port", "0", *options]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
            stack.callback(process.kill)
            process.address = json.loads(process.stdout.readline())["address"]
            return process

        yield run
