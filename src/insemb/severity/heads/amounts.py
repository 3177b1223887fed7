"""Amounts and durations: a median with its interval, and a mean."""

from dataclasses import replace

import numpy as np
from scipy.special import boxcox, inv_boxcox

from insemb.severity.design import Design
from insemb.severity.heads.base import Columns, Head, Outcomes
from insemb.severity.heads.classes import Classes
from insemb.severity.heads.conformal import Conformal, Mean, Totals
from insemb.severity.learners.problem import Doubles, Problem
from insemb.severity.learners.vote import Effort, Vote
from insemb.severity.stored import Stored

_FEWEST_IN_A_STAGE = 20


def shift_for(y: Doubles) -> float:
    """What is added before a logarithm is taken: nothing, or where there are zeros 1, unless amounts are smaller."""
    return 0.0 if y.all() else float(y[y > 0].min(initial=1))


class Scale(Stored):
    """The logarithm, or the Box-Cox power that makes the amounts most nearly normal."""

    def __init__(self, y: Doubles, kind: str) -> None:
        self.shift, self.power = shift_for(y), 0.0
        self.unit = np.exp(np.log(y + self.shift).mean())
        if kind == "box-cox" and y.min() < y.max():
            from scipy.stats import boxcox_normmax

            self.power = np.clip(boxcox_normmax((y + self.shift) / self.unit, method="mle"), -0.5, 1)
        self.low, self.high, self.ceiling = self.forward(np.array([y.min(), y.max(), 100 * y.max()]))

    def forward(self, y: Doubles) -> Doubles:
        return np.asarray(boxcox((y + self.shift) / self.unit, self.power))

    def back(self, scores: Doubles) -> Doubles:
        floor = -1 / self.power if self.power > 0 else -np.inf
        return np.asarray(
            np.maximum(inv_boxcox(np.clip(scores, floor, self.ceiling), self.power) * self.unit - self.shift, 0)
        )


class Amounts(Head):
    """With `classes`, it is the paper's classify-then-regress: each class has a vote of its own."""

    def __init__(self, classes: Classes | None = None) -> None:
        self.classes = classes

    def fit(self, design: Design, outcomes: Outcomes, effort: Effort) -> None:
        y, settings = outcomes.y, effort.settings
        self.scale = Scale(y, settings.scale)
        problem = Problem(self.scale.forward(y), *outcomes.layout(settings.seed))
        stages, chosen = [problem.weights], np.zeros(len(y), int)
        if self.classes:
            effort = replace(effort, seconds=effort.seconds / (len(self.classes.labels) + 1))
            chosen, actual = self.classes.fit_held(design, outcomes, effort), self.classes.of(y)
            effort = replace(effort, advance=int)
            # A class with too few rows of its own borrows the others' at a small weight.
            own = [actual == each for each in range(len(self.classes.labels))]
            stages = [np.where(rows, 1, 1e-3 if rows.sum() >= _FEWEST_IN_A_STAGE else 0.05) for rows in own]
        self.votes = [Vote() for _ in stages]
        fits = [
            vote.fit(design, [replace(problem, weights=each)], effort)
            for vote, each in zip(self.votes, stages, strict=True)
        ]
        held = np.clip(np.array(fits)[chosen, np.arange(len(y))], self.scale.low, self.scale.high)
        medians, shift = self.scale.back(held), self.scale.shift
        self.conformal = Conformal(held, problem.y - held, len(np.unique(outcomes.groups)), settings.level)
        self.mean = Mean(np.log(medians + shift), y)
        self.totals = Totals(medians, y, outcomes.groups, shift, settings.level) if outcomes.events else None

    def predict(self, design: Design) -> tuple[Columns, Columns]:
        staged = self.classes.predict(design)[0] if self.classes else {}
        rows = np.arange(len(design.plain))
        chosen, members = staged.get("prediction", 0 * rows), [vote.members(design) for vote in self.votes]

        def pick(scores: list[Doubles]) -> Doubles:
            return np.asarray(np.clip(np.array(scores)[chosen, rows], self.scale.low, self.scale.high))

        scores = pick([vote.combine(each) for vote, each in zip(self.votes, members, strict=True)])
        medians = self.scale.back(scores)
        lower, upper = (self.scale.back(scores + bound) for bound in self.conformal.bounds(scores))
        logs = np.log(medians + self.scale.shift)
        columns = {
            "prediction": medians,
            "lower": lower,
            "upper": upper,
            "statistic": "median",
            "mean": self.mean(logs),
        }
        columns |= {name: each for name, each in staged.items() if name.startswith(("class", "probability"))}
        learners = {name: self.scale.back(pick([each[name] for each in members])) for name in members[0]}
        return columns | {"score": logs}, learners
