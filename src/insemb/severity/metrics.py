"""Scores of held-out predictions, with intervals from resampling whole groups."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from insemb.compiled import Longs
from insemb.severity.heads.base import Columns
from insemb.severity.ks import all_ks
from insemb.severity.learners.problem import Doubles

Scores = dict[str, float]
Measure = Callable[[Columns], Scores]

_RESAMPLES = 400
_ROWS_IN_ALL = 5_000_000  # A large table gets fewer resamples, down to a tenth.


def _fit(errors: Doubles, actual: Doubles, suffix: str) -> Scores:
    square = np.mean(errors**2)
    return {
        f"rmse{suffix}": np.sqrt(square),
        f"mae{suffix}": abs(errors).mean(),
        f"r2{suffix}": 1 - square / (actual.var() or np.nan),
    }


def _coverage(held: Columns, actual: Any) -> Scores:
    if "lower" not in held:
        return {}
    return {"coverage": np.mean((held["lower"] <= actual * (1 + 1e-9)) & (actual <= held["upper"] * (1 + 1e-9)))}


def _separation(score: Doubles, loss: Doubles, premium: Doubles | None) -> Scores:
    found = all_ks(score, loss, premium)._asdict() if loss.any() else {}
    return {name: value for name, value in found.items() if value is not None}


def amount_scores(held: Columns, shift: float) -> Scores:
    actual, predicted = held["actual"], held["prediction"]
    logs = np.log10(actual + shift)
    scores = _fit(
        np.log10(held["geometric" if "geometric" in held else "prediction"] + shift) - logs, logs, "_log10"
    ) | _fit(predicted - actual, actual, "")
    scores["mape"] = np.mean(abs(predicted - actual)[actual > 0] / actual[actual > 0]) if actual.any() else np.nan
    if "mean" in held:
        scores["mean_over_actual"] = held["mean"].sum() / (actual.sum() or np.nan)
    if "event_covered" in held:
        scores["event_coverage"] = np.average(held["event_covered"], weights=held["event_share"])
    if "premium" in held and "mean" in held:
        scores |= _separation(held["mean"] / held["premium"], actual, held["premium"])
    return scores | _coverage(held, actual)


def confusion(actual: Longs, predicted: Longs, count: int) -> Longs:
    """A row for each actual class, a column for each predicted one."""
    return np.bincount(actual * count + predicted, minlength=count**2).reshape(count, count)


def per_class(matrix: Longs) -> dict[str, Doubles]:
    right, actual, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    wholes = {"precision": predicted, "recall": actual, "f1": (actual + predicted) / 2}
    return {name: right / np.maximum(whole, 0.5) for name, whole in wholes.items()}


def class_scores(held: Columns, count: int) -> Scores:
    """Precision, recall and F1 are means over the classes that occur."""
    matrix = confusion(held["actual_class"], held["predicted_class"], count)
    occur = matrix.sum(axis=0) + matrix.sum(axis=1) > 0
    scores = {"accuracy": matrix.trace() / matrix.sum()} | {
        name: each[occur].mean() for name, each in per_class(matrix).items()
    }
    if count == 2 and "probability_1" in held and 0 < held["actual_class"].mean() < 1:
        scores["ks"] = _separation(held["probability_1"], held["actual_class"], None)["ks"]
    return scores


def class_coverage(held: Columns) -> Scores:
    return _coverage(held, held["actual_class"])


def premium_scores(held: Columns) -> Scores:
    loss, premium = held["actual"], held["premium"]
    scores = dict(reversed(_separation(held["prediction"], loss, premium).items()))
    if "above_threshold" in held and loss.any():
        shares = [each[held["above_threshold"]].sum() / each.sum() for each in (loss, premium)]
        scores |= {"gap_at_threshold": shares[0] - shares[1], "loss_above": shares[0], "premium_above": shares[1]}
    return scores


def _resamples(groups: Longs) -> Iterator[Longs]:
    order, sizes = np.argsort(groups, kind="stable"), np.unique(groups, return_counts=True)[1]
    starts, random = np.cumsum(sizes) - sizes, np.random.default_rng(0)
    for _ in range(int(np.clip(_ROWS_IN_ALL / len(groups), _RESAMPLES // 10, _RESAMPLES))):
        drawn = random.integers(len(sizes), size=len(sizes))
        ends = np.cumsum(sizes[drawn])
        yield order[np.repeat(starts[drawn] - ends + sizes[drawn], sizes[drawn]) + np.arange(ends[-1])]


class Estimate:
    """Scores averaged over repeats, each a set of columns for the same rows. Equal `groups` get equal resamples."""

    def __init__(self, measure: Measure, repeats: list[Columns], groups: Longs) -> None:
        def mean(rows: Any) -> Doubles:
            found = [measure({name: column[rows] for name, column in held.items()}) for held in repeats]
            return np.asarray(np.mean([[each.get(name, np.nan) for name in self.names] for each in found], axis=0))

        self.names = list(measure(repeats[0]))
        self.values = dict(zip(self.names, mean(slice(None)).tolist(), strict=True))
        self.draws = dict(zip(self.names, np.array([mean(rows) for rows in _resamples(groups)]).T, strict=True))

    def summary(self) -> dict[str, Any]:
        """The scores, and under `intervals` their 95% bounds."""
        names = [name for name in self.names if np.isfinite(self.values[name])]
        return {name: self.values[name] for name in names} | {
            "intervals": {name: interval(self.draws[name]) for name in names}
        }

    def less(self, other: "Estimate", name: str) -> dict[str, Any]:
        """The paired difference in one score."""
        return {
            "difference": self.values[name] - other.values[name],
            "interval": interval(self.draws[name] - other.draws[name]),
        }


def interval(draws: Doubles) -> list[float]:
    return list(map(float, np.quantile(draws[np.isfinite(draws)], [0.025, 0.975])))
