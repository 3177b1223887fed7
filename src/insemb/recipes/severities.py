"""What a recipe's `[severity.NAME]` tables ask for."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from insemb.recipes.packs import NAME
from insemb.recipes.section import Section, setting_names
from insemb.severity.request import Request
from insemb.severity.settings import Settings
from insemb.text.languages import LANGUAGES, language

_OWN_KEYS = ("data", "noaa", "out", "embeddings", "image_encoder", "decimal", "day_first")
_FILE_ENDINGS = (".txt", ".bin", ".vec", ".gz", ".bz2", ".xz")
COLUMN_KEYS = ("target", "text", "features", "image", "ignore", "trust", "group", "time", "premium", "per", "date")


@dataclass
class Fitting:
    """`options` go to `severity.train`, and `reading` to `read_table`. `others` are the files that options name.

    `vectors` is the language and name of a stored model among the options; either may be left open.
    """

    data: list[Path]
    years: list[int]
    out: Path | None
    options: dict[str, Any]
    settings: Settings
    reading: dict[str, Any]
    others: list[Path]
    vectors: tuple[str | None, str | None] | None


def _stored_vectors(name: str, lang: str | None) -> tuple[str | None, str | None] | None:
    code, _, model = name.lower().partition("/")
    if code in LANGUAGES:
        return code, model or None
    return (lang, code) if name.lower() in ("general", "insurance") else None


def _fitting(section: Section, encoding: str) -> Fitting:
    section.allow([*_OWN_KEYS, *(each.name for each in fields(Request)), *setting_names(Settings)])
    if "target" not in section:
        raise section.fault("target", 'it is missing. Name the column to predict: target = "damage"')
    data, years = section.files("data"), section.several("noaa", int)
    if not data and not years:
        raise section.fault("data", "it is missing. Give tables as data, or years of Storm Events as noaa.")
    if wrong := [year for year in years if not 1950 <= year <= 2200]:
        raise section.fault("noaa", f"Storm Events start in 1950, and have no year {wrong[0]}.")
    options, others = section.values_for(Request), []
    with section.blaming("lang"):
        lang = language(options["lang"]).code if "lang" in options else None
    with section.blaming(""):
        Request(**options)
    vectors = None
    for key in "embeddings", "image_encoder", "prices":
        if name := section.get(key, str):
            options[key] = name
            is_file = key == "prices" or name.lower().endswith(_FILE_ENDINGS) or name.startswith((".", "/", "~"))
            if key == "embeddings" and not is_file and (vectors := _stored_vectors(name, lang)):
                continue
            if is_file or section.has_path(name):
                options[key] = str(section.existing(key, name)[0])
                others += section.files(key)
    if (decimal := section.get("decimal", str)) not in (None, "point", "comma"):
        raise section.fault("decimal", f'must be "point" or "comma", not {decimal!r}.')
    reading = {"encoding": encoding, "decimal": decimal, "day_first": section.get("day_first", bool)}
    out = section.path(name).resolve() if (name := section.get("out", str)) else None
    return Fitting(data, years, out, options, section.settings(Settings), reading, others, vectors)


def read_fittings(section: Section, encoding: str) -> dict[str, Fitting]:
    for name, value in section.values.items():
        if not isinstance(value, dict):
            raise section.fault(name, "each model needs a table with a name of its own, such as [severity.storms].")
        if not re.fullmatch(NAME, name, re.A):
            raise section.fault(name, "this cannot name a model. Use small letters, digits, - and _.")
    found = {name: _fitting(section.table(name), encoding) for name in section.values}
    outs = [each.out for each in found.values() if each.out]
    if twice := [name for name, each in found.items() if outs.count(each.out) > 1]:  # type: ignore[arg-type]
        raise section.table(twice[-1]).fault("out", f"{twice[0]} is saved there too. Give each model its own folder.")
    return found
