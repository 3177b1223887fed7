"""What a score is worth: the three KS measures with thresholds, intervals and the value of chance."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from insemb import progress
from insemb.errors import InsembError
from insemb.severity.ks import ENDS, MEASURES, Ranking, Shares, defined
from insemb.severity.ks_resampling import Resampler, thinned
from insemb.severity.ks_sorting import Floats
from insemb.sources.tabular import Data, read_table

TITLES = {"ks": "KS", "dollar_ks": "Dollar-KS", "dollar_dollar_ks": "Dollar-Dollar-KS"}
WHOLES = {"claims": "policies with loss", "others": "policies without loss", "loss": "loss", "premium": "premium"}
_SENTENCES = {
    "ks": "{1} of the policies without loss and {0} of those with loss",
    "dollar_ks": "{1} of the policies without loss and {0} of loss",
    "dollar_dollar_ks": "policies with {1} of premium carry {0} of loss",
}
LEVEL = 0.95
MAX_DRAWS = 10_000
_FEW = 30
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gap:
    """A gap with its interval. The scores of `threshold` and up hold `shares` of the two wholes that it compares."""

    value: float
    lower: float
    upper: float
    threshold: float | None
    shares: tuple[float, float]
    words: dict[str, str]  # By end.


@dataclass(frozen=True)
class Peak(Gap):
    """A largest gap. One random score in twenty exceeds `random_upper`. `reversed` is that of the opposite score."""

    policies: float
    random: float
    random_upper: float
    reversed: float

    @property
    def direction(self) -> int:
        """1 or -1 if the score or its opposite does better than chance, and otherwise 0."""
        better = max(self.value, self.reversed) > self.random_upper
        return better * (1 if self.value >= self.reversed else -1)


@dataclass(frozen=True)
class KsReport:
    policies: int
    claims: int
    peaks: dict[str, Peak]  # By measure.
    share: float
    at_share: dict[str, Gap]  # By end.
    curves: Shares
    reversed: bool
    warnings: list[str]

    def as_dict(self) -> dict[str, Any]:
        """For JSON. Measures are fractions, or None where they do not apply."""
        return {
            **{measure: self.peaks[measure].value if measure in self.peaks else None for measure in MEASURES},
            "policies": self.policies,
            "claims": self.claims,
            "level": LEVEL,
            "peaks": {measure: asdict(peak) for measure, peak in self.peaks.items()},
            "share": self.share,
            "at_share": {end: asdict(gap) for end, gap in self.at_share.items()},
            "reversed": self.reversed,
            "warnings": self.warnings,
        }

    def sections(self) -> list[tuple[str, list[str]]]:
        """Headlines, each with its sentences."""

        def headline(title: str, gap: Gap) -> str:
            return f"{title}: {gap.value:.1%} ({LEVEL:.0%} interval {gap.lower:.1%} to {gap.upper:.1%})"

        sections = []
        for measure, peak in self.peaks.items():
            chance = f"A random score gets {peak.random:.1%}, and over {peak.random_upper:.1%} one time in twenty."
            words = peak.words.values() or ["No threshold has a gap above zero."]
            sections.append((headline(TITLES[measure], peak), [*words, chance]))
        for end, gap in self.at_share.items():
            sections.append((headline(f"Gap at {100 * self.share:.3g}% of premium, {end} end", gap), [gap.words[end]]))
        return sections

    def __str__(self) -> str:
        sections = ("\n  ".join([headline, *lines]) for headline, lines in self.sections())
        return "\n\n".join([f"{self.policies:,} policies, {self.claims:,} with loss", *sections, *self.warnings])


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.1 <= share <= 0.9 or share in (0, 1) else f"{share:.1%}"


def _shortest(threshold: float, below: float) -> float:
    """A number with few digits that parts the scores as `threshold` does."""
    rounded = (float(f"{threshold:.{digits}g}") for digits in range(3, 18))
    return next((each for each in rounded if below < each <= threshold), threshold)


def _meaning(ranking: Ranking, cut: int, measure: str, reverse: bool) -> dict[str, Any]:
    at = ranking.shares(np.array([cut]))
    shares = tuple(float(getattr(at, name)[0]) for name in MEASURES[measure])
    if not 0 < cut < len(ranking):
        return {"threshold": None, "shares": shares, "words": {}}
    threshold = _shortest(float(ranking.ranked[cut - 1]), float(ranking.ranked[cut]))
    threshold, sides = (0.0 - threshold, ("and down", "above")) if reverse else (threshold, ("and up", "below"))
    shown = repr(threshold).removesuffix(".0")
    above, below = (_SENTENCES[measure].format(*map(_percent, each)) for each in (shares, 1 - np.array(shares)))
    words = f"Decline scores of {shown} {sides[0]}: {above}.", f"Fast-track scores {sides[1]} {shown}: {below}."
    finite = threshold if np.isfinite(threshold) else None
    return {"threshold": finite, "shares": shares, "words": dict(zip(ENDS, words, strict=True))}


def _radius(errors: Floats) -> float:
    """How far resampled gaps stray. A resampled book without loss says nothing."""
    errors = errors[~np.isnan(errors)]
    return float(np.quantile(np.abs(errors), LEVEL)) if len(errors) else 1.0


def _peak_interval(gaps: Floats, draws: Floats) -> tuple[float, float]:
    """From a band that holds at once at all thresholds where the true peak may be.

    Percentiles of the resampled peaks would miss often, because a largest gap is too large on average.
    """
    errors, peak = np.abs(draws - gaps), float(gaps.max())
    near = gaps >= peak - _radius(errors.max(axis=1))
    radius = _radius(errors[:, near].max(axis=1))
    return max(peak - radius, 0.0), min(peak + radius, 1.0)


def _at_share(ranking: Ranking, share: float, end: str, books: Shares, reverse: bool) -> Gap:
    value, above = ranking.gap_at(share, end), share if end == "decline" else 1 - share
    draws = np.array([np.interp(above, *curve) for curve in zip(books.premium, books.loss, strict=True)]) - above
    around = ranking.cuts_around(share, end)
    nearest = around[np.abs(ranking.shares(around).premium - above).argmin()]
    meaning = _meaning(ranking, int(nearest), "dollar_dollar_ks", reverse)
    meaning["words"] = {end: meaning["words"].get(end, "No threshold comes near that share.")}
    radius = _radius(draws - value)
    return Gap(value, max(value - radius, -above), min(value + radius, 1 - above), **meaning)


def _warnings(peaks: dict[str, Peak], claims: int, groups: int | None) -> tuple[bool, list[str]]:
    backwards = {TITLES[measure]: peak for measure, peak in peaks.items() if peak.direction < 0}
    forwards = any(peak.direction > 0 for peak in peaks.values())
    opposite = ", ".join(f"{title} {peak.reversed:.1%}" for title, peak in backwards.items())
    warnings = []
    if backwards and not forwards:
        warnings.append(
            f"The score seems reversed: its opposite gets {opposite}. "
            "--reverse is for scores where higher is safer, and only for those."
        )
    elif backwards:
        warnings.append(f"The measures disagree on the score's direction: its opposite gets {opposite}.")
    elif not forwards:
        warnings.append("The score does no better than a random one may.")
    if "ks" not in peaks:
        warnings.append("Every policy has a loss, so there is no KS or Dollar-KS.")
    if claims < _FEW or (groups or _FEW) < _FEW:
        few = "policies with loss" if claims < _FEW else "groups"
        warnings.append(f"With fewer than {_FEW} {few}, the intervals are rough.")
    return bool(backwards) and not forwards, warnings


def _assess(
    ranking: Ranking, group: ArrayLike | None, share: float, draws: int, seed: int, reverse: bool = False
) -> KsReport:
    if not (1 <= draws <= MAX_DRAWS and 0 < share < 1 and seed >= 0):
        raise InsembError(f"Give 1 to {MAX_DRAWS:,} draws, a share between 0 and 1, and a seed of 0 or more.")
    after = ranking.around_claims()
    highs, lows = ranking.shares(after), ranking.shares(ranking.around_claims(after=False))
    gaps = {measure: gap for measure in MEASURES if not np.isnan(gap := highs.gap(measure)).any()}
    if not gaps:
        defined(None)
    best = {measure: int(after[np.argmax(gap >= gap.max() - _ROUNDING)]) for measure, gap in gaps.items()}
    ends = () if ranking.premium is None else ENDS
    cuts = np.unique(
        [*thinned(ranking), *best.values(), *(cut for end in ends for cut in ranking.cuts_around(share, end))]
    )
    resampler = Resampler(ranking, cuts, group, seed)
    curves, books, random = ranking.shares(cuts), resampler.bootstrap(draws), resampler.random_scores()
    peaks = {}
    for measure, cut in best.items():
        value, chance = float(gaps[measure].max()), random.gap(measure).max(axis=1)
        peaks[measure] = Peak(
            value,
            *_peak_interval(curves.gap(measure), books.gap(measure)),
            **_meaning(ranking, cut, measure, reverse),
            policies=cut / len(ranking),
            random=float(chance.mean()),
            random_upper=float(np.quantile(chance, LEVEL)),
            reversed=abs(float(lows.gap(measure).min())),
        )
    at_share = {end: _at_share(ranking, share, end, books, reverse) for end in ends}
    claims = int(np.count_nonzero(ranking.loss))
    verdict = _warnings(peaks, claims, None if group is None else resampler.units)
    return KsReport(len(ranking), claims, peaks, share, at_share, curves, *verdict)


def assess_score(
    score: ArrayLike,
    loss: ArrayLike,
    premium: ArrayLike | None = None,
    *,
    group: ArrayLike | None = None,
    share: float = 0.1,
    draws: int = 1000,
    seed: int = 0,
) -> KsReport:
    """`group` labels the rows that are resampled together. `share` is that of premium at which both ends are shown."""
    return _assess(Ranking(score, loss, premium), group, share, draws, seed)


def ks_table(
    data: Data,
    score: str,
    loss: str,
    premium: str | None = None,
    *,
    group: str | None = None,
    reverse: bool = False,
    share: float = 0.1,
    draws: int = 1000,
    seed: int = 0,
    encoding: str = "utf-8",
    decimal: str | None = None,
    day_first: bool | None = None,
) -> KsReport:
    """As `assess_score`, for the columns of a table. With `reverse`, a higher score is a lower risk."""
    table = read_table(data, encoding=encoding, decimal=decimal, day_first=day_first)
    for note in table.notes:
        progress.say(note)
    names = [table.find(name) for name in (score, loss, premium) if name is not None]
    scores, *amounts = map(table.numbers, names)
    ranking = Ranking(-scores if reverse else scores, amounts[0], amounts[1] if premium else None, table.where)
    labels = None if group is None else table.categories(group)
    del table
    return _assess(ranking, labels, share, draws, seed, reverse)
