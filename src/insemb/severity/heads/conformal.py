"""Intervals and means, from the errors on rows that were held out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import minimize

from insemb.compiled import Longs
from insemb.severity.learners.problem import Doubles
from insemb.severity.stored import Stored

_SHARES = np.linspace(0, 1, 2001)
_POWER_PRIOR = 100  # Heavy tails make a small table's power unsure, so it is drawn towards 1.


class Line(Stored):
    """A straight line, level outside the range that it was fitted on. Few groups shrink its slope."""

    def __init__(self, x: Doubles, y: Doubles, groups: int) -> None:
        self.low, self.high = np.quantile(x, [0.01, 0.99])
        x = np.clip(x, self.low, self.high)
        self.slope = np.mean((x - x.mean()) * y) / (x.var() + 1e-12) * groups / (groups + 20)
        self.intercept = y.mean() - self.slope * x.mean()

    def __call__(self, x: Doubles) -> Doubles:
        return np.asarray(self.intercept + self.slope * np.clip(x, self.low, self.high))


class Conformal(Stored):
    """The distribution of an error, from held-out errors over their usual size at the same `x`.

    Rows of one group err together, so the correction for a finite sample counts groups.
    """

    def __init__(self, x: Doubles, errors: Doubles, groups: int) -> None:
        self.size, self.floor = Line(x, abs(errors), groups), 0.25 * abs(errors).mean() + 1e-12
        shares = np.clip(0.5 + (_SHARES - 0.5) * (1 + 1 / groups), 0, 1)
        self.quantiles = np.quantile(errors / np.maximum(self.size(x), self.floor), shares)

    def __call__(self, x: Doubles, share: Doubles | float) -> Doubles:
        """The error that this share of errors stays below."""
        return np.asarray(np.interp(share, _SHARES, self.quantiles) * np.maximum(self.size(x), self.floor))


class Mean(Stored):
    """The mean as a power of the median: a Poisson regression on held-out rows, which gets their total right."""

    def __init__(self, logs: Doubles, y: Doubles) -> None:
        self.centre, self.largest, scaled = logs.mean(), y.max(), y / max(y.mean(), 1e-300)

        def deviance(line: Doubles) -> float:
            means = line[0] + line[1] * (logs - self.centre)
            return float(np.sum(np.exp(means) - scaled * means) + _POWER_PRIOR * (line[1] - 1) ** 2)

        self.power = minimize(deviance, [0, 1], bounds=[(-30, 30), (0.1, 1.15)]).x[1]
        self.factor = y.sum() / np.exp(self.power * (logs - self.centre)).sum()

    def __call__(self, logs: Doubles) -> Doubles:
        return np.asarray(np.minimum(self.factor * np.exp(self.power * (logs - self.centre)), self.largest))


class Totals(Stored):
    """An event's total from its rows' means. How far it lies from their sum depends on how many rows share it."""

    def __init__(self, means: Doubles, y: Doubles, groups: Longs, shift: float, level: float) -> None:
        self.shift, self.level, codes = shift, level, np.unique(groups, return_inverse=True)[1]
        sums, spread = self._sums(means, codes)
        errors = np.log(np.bincount(codes, y) + shift) - sums
        self.excess = Line(spread, errors, len(sums))
        self.conformal = Conformal(spread, errors - self.excess(spread), len(sums))

    def _sums(self, means: Doubles, codes: Longs) -> tuple[Doubles, Doubles]:
        """The logarithm of each event's sum, and from 0 to 1 how far it is spread over rows."""
        sums, squares = np.bincount(codes, means), np.bincount(codes, means**2)
        return np.log(sums + self.shift), 1 - (squares + 1e-300) / (sums**2 + 1e-300)

    def __call__(self, rows: Mapping[str, Any], codes: Longs) -> list[Doubles]:
        """The median, lower and upper bound for the events 0, 1, 2..., from their rows' predictions.

        An event of one row, or of fewer than any in training, gets the sums of its rows' own.
        """
        sums, spread = self._sums(rows["mean"], codes)
        small = (np.bincount(codes) == 1) | (spread < self.excess.low - 0.1)
        shares = {"prediction": 0.5, "lower": (1 - self.level) / 2, "upper": (1 + self.level) / 2}
        logs = {name: sums + self.excess(spread) + self.conformal(spread, share) for name, share in shares.items()}
        return [
            np.where(small, np.bincount(codes, rows[name]), np.maximum(np.exp(each) - self.shift, 0))
            for name, each in logs.items()
        ]
