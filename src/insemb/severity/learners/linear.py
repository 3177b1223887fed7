"""Ridge regression in which each block of features earns its own penalty, as in a credibility model.

The penalties are variance components, estimated by restricted maximum likelihood with simulated targets in the place
of traces (García-Cortés et al. 1992). All fits are conjugate gradients, so time grows with the number of entries.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import strtri
from scipy.sparse.linalg import LinearOperator, cg

from insemb.compiled import Floats, Longs
from insemb.severity.design import Block, Design
from insemb.severity.learners.problem import Doubles, Problem
from insemb.severity.stored import Stored

_ROUNDS = 7
_SIMULATIONS = 7
_EVENT_SHARE = 0.3
_HEAVY = 200
_PRIOR = 0.5  # The precision of the logarithm of a variance around its first guess.


class _System:
    """The blocks side by side, the sparse ones first. `places[b]` are the columns of block `b`.

    The dense columns and the sparse ones that many rows have are the `heavy` ones. They are nearly collinear, so the
    solver works in coordinates in which they are orthogonal under `weights`.
    """

    def __init__(self, matrices: list[Floats], weights: Doubles) -> None:
        order = sorted(range(len(matrices)), key=lambda at: not sparse.issparse(matrices[at]))
        widths = [matrices[at].shape[1] for at in order]
        self.places = dict(zip(order, (slice(*ends) for ends in pairwise(np.cumsum([0, *widths]))), strict=True))
        self.owners: Longs = np.repeat(order, widths)
        empty = sparse.csr_array((len(weights), 0), dtype=np.float32)
        self.sparse = sparse.hstack([empty, *filter(sparse.issparse, matrices)], format="csr", dtype=np.float32)
        self.dense = np.hstack([each for each in matrices if not sparse.issparse(each)], dtype=np.float32)
        squares = self.sparse.power(2)
        self.energies = np.append(squares.sum(axis=0), np.einsum("ij,ij->j", self.dense, self.dense)) / len(weights)
        self._diagonal = np.append(squares.T @ weights, np.zeros(self.dense.shape[1]))
        common = np.argsort(-self._diagonal[: self.sparse.shape[1]], kind="stable")[:_HEAVY]
        self._heavy = np.append(common, np.arange(self.sparse.shape[1], len(self.owners)))
        self._gram = np.zeros((len(self._heavy), len(self._heavy)))
        for start in range(0, len(weights), 10_000):
            rows = slice(start, start + 10_000)
            columns = np.hstack([self.sparse[rows][:, common].toarray(), self.dense[rows]])
            columns *= np.sqrt(weights[rows, None]).astype(np.float32)
            self._gram += columns.T @ columns

    def times(self, coefficients: Floats) -> Floats:
        split = self.sparse.shape[1]
        return np.asarray(self.sparse @ coefficients[:split] + self.dense @ coefficients[split:])

    def _back(self, rows: Floats) -> Floats:
        return np.vstack([self.sparse.T @ rows, (rows.T @ self.dense).T])

    def solve(self, variances: Doubles, targets: Doubles, weights: Doubles, start: Floats, tolerance: float) -> Floats:
        """The ridge coefficients for each column of `targets` and `weights`."""
        each, penalties = weights.astype(np.float32), (1 / variances[self.owners, None]).astype(np.float32)
        scale = (1 / np.sqrt(self._diagonal[:, None] + penalties)).astype(np.float32)
        root = np.linalg.cholesky(self._gram + np.diag(penalties[self._heavy, 0] + 1e-4 * self._gram.diagonal()))
        inverse = strtri(root.astype(np.float32), lower=1)[0]

        def turned(values: Floats, heavy: Floats, light: Any = scale) -> Floats:
            result: Floats = values * light
            result[self._heavy] = heavy @ values[self._heavy]
            return result

        def product(flat: Floats) -> Floats:
            coefficients = turned(flat.reshape(start.shape), inverse.T)
            return turned(self._back(each * self.times(coefficients)) + penalties * coefficients, inverse).ravel()

        operator = LinearOperator((start.size, start.size), product, dtype=np.float32)
        right = turned(self._back(each * targets.astype(np.float32)), inverse).ravel()
        solution = cg(operator, right, turned(start, root.T, 1 / scale).ravel(), rtol=tolerance, maxiter=300)[0]
        return turned(solution.reshape(start.shape).astype(np.float32), inverse.T)


def _estimate(system: _System, problem: Problem, centre: float, shares: Doubles, seed: int) -> Doubles:
    """Each block's variance relative to the noise. The last block is the intercept."""
    random, rows, blocks = np.random.default_rng(seed), len(problem.y), len(shares)
    energies = np.bincount(system.owners, system.energies, blocks)
    guesses = problem.signal * shares / shares.sum() / np.maximum(energies, 1e-2)
    guesses[-1] = 100
    variances = guesses.copy()
    drawn = random.standard_normal((len(system.owners), _SIMULATIONS), np.float32)
    noise = random.standard_normal((rows, _SIMULATIONS))
    fitted, scores = np.zeros((len(system.owners), 1 + _SIMULATIONS), np.float32), np.full(rows, centre)
    spread = None
    for _ in range(_ROUNDS):
        target, weights = problem.working(scores)
        spread = spread or np.sqrt(np.mean(weights * (target - centre) ** 2)) + 1e-9
        true = drawn * np.sqrt(variances * (np.arange(blocks) < blocks - 1))[system.owners, None].astype(np.float32)
        simulated = system.times(true) + noise / np.sqrt(np.maximum(weights, 1e-9))[:, None]
        targets = np.column_stack([(target - centre) / spread, simulated])
        fitted = system.solve(variances, targets, weights[:, None], fitted, 1e-2)
        predicted = system.times(fitted)
        scores, left = centre + spread * predicted[:, 0], weights @ (targets - predicted) ** 2
        sizes = [fitted[:, 0] ** 2 * left[1:].mean() / max(left[0], 1e-9), (fitted[:, 1:] ** 2).mean(axis=1)]
        seen, expected = (np.bincount(system.owners, size, blocks) / variances + 1e-3 for size in sizes)
        # A step in the logarithm: towards equal sizes of real and simulated effects, and back towards the guess.
        freedom = (seen + expected) / 4
        steps = (1.3 * freedom * np.log(seen / expected) - _PRIOR * np.log(variances / guesses)) / (freedom + _PRIOR)
        variances[:-1] *= np.exp(np.clip(steps, -2, 2))[:-1]
    return np.asarray(variances)


class Linear(Stored):
    """`parts` gives the score, and then the share in it of each text and each category with many levels."""

    def fit(self, design: Design, problem: Problem, seed: int) -> Doubles:
        """Returns the parts of each training row, from the fit that held its fold out."""
        rows, matrices = len(problem.y), [block.matrix for block in design.blocks]
        if problem.events is not None:
            shared = np.flatnonzero(np.bincount(problem.events)[problem.events] > 1)
            events = np.unique(problem.events[shared], return_inverse=True)[1]
            matrices.append(
                sparse.csr_array((np.ones(len(shared)), (shared, events)), (rows, events.max(initial=0) + 1))
            )
        target, weights = problem.working(np.zeros(rows))
        system = _System([*matrices, np.ones((rows, 1), np.float32)], weights)
        centre = float(np.average(target, weights=weights))
        priors = [*(block.share for block in design.blocks), *[_EVENT_SHARE] * (problem.events is not None), 0]
        variances = _estimate(system, problem, centre, np.array(priors), seed)

        trained = problem.folds[:, None] != np.arange(problem.folds.max() + 2)  # The last fit holds nothing out.
        fitted = np.zeros((len(system.owners), trained.shape[1]), np.float32)
        for _ in range(problem.steps):
            targets, weights = problem.working(centre + system.times(fitted).astype(float))
            fitted = system.solve(variances, targets - centre, weights * trained, fitted, 3e-3)
        by_block = [fitted[system.places[at]] for at in range(len(design.blocks))]
        self.coefficients = [np.ascontiguousarray(each[:, -1]) for each in by_block]
        self.intercept = centre + float(fitted[-1, -1])
        shares = [
            (block.matrix @ each)[np.arange(rows), problem.folds]
            for block, each in zip(design.blocks, by_block, strict=True)
        ]
        return _summed(design.blocks, shares, centre + fitted[-1, problem.folds])

    def parts(self, design: Design) -> Doubles:
        shares = [block.matrix @ each for block, each in zip(design.blocks, self.coefficients, strict=True)]
        return _summed(design.blocks, shares, np.full(len(design.plain), self.intercept))


def _summed(blocks: list[Block], shares: list[Floats], intercept: Doubles) -> Doubles:
    sums: dict[str, Any] = {"": intercept + sum(shares)}
    for block, share in zip(blocks, shares, strict=True):
        if block.source:
            sums[block.source] = sums.get(block.source, 0) + share
    return np.column_stack(list(sums.values())).astype(float)
