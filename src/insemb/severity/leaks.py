"""Finding the columns that give the target away."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from insemb.severity.learners.problem import Doubles

_SAMPLE = 5000
_FEWEST = 10


def _close(left: Doubles, right: Doubles) -> np.ndarray:
    return np.asarray(abs(left - right) <= 2e-3 * abs(right))


def _in_number(values: Doubles, y: Doubles, named: bool) -> str | None:
    known = np.isfinite(values)
    lost, spared = y > 0, y == 0
    if min(lost.sum(), spared.sum()) >= _FEWEST:
        for marked in (known & (values != 0), known):
            if marked[lost].mean() > 0.98 and marked[spared].mean() < 0.02:
                return "it is set only where there is a loss"
    if (
        not named
        and len(np.unique(y)) < _FEWEST
        and len(np.unique(values[known])) >= _FEWEST
        and _in_bands(y[known], values[known])
    ):
        return "the target's classes are bands of it"
    values, y = values[known & lost], y[known & lost]
    if len(np.unique(y)) < _FEWEST or values.min() == values.max():
        return None
    if (equal := _close(values, y)).mean() >= 0.3 and len(np.unique(y[equal])) >= _FEWEST:
        return f"it equals the target in {equal.mean():.0%} of the rows"
    for rows in (np.ones(len(y), bool), values != 0):  # A payment is zero up to the deductible.
        varied = len(np.unique(values[rows])) >= _FEWEST and rows.sum() >= 2 * _FEWEST and np.ptp(y[rows]) > 0
        if varied and abs(spearmanr(values[rows], y[rows]).statistic) >= (0.998 if named else 0.98):
            return "it ranks the rows as the target does"
    return _in_bands(values, y) if not named and len(np.unique(values)) < 20 else None


def _in_bands(labels: np.ndarray, y: Doubles) -> str | None:
    bands = pd.Series(y).groupby(labels).agg(["min", "max", "size"]).sort_values(["min", "max"])
    apart = (bands["min"].to_numpy()[1:] >= bands["max"].to_numpy()[:-1]).all()
    filled = (bands["size"] >= _FEWEST).sum() >= 2 and bands["size"].median() >= 3
    return "its levels are bands of the target" if apart and filled and bands["min"].nunique() > 1 else None


def _in_pairs(numbers: pd.DataFrame, y: Doubles) -> dict[str, str]:
    """Parts that add up to the target, a total that includes it, or the terms of a ratio."""
    rows = np.flatnonzero(y > 0)[:200]
    if len(np.unique(y[rows])) < _FEWEST:
        return {}
    found, y, numbers = dict[str, str](), y[rows], numbers.iloc[rows].fillna(0)
    columns = {
        name: column.to_numpy(float)
        for name, column in numbers.items()
        if _close(column.to_numpy(float), y).mean() < 0.8
    }
    for (one, a), (other, b) in combinations(columns.items(), 2):
        if max(_close(each, y).mean() for each in (a + b, abs(a - b))) >= 0.9:
            found |= {str(one): f"with {other} it gives the target", str(other): f"with {one} it gives the target"}
        elif max(_close(each, y).mean() for each in (a * b, a * b / 100)) >= 0.9:
            ratio, base = (one, other) if np.median(a) < np.median(b) else (other, one)
            found[str(ratio)] = f"times {base} it gives the target"
        for top, bottom, over, under in ((one, other, a, b), (other, one, b, a)):
            if under.all() and max(np.isclose(over / under * unit, y, 2e-3, 0).mean() for unit in (1, 100)) >= 0.9:
                found[str(top)] = f"over {bottom} it gives the target"
    return found


def find_leaks(
    frame: pd.DataFrame, numbers: list[str], categories: list[str], y: Doubles, named: bool
) -> dict[str, str]:
    """Each column that holds the target, with how. A column that the user `named` gets the benefit of the doubt."""
    rows = np.random.default_rng(0).permutation(len(y))[:_SAMPLE]
    frame, y = frame.iloc[rows], y[rows]
    found = {name: _in_number(frame[name].to_numpy(), y, named) for name in numbers}
    for name in categories:
        labels = frame[name].to_numpy()
        found[name] = (
            _in_number((labels != "").astype(float), y, True) if (labels == "").any() and not y.all() else None
        )
        found[name] = found[name] or (None if named else _in_bands(labels, y))
    return _in_pairs(frame[numbers], y) | {name: reason for name, reason in found.items() if reason}
