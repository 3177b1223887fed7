"""The calls that train a severity model and compare embeddings."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from insemb import progress
from insemb.embedding.catalogue import shelf_of
from insemb.embedding.model import Model
from insemb.errors import InsembError
from insemb.home import REPORT
from insemb.severity import torch_process
from insemb.severity.design import Embedding
from insemb.severity.embeddings import Name, glosser_for, language_of, open_embedding, stored_model
from insemb.severity.encoders import VISION, Encoder
from insemb.severity.familiarity import Familiarity
from insemb.severity.fitting import fit_all
from insemb.severity.model import SeverityModel, slot_in
from insemb.severity.report import report
from insemb.severity.request import Request
from insemb.severity.settings import Settings
from insemb.severity.study import Study, prepare
from insemb.severity.texts import Texts
from insemb.severity.validation import Validation
from insemb.severity.vectors import WordVectors
from insemb.sources.tabular import Data, read_table
from insemb.storage import PathLike


def _study(data: Data, request: Request, names: Sequence[Name], settings: Settings) -> Study:
    langs = {lang for name in names if (lang := language_of(name))} | (
        {request.lang.lower()} if request.lang else set()
    )
    if len(langs) > 1:
        raise InsembError(f"The texts and the vectors must be in one language, not in {' and '.join(sorted(langs))}.")
    if settings.share is not None and not request.scores:
        raise InsembError("--share aims a score in premium. Add --objective dollar-dollar-ks.")
    if "network" in settings.learners or request.image or "bert" in (str(name).lower() for name in names):
        torch_process.require()
    study = prepare(read_table(data), replace(request, lang=next(iter(langs), None)))
    schema = study.schema
    if not schema.texts and any(name is not None and str(name).lower() != "none" for name in names):
        raise InsembError(f"{study.table.name} gives no text for the embeddings to read. Name a column with --text.")
    if schema.images and not any(study.frame[schema.images[0]]):
        raise InsembError(f"{study.table.name}: {schema.images[0]} names no image. Give --image the column of paths.")
    kinds = {"Text": schema.texts, "Numbers": schema.numbers, "Categories": schema.categories, "Images": schema.images}
    study.facts["notes"].append(" ".join(f"{kind}: {', '.join(names)}." for kind, names in kinds.items() if names))
    for note in study.facts["notes"]:
        progress.say(note)
    return study


def _texts(study: Study) -> Texts:
    return Texts(study.frame[study.schema.texts] if study.schema.texts else [], study.schema.lang)


def _source(embedding: Embedding) -> dict[str, str] | None:
    return {"name": embedding.source, "id": embedding.source_id} if embedding else None


def _check_writable(out: Path) -> None:
    slot_in(out)
    existing = next(each for each in (out, *out.absolute().parents) if each.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InsembError(f"Cannot write {out}. Choose a folder in which you may write.")


def train(
    data: Data,
    out: PathLike | None = None,
    *,
    target: str,
    embeddings: Name = None,
    image_encoder: PathLike = VISION,
    settings: Settings | None = None,
    home: PathLike | None = None,
    **options: Any,
) -> SeverityModel:
    """Validate a model, and fit it on all rows. With `out`, save it there with its report.

    `options` are the fields of `Request`.
    """
    settings = settings or Settings()
    if out is not None:
        _check_writable(Path(out))
    study = _study(data, Request(target, **options), [embeddings], settings)
    schema, frame, texts = study.schema, study.frame, _texts(study)
    source = stored_model(embeddings, schema.lang, home)
    embedding = open_embedding(source or embeddings, texts, home)
    vision = Encoder(image_encoder, home) if schema.images else None
    glosser = glosser_for(source, embedding, texts) if source and isinstance(embedding, WordVectors) else None
    predictor, folds = fit_all(study, embedding, vision, settings)
    assert predictor
    validation = Validation(study, folds)
    typical = {name: frame[name].median() if frame[name].notna().mean() > 0.5 else np.nan for name in schema.numbers}
    typical |= {name: frame[name].mode().iloc[0] for name in schema.categories}
    facts = study.facts | {
        "languages": [schema.lang, *(glosser.others if glosser else ())],
        "embeddings": _source(embedding),
        "image_encoder": _source(vision),
        "settings": asdict(settings),
    }
    familiarity = Familiarity(schema, frame, study.outcomes.groups)
    model = SeverityModel(predictor, familiarity, glosser, typical, facts, validation.summary(), validation.held_out())
    model.record_effects(frame, study.outcomes.groups)
    if out is not None:
        page = report(model, validation)
        model.save(out)
        page.write(Path(out) / REPORT)
    return model


def compare(
    data: Data,
    *,
    target: str,
    embeddings: Sequence[Name] = (),
    image_encoder: PathLike = VISION,
    settings: Settings | None = None,
    home: PathLike | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """The scores of each of `embeddings` and of none on the same folds, best first, with paired differences.

    Without `embeddings`, the language's general and insurance models take part.
    """
    settings, names = settings or Settings(), [embeddings] if isinstance(embeddings, str) else list(embeddings)
    study = _study(data, Request(target, **options), names or ["general"], settings)
    lang, texts = study.schema.lang, _texts(study)
    if not names:
        names = [f"{lang}/{name}" for name in shelf_of(lang, home).model_names() if name in ("general", "insurance")]
        if not names:
            raise InsembError(f"There are no {lang} vectors to compare. Train some, or name others with --embeddings.")
        progress.say("To rank BERT too, name each: " + " ".join(f"--embeddings {name}" for name in (*names, "bert")))
    opened = {
        name.name if isinstance(name, Model) else str(name): open_embedding(name, texts, home)
        for name in ("none", *names)
    }
    vision, results = Encoder(image_encoder, home) if study.schema.images else None, {}
    for name, embedding in opened.items():
        progress.say(f"Validating with embeddings: {name}")
        results[name] = Validation(study, fit_all(study, embedding, vision, settings, final=False)[1])
    main, sign = results["none"].main, results["none"].sign
    ranked = sorted(results, key=lambda name: -sign * results[name].estimate.values[main])
    return [
        {"embeddings": name, "main": main, **results[name].estimate.summary()}
        | {
            f"less_{key}": results[name].estimate.less(results[other].estimate, main)
            for key, other in (("none", "none"), ("best", ranked[0]))
        }
        for name in ranked
    ]
