"""Options and output that the commands share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

import insemb

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"insemb.{option.name}"] = value
        if option.name == "quiet":
            insemb.set_quiet()


def _anywhere(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """An option that may stand before or after the command's name."""
    return click.option(*names, expose_value=False, callback=_remember, **attributes)


common = together(
    _anywhere("--home", metavar="DIR", help="Where models are kept. [default: INSEMB_HOME, else your data folder]"),
    _anywhere("--json", is_flag=True, help="Print the result as JSON."),
    _anywhere("--quiet", "-q", is_flag=True, help="Show no progress or messages."),
)
lang = click.option("--lang", required=True, metavar="L", help="Two-letter code of an EU language, such as nl.")
stored_model = together(
    lang, click.option("--model", metavar="NAME", help="Which model. [default: insurance, else general]")
)
new_model = together(
    lang,
    click.option("--model", "name", default="general", show_default=True, metavar="NAME", help="Name to save it as."),
)
celex = click.option("--celex", multiple=True, metavar="ID", help="An EU act to download, such as 32015R0035.")
encoding = click.option("--encoding", default="utf-8", show_default=True, help="Of text without a byte order mark.")
table_format = together(
    encoding,
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="Where a number such as 1.234 is unclear."),
    click.option("--day-first/--month-first", default=None, help="Where a date such as 01/02/2024 is unclear."),
)
repeatable = together(
    click.option("--threads", type=int, help="[default: all cores]"),
    click.option("--seed", default=0, show_default=True, help="With --threads 1, a run repeats exactly."),
)


def home() -> str | None:
    return click.get_current_context().meta.get("insemb.home")


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("insemb.json"))


def load(lang: str, model: str | None) -> "insemb.Model":
    return insemb.load(lang, model, home=home())


def show(value: object, text: str) -> None:
    """Print `value` under --json, and otherwise `text`."""
    if wants_json():
        import json

        text = json.dumps(value, ensure_ascii=False)
    click.echo(text)


def table(rows: Iterable[Sequence[object]]) -> str:
    """Rows in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def excerpt(text: str, term: str, width: int = 70) -> str:
    """The part of a text around a term."""
    start = max(text.lower().find(term.partition("_")[0]) - width // 4, 0) if len(text) > width else 0
    start = start and text.find(" ", start - 1) + 1
    return "…" * bool(start) + text[start : start + width] + "…" * (len(text) > start + width)


def show_saved(model: "insemb.Model") -> None:
    text = f"Saved {model.name}: {len(model):,} words, {model.dim} dimensions, in {model.folder}"
    show({"name": model.name, "folder": str(model.folder), **model.manifest}, text)
