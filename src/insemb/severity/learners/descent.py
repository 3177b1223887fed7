"""Training many small networks at once. Only the torch process imports this."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch

from insemb.compiled import Floats, Longs
from insemb.severity.learners.problem import Doubles

_MOST_EPOCHS = 200
_PATIENCE = 12
_WIDE = 300
_STEPS_AN_EPOCH = 16


def _forward(layers: list[list[torch.Tensor]], values: torch.Tensor, dropout: float) -> torch.Tensor:
    for at, (weights, biases) in enumerate(layers):
        if at:
            values = torch.nn.functional.dropout(values.relu(), dropout) if dropout else values.relu()
        values = values @ weights + biases
    return values[..., 0]


def _descend(
    inputs: Floats, target: Doubles, weights: Doubles, folds: Longs, settings: dict[str, Any], seed: int
) -> tuple[list[list[Floats]], Doubles, int]:
    """The layers of all networks, each row's prediction by those that held it out, and the number of epochs."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)  # The moments of idle units decay into numbers that processors are slow with.
    x, y, w = (
        torch.tensor(each, dtype=torch.float32, device=device) for each in (inputs, target, weights / weights.mean())
    )
    own_fold = np.repeat(np.arange(folds.max() + 1), settings["copies"])
    held = torch.tensor(own_fold[:, None] == folds, device=device)
    sizes = [x.shape[1], *[settings["width"]] * settings["depth"], 1]
    layers = [
        [
            ((torch.rand(len(held), rows, after) * 2 - 1) / before**0.5).to(device).requires_grad_()
            for rows in (before, 1)
        ]
        for before, after in pairwise(sizes)
    ]
    optimiser = torch.optim.AdamW(
        [each for layer in layers for each in layer], settings["rate"], weight_decay=settings["decay"], fused=True
    )
    batch = int(np.clip(len(x) / _STEPS_AN_EPOCH, 32, 512))
    best, stale = (np.inf, [], np.zeros(len(x)), 0), 0  # type: ignore[var-annotated]
    for epoch in range(1, _MOST_EPOCHS + 1):
        for rows in torch.randperm(len(x)).to(device).split(batch):
            errors = _forward(layers, x[rows], settings["dropout"]) - y[rows]
            optimiser.zero_grad()
            ((errors**2 * w[rows] * ~held[:, rows]).sum() / batch).backward()
            optimiser.step()
        with torch.no_grad():
            outputs = torch.cat([_forward(layers, part, 0) for part in x.split(8192)], dim=1)
            predicted = (outputs * held).sum(dim=0) / settings["copies"]
            loss, stale = float((w * (predicted - y) ** 2).mean()), stale + 1
        if loss < best[0]:
            kept = [[each.detach().cpu().numpy().copy() for each in layer] for layer in layers]
            best, stale = (loss, kept, predicted.cpu().numpy().astype(float), epoch), 0
        if stale * max(len(x) / batch / _STEPS_AN_EPOCH, 1) ** 0.5 >= _PATIENCE:
            break
    return best[1:]


def train(
    inputs: Floats, target: Doubles, weights: Doubles, folds: Longs, settings: dict[str, Any], seed: int
) -> tuple[list[list[Floats]], Doubles, int]:
    """As `_descend`. Narrow networks are quickest on one thread."""
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if settings["width"] >= _WIDE else 1)
    try:
        return _descend(inputs, target, weights, folds, settings, seed)
    finally:
        torch.set_num_threads(threads)
