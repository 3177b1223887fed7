"""Building losses, scores in premium and aerial images, out of fold. It takes about a quarter of an hour."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from harness import main, table, verdict
from heldout import LOSSES, Trial, gap, shown
from PIL import Image
from sklearn.linear_model import LinearRegression, LogisticRegression, TweedieRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import insemb
from insemb.severity import Settings
from insemb.severity.settings import LEARNERS

DDKS, OBJECTIVE = "dollar_dollar_ks", "dollar-dollar-ks"
_TREES = {"n_estimators": 300, "learning_rate": 0.02, "num_leaves": 15, "min_child_samples": 20, "verbose": -1}


def dummies(trial: Trial) -> np.ndarray:
    return pd.get_dummies(trial.study.frame).to_numpy(float)


def scaled(learner):
    return make_pipeline(StandardScaler(), learner)


def score_table(title: str, trial: Trial, rivals: dict) -> None:
    rows = [
        [
            name,
            shown(each, DDKS),
            *(f"{each.values[measure]:.3f}" for measure in ("dollar_ks", "ks")),
            gap(trial.ours, each, DDKS),
        ]
        for name, each in (rivals | {"insemb": trial.ours}).items()
    ]
    table(title, ["Score", "Dollar-Dollar-KS", "Dollar-KS", "KS", "insemb less this"], rows)
    print(f"\nGap at the threshold chosen in training: {shown(trial.ours, 'gap_at_threshold')}")
    random, premium = np.random.default_rng(0), trial.study.outcomes.premium
    rows = np.concatenate([fold.rows for fold in trial.folds[0]])
    chance = np.mean(
        [insemb.all_ks(random.random(len(rows)), trial.y[rows], premium[rows]) for _ in range(200)], axis=0
    )
    print("200 random scores: KS {:.3f}, Dollar-KS {:.3f}, Dollar-Dollar-KS {:.3f}".format(*chance))


def motor(scratch: Path) -> None:
    path = LOSSES / "motor_premium_loss.csv.xz"
    trial = Trial(path, "Loss", Settings(repeats=2), premium="PremTot", group="IDpol", objective=OBJECTIVE)
    assert "NClaims" not in trial.study.schema.columns
    x, loss, premium = dummies(trial), trial.y, trial.study.outcomes.premium

    def boosted(target, train, test):
        return lightgbm.LGBMRegressor(**_TREES).fit(x[train], target[train]).predict(x[test])

    def claim_chance(learner):
        return lambda train, test: learner.fit(x[train], loss[train] > 0).predict_proba(x[test])[:, 1] / premium[test]

    rivals = {
        "LightGBM on loss": trial.rival(lambda train, test: boosted(loss, train, test)),
        "LightGBM on loss ratio": trial.rival(lambda train, test: boosted(loss / premium, train, test)),
        "One over premium": trial.part("baselines", "one over premium"),
        "Claim probability (LightGBM) over premium": trial.rival(claim_chance(lightgbm.LGBMClassifier(**_TREES))),
        "Claim probability (logistic) over premium": trial.rival(claim_chance(scaled(LogisticRegression(C=0.01)))),
    }
    score_table("Motor", trial, rivals)
    print(f"Target 0.14: {verdict(trial.ours.values[DDKS] >= 0.14)}")


def policies(scratch: Path) -> None:
    path = LOSSES / "lgpif_policy_year.csv"
    trial = Trial(path, "y", Settings(), premium="Premium", time="Year", objective=OBJECTIVE)
    assert not {"Freq", "lny", "yAvg"} & set(trial.study.schema.columns)
    frame, loss, premium = trial.study.frame, trial.y, trial.study.outcomes.premium
    x = frame.drop(columns=["BCcov", "Deduct"]).assign(Premium=np.log(premium)).to_numpy(float)
    glm = scaled(TweedieRegressor(power=1.5, alpha=1e-3, max_iter=2000))
    losses = {
        "Multiple regression": lambda train, test: LinearRegression().fit(x[train], loss[train]).predict(x[test]),
        "Tweedie GLM": lambda train, test: glm.fit(x[train], loss[train] / loss.mean()).predict(x[test]) * loss.mean(),
    }
    rivals = {name: trial.rival(predict) for name, predict in losses.items()}
    for name, predict in losses.items():
        rivals[f"{name} over premium"] = trial.rival(lambda train, test: predict(train, test) / premium[test])
    score_table("LGPIF policy years, each from the earlier ones", trial, rivals)
    expected = Trial(path, "y", Settings(), premium="Premium", time="Year")
    rows = np.concatenate([fold.rows for fold in expected.folds[0]])
    made = {name: np.concatenate([predict(*split) for split in trial.splits[0]]) for name, predict in losses.items()}
    made["insemb's mean"] = np.concatenate([fold.columns["mean"] for fold in expected.folds[0]])
    scores = [
        [name, f"{np.sqrt(np.mean((each - loss[rows]) ** 2)):,.0f}", f"{abs(each - loss[rows]).mean():,.0f}"]
        + [f"{value:.3f}" for value in insemb.all_ks(each, loss[rows], premium[rows])]
        for name, each in made.items()
    ]
    table("The same, predicting the loss", ["Model", "RMSE", "MAE", "KS", "Dollar-KS", "Dollar-Dollar-KS"], scores)
    print(f"Ahead of all: {verdict(all(trial.ours.values[DDKS] > each.values[DDKS] for each in rivals.values()))}")


def floods(scratch: Path) -> None:
    path, rmse = LOSSES / "nfip_claims_sample.csv", "rmse_log10"
    for title, group in (("claims split at random", "id"), ("floods kept apart", None)):
        trial = Trial(path, "buildingDamageAmount", Settings(LEARNERS, repeats=3), group=group)
        paper = Trial(path, "buildingDamageAmount", Settings(("network",), network="paper", repeats=3), group=group)
        x, logs = dummies(trial), np.log10(trial.y)
        boosted = lightgbm.LGBMRegressor(**_TREES, colsample_bytree=0.5)
        models = {
            "Multiple regression": trial.part("baselines", "multiple regression"),
            "LightGBM alone": trial.rival(
                lambda train, test: 10 ** boosted.fit(x[train], logs[train]).predict(x[test])
            ),
            "Network, 600-600-600": paper.ours,
            "Network, modern": trial.part("learners", "network"),
            "Vote of five": trial.ours,
        }
        targets = {"Network, modern": 0.57, "Vote of five": 0.54}
        rows = [
            [
                name,
                shown(each, rmse),
                *(f"{each.values[score]:.3f}" for score in ("mae_log10", "r2_log10")),
                gap(each, models["LightGBM alone"], rmse),
                f"{targets[name]}, {verdict(each.values[rmse] <= targets[name])}" if name in targets else "",
            ]
            for name, each in models.items()
        ]
        table(
            f"NFIP, {len(logs)} rows, {title}", ["Model", "RMSE of log10", "MAE", "R²", "Less LightGBM", "Target"], rows
        )


def harvey(scratch: Path) -> None:
    path = LOSSES / "harvey" / "buildings.csv"
    trial = Trial(path, "damaged", Settings(repeats=3), home=scratch, image="image", group="area")
    colours = np.array(
        [np.asarray(Image.open(each).convert("RGB")).mean(axis=(0, 1)) for each in trial.study.frame["image"]]
    )
    found = []
    for splits in trial.splits:
        chances = np.empty(len(colours))
        for train, test in splits:
            chances[test] = (
                scaled(LogisticRegression()).fit(colours[train], trial.y[train]).predict_proba(colours[test])[:, 1]
            )
        found.append(insemb.ks(chances, trial.y))
    random = np.mean([insemb.ks(np.random.default_rng(seed).random(len(colours)), trial.y) for seed in range(200)])
    row = [f"{random:.3f}", f"{np.mean(found):.3f}", shown(trial.ours, "ks"), verdict(trial.ours.values["ks"] >= 0.85)]
    table(
        f"Harvey, {len(set(trial.study.outcomes.groups))} areas: KS", ["Random", "Mean colour", "insemb", "0.85"], [row]
    )


if __name__ == "__main__":
    main(__doc__, motor, policies, floods, harvey)
