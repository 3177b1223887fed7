"""What a single word says of numbers, money and time."""

import math
import re
import tomllib
from functools import lru_cache
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_NUMBERS: dict[str, int] = _TABLE.pop("numbers")

NUMBER, CURRENCY, SCALE, LOSS, LINK, HEDGE, TIME, LARGE, PRICE = (1 << bit for bit in range(9))
_PATTERNS = {
    bit: re.compile(_TABLE[name])
    for name, bit in {
        "currency": CURRENCY,
        "scale": SCALE,
        "loss": LOSS,
        "link": LINK,
        "hedge": HEDGE,
        "time": TIME,
    }.items()
}
_ANY = re.compile("|".join(_TABLE.values()))
_FIGURE = re.compile(r"([a-z]{3})?([0-9][0-9.,]{0,24})([^\W\d]*)")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:[.,]\d{3})+|\d+)(?:[.,](\d+))?")


@lru_cache(1 << 18)
def cue(word: str) -> tuple[int, float]:
    """The word's marks, and its value or NaN. Three digits after a point or comma are thousands."""
    if word in _NUMBERS:
        return NUMBER, _NUMBERS[word]
    if not word.isalpha() and (figure := _FIGURE.fullmatch(word)) and (digits := _GROUPED.match(figure[2])):
        affixes = [cue(affix)[0] & (CURRENCY | SCALE) for affix in (figure[1], figure[3]) if affix]
        if not all(affixes) or figure[3] == "mm":
            return 0, math.nan
        value = float(re.sub(r"\D", "", digits[1]) + "." + (digits[2] or "0"))
        year = word.isdigit() and 1900 <= value <= 2100
        price = value >= 10_000 or (value >= 100 and not figure[2].isdigit() and digits.end() == len(figure[2]))
        return NUMBER | LARGE * (value >= 100 and not year) | PRICE * price | max(affixes, default=0), value
    if not _ANY.fullmatch(word):
        return 0, math.nan
    return sum(bit for bit, pattern in _PATTERNS.items() if pattern.fullmatch(word)), math.nan
