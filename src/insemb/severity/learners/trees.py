"""A random forest, LightGBM and XGBoost, each tuned by Optuna on the inner folds."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from insemb.compiled import Floats
from insemb.severity.learners.problem import Doubles, Problem
from insemb.severity.stored import Stored

if TYPE_CHECKING:
    from optuna import Trial


@dataclass
class Job:
    """One learner's work: fit `target` less `base`. Tuning may spend about `seconds` of one core, until `deadline`."""

    features: Floats
    target: Doubles
    weights: Doubles
    base: Doubles
    problem: Problem
    seconds: float
    most_trials: int
    deadline: float
    seed: int
    threads: int


class Learner(Stored):
    # Whether it learns what the linear model leaves, or the whole target.
    corrects = True

    def fit(self, job: Job) -> Doubles:
        """Returns the prediction for each training row from the fit that held its fold out."""
        raise NotImplementedError

    def predict(self, features: Floats) -> Doubles:
        raise NotImplementedError


class _Trees(Learner):
    # The numbers of trees among which the inner folds choose, and each setting's first value and range.
    _stages: tuple[int, ...]
    _space: dict[str, tuple[float, float, float]]
    # Seconds for a fit, and for a million cells. Trials are counted from these, so that a run repeats exactly.
    _cost: tuple[float, float]

    def _grower(self, job: Job) -> Callable[[dict[str, Any], Any, int], Any]:
        """A function from settings, the rows to use and a number of trees to a fitted model."""
        raise NotImplementedError

    def _staged(self, model: Any, features: Floats) -> list[Doubles]:
        raise NotImplementedError

    def _bytes(self, model: Any) -> bytes:
        raise NotImplementedError

    def fit(self, job: Job) -> Doubles:
        import optuna

        grow, folds = self._grower(job), job.problem.folds
        results = []

        def attempt(trial: "Trial") -> float:
            settings = {
                name: (trial.suggest_int if isinstance(first, int) else trial.suggest_float)(name, low, high, log=True)  # type: ignore[arg-type]
                for name, (first, low, high) in self._space.items()
            }
            held = np.empty((len(self._stages), len(folds)))
            for fold in range(folds.max() + 1):
                model = grow(settings, np.flatnonzero(folds != fold), self._stages[-1])
                held[:, folds == fold] = self._staged(model, job.features[folds == fold])
            losses = [job.problem.loss(job.base + each) for each in held]
            results.append((min(losses), settings, self._stages[np.argmin(losses)], held[np.argmin(losses)]))
            return min(losses)

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=3, seed=job.seed))
        study.enqueue_trial({name: first for name, (first, _, _) in self._space.items()})
        cost = (folds.max() + 1) * (self._cost[0] + self._cost[1] * job.features.size / 1e6)
        for _ in range(int(np.clip(job.seconds / cost, 1, job.most_trials))):
            study.optimize(attempt, 1)
            if time.monotonic() > job.deadline:
                break
        _, self.settings, trees, held = min(results, key=lambda result: result[0])
        self.trees, self.trials = int(trees), len(results)
        self.model = np.frombuffer(self._bytes(grow(self.settings, np.arange(len(folds)), self.trees)), np.uint8)
        return np.asarray(held)


class LightGBM(_Trees):
    _stages: tuple[int, ...] = (10, 25, 50, 100, 150)
    _space = {  # noqa: RUF012
        "learning_rate": (0.04, 0.015, 0.12),
        "num_leaves": (16, 4, 48),
        "min_data_in_leaf": (15, 5, 100),
        "feature_fraction": (0.4, 0.15, 0.9),
    }
    _fixed: dict[str, Any] = {"bagging_fraction": 0.8, "lambda_l2": 5}  # noqa: RUF012
    _cost = (0.03, 0.35)

    def _grower(self, job: Job) -> Callable[[dict[str, Any], Any, int], Any]:
        import lightgbm

        common: dict[str, Any] = {"verbose": -1, "max_bin": 63, "feature_pre_filter": False, "num_threads": job.threads}
        common |= {"seed": job.seed, "deterministic": True, "force_col_wise": True, "bagging_freq": 1, "metric": "None"}
        data = lightgbm.Dataset(job.features, job.target - job.base, weight=job.weights, params=common).construct()

        def grow(settings: dict[str, Any], rows: Any, trees: int) -> Any:
            part = data.subset(rows[job.weights[rows] > 0] if job.weights[rows].any() else rows)
            return lightgbm.train(common | self._fixed | settings, part, trees, keep_training_booster=True)

        return grow

    def _staged(self, model: Any, features: Floats) -> list[Doubles]:
        return [model.predict(features, num_iteration=trees, num_threads=1) for trees in self._stages]

    def _bytes(self, model: Any) -> bytes:
        return str(model.model_to_string()).encode()

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.model.tobytes().decode())

    def predict(self, features: Floats) -> Doubles:
        return np.asarray(self._booster.predict(features, num_threads=1))


class Forest(LightGBM):
    """Breiman's forest, grown by LightGBM, which is quicker than scikit-learn and has a format without pickle."""

    corrects = False
    _stages = (60,)
    _space = {"min_data_in_leaf": (5, 2, 40), "feature_fraction_bynode": (0.3, 0.1, 0.7)}  # noqa: RUF012
    _fixed = {"boosting": "rf", "bagging_fraction": 0.632, "num_leaves": 128, "feature_fraction": 0.7}  # noqa: RUF012
    _cost = (0.05, 0.9)


class XGBoost(_Trees):
    _stages = (10, 25, 50, 100)
    _space = {  # noqa: RUF012
        "eta": (0.06, 0.02, 0.15),
        "max_depth": (4, 2, 7),
        "min_child_weight": (8.0, 2.0, 60.0),
        "colsample_bytree": (0.4, 0.15, 0.9),
    }
    _cost = (0.05, 0.5)

    def _grower(self, job: Job) -> Callable[[dict[str, Any], Any, int], Any]:
        import xgboost

        common = {"nthread": job.threads, "seed": job.seed, "max_bin": 63, "subsample": 0.8, "lambda": 10}
        parts: dict[bytes, Any] = {}

        def grow(settings: dict[str, Any], rows: Any, trees: int) -> Any:
            if (key := rows.tobytes()) not in parts:
                features, target, weights = job.features[rows], (job.target - job.base)[rows], job.weights[rows]
                parts[key] = xgboost.QuantileDMatrix(
                    features, target, weight=weights + 1e-9, max_bin=63, nthread=job.threads
                )
            return xgboost.train(common | settings, parts[key], trees)

        return grow

    def _staged(self, model: Any, features: Floats) -> list[Doubles]:
        return [model.inplace_predict(features, iteration_range=(0, trees)) for trees in self._stages]

    def _bytes(self, model: Any) -> bytes:
        return bytes(model.save_raw("ubj"))

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.model))

    def predict(self, features: Floats) -> Doubles:
        return np.asarray(self._booster.inplace_predict(features), float)
