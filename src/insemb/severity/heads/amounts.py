"""Amounts and durations: a median with its interval, and a mean."""

from dataclasses import replace

import numpy as np
from scipy.special import boxcox, inv_boxcox

from insemb.compiled import Longs
from insemb.errors import InsembError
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
    """For amounts above zero: the logarithm, or the Box-Cox power that makes them most nearly normal."""

    def __init__(self, y: Doubles, kind: str) -> None:
        self.unit, self.power = np.exp(np.log(y).mean()), 0.0
        if kind == "box-cox" and y.min() < y.max():
            from scipy.stats import boxcox_normmax

            self.power = np.clip(boxcox_normmax(y / self.unit, method="mle"), -0.5, 1)
        self.floor, self.low, self.high, self.ceiling = self.forward(
            np.array([y.min() / 100, y.min(), y.max(), 100 * y.max()])
        )

    def forward(self, y: Doubles) -> Doubles:
        return np.asarray(boxcox(y / self.unit, self.power))

    def back(self, scores: Doubles) -> Doubles:
        return np.asarray(inv_boxcox(np.clip(scores, self.floor, self.ceiling), self.power) * self.unit)


class Amounts(Head):
    """The size of a loss given that there is one, and where training has zeros, the `chance` that there is one.

    With `classes`, it is the paper's classify-then-regress: each class has a vote of its own.
    """

    def __init__(self, classes: Classes | None, shift: float) -> None:
        self.classes, self.shift = classes, shift
        self.chance = Classes([np.finfo(float).tiny], ["no loss", "loss"], False) if shift else None

    def fit(self, design: Design, outcomes: Outcomes, effort: Effort) -> None:
        y, settings, lost = outcomes.y, effort.settings, outcomes.y > 0
        if not lost.any():
            raise InsembError("The training rows of one fold have no loss at all. Add rows with a loss.")
        votes = bool(self.chance) + (len(self.classes.labels) + 1 if self.classes else 1)
        effort, self.level = replace(effort, seconds=effort.seconds / votes), settings.level
        unannounced = replace(effort, advance=int)
        chances = self.chance.fit_held(design, outcomes, unannounced)[:, 1] if self.chance else np.ones(len(y))
        self.scale = Scale(y[lost], settings.scale)
        problem = Problem(self.scale.forward(np.where(lost, y, self.scale.unit)), *outcomes.layout(settings.seed))
        stages, chosen = [problem.weights], np.zeros(len(y), int)
        if self.classes:
            chosen, effort = self.classes.fit_held(design, outcomes, effort).argmax(axis=1), unannounced
            # A class with too few rows of its own borrows the others' at a small weight.
            own = [lost & (self.classes.of(y) == each) for each in range(len(self.classes.labels))]
            stages = [np.where(rows, 1, 1e-3 if rows.sum() >= _FEWEST_IN_A_STAGE else 0.05) for rows in own]
        self.votes = [Vote() for _ in stages]
        fits = [
            vote.fit(design, [replace(problem, weights=each * lost)], effort)
            for vote, each in zip(self.votes, stages, strict=True)
        ]
        held = self._chosen(fits, chosen)
        self.conformal = Conformal(held[lost], (problem.y - held)[lost], len(np.unique(outcomes.groups[lost])))
        logs = np.log(self.scale.back(held))
        self.mean = Mean(logs[lost], y[lost])
        means = chances * self.mean(logs)
        self.totals = Totals(means, y, outcomes.groups, self.shift, self.level) if outcomes.events else None

    def _chosen(self, scores: list[Doubles], stages: Longs) -> Doubles:
        return np.asarray(np.clip(np.array(scores)[stages, np.arange(len(stages))], self.scale.low, self.scale.high))

    def _quantile(self, scores: Doubles, chances: Doubles, share: float) -> Doubles:
        """The errors' own median is noise. Its pull fades towards the middle, so that the vote is a loss's median."""
        among_losses = 1 - (1 - share) / np.maximum(chances, 1e-12)
        errors = self.conformal(scores, among_losses) - self.conformal(scores, 0.5) * (
            1 - abs(2 * among_losses - 1) / self.level
        ).clip(0)
        return np.where(among_losses > 0, self.scale.back(scores + errors), 0)

    def _geometric(self, scores: Doubles, chances: Doubles) -> Doubles:
        """The amount at the expected logarithm of amount plus shift."""
        return np.asarray(
            (self.scale.back(scores) + self.shift) ** chances * self.shift ** (1 - chances) - self.shift
        ).clip(0)

    def predict(self, design: Design) -> tuple[Columns, Columns]:
        staged, rows = self.classes.predict(design)[0] if self.classes else {}, len(design.plain)
        chances = self.chance.predict(design)[0]["probability_1"] if self.chance else np.ones(rows)
        chosen, members = staged.get("prediction", np.zeros(rows, int)), [vote.members(design) for vote in self.votes]
        scores = self._chosen([vote.combine(each) for vote, each in zip(self.votes, members, strict=True)], chosen)
        median, lower, upper = (self._quantile(scores, chances, (1 + side * self.level) / 2) for side in (0, -1, 1))
        logs = np.log(self.scale.back(scores))
        columns: Columns = {
            "prediction": median,
            "lower": np.minimum(lower, median),
            "upper": np.maximum(upper, median),
        }
        columns |= {"statistic": "median", "mean": chances * self.mean(logs), "score": logs + np.log(chances + 1e-12)}
        columns |= {"chance_of_loss": chances, "geometric": self._geometric(scores, chances)} if self.chance else {}
        columns |= {name: each for name, each in staged.items() if name.startswith(("class", "probability"))}
        return columns, {
            name: self._geometric(self._chosen([each[name] for each in members], chosen), chances)
            for name in members[0]
        }
