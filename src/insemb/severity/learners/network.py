"""Neural networks for building features. torch trains them; NumPy alone predicts."""

from itertools import product
from typing import Any

import numpy as np

from insemb.compiled import Floats
from insemb.severity import torch_process
from insemb.severity.design import Bent
from insemb.severity.learners.problem import Doubles
from insemb.severity.learners.trees import Job, Learner

_PAPER = {"width": 600, "depth": 3, "dropout": 0.0, "copies": 1, "rate": 1e-3, "decay": 0.0}
# The typhoon paper's winner; its search over structures and dropout; and several small networks, strongly regularised.
_PRESETS: dict[str, list[dict[str, Any]]] = {
    "paper": [_PAPER],
    "search": [
        _PAPER | {"width": width, "dropout": dropout} for width, dropout in product((25, 100, 300, 600), (0.0, 0.2))
    ],
    "modern": [{"width": 64, "depth": 2, "dropout": 0.3, "copies": 3, "rate": 2e-3, "decay": 1.0}],
}
_ROWS_AT_ONCE = 8192


class Network(Learner):
    """The mean of one set of networks for each inner fold, all stopped at the epoch that the held-out rows favour.

    The modern preset also gives each number as ramps between its quantiles (Gorishniy et al. 2022).
    """

    corrects = False

    def __init__(self, preset: str) -> None:
        self.preset = preset

    def _inputs(self, features: Floats) -> Floats:
        straight, ramps = self.encoding.expand(features[:, ~self.binary])
        return np.hstack([features[:, self.binary] - self.shares, straight / 2, ramps], dtype=np.float32)

    def fit(self, job: Job) -> Doubles:
        self.binary = np.isin(job.features, (0, 1)).all(axis=0)
        self.shares = job.features[:, self.binary].mean(axis=0)
        self.encoding = Bent(job.features[:, ~self.binary], 8 if self.preset == "modern" else 1)
        self.centre = float(np.average(job.target, weights=job.weights))
        self.spread = float(np.sqrt(np.average((job.target - self.centre) ** 2, weights=job.weights))) + 1e-9
        data = self._inputs(job.features), (job.target - self.centre) / self.spread, job.weights, job.problem.folds
        results = []
        for settings in _PRESETS[self.preset]:
            layers, held, epochs = torch_process.call("learners.descent", "train", *data, settings, job.seed)
            held = self.centre + self.spread * held
            results.append((job.problem.loss(held), settings | {"epochs": epochs}, layers, held))
        _, self.settings, self.layers, held = min(results, key=lambda result: result[0])
        return np.asarray(held, float)

    def predict(self, features: Floats) -> Doubles:
        outputs = []
        for start in range(0, len(features), _ROWS_AT_ONCE):
            values = self._inputs(features[start : start + _ROWS_AT_ONCE])
            for at, (weights, biases) in enumerate(self.layers):
                values = (np.maximum(values, 0) if at else values) @ weights + biases
            outputs.append(values.mean(axis=0)[:, 0])
        return np.asarray(self.centre + self.spread * np.concatenate(outputs), float)
