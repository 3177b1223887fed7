"""Commands that build a whole home folder, and that move one."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

import insemb
from insemb.cli import options

if TYPE_CHECKING:
    from insemb.recipes.estimates import Estimate


def _costs(estimate: "Estimate | None") -> list[str]:
    from insemb.progress import size
    from insemb.recipes.estimates import duration

    if estimate is None:
        return [""] * 4
    return [*(size(count) if count else "-" for count in estimate[:3]), duration(estimate.seconds)]


def _forecast(found: "insemb.Run") -> str:
    from insemb.recipes.estimates import DOWNLOAD_RATE

    rows = [(each.step, each.status, *_costs(each.estimate)) for each in found.steps]
    header = ("step", "status", "download", "disk", "memory", "time")
    return (
        f"{options.table([header, *rows, ('Estimate in all', '', *_costs(found.estimate))])}\n\n"
        f"These are estimates, for two cores and downloads at {DOWNLOAD_RATE / 1e6:.0f} MB/s. They rest on the rates\n"
        "in docs/benchmarks.md and on assumed sizes of what is not yet downloaded. Nothing was done."
    )


def _summary(found: "insemb.Run") -> str:
    from insemb.recipes.estimates import duration

    def detail(each: "insemb.Outcome") -> str:
        place = f" on {each.worker}" if each.worker else ""
        return {"done": duration(each.seconds) + place, "blocked": each.error or ""}.get(each.status, "")

    counts = Counter(each.status for each in found.steps)
    lines = [options.table((each.step, each.status, detail(each)) for each in found.steps)]
    lines += [f"{each.step}: {note}" for each in found.steps for note in each.notes]
    return "\n".join([*lines, f"Steps: {', '.join(f'{count} {status}' for status, count in counts.items())}."])


@click.command()
@click.argument("recipe")
@click.option("--dry-run", is_flag=True, help="Show the steps and their estimated cost. Needs no network.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, whose workers share the home folder.")
@click.option("--refresh", is_flag=True, help="Look for newer dumps, acts and NOAA files.")
@options.common
def run(recipe: str, dry_run: bool, **choices: Any) -> None:
    """Download, train, retrain, align, index and fit, as a TOML recipe says.

    Steps whose inputs and settings are unchanged are skipped. A language that fails stops no other.
    """
    found = insemb.run_recipe(recipe, dry_run=dry_run, home=options.home(), **choices)
    value = {
        "steps": [vars(each) | {"estimate": each.estimate and each.estimate._asdict()} for each in found.steps],
        "unfinished": found.unfinished,
        "estimate": found.estimate and found.estimate._asdict(),
    }
    options.show(value, _forecast(found) if dry_run else _summary(found))
    if found.failed:
        lines = [f"{len(found.failed)} of {len(found.steps)} steps failed:"]
        lines += [f"  {each.step}: {each.error}" for each in found.failed]
        lines += [f"Unfinished languages: {', '.join(found.unfinished)}."] if found.unfinished else []
        raise click.ClickException("\n".join([*lines, "The same command does only what is left."]))


def _show_pack(found: "insemb.Pack", title: str) -> None:
    from insemb.progress import size

    lines = [f"{title} {found.file} ({size(found.size)}).", f"Models: {', '.join(found.models)}"]
    lines += [f"Aligned, with their parallel texts: {', '.join(found.aligned)}"] if found.aligned else []
    lines += [f"The full text of {found.documents:,} document(s)."] if found.documents else []
    options.show(vars(found), "\n".join([*lines, f"Checksum of the contents: {found.checksum}", *found.notes]))


@click.command()
@click.argument("file")
@click.option("--lang", "langs", multiple=True, metavar="L[,L]", help="Only these, and their pivot. [default: all]")
@click.option("--documents", is_flag=True, help="Add the documents' full text, so that others can retrain on it.")
@options.common
def pack(file: str, langs: tuple[str, ...], documents: bool) -> None:
    """Write the models, word links, maps and indexes to one file, for another machine."""
    codes = [code for each in langs for code in each.split(",")]
    _show_pack(insemb.pack(file, codes, documents=documents, home=options.home()), "Wrote")


@click.command()
@click.argument("file")
@click.option("--replace", is_flag=True, help="Also replace models of the same name that were built here.")
@options.common
def unpack(file: str, replace: bool) -> None:
    """Verify a file from pack, and take its models into the home folder."""
    _show_pack(insemb.unpack(file, replace=replace, home=options.home()), "Verified and unpacked")


COMMANDS: list[click.Command] = [run, pack, unpack]
