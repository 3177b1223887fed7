"""Kills every writing command at seeded moments, and checks that nothing stored is lost.

Each command starts from a home folder that already holds a result. After a kill, every model, text, correction,
article and output file must be either the earlier one or the one that an undisturbed run gives, and queries must work.
Running the command again must then give the undisturbed result. Set INSEMB_KILLS for more kills of each command.
"""

import bz2
import hashlib
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path

from harness import command, main, table

import insemb
from insemb.crosslingual.corrections import Corrections
from insemb.crosslingual.space import bitext_of
from insemb.embedding.library import Library
from insemb.home import Shelf

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import samples

KILLS = int(os.environ.get("INSEMB_KILLS", 6))
LANGS = ("en", "nl", "fr")
FAULTS: list[str] = []
# Runs a command, notes each change to the disk in a log, and dies without warning just before one of them.
_CHILD = """
import os, sys, time
from insemb.cli import main
log, folder, left = os.open(sys.argv.pop(1), os.O_WRONLY), sys.argv.pop(1), int(sys.argv.pop(1))
def watch(event, facts):
    global left
    writes = event == "open" and facts[2] & (os.O_WRONLY | os.O_RDWR)
    changes = writes or event in ("os.rename", "os.mkdir", "sqlite3.connect")
    ours = changes and not isinstance(facts[0], int) and folder in os.path.abspath(facts[0])
    if ours or event in ("os.remove", "os.rmdir"):
        os.write(log, b"%f\\n" % time.time())
        left -= 1
        if left == 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
main()
"""
_TRAIN = "--dim 12 --epochs 3 --threads 1"
_FIT = "--target loss --text report --learner linear --folds 2 --budget 0 --threads 1"
COMMANDS = {
    "train-text": f"train-text --lang nl new.nl.txt {_TRAIN}",
    "train-wiki": f"train-wiki --lang nl --dump nlwiki.xml.bz2 --keep-boilerplate {_TRAIN}",
    "retrain": "retrain new.nl.txt new.en.txt --threads 1",
    "align": "align --parallel en=new.en.txt --parallel nl=new.nl.txt --parallel fr=new.fr.txt",
    "import": "import --lang fr vectors.txt",
    "export": "export --lang nl out/vectors.txt",
    "glossary": "glossary --from nl --to en,fr --terms terms.txt --out out/glossary.csv",
    "correct": "correct new.csv",
    "run": "run new.toml",
    "pack": "pack out/all.pack --documents",
    "unpack": "unpack new.pack --replace",
    "severity train": f"severity train new-losses.csv --out model {_FIT}",
    "severity predict": "severity predict model new-losses.csv --out out/predicted.csv",
    "news collect": "news collect new-news.csv --out out/news.csv",
}


def _write_inputs(age: str, seed: int) -> None:
    rng = random.Random(seed)
    for lang in LANGS:
        Path(f"{age}.{lang}.txt").write_text("\n".join(samples.parallel(lang, 300, seed)), "utf-8")
    Path(f"{age}.toml").write_text(
        f'languages = {list(LANGS)}\nthreads = 1\ntrain = {{ text = "{age}.{{lang}}.txt", dim = 16, epochs = 3 }}\n'
        f'retrain.documents = "{age}.{{lang}}.txt"\nalign.parallel = "{age}.{{lang}}.txt"\n'
    )
    Path(f"{age}.csv").write_text(f"nl,en\n{samples.LEXICON[seed][1]},{age} word\n")
    texts = samples.parallel("en", 150, seed)
    rows = "".join(f"{text},{rng.randint(1, 9) * 1000 * (100 if 'fire' in text else 1)}\n" for text in texts)
    Path(f"{age}-losses.csv").write_text(f"report,loss\n{rows}")
    rows = "".join(f"2024-0{seed}-{1 + at % 28:02},{age} {at},{text}\n" for at, text in enumerate(texts))
    Path(f"{age}-news.csv").write_text(f"date,title,text\n{rows}")


@cache
def _prepare(folder: Path) -> Path:
    """The state from which each command starts. Every try is at the same path, as documents are known by theirs."""
    (work := folder / "work").mkdir()
    os.chdir(work)
    _write_inputs("old", 1)
    _write_inputs("new", 2)
    pages = (samples.page(f"Page {at}", text) for at, text in enumerate(samples.parallel("nl", 400, 3)))
    Path("nlwiki.xml.bz2").write_bytes(bz2.compress(samples.dump(pages, "nl")))
    Path("terms.txt").write_text("\n".join(words[1] for words in samples.LEXICON))
    for line in "run new.toml", "correct new.csv", "pack new.pack --documents", "export --lang fr vectors.txt":
        command(folder / "server", *line.split())
    for line in "run old.toml", "correct old.csv", f"severity train old-losses.csv --out model {_FIT}":
        command(work / "home", *line.split())
    command(work / "home", "news", "collect", "old-news.csv")
    Path("out").mkdir()
    for name in "vectors.txt", "glossary.csv", "all.pack", "predicted.csv", "news.csv":
        Path("out", name).write_text("an earlier result")
    return shutil.copytree(work, folder / "start")


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _stored(home: Path) -> dict[str, object]:
    """Everything that a user has, read as the commands read it. Whatever is broken raises."""
    found: dict[str, object] = {path.name: _digest(path.read_bytes()) for path in Path("out").glob("[!.]*")}
    for shelf in (Shelf(home, lang) for lang in LANGS):
        for model in (insemb.load(shelf.lang, name, home=home) for name in shelf.model_names()):
            found[model.name] = _digest(repr(model.words).encode(), model.vectors.tobytes())
        found |= {f"{shelf.lang} document {_digest(text)}": True for text in Library(shelf.documents).texts()}
        if bitext := bitext_of(shelf):
            found[f"{shelf.lang} text"] = _digest(bitext.own.source.tobytes(), repr(bitext.links()).encode())
            assert insemb.neighbours(model, [model.words[5]], to=insemb.load("en", home=home))[0]
    assert insemb.translate(["risicomarge"], "nl", "fr", home=home)[0].translations[0].term == "marge de risque"
    found["corrections"] = [Corrections(home).get("nl", words[1], "en") for words in samples.LEXICON]
    found["severity"] = insemb.severity.load("model").predict("old-losses.csv")["prediction"].round(3).tolist()
    assert Path("model", "report.html").read_text("utf-8").rstrip().endswith("</html>")
    for path in home.glob("news/*.sqlite"):
        with closing(sqlite3.connect(path)) as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            found |= {f"article {title}": text for title, text in store.execute("SELECT title, text FROM articles")}
    assert "article old 0" in found
    return found


def _launch(folder: Path, line: str, change: int = 0, seconds: float | None = None) -> tuple[int, list[float]]:
    """Kill it before so many changes, or so long after its first. Returns its exit status and its changes' times."""
    log, work = folder / "changes", folder / "work"
    log.write_text("")
    arguments = [
        sys.executable,
        "-c",
        _CHILD,
        log,
        work,
        str(change),
        "--quiet",
        "--home",
        work / "home",
        *line.split(),
    ]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as child:
        if seconds is not None:
            while child.poll() is None and not log.stat().st_size:
                time.sleep(0.001)
            with suppress(subprocess.TimeoutExpired):
                child.wait(seconds)
            child.kill()
    return child.returncode, list(map(float, log.read_text().split()))


def _restore(folder: Path) -> Path:
    start = _prepare(folder)
    os.chdir(folder)
    shutil.rmtree(folder / "work")
    os.chdir(shutil.copytree(start, folder / "work"))
    return folder / "work" / "home"


def _faults(folder: Path, line: str, before: dict[str, object], after: dict[str, object]) -> Iterator[str]:
    home = folder / "work" / "home"
    try:
        now = _stored(home)
        for key in before | after | now:
            if now.get(key) not in (before.get(key), after.get(key)):
                yield f"{key} is neither the earlier nor the new one"
        if _launch(folder, line)[0]:
            yield "the command then failed"
        now = _stored(home)
        yield from (f"running it again gave another {key}" for key in now | after if now.get(key) != after.get(key))
    except (insemb.InsembError, AssertionError, OSError, sqlite3.Error) as error:
        yield repr(error)


def _trial(name: str, folder: Path) -> tuple[object, ...]:
    line, rng, before = COMMANDS[name], random.Random(name), _stored(_restore(folder))
    home = _restore(folder)
    status, times = _launch(folder, line)
    after = _stored(home)
    assert not status and after != before, f"{name} failed, or changed nothing"
    killed, faults = 0, []
    for at in range(KILLS):
        _restore(folder)
        change, seconds = rng.randint(1, len(times)), rng.uniform(0, times[-1] - times[0])
        moment = {"seconds": round(seconds, 3)} if at % 3 == 2 else {"change": change}
        killed += _launch(folder, line, **moment)[0] != 0
        faults += [f"{moment}: {fault}" for fault in _faults(folder, line, before, after)]
    FAULTS.extend(faults)
    return f"`{name}`", len(times), killed, "; ".join(faults) or "none"


def _section(name: str, *commands: str) -> Callable[[Path], None]:
    def section(folder: Path) -> None:
        header = ("Command", "Changes to the disk", "Kills", "Faults")
        table(name.capitalize(), header, map(partial(_trial, folder=folder), commands))
        os.chdir(folder.parent)

    section.__name__ = name
    return section


if __name__ == "__main__":
    main(
        __doc__,
        _section("vectors", "train-text", "train-wiki", "retrain", "import", "export"),
        _section("languages", "align", "glossary", "correct"),
        _section("recipes", "run", "pack", "unpack"),
        _section("severity", "severity train", "severity predict"),
        _section("news", "news collect"),
    )
    sys.exit(bool(FAULTS))
