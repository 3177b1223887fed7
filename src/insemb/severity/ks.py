"""KS, Dollar-KS and Dollar-Dollar-KS: how far a score sets loss apart from the rest of a book.

Policies are ranked from the highest score down, and equal scores move together. Each measure is the largest gap
between two shares above a threshold, the first less the second.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from insemb.errors import InsembError
from insemb.severity.ks_sorting import BLOCK, Floats, Places, bands, mixed, sort_descending

# The two shares that each measure compares, as fields of Shares.
MEASURES = {"ks": ("claims", "others"), "dollar_ks": ("loss", "others"), "dollar_dollar_ks": ("loss", "premium")}
ENDS = ("decline", "fast-track")


class KsScores(NamedTuple):
    """None stands for a measure without its second share: no premium is given, or every policy has a loss."""

    ks: float | None
    dollar_ks: float | None
    dollar_dollar_ks: float | None


class Shares(NamedTuple):
    """At each of some thresholds, the shares above it. `claims` are the policies with loss, `others` those without."""

    policies: Floats
    claims: Floats
    others: Floats
    loss: Floats
    premium: Floats

    def gap(self, measure: str) -> Floats:
        first, second = MEASURES[measure]
        gap: Floats = getattr(self, first) - getattr(self, second)
        return gap


def _position(row: int) -> str:
    return f"position {row}"


def _checked(values: ArrayLike, name: str, rows: int | None, where: Callable[[int], str]) -> Floats:
    """Scores, or amounts for so many `rows`."""
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise InsembError(f"The {name} holds something that is no number. Give one number for each policy.") from None
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim != 1 or not len(array) or rows not in (None, len(array)):
        wanted = f"each of the {rows:,} scores" if rows else "each policy"
        raise InsembError(f"The {name} has the shape {array.shape}. Give one number for {wanted}.")
    least = array.min()
    if np.isnan(least) or (rows and (least < 0 or np.isinf(array.max()))):
        bad, fault, remedy = np.isnan(array), "missing", "Fill it in, or leave such rows out"
        if not bad.any():
            bad, fault = (array < 0, "negative") if least < 0 else (np.isinf(array), "infinite")
            remedy = "Net refunds and recoveries against their policy, or leave such rows out"
        elif name == "loss":
            remedy = "Write 0 for a policy without loss, and leave out those whose loss is unknown"
        more = f" and in {bad.sum() - 1:,} more" if bad.sum() > 1 else ""
        raise InsembError(f"The {name} is {fault} at {where(int(bad.argmax()))}{more}. {remedy}.")
    if rows and not array.any():
        raise InsembError(f"There is no {name} at all, so it has no shares. Check that the right column is given.")
    return array


def _book(
    score: ArrayLike, loss: ArrayLike, premium: ArrayLike | None, where: Callable[[int], str] = _position
) -> tuple[Floats, Floats, Floats | None]:
    scores = _checked(score, "score", None, where)
    losses = _checked(loss, "loss", len(scores), where)
    return scores, losses, None if premium is None else _checked(premium, "premium", len(scores), where)


def _running(amounts: Floats, rows: Places) -> Floats:
    """The share of the first 0, 1, 2... of these rows."""
    sums = np.zeros(len(rows) + 1)
    np.take(amounts, rows, out=sums[1:], mode="clip")  # The default mode would make a copy.
    np.cumsum(sums, out=sums)
    sums /= sums[-1]
    return sums


class Ranking:
    """Policies from the highest score down. A cut is the number of them above a threshold."""

    def __init__(
        self,
        score: ArrayLike,
        loss: ArrayLike,
        premium: ArrayLike | None = None,
        where: Callable[[int], str] = _position,
    ) -> None:
        self.score, self.loss, self.premium = _book(score, loss, premium, where)
        self.order, self.ranked = sort_descending(self.score)
        self._claims = np.flatnonzero((self.loss > 0)[self.order])
        self._loss = _running(self.loss, self.order[self._claims])
        self._premium = None if self.premium is None else _running(self.premium, self.order)

    def __len__(self) -> int:
        return len(self.score)

    @cached_property
    def cuts(self) -> Places:
        """Every cut that parts no equal scores, from none of the policies to all."""
        return np.flatnonzero(np.concatenate([[True], self.ranked[1:] != self.ranked[:-1], [True]]))

    def around_claims(self, after: bool = True) -> Places:
        """The cuts at which a gap can peak: after the score of a claim. It is lowest just before one."""
        beside = self._claims + (1 if after else -1)
        inside = (beside >= 0) & (beside < len(self))
        if (self.ranked[self._claims[inside]] == self.ranked[beside[inside]]).any():
            return np.append(0, self.cuts[np.searchsorted(self.cuts, self._claims, "right") - (not after)])
        return np.append(0, self._claims + after)

    def shares(self, cuts: Places) -> Shares:
        """A share of nothing is NaN."""
        claims, others = np.searchsorted(self._claims, cuts), len(self) - len(self._claims)
        premium = np.full(len(cuts), np.nan) if self._premium is None else self._premium[cuts]
        others_above = (cuts - claims) / (others or np.nan)
        return Shares(cuts / len(self), claims / len(self._claims), others_above, self._loss[claims], premium)

    def gap_at(self, share: float, end: str) -> float:
        around = self.shares(self.cuts_around(share, end))
        above = share if end == "decline" else 1 - share
        return float(np.interp(above, around.premium, around.loss) - above)

    def cuts_around(self, share: float, end: str) -> Places:
        """The two cuts between which this share of premium is reached from one end."""
        if end not in ENDS or not 0 < share < 1 or self._premium is None:
            raise InsembError(
                f"Cannot take {share} of premium at the {end!r} end. "
                f"Give a premium, a share between 0 and 1, and {' or '.join(ENDS)}."
            )
        first = end == "decline"
        cut = np.searchsorted(self._premium, share if first else 1 - share, "right" if first else "left")
        place = max(1, int(np.searchsorted(self.cuts, cut)))
        return self.cuts[place - 1 : place + 1]


def _amounts(loss: Floats, premium: Floats | None, rows: slice | Places) -> dict[str, Floats]:
    """What each of these policies adds to the shares."""
    losses = loss[rows]
    claims = np.sign(losses)
    amounts = {"claims": claims, "others": 1 - claims, "loss": losses}
    return amounts if premium is None else {**amounts, "premium": premium[rows]}


def all_ks(score: ArrayLike, loss: ArrayLike, premium: ArrayLike | None = None) -> KsScores:
    """The three measures at once. A higher score is a higher risk.

    One pass adds up the amounts in bands of scores. That bounds the gap inside each band, and only the policies of
    the few bands that can hold a peak are sorted. The result is exact.
    """
    score, loss, premium = _book(score, loss, premium)
    band, count = bands(score)
    sums: dict[str, Floats] = {}
    for start in range(0, len(score), BLOCK):
        block = band[start : start + BLOCK].astype(np.intp)
        for name, amounts in _amounts(loss, premium, slice(start, start + BLOCK)).items():
            sums[name] = np.bincount(block, amounts, count) + sums.get(name, np.zeros(count))
    totals = {name: each.sum() for name, each in sums.items() if each.any()}
    edges = {name: np.append(0, np.cumsum(sums[name])) / total for name, total in totals.items()}
    measures = {measure: names for measure, names in MEASURES.items() if names[1] in totals}
    peaks = {measure: (edges[first] - edges[second]).max() for measure, (first, second) in measures.items()}
    unsure = np.zeros(count, bool)
    for measure, (first, second) in measures.items():
        unsure |= edges[first][1:] - edges[second][:-1] > peaks[measure]
    rows = np.flatnonzero(unsure.take(band))
    unsure &= mixed(score[rows], band[rows], count)
    if len(rows := rows[unsure.take(band[rows])]):
        order, ranked = sort_descending(score[rows])
        rows, lasts = rows[order], np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
        del order, ranked
        shares, their_bands = _amounts(loss, premium, rows), band[rows[lasts]]
        for name, total in totals.items():
            shares[name] = (np.cumsum(shares[name])[lasts] + np.cumsum(sums[name] * ~unsure)[their_bands]) / total
        for measure, (first, second) in measures.items():
            peaks[measure] = max(peaks[measure], (shares[first] - shares[second]).max())
    return KsScores(*(min(float(peaks[measure]), 1.0) if measure in peaks else None for measure in MEASURES))


def defined(value: float | None) -> float:
    if value is None:
        raise InsembError(
            "Every policy has a loss, and KS and Dollar-KS compare with those that have none. "
            "Add the policies without loss, or give the premium for Dollar-Dollar-KS."
        )
    return value


def ks(score: ArrayLike, loss: ArrayLike) -> float:
    """The share of policies with loss against the share of those without."""
    return defined(all_ks(score, loss).ks)


def dollar_ks(score: ArrayLike, loss: ArrayLike) -> float:
    """The share of loss against the share of policies without loss."""
    return defined(all_ks(score, loss).dollar_ks)


def dollar_dollar_ks(score: ArrayLike, loss: ArrayLike, premium: ArrayLike) -> float:
    """The share of loss against the share of premium."""
    return defined(all_ks(score, loss, np.asarray(premium)).dollar_dollar_ks)


def premium_gap(score: ArrayLike, loss: ArrayLike, premium: ArrayLike, share: float, end: str = "decline") -> float:
    """The gap at a stated share of premium. At either end, more is better.

    At the "decline" end it is the share of loss in the highest scores, less `share`. At the "fast-track" end it is
    `share` less the share of loss in the lowest scores. Policies with the score at the threshold count in proportion.
    """
    return Ranking(score, loss, premium).gap_at(share, end)
