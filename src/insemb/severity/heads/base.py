"""What the three kinds of prediction share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from insemb.compiled import Longs
from insemb.severity.design import Design
from insemb.severity.folds import deal
from insemb.severity.learners.problem import Doubles
from insemb.severity.learners.vote import Effort
from insemb.severity.stored import Stored

INNER_FOLDS = 4
Columns = dict[str, Any]


@dataclass
class Outcomes:
    """What is known of the training rows' results. `events` says that groups are events, and not just alike texts."""

    y: Doubles
    premium: Doubles | None
    groups: Longs
    events: bool

    def take(self, rows: Longs) -> "Outcomes":
        return Outcomes(
            self.y[rows], None if self.premium is None else self.premium[rows], self.groups[rows], self.events
        )

    def layout(self, seed: int) -> tuple[Doubles, Longs, Longs | None]:
        """A problem's weights, folds and events."""
        # An effect of their own would explain everything about events whose rows share one outcome.
        ranks = pd.Series(self.y).rank()
        varies = ranks.groupby(self.groups).var().mean() > 0.02 * ranks.var()
        events = self.groups if self.events and varies else None
        return np.ones(len(self.y)), deal(self.groups, INNER_FOLDS, seed + 1), events


class Head(Stored):
    def fit(self, design: Design, outcomes: Outcomes, effort: Effort) -> None:
        raise NotImplementedError

    def predict(self, design: Design) -> tuple[Columns, Columns]:
        """The columns of a prediction, with the learners' own scale as `score`; and each learner's `prediction`."""
        raise NotImplementedError
