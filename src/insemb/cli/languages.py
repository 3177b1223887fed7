"""Commands that cross languages."""

import textwrap
from typing import Any

import click

import insemb
from insemb.cli import options

_direction = options.together(
    click.option("--from", "source", required=True, metavar="L", help="The language of the terms."),
    click.option("--to", required=True, multiple=True, metavar="L[,L]", help="The languages wanted."),
)


def _by_language(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[tuple[str, str]]:
    if wrong := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{wrong[0]!r} names no language. Write it as L=FILE, such as nl={wrong[0]}.")
    return [(lang, name) for lang, _, name in (value.partition("=") for value in values)]


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--parallel", multiple=True, metavar="L=FILE", callback=_by_language, help="An act, or line-aligned text."
)
@options.celex
@click.option("--lang", "langs", multiple=True, metavar="L[,L]", help="[default for --celex: those with a model]")
@click.option(
    "--dictionary",
    "dictionaries",
    multiple=True,
    metavar="L=FILE",
    callback=_by_language,
    help="Two columns: L, pivot.",
)
@click.option("--pivot", metavar="L", help="The language whose space all share. [default: en]")
@click.option(
    "--forget", multiple=True, metavar="NAME", help="Drop a text given earlier, or the dictionary; * is a wildcard."
)
@options.encoding
@click.option("--threads", type=int, help="[default: all cores]")
@options.common
def align(langs: tuple[str, ...], **choices: Any) -> None:
    """Bring languages into one space, from parallel text.

    A PATH is a TMX file, an act, or a folder of acts in several languages. Texts of earlier runs count too.
    """
    found = insemb.align(langs=[code for each in langs for code in each.split(",")], home=options.home(), **choices)
    rows = [
        (
            each.model,
            each.pivot,
            f"{each.sentences:,}",
            f"{each.links:,}",
            "none" if each.accuracy is None else f"{each.accuracy:.2f}",
            f"{each.coverage:.0%} ({each.covered} of {each.held_out})",
        )
        for each in found
    ]
    text = options.table([("model", "into", "sentences", "links", "accuracy", "coverage"), *rows])
    note = "Accuracy is that of the vectors alone, on linked words that were held out. Lookups also use the text."
    options.show(
        [vars(each) | {"coverage": each.coverage} for each in found],
        f"{text}\n{note}" if found else "No texts are left.",
    )


def _describe(entry: "insemb.Entry", langs: list[str], cite: bool) -> str:
    lines = [entry.term]
    for lang in langs:
        if not (found := [each for each in entry.translations if each.lang == lang]):
            lines.append(f"  {lang}  no good answer")
            continue
        best, basis = found[0], {"vectors": "a guess from vectors alone", "correction": "your correction"}
        why = best.citation.reference if best.citation and best.basis == "text" else basis.get(best.basis, best.basis)
        lines.append(f"  {lang}  {best.term}  ({best.score:.2f}, {why})")
        if best.citation and cite:
            quotes = (
                options.excerpt(best.citation.text, entry.term, 150),
                options.excerpt(best.citation.translation, best.term, 150),
            )
            lines += [
                textwrap.fill(quote, 100, initial_indent="      > ", subsequent_indent="        ") for quote in quotes
            ]
        if found[1:]:
            lines.append("      or: " + ", ".join(f"{each.term} ({each.score:.2f})" for each in found[1:]))
    return "\n".join(lines)


@click.command()
@click.argument("terms", nargs=-1, metavar="[TERM]...")
@click.option("--file", metavar="FILE", help="Terms, one a line.")
@_direction
@click.option("-n", default=3, show_default=True, type=click.IntRange(1), help="At most so many answers a language.")
@options.encoding
@options.common
def translate(
    terms: tuple[str, ...], file: str | None, source: str, to: tuple[str, ...], n: int, encoding: str
) -> None:
    """Give a term in other languages, and cite where the law says so. Put quotes around a term of several words."""
    from insemb.crosslingual.lookup import target_languages

    if not terms and not file:
        raise click.UsageError("Give a term, or a list of them with --file.")
    langs = target_languages(",".join(to))
    asked = [*terms, *(insemb.read_terms(file, source, encoding) if file else ())]
    entries = insemb.translate(asked, source, langs, n=n, home=options.home())
    value = [{"term": each.term, "translations": [found.as_json() for found in each.translations]} for each in entries]
    options.show(value, "\n".join(_describe(each, langs, not file) for each in entries))
    if not file and not any(each.translations for each in entries):
        raise click.ClickException(f"There is no good answer for {terms[0]!r}. Check the spelling, or align more text.")


@click.command()
@_direction
@click.option("--out", required=True, metavar="FILE", help="Ends in .csv, .xlsx or .tbx.")
@click.option("--terms", "--file", "terms", metavar="FILE", help="Your own terms, in place of the domain's.")
@click.option("-n", default=500, show_default=True, type=click.IntRange(1), help="Number of domain terms.")
@options.encoding
@options.common
def glossary(source: str, to: tuple[str, ...], out: str, **choices: Any) -> None:
    """Write terms in many languages, with definitions and citations."""
    from insemb.crosslingual.glossary_files import check_format

    path, concepts = check_format(out), insemb.glossary(source, ",".join(to), home=options.home(), **choices)
    insemb.write_glossary(concepts, path)
    cells = [each for concept in concepts for each in concept.translations.values()]
    sure, missing = sum(bool(each and each.score >= 0.9) for each in cells), cells.count(None)
    options.show(
        {"file": out, "terms": len(concepts), "sure": sure, "unanswered": missing},
        f"Wrote {len(concepts):,} terms to {out}. Of {len(cells):,} translations, {sure:,} have a confidence of 0.9 or "
        f"more and {missing:,} have no good answer.\nMend any in the file, and give it back with: insemb correct {out}",
    )


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--reset", is_flag=True, help="First drop all earlier corrections.")
@options.encoding
@options.common
def correct(files: tuple[str, ...], **choices: Any) -> None:
    """Take over your corrections from a glossary. From then on they win."""
    changes = insemb.correct(files, home=options.home(), **choices)
    value = [dict(zip(("term", "lang", "translation"), change, strict=True)) for change in changes]
    dropped = "Dropped the earlier corrections. " if choices["reset"] else ""
    options.show(value, f"{dropped}Took over {len(changes):,} corrections.\n{options.table(changes[:50])}".strip())


COMMANDS = (align, translate, glossary, correct)
