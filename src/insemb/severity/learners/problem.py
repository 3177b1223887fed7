"""What the learners are asked to fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from insemb.compiled import Longs

Doubles = NDArray[np.float64]


@dataclass
class Problem:
    """Weighted least squares. Row `i` is held out in inner fold `folds[i]`. Rows of one event share an effect."""

    y: Doubles
    weights: Doubles
    folds: Longs
    events: Longs | None

    # Least-squares steps that the linear model needs to reach the optimum.
    steps = 1
    # A first guess at the variance that the features explain, relative to the noise.
    signal = 1.5

    def working(self, scores: Doubles) -> tuple[Doubles, Doubles]:
        """The target and weights of the next step from these scores, which may have a column for each of some fits."""
        shape = (-1,) + (1,) * (scores.ndim - 1)
        return np.broadcast_to(self.y.reshape(shape), scores.shape), np.broadcast_to(
            self.weights.reshape(shape), scores.shape
        )

    def loss(self, scores: Doubles) -> float:
        """What tuning lowers."""
        return float(np.sqrt(np.average((scores - self.y) ** 2, weights=self.weights)))

    def merit(self, scores: Doubles) -> float:
        """A learner's weight in the vote."""
        return 1 / max(self.loss(scores), 1e-9)
