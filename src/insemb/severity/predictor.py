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

    def predict(self, frame: pd.DataFrame, *others: pd.DataFrame) -> tuple[Columns, Columns]:
        """As `Head.predict`, for rows whose texts are masked. `others` are further readings of the same rows."""
        design = self.featuriser.transform(frame)
        if others:
            designs = [design, *map(self.featuriser.transform, others)]
            for at, block in enumerate(design.blocks):
                block.matrix = sum(each.blocks[at].matrix for each in designs) / np.float32(len(designs))
            design.plain = np.median([each.plain for each in designs], axis=0)
        columns, learners = self.head.predict(design)
        return {name: np.broadcast_to(each, len(frame)) for name, each in columns.items()}, learners
