"""Fitting a study's model once on each fold's training rows, and on all of them."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from insemb import progress
from insemb.compiled import Longs
from insemb.parallel import core_count
from insemb.severity.baselines import baseline_predictions
from insemb.severity.design import Embedding, Featuriser
from insemb.severity.encoders import Encoder
from insemb.severity.folds import Split
from insemb.severity.heads.amounts import Amounts
from insemb.severity.heads.base import Columns
from insemb.severity.learners.vote import Effort
from insemb.severity.predictor import Predictor
from insemb.severity.settings import Settings
from insemb.severity.study import Study

# The share of the budget that tuning may take, on two cores. Features, the linear model and refits take the rest.
_TUNING = 2 * 0.45


@dataclass
class Fold:
    """What the model, each of its learners and each baseline predicted for the held-out `rows` of a study."""

    rows: Longs
    columns: Columns
    learners: Columns
    baselines: Columns


def _event_coverage(predictor: Predictor, study: Study, rows: Longs, columns: Columns) -> Columns:
    """For each row, whether its event's total lies within its interval."""
    if not (isinstance(predictor.head, Amounts) and predictor.head.totals):
        return {}
    codes = np.unique(study.outcomes.groups[rows], return_inverse=True)[1]
    _, lower, upper = predictor.head.totals(columns, codes)
    totals = np.bincount(codes, study.outcomes.y[rows])
    return {
        "event_covered": ((lower <= totals) & (totals <= upper))[codes],
        "event_share": 1 / np.bincount(codes)[codes],
    }


def fit_all(
    study: Study, embedding: Embedding, vision: Encoder | None, settings: Settings, final: bool = True
) -> tuple[Predictor | None, list[list[Fold]]]:
    """The final predictor, if one is wanted, and the folds of each repeat. Tuning sees a fit's training rows only."""
    frame, repeats = study.frame, study.splits(settings)
    if isinstance(embedding, Encoder) and "pooled" in settings.text_features:
        embedding.texts([text for column in study.schema.texts for text in frame[column]] or [""])
    if vision:
        vision.images([path for column in study.schema.images for path in frame[column] if path])
    splits: list[Split | None] = [*[None] * final, *(split for folds in repeats for split in folds)]
    cores = settings.threads or core_count()
    workers, stopped = min(cores, len(splits)), threading.Event()
    seconds, deadline = (
        _TUNING * settings.budget / (len(repeats[0]) + 1),
        time.monotonic() + settings.budget * len(repeats),
    )

    def advance() -> None:
        if stopped.is_set():
            raise InterruptedError
        bar.update()

    def fit(split: Split | None) -> Predictor | Fold:
        train, test = split or (np.arange(len(frame)), None)
        predictor = Predictor(Featuriser(study.schema, embedding, vision, settings.text_features), deepcopy(study.head))
        effort = Effort(settings, seconds, deadline, cores // workers, advance)
        predictor.head.fit(predictor.featuriser.fit(frame.iloc[train]), study.outcomes.take(train), effort)
        if split is None or test is None:
            return predictor
        columns, learners = predictor.predict(frame.iloc[test])
        columns |= _event_coverage(predictor, study, test, columns)
        return Fold(test, columns, learners, baseline_predictions(study, split))

    steps = len(splits) * len({"linear", *settings.learners})
    with progress.bar("Training", steps, " fits") as bar, threadpool_limits(cores // workers, "blas"):
        pool = ThreadPoolExecutor(workers)
        try:
            results = list(pool.map(fit, splits))
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
    folds = iter(each for each in results if isinstance(each, Fold))
    return results[0] if isinstance(results[0], Predictor) else None, [[next(folds) for _ in each] for each in repeats]
