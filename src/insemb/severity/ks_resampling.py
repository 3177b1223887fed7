"""How the KS curves vary by chance: under the bootstrap, and for a random score.

Policies, or their groups, are dealt at random into hands, and the hands are resampled. So the work is one pass over
the rows and a small matrix product, however many rows there are. A small book has a hand for each policy or group.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from insemb.errors import InsembError
from insemb.severity.ks import Ranking, Shares
from insemb.severity.ks_sorting import Floats, Places, sort_descending

_HANDS = 1000
_SHUFFLED_HANDS = 4 * _HANDS
_SHUFFLES = 500
_CUTS = 300  # For each of policies, loss and premium.


def thinned(ranking: Ranking) -> Places:
    """Cuts that follow the curves closely enough to draw and to resample them."""
    if len(ranking.cuts) <= 3 * _CUTS:
        return ranking.cuts
    fine = ranking.cuts[np.linspace(0, len(ranking.cuts) - 1, 300 * _CUTS).astype(int)]
    shares, steps = ranking.shares(fine), np.linspace(0, 1, _CUTS)
    along = (shares.policies, shares.loss, shares.premium)
    return np.unique([fine[[0, -1]].repeat(_CUTS // 2), *(fine[np.searchsorted(each[:-1], steps)] for each in along)])


def _group_numbers(group: ArrayLike, rows: int) -> Places:
    """A row without a group is a group of its own."""
    labels = np.asarray(group)
    if labels.shape != (rows,):
        raise InsembError(f"The group has the shape {labels.shape}. Give one label for each of the {rows:,} scores.")
    numbers, different = pd.factorize(labels)
    named = np.flatnonzero(different != "") if different.dtype.kind in "OU" else np.arange(len(different))
    places = np.full(len(different) + 1, -1)
    places[named[np.argsort(pd.util.hash_array(different[named], categorize=False))]] = np.arange(len(named))
    return places[numbers]


def _as_shares(sums: list[Floats]) -> Shares:
    """From draws by steps of claims, others, loss and premium. Each draw's curves start at zero."""
    running = [np.pad(np.cumsum(each, axis=1), ((0, 0), (1, 0))) for each in (sums[0] + sums[1], *sums)]
    with np.errstate(invalid="ignore"):
        return Shares(*(each / each[:, -1:] for each in running))


class Resampler:
    def __init__(self, ranking: Ranking, cuts: Places, group: ArrayLike | None, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        rows, self._steps = ranking.order, len(cuts) - 1
        step = np.repeat(np.arange(self._steps), np.diff(cuts))
        premium = np.zeros(len(ranking)) if ranking.premium is None else ranking.premium
        if len(ranking.cuts) <= len(ranking):  # Equal scores stand in the file's order, which must not matter.
            mixed = pd.util.hash_array(pd.util.hash_array(ranking.loss) + premium.view(np.uint64))[rows]
            rows = rows[sort_descending(-(step + mixed / 2.0**65))[0]]
        units = np.full(len(rows), -1) if group is None else _group_numbers(group, len(rows))[rows]
        alone = units < 0
        units[alone] = units.max() + 1 + np.arange(np.count_nonzero(alone))
        self.units = int(units.max()) + 1
        hand = (self._random.permutation(self.units) % _SHUFFLED_HANDS).astype(np.int16)[units]
        self._hands = min(self.units, _HANDS)
        cell = np.add(step * self._hands, hand % _HANDS, out=units)
        loss = ranking.loss[rows]
        self._totals, self._cells = list[Floats](), list[Floats]()
        for amounts in (loss > 0, loss == 0, loss, premium[rows]):
            self._totals.append(np.bincount(hand, amounts).astype(float))
            self._cells.append(np.bincount(cell, amounts, self._steps * self._hands).astype(float))

    def bootstrap(self, draws: int) -> Shares:
        """The curves of so many resampled books, a row for each."""
        weights = self._random.multinomial(self._hands, np.full(self._hands, 1 / self._hands), draws).astype(float)
        return _as_shares([weights @ cells.reshape(self._steps, self._hands).T for cells in self._cells])

    def random_scores(self) -> Shares:
        """The curves of scores that rank the policies, or their groups, at random."""
        orders = self._random.permuted(np.tile(np.arange(len(self._totals[0])), (_SHUFFLES, 1)), axis=1)
        return _as_shares([totals[orders] for totals in self._totals])
