"""Marking the rows that are unlike any in training, for which the interval does not hold."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insemb.compiled import Longs
from insemb.severity.learners.problem import Doubles
from insemb.severity.schema import Schema
from insemb.severity.stored import Stored
from insemb.severity.texts import Texts
from insemb.text.grammar import CONTENT
from insemb.text.identify import identify
from insemb.text.languages import language
from insemb.text.wordtable import KeyIndex

_RARE = 0.01  # What is rarer than this in training is unfamiliar.
_ALWAYS_WATCHED = ("peril", "region")


def _known_shares(texts: Texts, known: NDArray[np.bool_]) -> Doubles:
    """The share of each row's content words that are `known`, drawn towards 1 in a short text; NaN without any."""
    tokens, size = texts.tokens, len(texts.distinct)
    content = ((tokens.word_kinds == CONTENT) & ~tokens.is_figure)[tokens.ids]
    counts, hits = (np.bincount(tokens.lines[each], minlength=size) for each in (content, content & known[tokens.ids]))
    return np.where(counts, np.where(hits, (hits + 2) / (counts + 2), 0), np.nan).take(texts.rows)


class Familiarity(Stored):
    def __init__(self, schema: Schema, frame: pd.DataFrame, groups: Longs) -> None:
        self.schema, self.levels, self.ranges = schema, {}, {}
        for column in schema.categories:
            spread = pd.Series(groups).groupby(frame[column].to_numpy()).nunique()
            novel = frame[column].isin(spread.index[spread == 1]).mean()
            if novel < 5 * _RARE or column in _ALWAYS_WATCHED:
                self.levels[column] = spread.index.tolist()
        for column in (column for column in schema.numbers if column not in schema.optional):
            low, high = frame[column].min(), frame[column].max()
            if low < high:
                self.ranges[column] = [low - (high - low) / 2, high + (high - low) / 2]
        if schema.texts:
            texts = Texts(frame[schema.texts], schema.lang)
            self.stems, stems = np.unique(texts.stem_keys, return_inverse=True)
            owners = groups[np.unique(texts.rows, return_index=True)[1]][texts.tokens.lines]
            spans = pd.Series(owners).groupby(stems[texts.tokens.ids]).agg(["min", "max"])
            shares = _known_shares(texts, (spans["min"] < spans["max"]).to_numpy()[stems])
            self.may_be_empty = np.isnan(shares).mean() >= _RARE
            self.least_known = np.quantile(shares[shares > 0], _RARE) if (shares > 0).any() else 0.0

    @cached_property
    def _index(self) -> KeyIndex:
        index = KeyIndex()
        index.add(np.array(self.stems))
        return index

    def _text_reasons(self, frame: pd.DataFrame) -> NDArray[np.object_]:
        texts = Texts(frame[self.schema.texts], self.schema.lang)
        shares, reasons = _known_shares(texts, self._index.find(texts.stem_keys) >= 0), np.full(len(frame), "", object)
        reasons[np.isnan(shares) & (not self.may_be_empty)] = "no text"
        reasons[(shares == 0) | (shares < self.least_known)] = "unfamiliar words"
        for row in np.flatnonzero((shares < 0.7) | (shares < self.least_known)).tolist():
            text = texts.distinct[texts.rows[row]][:1000].replace("\n", " ")
            if (found := identify([text], self.schema.lang)[0]) not in (None, self.schema.lang):
                reasons[row] = f"text in {language(found or '').name}"
        return reasons

    def reasons(self, frame: pd.DataFrame) -> list[NDArray[np.object_]]:
        """For each way in which a row can be unfamiliar, each row's reason or nothing."""
        found = [self._text_reasons(frame)] if self.schema.texts else []
        for column, levels in self.levels.items():
            found.append(np.where(frame[column].isin([*levels, ""]), "", f"new {column}").astype(object))
        for column, (low, high) in self.ranges.items():
            found.append(
                np.where((frame[column] < low) | (frame[column] > high), f"{column} out of range", "").astype(object)
            )
        return found
