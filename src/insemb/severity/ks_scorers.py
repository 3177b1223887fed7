"""The KS measures as scikit-learn scorers, for `scoring=`."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils.metadata_routing import MetadataRequest

from insemb.errors import InsembError
from insemb.severity.ks import MEASURES, all_ks, defined

Amounts: TypeAlias = "str | int | pd.Series[Any] | None"


def _of_fold(amounts: "str | int | pd.Series[Any]", rows: Any, y: Any) -> Any:
    """The amounts of the rows being scored."""
    if isinstance(amounts, pd.Series):
        index = next((each.index for each in (rows, y) if isinstance(each, pd.DataFrame | pd.Series)), None)
        if index is None or not amounts.index.is_unique:
            raise InsembError("Amounts in a Series are matched by index. Give X or y with the same, unique, index.")
        return amounts.reindex(index)
    if isinstance(amounts, str):
        return rows[amounts]
    return rows.iloc[:, amounts] if isinstance(rows, pd.DataFrame) else np.asarray(rows)[:, amounts]


@dataclass(frozen=True, eq=False)
class KsScorer:
    """`premium`, and `loss` where it is not y, are each the name or place of a column of X, or a Series.

    With scikit-learn's metadata routing, leave `premium` out and pass it to the search or the validation.
    """

    measure: str
    premium: Amounts = None
    loss: Amounts = None

    def __post_init__(self) -> None:
        if self.measure not in MEASURES:
            raise InsembError(f"{self.measure!r} is no KS measure. Choose from {', '.join(MEASURES)}.")
        if not all(isinstance(each, str | int | pd.Series | None) for each in (self.premium, self.loss)):
            raise InsembError("A scorer cannot tell a fold's rows in a bare array. Give a column of X, or a Series.")

    def __call__(self, estimator: Any, X: Any, y: Any, premium: Any = None) -> float:
        if not is_classifier(estimator):
            score = estimator.predict(X)
        elif hasattr(estimator, "predict_proba"):
            score = 1 - estimator.predict_proba(X)[:, 0]
        else:
            score = estimator.decision_function(X)
        if self.premium is not None:
            premium = _of_fold(self.premium, X, y)
        if premium is None and self.measure == "dollar_dollar_ks":
            raise InsembError("Dollar-Dollar-KS needs the premium. Name its column of X, or give it as a Series.")
        loss = y if self.loss is None else _of_fold(self.loss, X, y)
        return defined(getattr(all_ks(score, loss, premium), self.measure))

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self).__name__)
        if self.measure == "dollar_dollar_ks" and self.premium is None:
            request.score.add_request(param="premium", alias=True)
        return request


def ks_scorers(premium: Amounts = None, loss: Amounts = None) -> dict[str, KsScorer]:
    """A scorer for each measure, by its name. Without `premium`, Dollar-Dollar-KS is left out."""
    measures = (measure for measure in MEASURES if premium is not None or measure != "dollar_dollar_ks")
    return {measure: KsScorer(measure, premium, loss) for measure in measures}
