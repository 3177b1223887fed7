"""The 24 official languages of the EU."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from insemb.errors import InsembError


@dataclass(frozen=True)
class Language:
    """One entry of `languages.toml`, which explains the fields."""

    code: str
    name: str
    abbreviations: str
    elided: str = ""
    ordinal_dot: bool = False
    possessive_s: bool = False
    prefixed: bool = False
    variants: dict[str, str] = field(default_factory=dict)

    def written(self, term: str) -> str:
        """A model's term with its spaces and apostrophes."""
        elided = self.elided.split()
        return "".join(part + ("'" if part in elided else " ") for part in term.split("_"))[:-1]


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
LANGUAGES = {code: Language(code, **facts) for code, facts in _TABLE.items()}


def language(code: str) -> Language:
    """The language with this two-letter code, in either letter case."""
    try:
        return LANGUAGES[code.lower()]
    except KeyError:
        raise InsembError(f"{code!r} is not an EU language code. Use one of: {' '.join(LANGUAGES)}.") from None
