"""The learners' weighted vote."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from insemb.compiled import Floats
from insemb.severity.design import Design
from insemb.severity.learners.linear import Linear
from insemb.severity.learners.network import Network
from insemb.severity.learners.problem import Doubles, Problem
from insemb.severity.learners.trees import Forest, Job, Learner, LightGBM, XGBoost
from insemb.severity.settings import Settings
from insemb.severity.stored import Stored

_TREES = {"forest": Forest, "lightgbm": LightGBM, "xgboost": XGBoost}
_SECONDS_A_TRIAL = 25  # More trials than one for so many seconds of budget only fit the noise of a small table.


@dataclass(frozen=True)
class Effort:
    """What one fit may spend: so many seconds of a core on tuning, until `deadline` on the monotonic clock."""

    settings: Settings
    seconds: float
    deadline: float
    threads: int
    advance: Callable[[], object] = int  # Hears of each learner that is done.


def _features(design: Design, parts: Doubles, learner: Learner) -> Floats:
    """Texts and large categories reach the other learners as the linear model's sums. A network gets no more of it."""
    alone = isinstance(learner, Network) and (design.plain.shape[1] or parts.shape[1] > 1)
    return np.hstack([design.plain, parts[:, 1:] if alone else parts], dtype=np.float32)


class Vote(Stored):
    """`weights` has each learner's share, by name."""

    def fit(self, design: Design, problems: list[Problem], effort: Effort) -> Doubles:
        """Returns the vote on each training row by the fits that held its fold out.

        Of several ways to pose the problem, it takes the one in which the linear model does best.
        """
        settings, tries = effort.settings, []
        for problem in problems:
            tries.append((linear := Linear(), linear.fit(design, problem, settings.seed), problem))
        self.linear, parts, problem = min(tries, key=lambda each: each[2].loss(each[1][:, 0]))
        target, weights = problem.working(parts[:, 0])
        self.learners: dict[str, Learner] = {
            name: _TREES[name]() if name in _TREES else Network(settings.network)
            for name in settings.learners
            if name != "linear"
        }
        held = {"linear": parts[:, 0]}
        effort.advance()
        for name, learner in self.learners.items():
            base = parts[:, 0] * learner.corrects
            limits = effort.seconds / len(self.learners), 1 + int(settings.budget / _SECONDS_A_TRIAL), effort.deadline
            data = _features(design, parts, learner), np.array(target), weights / weights[weights > 0].mean(), base
            held[name] = base + learner.fit(Job(*data, problem, *limits, settings.seed, effort.threads))
            effort.advance()
        merits = {name: problem.merit(held[name]) for name in settings.learners}
        self.weights = {name: merit / sum(merits.values()) for name, merit in merits.items()}
        return self.combine(held)

    def members(self, design: Design) -> dict[str, Doubles]:
        """Each learner's scores."""
        parts = self.linear.parts(design)
        scores = {"linear": parts[:, 0]}
        for name, learner in self.learners.items():
            scores[name] = parts[:, 0] * learner.corrects + learner.predict(_features(design, parts, learner))
        return {name: scores[name] for name in self.weights}

    def combine(self, members: dict[str, Doubles]) -> Doubles:
        return np.asarray(sum(weight * members[name] for name, weight in self.weights.items()))
