"""The places, times and quantities that a text mentions."""

import numpy as np
import pandas as pd

from insemb.compiled import Floats, Longs, as_bytes
from insemb.severity.cues import NUMBER, SCALE, TIME
from insemb.severity.features.base import TextFeature
from insemb.severity.texts import Texts
from insemb.text.grammar import CONTENT
from insemb.text.indexed import END, SPACE

_COUNTS = ["words", "sentences", "places and names", "times", "quantities"]
_SCALES = {"hun": 1e2, "hon": 1e2, "tho": 1e3, "tau": 1e3, "dui": 1e3, "mil": 1e6, "bil": 1e9}
_FEWEST_TEXTS = 8


def find_quantities(texts: Texts) -> tuple[Longs, Floats, list[str]]:
    """For each number that counts something: its text, its value, and the stem of what it counts."""
    tokens = texts.tokens
    places = np.flatnonzero(texts.marks & NUMBER)
    values, last = texts.values[tokens.ids[places]], len(tokens) - 1
    percent = as_bytes(tokens.source + b" ")[tokens.spans[places, 1]] == ord("%")
    following = np.minimum(places + 1, last)
    for at in np.flatnonzero((texts.marks[following] == SCALE) & (tokens.joints[places] >= SPACE)).tolist():
        if factor := _SCALES.get(tokens.words[tokens.ids[following[at]]][:3]):
            values[at], places[at] = values[at] * factor, following[at]
    units = tokens.ids[np.minimum(places + 1, last)]
    counting = (tokens.joints[places] >= SPACE) & (tokens.word_kinds[units] == CONTENT) & np.isnan(texts.values[units])
    keep, names = counting | percent, [*texts.stems, "percent"]
    return tokens.lines[places[keep]], values[keep], [names[unit] for unit in np.where(percent, -1, units)[keep]]


class Mentions(TextFeature):
    """The logarithm of how many places, times and quantities there are, and of the largest quantity of each unit.

    Units are the words that most often follow a number in training: mph, acres, homes. A place or name is a run of
    capitalised words inside a sentence.
    """

    def __init__(self, lang: str = "en", units: int = 20) -> None:
        self.lang, self.units = lang, units

    def _learn(self, texts: Texts) -> None:
        owners, _, units = find_quantities(texts)
        holders = pd.DataFrame({"text": owners, "unit": units}).drop_duplicates()["unit"].value_counts()
        self.units_: list[str] = holders.index[holders >= _FEWEST_TEXTS][: self.units].tolist()
        self.names_ = [*_COUNTS, *(f"most {unit}" for unit in self.units_)]

    def _measure(self, texts: Texts) -> Floats:
        tokens = texts.tokens
        result = np.zeros((len(texts.distinct), len(self.names_)), np.float32)
        capitals = np.zeros(len(tokens), bool)
        initials = as_bytes(tokens.source)[tokens.spans[:, 0]]
        capitals[(initials >= ord("A")) & (initials <= ord("Z"))] = True
        for at in np.flatnonzero(initials > 127).tolist():
            capitals[at] = tokens.written(at, 1)[0].isupper()
        times = texts.marks & TIME > 0
        names = capitals & ~np.roll(capitals, 1) & (tokens.joints_before != END) & ~times
        for column, found in enumerate([slice(None), tokens.joints == END, names, times, texts.marks & NUMBER > 0]):
            result[:, column] = np.bincount(tokens.lines[found], minlength=len(result))
        owners, values, units = find_quantities(texts)
        known = {unit: column for column, unit in enumerate(self.units_, len(_COUNTS))}
        columns = np.array([known.get(unit, -1) for unit in units], int)
        np.maximum.at(result, (owners[columns >= 0], columns[columns >= 0]), values[columns >= 0])
        return np.log1p(result)
