"""Severity from text, beside TF-IDF and BERT. It takes about half an hour."""

import csv
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from harness import command, main, measure, table, verdict
from heldout import LOSSES, Trial, gap, shown, vectors
from scipy.stats import bootstrap, spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import insemb
from insemb import severity
from insemb.severity import Settings
from insemb.severity.encoders import BERT

VECTORS = "en/insurance"
HURRICANES, CLAIMS = LOSSES / "noaa" / "hurricanes_us.csv", LOSSES / "lgpif_claims.csv"
STORMS = sorted((LOSSES / "noaa").glob("*d2019*"))
RMSE = "rmse_log10"


def tfidf(learner, texts, y, train, test, min_df=2):
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=min_df, sublinear_tf=True)
    return make_pipeline(words, learner).fit(texts[train], y[train]).predict(texts[test])


def joined(trial: Trial, columns: list[str]) -> np.ndarray:
    return trial.study.frame[columns].agg(" ".join, axis=1).to_numpy()


def best_ridge(trial: Trial, choices: list[list[str]]):
    """The strongest of several TF-IDF ridges, chosen on the scored folds, which favours the baseline."""
    logs = np.log10(trial.y)
    rivals = [
        trial.rival(lambda train, test: 10 ** tfidf(Ridge(alpha), joined(trial, columns), logs, train, test))
        for columns in choices
        for alpha in (0.3, 1)
    ]
    return min(rivals, key=lambda rival: rival.values[RMSE])


def hurricanes(scratch: Path) -> None:
    def rows():
        whole = insemb.read_table(HURRICANES)
        for name, data in (("all rows", whole), ("without zeros", whole.cells[whole.numbers("damage") > 0])):
            trial = Trial(data, "damage", Settings(repeats=5), VECTORS, vectors(scratch), classes=[1e5, 1e7])
            texts, classes = joined(trial, trial.study.schema.texts), np.digitize(trial.y, [1e5, 1e7])
            rival = trial.rival(lambda train, test: tfidf(LogisticRegression(C=10), texts, classes, train, test))
            scores = (shown(each, "accuracy") for each in (trial.part("baselines", "constant"), rival, trial.ours))
            met = verdict(trial.ours.values["accuracy"] >= 0.7)
            yield f"{name}, {len(classes)}", *scores, gap(trial.ours, rival, "accuracy"), met

    table("Hurricane classes: accuracy", ["Rows", "Constant", "TF-IDF", "insemb", "Difference", "0.70"], rows())


def _against_ridge(name: str, trial: Trial, ridge, ratio: float) -> list:
    ours = trial.ours
    cover = ours.values["coverage"]
    return [
        f"{name}, {len(trial.y)} rows",
        *(shown(each, RMSE) for each in (ridge, ours)),
        gap(ours, ridge, RMSE),
        f"{ours.values[RMSE] / ridge.values[RMSE]:.3f}, {verdict(ours.values[RMSE] <= ratio * ridge.values[RMSE])}",
        f"{shown(ours, 'coverage')}, {verdict(0.87 <= cover <= 0.93)}",
        shown(ours, "event_coverage") if "event_coverage" in ours.values else "",
        shown(ours, "mean_over_actual"),
    ]


_HEADER = ["Data", "TF-IDF ridge", "insemb", "Difference", "Ratio", "Coverage", "Of event totals", "Means / actual"]


def storms(scratch: Path) -> None:
    settings, home = Settings(repeats=2), vectors(scratch)
    trials = {name: Trial(STORMS, "damage", settings, name, home) for name in (VECTORS, "none", "en/general", "bert")}
    first = trials[VECTORS]
    ridge = best_ridge(first, [["peril", "EVENT_NARRATIVE"], ["peril", "EVENT_NARRATIVE", "EPISODE_NARRATIVE"]])
    table(
        "All perils: RMSE of log10",
        _HEADER,
        (_against_ridge(name, trial, ridge, 0.9) for name, trial in trials.items()),
    )
    rows = (
        [name, gap(each.ours, trials["none"].ours, RMSE), gap(each.ours, trials["bert"].ours, RMSE)]
        for name, each in trials.items()
    )
    table("Embeddings on all perils", ["Embeddings", "Less none", "Less BERT"], rows)
    # Variants were tried on the episodes with even numbers, so the odd ones are the cleaner test.
    odd, logs = first.study.table.numbers("EPISODE_ID")[first.study.rows] % 2 == 1, np.log10(first.y)
    texts, errors = joined(first, ["peril", "EVENT_NARRATIVE", "EPISODE_NARRATIVE"]), []
    for splits, folds in zip(first.splits, first.folds, strict=True):
        for (train, test), fold in zip(splits, folds, strict=True):
            made = [
                np.log10(fold.columns["prediction"]),
                *(tfidf(Ridge(each), texts, logs, train, test) for each in (0.3, 1)),
            ]
            errors.append((made - logs[test])[:, odd[test]])
    ours, *ridges = np.sqrt(np.mean(np.hstack(errors) ** 2, axis=1))
    print(f"\nOdd episodes only: {ours:.3f} against {min(ridges):.3f}")


def claims(scratch: Path) -> None:
    trial = Trial(CLAIMS, "Loss", Settings(repeats=2), VECTORS, vectors(scratch), text="Description")
    table("Claims: RMSE of log10", _HEADER, [_against_ridge("LGPIF", trial, best_ridge(trial, [["Description"]]), 1)])


def few_claims(scratch: Path) -> None:
    """Trained on 200 random rows and scored on the rest, ten times."""
    frame, home = pd.read_csv(CLAIMS).query("Loss > 0").fillna("").reset_index(), vectors(scratch)
    texts, logs, errors = frame["Description"].to_numpy(), np.log10(frame["Loss"].to_numpy()), {}
    for seed in range(10):
        train, test = np.split(np.random.default_rng(seed).permutation(len(frame)), [200])
        made = {f"ridge, min_df {least}": tfidf(Ridge(), texts, logs, train, test, least) for least in (1, 2)}
        for name in ("none", "en/general", VECTORS):
            options = {"target": "Loss", "text": "Description", "embeddings": name, "home": home}
            model = severity.train(frame.iloc[train], **options, settings=Settings(folds=2))
            made[name] = np.log10(model.predict(frame.iloc[test], lang="en")["prediction"])
        for name, predicted in made.items():
            errors.setdefault(name, []).append(np.sqrt(np.mean((predicted - logs[test]) ** 2)))
    ridge = np.array(min((each for name, each in errors.items() if name.startswith("ridge")), key=np.mean))
    rows = []
    for name, each in errors.items():
        ratios = each / ridge
        margin = 2.26 * ratios.std(ddof=1) / np.sqrt(len(ratios))
        rows.append(
            [name, f"{np.mean(each):.3f}", f"{ratios.mean():.3f} ± {margin:.3f}", verdict(ratios.mean() <= 0.95)]
        )
    table("Claims with 200 training rows", ["Model", "RMSE of log10", "Ratio to the better ridge", "0.95"], rows)


def german(scratch: Path) -> None:
    pairs = pd.read_csv(Path(__file__).with_name("claim_descriptions.tsv"), sep="\t", quoting=csv.QUOTE_NONE)
    pairs = pairs[pairs["use"] == "score"]
    options = {"target": "Loss", "text": "Description", "embeddings": VECTORS, "home": vectors(scratch)}
    model = severity.train(CLAIMS, **options, settings=Settings(folds=2))
    english, rows = model.predict(pd.DataFrame({"Description": pairs["en"]}))["prediction"], []
    for lang in (None, "de"):
        other = model.predict(pd.DataFrame({"Description": pairs["de"]}), lang=lang)["prediction"]
        both = np.asarray(english), np.asarray(other)
        value = spearmanr(*both).statistic
        bounds = bootstrap(both, lambda a, b: spearmanr(a, b).statistic, paired=True, n_resamples=1000, rng=0)
        rows.append(
            [
                lang or "found",
                "{:.3f} ({:.3f} to {:.3f})".format(value, *bounds.confidence_interval),
                verdict(value >= 0.8),
            ]
        )
    table("English and German", ["Language", "Rank correlation", "0.8"], rows)


@cache
def narratives() -> pd.DataFrame:
    """Rows whose texts all differ, so that no cache or sharing helps either side."""
    return insemb.read_table(STORMS).cells.drop_duplicates("EVENT_NARRATIVE").drop_duplicates("EPISODE_NARRATIVE")


_ONE_BY_ONE = """
import json, sys, time, numpy, torch, transformers
transformers.logging.set_verbosity_error(), transformers.logging.disable_progress_bar()
texts = json.load(open(sys.argv[2], encoding="utf-8"))
tokeniser = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
network = transformers.AutoModel.from_pretrained(sys.argv[1], dtype=torch.float32)
with torch.inference_mode():
    def encode(text):
        return network(**tokeniser(text, truncation=True, return_tensors="pt")).last_hidden_state[0].mean(0).numpy()
    encode("warm")
    started = time.perf_counter()
    numpy.save(sys.argv[3], [encode(text) for text in texts])
print(time.perf_counter() - started)
"""


def _one_by_one(texts: list[str], scratch: Path) -> tuple[float, np.ndarray]:
    pd.Series(texts).to_json(scratch / "texts.json", orient="values")
    seconds = float(measure("-c", _ONE_BY_ONE, BERT, scratch / "texts.json", scratch / "plain.npy").output)
    return seconds, np.load(scratch / "plain.npy")


def encoder(scratch: Path) -> None:
    def rows():
        storms, claims = insemb.read_table(STORMS), insemb.read_table(CLAIMS)
        for name, source, column, target, count in (
            ("Event narratives", storms, "EVENT_NARRATIVE", "damage", 400),
            ("Claim descriptions", claims, "Description", "Loss", 600),
        ):
            frame = pd.DataFrame({"text": source.texts(column), "y": source.numbers(target)}).query(
                "y > 0 and text != ''"
            )
            frame = frame.drop_duplicates("text").sample(count, random_state=0)
            theirs, plain = _one_by_one(frame["text"].tolist(), scratch)
            bert = severity.Encoder(BERT, scratch / "empty cache")
            bert.texts([f"warm {name}"])
            started = time.perf_counter()
            ours = bert.texts(frame["text"].tolist())
            seconds = time.perf_counter() - started
            fits = (cross_val_predict(Ridge(30), each, np.log10(frame["y"])) for each in (plain, ours))
            errors = [f"{np.sqrt(np.mean((each - np.log10(frame['y'])) ** 2)):.4f}" for each in fits]
            yield (
                name,
                f"{count / theirs:.1f}",
                f"{count / seconds:.1f}",
                f"{theirs / seconds:.2f}x, {verdict(theirs >= 3 * seconds)}",
                *errors,
            )

    table(
        "BERT features",
        ["Texts", "One by one, a second", "insemb", "Ratio", "RMSE, one by one", "RMSE, insemb"],
        rows(),
    )


def predicting(scratch: Path) -> None:
    frame, rates = narratives(), {}
    for name, rows, settings in (
        (VECTORS, frame, Settings(folds=2)),
        ("bert", frame[:150], Settings(folds=2, budget=0)),
    ):
        severity.train(
            STORMS, scratch / "model", target="damage", embeddings=name, home=vectors(scratch), settings=settings
        )
        model = severity.load(scratch / "model", home=scratch / "another empty cache")
        model.predict(frame[-2:])
        started = time.perf_counter()
        model.predict(rows)
        rates[name] = len(rows) / (time.perf_counter() - started)
    texts = [text for column in model.schema.texts for text in frame[column][:100].fillna("")]
    rates["BERT alone, one text at a time"] = 100 / _one_by_one(texts, scratch)[0]
    rows = [
        [
            name,
            f"{rate:,.1f}",
            f"{rates[VECTORS] / rate:.0f}x",
            verdict(rates[VECTORS] >= 200 * rate) * (name != VECTORS),
        ]
        for name, rate in rates.items()
    ]
    table(
        f"Predicting {len(frame):,} rows with two new narratives each",
        ["Model", "Rows a second", "Vectors' lead", "200x"],
        rows,
    )


def training(scratch: Path) -> None:
    def rows():
        storms = insemb.read_table(STORMS)
        lasting = storms.cells[storms.numbers("duration") > 0]
        for count in (500, 5000):
            lasting.sample(count, random_state=0).to_csv(scratch / f"{count}.csv", index=False)
        many = pd.concat(
            [lasting.assign(EVENT_ID=None, EPISODE_ID=lasting["EPISODE_ID"] + f"-{at}") for at in range(6)]
        )
        many[:50_000].to_csv(scratch / "50000.csv", index=False)
        jobs = [("LGPIF, 4,991 rows", CLAIMS, "Loss")]
        jobs += [
            (f"NOAA durations, {count:,} rows", scratch / f"{count}.csv", "duration") for count in (500, 5000, 50_000)
        ]
        for name, path, target in jobs:
            home, out = vectors(scratch), scratch / "timed"
            runs = [
                command(home, "severity", "train", path, "--target", target, "--embeddings", VECTORS, "--out", out),
                command(home, "severity", "predict", out, path, "--out", scratch / "predicted.csv"),
            ]
            yield name, *(f"{run.seconds:.1f} s, {run.private_bytes / 1e6:,.0f} MB" for run in runs)

    table("Default training", ["Table", "train", "predict"], rows())


if __name__ == "__main__":
    main(__doc__, hurricanes, storms, claims, few_claims, german, encoder, predicting, training)
