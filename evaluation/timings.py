"""Every command and its Python call, on a small input and on ten times as much. It takes about ten minutes.

A command's time is that of its whole process. The call is then made in this process, on a home folder of its own.
"""

import lzma
import shutil
import time
from pathlib import Path

import pandas as pd
from harness import DATA, command, main, measure, median, table, verdict

import insemb

_TEXT_BYTES, _LINES, _ROWS, _FIRES = 4_000_000, 1_000, 300, 60


def help_page(scratch: Path) -> None:
    bare, ours = (
        median(lambda each=each: measure(*each), 15).seconds
        for each in (["-c", "import click"], ["-m", "insemb", "--help"])
    )
    row = [f"{bare * 1000:.0f} ms", f"{ours * 1000:.0f} ms", f"{ours / bare:.2f}x, {verdict(ours <= 2 * bare)}"]
    table("--help", ["import click", "insemb --help", "At most 2x"], [row])


def _inputs(folder: Path, times: int) -> None:
    """Dutch law, and wildfire durations and reports: none of them is in another speed benchmark."""
    folder.mkdir()
    with lzma.open(DATA / "text" / "nl-laws.txt.xz") as text:
        (folder / "nl.txt").write_bytes(b"".join(text.readlines(_TEXT_BYTES * times)))
    for lang in ("en", "nl"):
        lines = lzma.decompress((DATA / "parallel" / f"acquis.{lang}.txt.xz").read_bytes()).split(b"\n")
        (folder / f"law.{lang}").write_bytes(b"\n".join(lines[: _LINES * times]) + b"\n")
    (folder / "reports").mkdir()
    for path in sorted((DATA / "sfcr" / "policy-wordings-nl").glob("*.pdf"))[: 2 * times]:
        shutil.copy(path, folder / "reports")
    fires = pd.read_csv(DATA / "news" / "wildfire_outcomes.csv")
    reports = pd.read_csv(DATA / "news" / "wildfire_reports.csv.xz").merge(fires[["fire_id", "active_days"]])
    reports.sample(_ROWS * times, random_state=0).to_csv(folder / "table.csv", index=False)
    fires[: _FIRES * times].to_csv(folder / "fires.csv", index=False)
    reports[reports["fire_id"].isin(fires["fire_id"][: _FIRES * times])].iloc[:, :-1].to_csv(
        folder / "news.csv", index=False
    )
    pd.read_csv(DATA / "losses" / "motor_premium_loss.csv.xz", nrows=5000 * times, low_memory=False).to_csv(
        folder / "book.csv"
    )


def _steps(folder: Path, home: Path) -> dict:
    """Each command line, with {} for the folder, and the same as a call."""
    at, news, severity = {"home": home}, insemb.news, insemb.severity
    rows, model, fires = folder / "table.csv", folder / "called", folder / "called fires"
    learn = {"target": "active_days", "text": "text", "group": "fire_id"}

    def dutch():
        return insemb.load("nl", **at)

    return {
        "extract --lang nl {}/nl.txt": lambda: sum(1 for _ in insemb.sentences("nl", folder / "nl.txt", **at)),
        "train-text --lang nl {}/nl.txt --epochs 5": lambda: insemb.train_text(
            "nl", folder / "nl.txt", insemb.Settings(epochs=5), **at
        ),
        "retrain --lang nl {}/reports": lambda: insemb.retrain("nl", folder / "reports", **at),
        "terms --lang nl": lambda: insemb.terms("nl", **at),
        "similar --lang nl schade": lambda: dutch().similar("schade"),
        "analogy --lang nl wet wetten dag": lambda: dutch().analogy("wet", "wetten", "dag"),
        "export --lang nl {}/nl.vec": lambda: insemb.export_vectors(dutch(), folder / "nl.vec"),
        "import --lang nl --model copy {}/nl.vec": lambda: insemb.import_vectors(
            "nl", folder / "nl.vec", name="copy", **at
        ),
        "align --parallel en={}/law.en --parallel nl={}/law.nl": lambda: insemb.align(
            {lang: folder / f"law.{lang}" for lang in ("en", "nl")}, **at
        ),
        "translate verordening --from nl --to en": lambda: insemb.translate("verordening", "nl", "en", **at),
        "glossary --from nl --to en --out {}/g.xlsx": lambda: insemb.write_glossary(
            insemb.glossary("nl", "en", **at), folder / "g.xlsx"
        ),
        "pack {}/all.pack": lambda: insemb.pack(folder / "all.pack", **at),
        "unpack {}/all.pack --replace": lambda: insemb.unpack(folder / "all.pack", replace=True, **at),
        "severity train {}/table.csv --target active_days --text text --group fire_id --out {}/model": lambda: (
            severity.train(rows, model, **learn, **at)
        ),
        "severity predict {}/model {}/table.csv --out {}/p.csv": lambda: severity.load(model).predict(rows),
        "severity explain {}/model evacuation": lambda: severity.load(model).explain("evacuation"),
        "ks {}/book.csv --score DrivAge --loss Loss --premium PremTot": lambda: insemb.ks_table(
            folder / "book.csv", "DrivAge", "Loss", "PremTot"
        ),
        "news collect {}/news.csv --events {}/fires.csv --peril wildfire": lambda: news.collect(
            folder / "news.csv", events=folder / "fires.csv", peril="wildfire", **at
        ),
        "news watch --replay": lambda: list(news.watch(replay=True, **at)),
        "news train --first 3d --budget 0 --out {}/fires": lambda: news.train(
            fires, first=["3d"], settings=severity.Settings(budget=0), **at
        ),
        "news forecast {}/fires --peril wildfire --place 317208": lambda: news.forecast(
            fires, "wildfire", "317208", **at
        ),
        "news report --out {}/news.html": lambda: news.report(folder / "news.html", **at),
    }


def commands(scratch: Path) -> None:
    found: dict[str, list[str]] = {}
    for times in (1, 10):
        _inputs(folder := scratch / str(times), times)
        for line, call in _steps(folder, folder / "called home").items():
            run = command(folder / "home", *(word.replace("{}", str(folder)) for word in line.split()))
            started = time.perf_counter()
            call()
            name = " ".join(line.split()[: 1 + line.startswith(("severity", "news"))])
            cells = f"{run.seconds:.1f} s, {run.private_bytes / 1e6:,.0f} MB", f"{time.perf_counter() - started:.2f} s"
            found.setdefault(f"`{name}`", []).extend(cells)
    table(
        "Commands",
        ["Command", "Small", "In Python", "Ten times", "In Python"],
        ([name, *cells] for name, cells in found.items()),
    )


if __name__ == "__main__":
    main(__doc__, help_page, commands)
