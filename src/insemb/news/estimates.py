"""The estimates that an article states: area, money, people, homes, containment, the end, and the outlook."""

import re
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from insemb.compiled import Floats
from insemb.news.times import DAY, as_datetime
from insemb.severity.amounts import find_amounts
from insemb.severity.features.mentions import find_quantities
from insemb.severity.texts import Texts

# Beginnings of the stems of what is counted, each with its factor. The lists are model-written.
_UNITS: dict[str, dict[str, float]] = {
    "hectares": {r"he[ck]t[aá]r|ha$|hehtaar|ettar|heicte|хектар|εκτ[αά]ρ": 1, "acr": 0.404686, "στρ[εέ]μ|декар": 0.1},
    "victims": {
        r"dead|death|fatalit|kill|injur|tot$|todes|verletz|dod$|gewond|mort|bless|muert|herid|ferit|victim|ofiar": 1
    },
    "homes": {
        r"home|hous|structur|build|h[aä]us|geb[aä]ud|woning|huiz|maison|habit|viviend|cas$|dom(?:ów)?$|σπ[ιί]τ": 1
    },
    "people": {r"peopl|resid|evacu|mensch|person$|mens$|bewon|einwohn|personn$|osób|lid[ií]|[αά]τομ|душ": 1},
    "responders": {
        r"personnel|firefight|einsatzkr|feuerwehrl|brandweerl|pompier|bomber|bombeir|straża|πυροσβ|пожарник": 1
    },
}
_PATTERNS = [
    (at, re.compile(unit), factor) for at, units in enumerate(_UNITS.values()) for unit, factor in units.items()
]
_SCALES = {
    1e9: r"b|bn|bil|billion\w*|mrd|mld|mil{1,2}[ij][aá]rd\w*|млрд|милиард\w*|δισ\w*",
    1e6: r"m|mm|mn|mio|mln|mil{1,2}[ij]{0,2}[oóõú]\w*|milh\w*|млн|милион\w*|εκατ\w*",
    1e3: r"k|tsd|thousand\w*|tausend\w*|duizend\w*",
}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_CONTAINED = re.compile(r"(\d{1,3}) ?(?:%|percent) contain|containment\D{0,20}(\d{1,3}) ?(?:%|percent)", re.I)
_END = re.compile(
    r"(?:(?:estimat|expect|anticipat|project)\w* [^.\n]{0,40}?(?:contain|complet|end|last|until|crest)"
    r"|containment (?:date|is (?:estimat|expect|anticipat)))[^.\n]{0,40}?"
    rf"(?:\b({'|'.join(_MONTHS)})\w*\.? (\d\d?)\b|\b(\d\d?) ({'|'.join(_MONTHS)})|\b(\d\d?)/(\d\d?)/\d\d)",
    re.I,
)
_OUTLOOK = {
    name: re.compile(rf"\b(?:{pattern})")
    for name, pattern in tomllib.loads(Path(__file__).with_name("outlook.toml").read_text("utf-8")).items()
}
QUANTITIES = [*_UNITS, "money"]


def quantities(texts: Texts) -> Floats:
    """For each text, the largest of each of `QUANTITIES` that it states, or NaN."""
    found: Floats = np.full((len(texts.distinct), len(QUANTITIES)), np.nan, np.float32)
    tokens = texts.tokens
    if not len(tokens.ids):
        return found.take(texts.rows, axis=0)
    owners, values, units = find_quantities(texts)
    meanings = {unit: [(at, factor) for at, rule, factor in _PATTERNS if rule.match(unit)] for unit in set(units)}
    for owner, value, unit in zip(owners, values, units, strict=True):
        for at, factor in meanings[unit]:
            found[owner, at] = np.fmax(found[owner, at], min(value * factor, 1e15))
    for first, last in zip(*find_amounts(texts), strict=True):
        words, owner = tokens.ids[first : last + 1], tokens.lines[first]
        spelled = [tokens.words[word].lstrip("0123456789.,") for word in words]
        scale = next((size for size, rule in _SCALES.items() if any(re.fullmatch(rule, w) for w in spelled)), 1)
        found[owner, -1] = np.fmax(found[owner, -1], np.minimum(np.fmax.reduce(texts.values[words]) * scale, 1e15))
    return found.take(texts.rows, axis=0)


def outlook(text: str) -> dict[str, set[str]]:
    """The cues of each kind that an English text has."""
    lower = text.lower()
    return {name: set(pattern.findall(lower)) for name, pattern in _OUTLOOK.items()}


def containment(text: str) -> float:
    """The first percentage contained that an English text states."""
    found = _CONTAINED.search(text)
    return min(float(found[1] or found[2]), 100) if found else np.nan


def expected_end(text: str, published: float) -> float:
    """The moment by which an English text expects the event to be contained or over."""
    if found := _END.search(text):
        month = int(found[5]) if found[5] else _MONTHS.index((found[1] or found[4]).lower()) + 1
        for year in (as_datetime(published).year, as_datetime(published).year + 1):
            try:
                end = datetime(year, month, int(found[2] or found[3] or found[6]), tzinfo=UTC).timestamp() + DAY
            except ValueError:
                break
            if -2 * DAY <= end - published <= 200 * DAY:
                return end
    return np.nan
