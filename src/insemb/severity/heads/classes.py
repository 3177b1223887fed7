"""Ordered classes with calibrated probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from insemb.compiled import Longs
from insemb.severity.design import Design
from insemb.severity.heads.base import Columns, Head, Outcomes
from insemb.severity.learners.problem import Doubles, Problem
from insemb.severity.learners.vote import Effort, Vote
from insemb.severity.stored import Stored

_SOFTNESS = 0.25  # In log10: an amount this near to a threshold counts partly for the class beyond it.


class OrderedLogit(Stored):
    """The probability of each of `count` classes, given a score."""

    def __init__(self, scores: Doubles, classes: Longs, count: int) -> None:
        def deviance(values: Doubles) -> float:
            self.slope, self.cuts = values[0], np.cumsum(values[1:])
            return float(1e-3 * values @ values - np.log(self(scores)[np.arange(len(scores)), classes] + 1e-12).sum())

        bounds = [(0, 50), (-100, 100), *[(1e-3, 100)] * (count - 2)]
        deviance(minimize(deviance, [2, 1, *[2] * (count - 2)], bounds=bounds).x)

    def __call__(self, scores: Doubles) -> Doubles:
        return np.asarray(np.diff(expit(self.cuts - self.slope * scores[:, None]), prepend=0, append=1))


@dataclass
class _ByAccuracy(Problem):
    classes: Longs
    count: int

    def merit(self, scores: Doubles) -> float:
        chosen = OrderedLogit(scores, self.classes, self.count)(scores).argmax(axis=1)
        return float(np.mean(chosen == self.classes)) + 1e-9


class Classes(Head):
    """Class `i` reaches from threshold `i - 1`, included, to threshold `i`. The learners predict the class number.

    `soft` is for targets that are amounts, whose distance from a threshold says something too.
    """

    def __init__(self, thresholds: list[float], labels: list[str], soft: bool) -> None:
        self.thresholds, self.labels, self.soft = thresholds, labels, soft

    def of(self, y: Doubles) -> Longs:
        return np.digitize(y, self.thresholds)

    def fit_held(self, design: Design, outcomes: Outcomes, effort: Effort) -> Doubles:
        """Returns the probabilities that each training row gets when it is held out."""
        classes, count, settings = self.of(outcomes.y), len(self.labels), effort.settings
        target = classes.astype(float)
        if self.soft:
            distances = np.log10(np.maximum(outcomes.y, 1e-300))[:, None] - np.log10(self.thresholds)
            target = (target + expit(distances / _SOFTNESS).sum(axis=1)) / 2
        posed = target, *outcomes.layout(settings.seed)
        self.vote = Vote()
        held = self.vote.fit(
            design, [Problem(*posed) if settings.voting == "rmse" else _ByAccuracy(*posed, classes, count)], effort
        )
        self.logit, self.level = OrderedLogit(held, classes, count), settings.level
        return self.logit(held)

    def fit(self, design: Design, outcomes: Outcomes, effort: Effort) -> None:
        self.fit_held(design, outcomes, effort)

    def predict(self, design: Design) -> tuple[Columns, Columns]:
        members = self.vote.members(design)
        scores = self.vote.combine(members)
        chances = self.logit(scores)
        chosen, below, tail = chances.argmax(axis=1), np.cumsum(chances, axis=1), (1 - self.level) / 2
        columns = {
            "prediction": chosen,
            "lower": np.minimum((below > tail).argmax(axis=1), chosen),
            "upper": np.maximum((below >= 1 - tail).argmax(axis=1), chosen),
            "statistic": "likeliest class",
            "class": np.array(self.labels, object)[chosen],
            **{f"probability_{at}": each for at, each in enumerate(chances.T)},
            "score": scores,
        }
        return columns, {name: self.logit(each).argmax(axis=1) for name, each in members.items()}
