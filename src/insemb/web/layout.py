"""Laying vectors out on a plane, so that similar ones lie near each other."""

import numpy as np
from numpy.typing import NDArray

_STEPS = 60


def lay_out(vectors: NDArray[np.float32]) -> NDArray[np.float64]:
    """A point between -1 and 1 for each unit vector.

    This is multidimensional scaling of the cosine distances by SMACOF, from the first two principal components.
    """
    rows = vectors.astype(np.float64)
    wanted, centred = np.maximum(1 - rows @ rows.T, 0), rows - rows.mean(axis=0)
    sizes, axes = np.linalg.eigh(centred @ centred.T)
    points = np.zeros((len(rows), 2))
    points[:, : len(sizes)] = (axes * np.sqrt(np.maximum(sizes, 0)))[:, :-3:-1]
    for _ in range(_STEPS):
        gaps = points[:, None] - points
        points = np.einsum("ij,ijk->ik", wanted / np.maximum(np.linalg.norm(gaps, axis=2), 1e-9), gaps) / len(rows)
    return np.asarray(points / max(np.abs(points).max(), 1e-9))
