"""Features and a head, fitted on the same rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from insemb.severity.design import Featuriser
from insemb.severity.heads.base import Columns, Head
from insemb.severity.stored import Stored


@dataclass
class Predictor(Stored):
    featuriser: Featuriser
    head: Head

    def predict(self, frame: pd.DataFrame, threads: int = 1) -> tuple[Columns, Columns]:
        """As `Head.predict`, for rows whose texts are masked."""
        columns, learners = self.head.predict(self.featuriser.transform(frame), threads)
        return {name: np.broadcast_to(each, len(frame)) for name, each in columns.items()}, learners
