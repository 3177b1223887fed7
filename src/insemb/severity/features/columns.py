"""Numeric and categorical columns."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from insemb.compiled import Floats, Longs
from insemb.severity.features.base import Feature

_MOST_LEVELS = 2000


def _skew(values: Any) -> float:
    return float(abs((((values - values.mean()) / values.std()) ** 3).mean()))


class Numbers(Feature):
    """Standardised numbers, on a logarithmic scale where they are skewed, and a flag for those that may be missing.

    A missing value becomes the mean. One far outside the training range counts as just outside it.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        values = np.asarray(X, float)
        self.names_ = [str(name) for name in getattr(X, "columns", range(values.shape[1]))]
        self.flagged_ = np.flatnonzero(np.isnan(values).any(axis=0))
        self.names_ += [f"{self.names_[column]} missing" for column in self.flagged_]
        facts = [self._describe(column[np.isfinite(column)]) for column in values.T]
        self.knees_, self.means_, self.spreads_, self.lows_, self.highs_ = np.array(facts).reshape(-1, 5).T
        return self

    @staticmethod
    def _describe(known: Any) -> tuple[float, ...]:
        if not len(known) or known.min() == known.max():
            return 0, 0, 1, 0, 0
        knee = np.quantile(abs(known[known != 0]), 0.05) / 2
        knee *= _skew(known) > max(0.75, 1.5 * _skew(np.arcsinh(known / knee)))
        scaled = np.arcsinh(known / knee) if knee else known
        mean, spread = scaled.mean(), scaled.std()
        return (
            knee,
            mean,
            spread,
            max((scaled.min() - mean) / spread - 1, -8),
            min((scaled.max() - mean) / spread + 1, 8),
        )

    def standardise(self, X: Any) -> Floats:
        """Without the flags, and with NaN for what is missing."""
        values = np.array(X, float)
        values[:, self.knees_ > 0] = np.arcsinh(values[:, self.knees_ > 0] / self.knees_[self.knees_ > 0])
        return np.asarray(np.clip((values - self.means_) / self.spreads_, self.lows_, self.highs_), np.float32)

    def transform(self, X: Any) -> Floats:
        values = self.standardise(X)
        return np.hstack([np.nan_to_num(values), np.isnan(values[:, self.flagged_])], dtype=np.float32)


class Categories(Feature):
    """An indicator for each level that `min_rows` training rows have. Any other level has none."""

    def __init__(self, min_rows: int = 2) -> None:
        self.min_rows = min_rows

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = pd.DataFrame(X)
        counts = [column.astype(str).value_counts()[:_MOST_LEVELS] for _, column in frame.items()]
        self.levels_: list[list[str]] = [each.index[each >= self.min_rows].tolist() for each in counts]
        self.names_ = [f"{name} = {level}" for name, each in zip(frame, self.levels_, strict=True) for level in each]
        return self

    def codes(self, X: Any) -> Longs:
        """For each row and column, the level's rank by frequency, or -1."""
        frame = pd.DataFrame(X)
        codes = np.empty(frame.shape, np.int64)
        for at, levels in enumerate(self.levels_):
            found, distinct = pd.factorize(frame.iloc[:, at])
            rank_of = {level: rank for rank, level in enumerate(levels)}
            codes[:, at] = np.array([*(rank_of.get(str(level), -1) for level in distinct.tolist()), -1])[found]
        return codes

    @staticmethod
    def indicators(codes: Longs, levels: list[list[str]]) -> csr_array:
        known, firsts = codes >= 0, np.cumsum([0, *map(len, levels)])
        columns, starts = (codes + firsts[:-1])[known], np.append(0, np.cumsum(known.sum(axis=1)))
        return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(codes), firsts[-1]))

    def transform(self, X: Any) -> csr_array:
        return self.indicators(self.codes(X), self.levels_)
