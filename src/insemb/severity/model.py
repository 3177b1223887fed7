"""A trained severity model: predicting, explaining, saving and loading."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from insemb import progress, storage
from insemb.compiled import Longs
from insemb.errors import InsembError
from insemb.home import REPORT, severity_slot
from insemb.parallel import core_count, ordered_map
from insemb.severity import explaining, stored
from insemb.severity.encoders import Encoder
from insemb.severity.explaining import ColumnEffect, Explanation, WordEffect
from insemb.severity.familiarity import Familiarity
from insemb.severity.glossing import READINGS, Glosser
from insemb.severity.heads.amounts import Amounts
from insemb.severity.heads.classes import Classes
from insemb.severity.heads.premium import PremiumScore  # noqa: F401  (Loading needs every stored class imported.)
from insemb.severity.learners.problem import Doubles
from insemb.severity.predictor import Predictor
from insemb.severity.schema import Schema
from insemb.severity.texts import Texts
from insemb.sources.tabular import Data, Table, read_table
from insemb.storage import PathLike
from insemb.text.languages import language

MOST_EXPLAINED = 100_000
_ROWS_A_BATCH = 4000
_CHARACTERS_A_BATCH = 8_000_000


def _as_means(rows: pd.DataFrame) -> pd.DataFrame:
    swapped = rows.assign(prediction=rows["mean"], statistic="mean", mean=rows["prediction"])
    return swapped.rename(columns={"mean": "median"})


@dataclass(repr=False)
class SeverityModel(stored.Stored):
    """`facts` say what it was trained on, and `validation` how well it did on held-out events."""

    predictor: Predictor
    familiarity: Familiarity
    glosser: Glosser | None
    typical: dict[str, Any]
    facts: dict[str, Any]
    validation: dict[str, Any]

    _held_out: pd.DataFrame | None = None

    def __repr__(self) -> str:
        main = self.validation["main"]
        return f"<SeverityModel of {self.facts['target']}: {main} {self.validation[main]:.3f}>"

    @property
    def schema(self) -> Schema:
        return self.predictor.featuriser.schema

    @property
    def held_out(self) -> pd.DataFrame:
        """The validation's predictions, indexed by row of the training table. A saved model does not hold them."""
        if self._held_out is None:
            raise InsembError("A saved model holds no training rows. Train with --held-out FILE to keep them.")
        return self._held_out

    def _languages(self, frame: pd.DataFrame, lang: str | None) -> NDArray[np.str_]:
        if lang is None and self.glosser:
            return self.glosser.languages(Texts(frame[self.schema.texts], self.schema.lang))
        code = language(lang or self.schema.lang).code
        if (
            code != self.schema.lang
            and not self.glosser
            and not isinstance(self.predictor.featuriser.embedding, Encoder)
        ):
            raise InsembError(
                f"This model reads only {language(self.schema.lang).name}. "
                f"Align {code} with insemb align, and train with --embeddings {self.schema.lang}/general."
            )
        return np.full(len(frame), code)

    def _readings(self, frame: pd.DataFrame, lang: str) -> list[pd.DataFrame]:
        """The rows with their texts masked, and in the language of training."""
        frame = self.schema.masked(frame)
        if lang == self.schema.lang or not self.glosser:
            return [frame]
        texts = {column: self.glosser.readings(frame[column].tolist(), lang) for column in self.schema.texts}
        return [frame.assign(**{column: each[at] for column, each in texts.items()}) for at in range(READINGS)]

    def _predict(self, frame: pd.DataFrame, lang: str | None, absent: list[str]) -> pd.DataFrame:
        langs, parts = self._languages(frame, lang), []
        for code in sorted(set(langs.tolist())):
            readings = self._readings(frame[langs == code], code)
            notes = [f"text in {language(code).name}"] * (code != self.schema.lang) + [
                f"no column {name}" for name in absent
            ]
            reasons = zip(*self.familiarity.reasons(readings[0]), [""] * len(readings[0]), strict=True)
            unfamiliar = ["; ".join(dict.fromkeys(filter(None, (*notes, *each)))) for each in reasons]
            parts.append(
                pd.DataFrame(self.predictor.predict(*readings)[0] | {"unfamiliar": unfamiliar}, readings[0].index)
            )
        return pd.concat(parts).sort_index()

    def predict(self, data: Data, *, mean: bool = False, lang: str | None = None) -> pd.DataFrame:
        """A row for each row of a table, in order. With `mean`, the prediction is the mean and not the median."""
        if mean and not isinstance(self.predictor.head, Amounts):
            raise InsembError("Only a model of amounts has a mean. Leave out --mean.")
        table = read_table(data)
        frame, absent, cores = self.schema.read(table), self.schema.absent(table), core_count()
        characters = sum(len(text) for column in self.schema.texts for text in frame[column])
        count = max(-(-len(frame) // _ROWS_A_BATCH), characters // _CHARACTERS_A_BATCH, min(cores, len(frame) // 500))
        batches = np.array_split(np.arange(len(frame)), min(max(count, 1), len(frame))) if len(frame) else []
        results = []
        with threadpool_limits(1, "blas"), progress.bar("Predicting", len(frame), " rows") as bar:
            for batch in ordered_map(lambda rows: self._predict(frame.iloc[rows], lang, absent), batches, cores):
                results.append(batch)
                bar.update(len(batch))
        result = pd.concat(results or [self._predict(self.schema.unknown(1), lang, [])[:0]], ignore_index=True)
        if isinstance(self.predictor.head, Amounts):
            result = result.drop(columns=["score", "geometric"], errors="ignore")
            result = _as_means(result) if mean else result
        return result.set_axis(data.index) if isinstance(data, pd.DataFrame) and len(data) == len(result) else result

    def totals(self, data: Data, predictions: pd.DataFrame | None = None, *, group: str | None = None) -> pd.DataFrame:
        """A row for each event: its total, as the statistic of `predictions` or else the median, with an interval."""
        head, table = self.predictor.head, read_table(data)
        if not isinstance(head, Amounts) or self.facts["per"]:
            raise InsembError("Classes, ratios and scores do not add up to a total. Train a model of amounts.")
        if head.totals is None:
            raise InsembError("Totals need a model that saw how an event's rows err together. Train it with --group.")
        rows = (self.predict(table) if predictions is None else predictions)[~table.repeated]
        column, of_means = table.find(group or self.facts["group"]), "median" in rows
        codes, events = pd.factorize(np.array(table.texts(column), object)[~table.repeated])
        rows = rows.rename(columns={"prediction": "mean", "median": "prediction"}) if of_means else rows
        median, lower, upper = head.totals(
            {name: each.to_numpy() for name, each in rows.items() if isinstance(name, str)}, codes
        )
        result: dict[str, Any] = {column: events, "rows": np.bincount(codes), "prediction": median}
        result |= {"lower": lower, "upper": upper, "statistic": "median", "mean": np.bincount(codes, rows["mean"])}
        totals = pd.DataFrame(result | {"unfamiliar_rows": np.bincount(codes, rows["unfamiliar"] != "").astype(int)})
        return _as_means(totals) if of_means else totals

    def explain(
        self, text: str | None = None, *, data: Data | None = None, row: int = 0, lang: str | None = None
    ) -> Explanation:
        """Overall; or for one `text`, with typical values in the other columns; or for one `row` of `data`."""
        logarithmic = not isinstance(self.predictor.head, Classes)
        if text is None and data is None:
            words, columns = (self.facts["effects"][name] for name in ("words", "columns"))
            return Explanation(
                [WordEffect(**each) for each in words], [ColumnEffect(**each) for each in columns], logarithmic
            )
        frame = self._one_text(text or "") if data is None else self._one_row(read_table(data), row)
        if any(len(frame[column].iloc[0]) > MOST_EXPLAINED for column in self.schema.texts):
            raise InsembError(f"The text is over {MOST_EXPLAINED:,} characters. Explain a part of it.")
        lang = str(self._languages(frame, lang)[0])

        def score(variants: pd.DataFrame) -> Doubles:
            return np.asarray(self.predictor.predict(*self._readings(variants, lang))[0]["score"])

        result = self._predict(frame, lang, []).to_dict("records")[0]
        return Explanation(
            explaining.words_in(frame, lang, self.predictor, score),
            [] if data is None else explaining.columns_in(frame, self.typical, score),
            logarithmic,
            **{name: result[name] for name in ("prediction", "lower", "upper", "statistic", "unfamiliar")},
            label=result.get("class"),
        )

    def _one_text(self, text: str) -> pd.DataFrame:
        if not self.schema.texts or not text.strip():
            raise InsembError(
                "The text is empty. Give some words."
                if self.schema.texts
                else "This model reads no text. Explain a row of a table instead."
            )
        return self.schema.unknown(1).assign(**self.typical, **{self.schema.texts[0]: pd.Series([text], dtype=object)})

    def _one_row(self, table: Table, row: int) -> pd.DataFrame:
        if not 0 <= row < len(table):
            raise InsembError(f"{table.name} has {len(table):,} rows. Choose one of them.")
        return self.schema.read(table).iloc[[row]].reset_index(drop=True)

    def record_effects(self, frame: pd.DataFrame, groups: Longs) -> None:
        """Work out the overall explanation, while the training rows are at hand."""

        def score(rows: pd.DataFrame) -> Doubles:
            batches = np.array_split(np.arange(len(rows)), 1 + len(rows) // _ROWS_A_BATCH)
            return np.concatenate([self.predictor.predict(rows.iloc[each])[0]["score"] for each in batches])

        words, columns = (
            explaining.overall_words(frame, groups, self.predictor, score),
            explaining.overall_columns(frame, self.schema, score),
        )
        self.facts["effects"] = {"words": list(map(asdict, words)), "columns": list(map(asdict, columns))}

    def save(self, folder: PathLike) -> None:
        """Replace the model in `folder`, once the new one is whole."""
        slot = slot_in(Path(folder))
        with storage.locked(slot.folder), slot.publish() as draft:
            facts = {name: value for name, value in self.facts.items() if name != "effects"}
            storage.write_manifest(
                draft,
                "severity",
                **storage.made_now(),
                **facts,
                validation=self.validation,
                checksums=stored.write(draft, self),
            )


def slot_in(folder: Path) -> storage.Slot:
    """Where a model goes in a folder, unless that would overwrite something else."""
    slot = severity_slot(folder)
    if folder.exists() and not folder.is_dir():
        raise InsembError(f"{folder} is a file. Give a folder for the model.")
    if not (slot.folder / "lock").exists() and not (slot.folder / "current.json").exists():
        for path in (slot.folder, folder / REPORT):
            if path.is_file() or any(path.glob("*")):
                raise InsembError(f"{path} exists, and is not part of a severity model. Give another folder.")
    return slot


def load(folder: PathLike, *, home: PathLike | None = None) -> SeverityModel:
    """Open a saved model. `home` is only where an encoder keeps its cache."""
    current = severity_slot(Path(folder)).current()
    if current is None:
        raise InsembError(f"There is no severity model in {folder}. Give the --out folder of insemb severity train.")
    model: SeverityModel = stored.read(current, storage.read_manifest(current).get("checksums", {}))
    for encoder in model.predictor.featuriser.embedding, model.predictor.featuriser.vision:
        if isinstance(encoder, Encoder):
            encoder.cache_in(home)
    return model
