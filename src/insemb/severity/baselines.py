"""The simple models that a severity model has to beat."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from insemb.severity.features.columns import Categories, Numbers
from insemb.severity.features.ngrams import Ngrams
from insemb.severity.folds import Split
from insemb.severity.heads.amounts import shift_for
from insemb.severity.heads.base import Columns
from insemb.severity.heads.classes import Classes
from insemb.severity.heads.premium import PremiumScore
from insemb.severity.study import Study

warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model._logistic")


def _matrices(study: Study, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, list[Any]]:
    schema, matrices = study.schema, {}
    if schema.texts:
        columns = [*schema.texts, *(name for name in schema.categories if name == "peril")]
        ngrams = Ngrams(schema.lang, min_texts=1 if len(train) < 1000 else 2)
        matrices["TF-IDF"] = [ngrams.fit_transform(train[columns]), ngrams.transform(test[columns])]
    if schema.numbers or schema.categories:
        parts = [(Numbers(), schema.numbers), (Categories(), schema.categories)]
        fitted = [(feature.fit(train[names]), names) for feature, names in parts if names]
        matrices["multiple regression"] = [
            sparse.hstack([sparse.csr_array(feature.transform(rows[names])) for feature, names in fitted], format="csr")
            for rows in (train, test)
        ]
    return matrices


def baseline_predictions(study: Study, split: Split) -> Columns:
    """Each baseline's prediction for the held-out rows."""
    (train, test), outcomes = split, study.outcomes
    if isinstance(study.head, PremiumScore):
        assert outcomes.premium is not None
        return {"one over premium": 1 / outcomes.premium[test]}
    matrices = _matrices(study, study.frame.iloc[train], study.frame.iloc[test])
    if isinstance(study.head, Classes):
        classes = study.head.of(outcomes.y[train])
        # The commonest class of all rows: that of a fold's training rows is biased against its held-out rows.
        results = {"constant": np.full(len(test), np.bincount(study.head.of(outcomes.y)).argmax())}
        for name, (known, held) in matrices.items():
            learnable = known.shape[1] and classes.min() < classes.max()
            learner = LogisticRegression(C=10 if name == "TF-IDF" else 1, tol=1e-3)
            results[name] = learner.fit(known, classes).predict(held) if learnable else results["constant"]
        return results
    shift = shift_for(outcomes.y)
    logs = np.log(outcomes.y[train] + shift)
    results = {"constant": np.full(len(test), logs.mean())}
    for name, (known, held) in matrices.items():
        results[name] = Ridge().fit(known.astype(float), logs).predict(held) if known.shape[1] else results["constant"]
    return {
        name: np.maximum(np.exp(np.clip(each, logs.min(), logs.max())) - shift, 0) for name, each in results.items()
    }
