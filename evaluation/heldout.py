"""What the severity benchmarks share: vectors, validations on repeated folds, and rivals on the same folds."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import DATA

import insemb
from insemb.severity import Encoder, Request, Settings
from insemb.severity.embeddings import open_embedding
from insemb.severity.fitting import fit_all
from insemb.severity.metrics import Estimate, interval
from insemb.severity.study import prepare
from insemb.severity.texts import Texts
from insemb.severity.validation import Validation

LOSSES = DATA / "losses"


def vectors(scratch: Path) -> Path:
    """A home with default English and German vectors, aligned. Set INSEMB_HOME to keep them between runs."""
    home = Path(os.environ.get("INSEMB_HOME", scratch / "home"))
    have = {model["name"] for model in insemb.models(home=home)}
    for lang in ("en", "de"):
        if f"{lang}/general" not in have:
            insemb.train_text(lang, DATA / "text" / f"{lang}-wikipedia.txt.xz", home=home)
    if "en/insurance" not in have:
        law = [DATA / "law" / name for name in ("eiopa-guidelines", "32015R0035", "32009L0138")]
        insemb.retrain("en", [DATA / "sfcr" / "en", *law], home=home)
        insemb.align({lang: DATA / "parallel" / f"acquis.{lang}.txt.xz" for lang in ("en", "de")}, home=home)
    return home


class Trial:
    """insemb's nested validation of one table, as `train` runs it."""

    def __init__(self, data, target: str, settings: Settings, embeddings=None, home=None, **options) -> None:
        self.study = study = prepare(insemb.read_table(data), Request(target, **options))
        texts = Texts(study.frame[study.schema.texts] if study.schema.texts else [], study.schema.lang)
        vision = Encoder(insemb.severity.encoders.VISION, home) if study.schema.images else None
        self.splits = study.splits(settings)
        self.folds = fit_all(study, open_embedding(embeddings, texts, home), vision, settings, final=False)[1]
        self.validation = Validation(study, self.folds)
        self.ours, self.y = self.validation.estimate, study.outcomes.y

    def rival(self, predict: Callable) -> Estimate:
        """`predict` takes the training and the held-out rows of a fold."""
        return self.validation.rival([[np.asarray(predict(*split)) for split in splits] for splits in self.splits])

    def part(self, kind: str, name: str) -> Estimate:
        """One of its `learners` or `baselines`."""
        return self.validation.rival([[getattr(fold, kind)[name] for fold in folds] for folds in self.folds])


def shown(estimate: Estimate, name: str) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(estimate.values[name], *interval(estimate.draws[name]))


def gap(ours: Estimate, theirs: Estimate, name: str) -> str:
    paired = ours.less(theirs, name)
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(paired["difference"], *paired["interval"])
