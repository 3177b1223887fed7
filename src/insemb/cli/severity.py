"""Commands for catastrophe severity."""

from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click

import insemb
from insemb import progress
from insemb.cli import options
from insemb.errors import InsembError
from insemb.severity.settings import CHOICES, Settings


def _column(*names: str, **attributes: Any) -> Callable[[options.Command], options.Command]:
    return click.option(*names, metavar="COL", **attributes)


def _choice(flag: str, name: str, text: str, **attributes: Any) -> Callable[[options.Command], options.Command]:
    return click.option(flag, name, type=click.Choice(CHOICES[name], case_sensitive=False), help=text, **attributes)


_request = options.together(
    click.argument("data", nargs=-1),
    click.option("--noaa", multiple=True, type=int, metavar="YEAR", help="Download this year of NOAA Storm Events."),
    click.option("--mirror", metavar="URL", help="Another address for NOAA's folder of files."),
    _column("--target", required=True, help="What to predict. NOAA and SHELDUS also have damage and duration."),
    _column("--text", multiple=True, help="A column of text. [default: found, if no column is named]"),
    _column("--feature", "features", multiple=True, help="A column of numbers, dates or categories."),
    _column("--image", help="A column of paths to images."),
    click.option("--image-encoder", metavar="NAME", help="A vision encoder or its folder. [default: DINOv2 small]"),
    click.option("--text-only", is_flag=True, help="Use none of a recognised table's features."),
    _column("--ignore", multiple=True, help="Leave out a column that would be found."),
    _column("--trust", multiple=True, help="Use a column although it seems to hold the target."),
    _column("--group", help="The event. Its rows stay in one fold. [default: alike texts]"),
    _column("--time", help="Validate forward in time by this date."),
    click.option("--classes", metavar="T,T", help="Thresholds such as 1e5,1e7, or labels from low to high."),
    click.option("--regress", is_flag=True, help="With --classes: classify, then predict the amount."),
    _column("--per", help="Predict the ratio of the target to this column, such as the building's value."),
    _column("--premium", help="Also report the KS measures."),
    click.option("--objective", metavar="NAME", help="squared, or dollar-dollar-ks. [default: squared]"),
    click.option("--share", type=float, help="Aim the score at this share of premium, such as 0.1."),
    _choice("--end", "end", "Where that share lies. [default: decline]"),
    click.option("--keep-zeros", is_flag=True, help="Learn from rows without a loss too."),
    click.option("--keep-amounts", is_flag=True, help="Leave amounts of money in the texts."),
    click.option("--lang", metavar="L", help="Language of the texts. [default: that of the vectors, else found]"),
    click.option("--prices", metavar="FILE", help="A price index by year, to bring amounts to one year."),
    click.option("--price-year", type=int, metavar="YEAR", help="[default: the index's last]"),
    _column("--date", help="The date of each amount, for --prices."),
    click.option("--currency", metavar="CODE", help="To record, where the table does not show it."),
    _choice("--learner", "learners", "Repeat it for a vote. [default: all but network]", multiple=True),
    _choice("--network", "network", "The network's preset. [default: modern]"),
    _choice("--text-feature", "text_features", "Repeat it to combine. [default: all]", multiple=True),
    _choice("--scale", "scale", "[default: log]"),
    _choice("--voting", "voting", "The weights for --classes. [default: accuracy]"),
    click.option("--level", default=Settings.level, show_default=True, help="Of the intervals."),
    click.option("--folds", default=Settings.folds, show_default=True),
    click.option("--repeats", default=Settings.repeats, show_default=True, help="Of the validation."),
    click.option(
        "--budget", default=float(Settings.budget), show_default=True, help="Seconds after which tuning stops."
    ),
    click.option("--threads", type=int, help="[default: all cores]"),
    click.option("--seed", default=0, show_default=True),
    options.table_format,
    options.common,
)
_lang = click.option("--lang", metavar="L", help="Language of the texts. [default: found for each row]")


def _table(data: tuple[str, ...], given: dict[str, Any]) -> "insemb.Table":
    years, mirror = given.pop("noaa", ()), given.pop("mirror", None)
    downloaded = insemb.download_years(years, mirror=mirror, home=options.home()) if years else []
    return insemb.read_table(
        [*data, *downloaded], **{name: given.pop(name) for name in ("encoding", "decimal", "day_first")}
    )


def _arguments(given: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in given.items() if value not in (None, ())}
    if "network" in given:
        given["learners"] = (*given.get("learners", Settings.learners), "network")
    settings = Settings(**{field.name: given.pop(field.name) for field in fields(Settings) if field.name in given})
    return given | {"settings": settings, "home": options.home()}


@click.group()
@options.common
def severity() -> None:
    """Predict how large a loss is, from text, columns and images."""


@severity.command()
@click.option("--out", required=True, metavar="DIR", help="Folder for the model and its report.")
@click.option("--embeddings", metavar="NAME", help="A model such as en/general, a word2vec file, bert, or any encoder.")
@click.option("--held-out", metavar="FILE", help="Write the table with the validation's predictions.")
@_request
def train(data: tuple[str, ...], out: str, held_out: str | None, **given: Any) -> None:
    """Validate and train a model on a table."""
    from insemb.home import REPORT
    from insemb.severity import wording

    table = _table(data, given)
    if held_out and not (Path(held_out).parent.is_dir() or Path(held_out).parent == Path(out)):
        raise InsembError(f"Cannot write {held_out}: its folder does not exist. Make it, or choose another.")
    model = insemb.severity.train(table, out, **_arguments(given))
    if held_out:
        table.write(held_out, model.held_out.reindex(range(len(table))))
    validation, report = model.validation, click.format_filename(f"{out.rstrip('/')}/{REPORT}")
    parts = [wording.headline(model.facts, validation), options.table(wording.score_rows(validation))]
    parts += ["\n".join(validation["warnings"])] * bool(validation["warnings"])
    parts += [options.table(wording.class_rows(validation))] if "classes" in validation else []
    parts += [options.table(wording.learner_rows(validation))] if len(validation["learners"]) > 1 else []
    value = {"validation": validation, "folder": out, "report": report, **model.facts}
    options.show(value, "\n\n".join([*parts, f"Saved the model in {out}. Read {report}"]))


@severity.command()
@click.argument("folder", metavar="DIR")
@click.argument("data", nargs=-1, required=True)
@click.option("--out", required=True, metavar="FILE", help="Every row with its prediction: .csv, .xlsx or .parquet.")
@click.option("--mean", is_flag=True, help="Predict the mean, which adds up, and not the median.")
@click.option("--totals", metavar="FILE", help="Also write each event's total, with its interval.")
@_column("--group", help="The event, for --totals. [default: as in training]")
@_lang
@options.table_format
@options.common
def predict(
    folder: str,
    data: tuple[str, ...],
    out: str,
    mean: bool,
    totals: str | None,
    group: str | None,
    lang: str | None,
    **given: Any,
) -> None:
    """Predict each row of a table."""
    from insemb.severity import wording

    if totals and Path(totals).resolve() in {Path(each).resolve() for each in (out, *data)}:
        raise InsembError(f"--totals would overwrite {totals}. Give it a file of its own.")
    model, table = insemb.severity.load(folder, home=options.home()), _table(data, given)
    for note in table.notes:
        progress.say(note)
    rows = model.predict(table, mean=mean, lang=lang)
    events = model.totals(table, rows, group=group) if totals else None
    table.write(out, rows)
    if totals and events is not None:
        insemb.read_table(events).write(totals)
    reasons = rows["unfamiliar"][rows["unfamiliar"] != ""]
    value = {"file": out, "rows": len(rows), "statistic": rows["statistic"].iloc[0], "unfamiliar": len(reasons)}
    value |= {name: model.facts[name] for name in ("target", "currency", "price_year")}
    text = f"Wrote {len(rows):,} rows to {out}. "
    text += f"The prediction is the {value['statistic']} of {wording.subject(model.facts)}."
    if len(reasons):
        counts = reasons.str.split("; ").explode().value_counts()[:5].items()
        text += f"\n{len(reasons):,} are unlike the training rows, so their interval may not hold: "
        text += ", ".join(f"{reason} ({count:,})" for reason, count in counts) + "."
    options.show(value, text)


@severity.command()
@click.argument("folder", metavar="DIR")
@click.argument("words", metavar="[TEXT]", required=False)
@click.option("--text", help="The same as TEXT.")
@click.option("--data", metavar="FILE", help="A table, of which one row is explained.")
@click.option("--row", default=1, show_default=True, type=click.IntRange(1), help="Counted from 1, below the header.")
@click.option("-n", "count", default=12, show_default=True, type=click.IntRange(1), help="How many words and columns.")
@_lang
@options.table_format
@options.common
def explain(
    folder: str,
    words: str | None,
    text: str | None,
    data: str | None,
    row: int,
    count: int,
    lang: str | None,
    **given: Any,
) -> None:
    """Show what raises severity: overall, or in one text or row."""
    from insemb.severity import wording

    model, table = insemb.severity.load(folder, home=options.home()), _table((data,), given) if data else None
    found = model.explain(text if words is None else words, data=table, row=row - 1, lang=lang)
    parts = []
    if found.prediction is not None:
        bounds = f"{wording.number(found.lower)} to {wording.number(found.upper)}"
        parts.append(
            f"The {found.statistic} of {wording.subject(model.facts)}: {wording.number(found.prediction)} ({bounds})"
        )
        parts[0] += f", class {found.label}" * bool(
            found.label
        ) + f"\nUnlike the training rows: {found.unfamiliar}" * bool(found.unfamiliar)
    tables = wording.word_rows(found, count), wording.column_rows(found, count)
    options.show(asdict(found), "\n\n".join([*parts, *(options.table(rows) for rows in tables if len(rows) > 1)]))


@severity.command()
@click.option(
    "--embeddings", multiple=True, metavar="NAME", help="Repeat it for each. [default: general and insurance]"
)
@_request
def compare(data: tuple[str, ...], **given: Any) -> None:
    """Rank embeddings on the same folds."""
    from insemb.severity import wording

    ranking = insemb.severity.compare(_table(data, given), **_arguments(given))
    note = "Brackets give 95% intervals. A difference whose interval includes 0 may be chance."
    options.show(ranking, f"{options.table(wording.comparison_rows(ranking))}\n\n{note}")


COMMANDS = (severity,)
