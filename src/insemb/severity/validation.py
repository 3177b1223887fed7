"""The scores of a study's folds, beside those of its learners and baselines."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from insemb.severity import metrics
from insemb.severity.fitting import Fold
from insemb.severity.heads.amounts import Amounts, shift_for
from insemb.severity.heads.base import Columns
from insemb.severity.heads.classes import Classes
from insemb.severity.ks_report import KsReport, assess_score
from insemb.severity.study import Study


class Validation:
    """`main` names the score by which models of this kind are ranked, and `sign` is 1 if more of it is better."""

    def __init__(self, study: Study, repeats: list[list[Fold]]) -> None:
        self._study, self._repeats, head = study, repeats, study.head
        self.classes = head if isinstance(head, Classes) else head.classes if isinstance(head, Amounts) else None
        self.main = "rmse_log10" if isinstance(head, Amounts) else "accuracy" if self.classes else "dollar_dollar_ks"
        self.sign = -1 if isinstance(head, Amounts) else 1
        self._rows = np.sort(np.concatenate([fold.rows for fold in repeats[0]]))
        self._shift = shift_for(study.outcomes.y)
        self._held = [self._gather(folds, [fold.columns for fold in folds]) for folds in repeats]
        self.estimate = self._estimate(self._held)

    def _gather(self, folds: list[Fold], parts: list[Columns]) -> Columns:
        """The folds' columns in the order of the rows, with what really happened."""
        order, outcomes = (
            np.argsort(np.concatenate([fold.rows for fold in folds])),
            self._study.outcomes.take(self._rows),
        )
        held = {"actual": outcomes.y} | {
            name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]
        }
        if outcomes.premium is not None:
            held["premium"] = outcomes.premium
        if self.classes:
            predicted = held["prediction"]
            held["actual_class"] = self.classes.of(outcomes.y)
            held["predicted_class"] = predicted if self.main == "accuracy" else self.classes.of(predicted)
        return held

    def _measure(self, held: Columns) -> metrics.Scores:
        by_class = metrics.class_scores(held, len(self.classes.labels)) if self.classes else {}
        if self.main == "rmse_log10":
            return metrics.amount_scores(held, self._shift) | by_class
        return by_class | metrics.class_coverage(held) if self.classes else metrics.premium_scores(held)

    def _estimate(self, repeats: list[Columns]) -> metrics.Estimate:
        numeric = [{name: each for name, each in held.items() if each.dtype.kind in "bif"} for held in repeats]
        return metrics.Estimate(self._measure, numeric, self._study.outcomes.groups[self._rows])

    def rival(self, predictions: list[list[Any]]) -> metrics.Estimate:
        """The scores of other predictions for the same folds."""
        pairs = zip(self._repeats, predictions, strict=True)
        return self._estimate([self._gather(folds, [{"prediction": each} for each in made]) for folds, made in pairs])

    def _rivals(self, kind: str) -> dict[str, Any]:
        rivals = {
            name: self.rival([[getattr(fold, kind)[name] for fold in folds] for folds in self._repeats])
            for name in getattr(self._repeats[0][0], kind)
        }
        if kind == "baselines" and self.main == "dollar_dollar_ks":
            draws = np.random.default_rng(0).random((np.clip(60_000 // len(self._rows), 6, 30), len(self._rows)))
            known = {name: self._held[0][name] for name in ("actual", "premium")}
            rivals["random scores"] = self._estimate([known | {"prediction": each} for each in draws])
        return {
            name: each.summary() | {"model_less_this": self.estimate.less(each, self.main)}
            for name, each in rivals.items()
        }

    def ks_report(self, repeat: int = 0, share: float | None = None) -> KsReport:
        held = self._held[repeat]
        groups = self._study.outcomes.groups[self._rows]
        return assess_score(held["prediction"], held["actual"], held["premium"], group=groups, share=share or 0.1)

    def _warnings(self, result: dict[str, Any]) -> Iterator[str]:
        if missed := len(self._study.rows) - len(self._rows):
            yield f"The {missed:,} earliest rows have no past to be predicted from, so they are in no score."
        low, high = result["intervals"].get("mean_over_actual", (1, 1))
        if not low <= 1 <= high:
            yield f"Held out, the means added up to {result['mean_over_actual']:.0%} of the actual total."
        if self.main == "accuracy":
            unused = [result["classes"][at] for at in np.flatnonzero(~np.any(result["confusion_matrix"], axis=0))]
            yield from (f"The class {label} is never the likeliest. Its probability still tells." for label in unused)
        if self.main == "rmse_log10" and "premium" in self._held[0]:
            yield "The KS measures are those of the mean over the premium."
        reference = "constant" if "constant" in result["baselines"] else "random scores"
        if min(self.sign * bound for bound in result["baselines"][reference]["model_less_this"]["interval"]) <= 0:
            yield f"The model is not clearly better than {'a ' * (reference == 'constant')}{reference}."

    def held_out(self) -> pd.DataFrame:
        """The first repeat's predictions, indexed by their row in the table."""
        frame = pd.DataFrame(self._held[0], self._study.rows[self._rows])
        return frame.drop(columns=["event_covered", "event_share", "premium", "geometric"], errors="ignore")

    def summary(self) -> dict[str, Any]:
        facts, folds = self._study.facts, len(self._repeats[0])
        groups = len(np.unique(self._study.outcomes.groups[self._rows]))
        periods = f"{folds} period{'s' * (folds > 1)} of {facts['time']}, each from the earlier ones"
        scheme = periods if facts["time"] else f"{folds} folds"
        scheme += f", repeated {len(self._repeats)} times" * (len(self._repeats) > 1)
        if groups < len(self._rows) and (not facts["time"] or self._study.keeps_events_in_time):
            scheme += f", keeping {groups:,} {facts['groups_are']} apart"
        result: dict[str, Any] = self.estimate.summary() | {
            "main": self.main,
            "scheme": scheme,
            "rows": len(self._rows),
            "groups": groups,
        }
        if self.classes:
            matrix = metrics.confusion(
                self._held[0]["actual_class"], self._held[0]["predicted_class"], len(self.classes.labels)
            )
            by_class = {name: each.tolist() for name, each in metrics.per_class(matrix).items()}
            result |= {"classes": self.classes.labels, "confusion_matrix": matrix.tolist(), "per_class": by_class}
        if self.main == "dollar_dollar_ks":  # A largest gap needs a band; its percentiles would cover too seldom.
            peaks = [self.ks_report(at).peaks for at in range(len(self._held))]
            for name in peaks[0]:
                result["intervals"][name] = np.mean(
                    [[each[name].lower, each[name].upper] for each in peaks], axis=0
                ).tolist()
        result |= {"baselines": self._rivals("baselines"), "learners": self._rivals("learners")}
        return result | {"warnings": list(self._warnings(result))}
