"""A score for what the premium does not already price.

Dollar-Dollar-KS is the largest sum of (share of loss - share of premium) over the policies above a threshold. With a
logistic curve in the place of the step, it becomes a smooth objective, whose optimum is the logarithm of a policy's
loss ratio relative to the book's.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from insemb.severity.design import Design
from insemb.severity.heads.base import Columns, Head, Outcomes
from insemb.severity.ks import Ranking, dollar_dollar_ks, premium_gap
from insemb.severity.learners.problem import Doubles, Problem
from insemb.severity.learners.vote import Effort, Vote
from insemb.severity.settings import Settings

# Quantiles of the losses at which to cap them. The lowest comes near to counting claims.
_CAPS = (0.25, 0.6, 0.95)
_WIDEST_SCORE = 6


def _growth(loss: Doubles, premium: Doubles) -> float:
    """The power of the premium with which a loss grows, given that there is one."""
    sizes = np.log(premium[loss > 0])
    centred = sizes - sizes.mean()
    return float(np.clip(centred @ np.log(loss[loss > 0]) / (centred @ centred + 1e-9), 0, 1))


def capped(loss: Doubles, premium: Doubles, quantile: float) -> Doubles:
    """Large losses cut off. The cap grows with the premium as losses do, so that large risks are not flattered."""
    sizes = premium ** _growth(loss, premium)
    return np.asarray(np.minimum(loss, sizes * np.quantile((loss / sizes)[loss > 0], quantile)))


def _top_share(settings: Settings) -> float | None:
    return settings.share if settings.share is None or settings.end == "decline" else 1 - settings.share


def _cut(scores: Doubles, premium: Doubles, share: float) -> float:
    """The score above which this share of premium lies."""
    return float(np.quantile(scores, 1 - share, weights=premium, method="inverted_cdf"))


@dataclass
class _Surrogate(Problem):
    """`y` is the capped loss and `weights` the premium, each over its mean. `losses` are whole.

    A loss ratio is less sure where single losses are large, so each policy also counts by its `precision`.
    """

    losses: Doubles
    precision: Doubles
    settings: Settings

    steps = 4
    signal = 0.02

    def working(self, scores: Doubles) -> tuple[Doubles, Doubles]:
        """Fisher scoring. Policies near the threshold and above it weigh most."""
        loss, premium = super().working(scores)
        precision = self.precision.reshape(-1, *[1] * (scores.ndim - 1))
        scores, share = np.clip(scores, -_WIDEST_SCORE, _WIDEST_SCORE), _top_share(self.settings)
        cut = 0 if share is None else _cut(scores.reshape(len(scores), -1)[:, 0], self.weights, share)
        return scores + loss / (premium * np.exp(scores)) - 1, 2 * precision * premium * expit(scores - cut)

    def loss(self, scores: Doubles) -> float:
        if self.settings.share is None:
            return -dollar_dollar_ks(scores, self.losses, self.weights)
        return -premium_gap(scores, self.losses, self.weights, self.settings.share, self.settings.end)

    def merit(self, scores: Doubles) -> float:
        return max(-self.loss(scores), 1e-3)


class PremiumScore(Head):
    """The prediction is a relative loss ratio. `threshold` is chosen on training rows that were held out."""

    def fit(self, design: Design, outcomes: Outcomes, effort: Effort) -> None:
        loss, premium, settings = outcomes.y, outcomes.premium, effort.settings
        assert premium is not None
        precision = premium ** -_growth(loss, premium)
        rest = *outcomes.layout(settings.seed)[1:], loss, precision / np.average(precision, weights=premium), settings
        losses = (capped(loss, premium, cap) for cap in _CAPS)
        self.vote = Vote()
        held = self.vote.fit(
            design, [_Surrogate(each / each.mean(), premium / premium.mean(), *rest) for each in losses], effort
        )
        if (share := _top_share(settings)) is None:
            ranking = Ranking(held, loss, premium)
            shares = ranking.shares(ranking.cuts)
            share = float(np.clip(shares.premium[shares.gap("dollar_dollar_ks").argmax()], 0, 1))
        self.threshold = np.exp(_cut(held, premium, share))

    def predict(self, design: Design) -> tuple[Columns, Columns]:
        members = self.vote.members(design)
        scores, ratios = self.vote.combine(members), {name: np.exp(each) for name, each in members.items()}
        views = [np.exp(scores), *ratios.values()]
        columns = {"prediction": views[0], "lower": np.min(views, axis=0), "upper": np.max(views, axis=0)}
        return columns | {
            "statistic": "risk score",
            "above_threshold": views[0] > self.threshold,
            "score": scores,
        }, ratios
