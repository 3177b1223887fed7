"""The words and columns that raise or lower a prediction.

An effect is a change in the model's `score`: the natural logarithm of an amount or a risk score, or the class number.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from insemb.compiled import Longs
from insemb.severity.encoders import Encoder
from insemb.severity.heads.amounts import Amounts
from insemb.severity.learners.problem import Doubles
from insemb.severity.predictor import Predictor
from insemb.severity.schema import Schema
from insemb.severity.texts import Texts
from insemb.text.grammar import CONTENT, grammar
from insemb.text.tokeniser import locate_tokens

Scorer = Callable[[pd.DataFrame], Doubles]

_CANDIDATES, _TEXTS_A_WORD, _SAMPLE = 120, 8, 100
_MOST_WORDS, _MOST_FOR_AN_ENCODER = 300, 30


@dataclass
class WordEffect:
    """`spans` are the word's places in the explained text. Overall there are none, and `rows` says how many have it."""

    term: str
    effect: float
    spans: list[tuple[int, int]] = field(default_factory=list)
    rows: int | None = None


@dataclass
class ColumnEffect:
    """Overall, `effects` are the mean changes if every row had each of `values`, and `effect` is their range."""

    column: str
    effect: float
    values: list[Any]
    effects: list[float]


@dataclass
class Explanation:
    """Words run from the most raising to the most lowering. `logarithmic` effects are logarithms of factors."""

    words: list[WordEffect]
    columns: list[ColumnEffect]
    logarithmic: bool
    prediction: float | None = None
    lower: float | None = None
    upper: float | None = None
    statistic: str | None = None
    label: str | None = None
    unfamiliar: str = ""

    def format(self, effect: float) -> str:
        return f"×{np.exp(effect):.2f}" if self.logarithmic else f"{effect:+.2f}"


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    cuts = zip([0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)], strict=True)
    return "".join(text[start:end] for start, end in cuts)


def _places(text: str, lang: str) -> dict[str, WordEffect]:
    """The content words of a text, by stem."""
    rules, found = grammar(lang), dict[str, WordEffect]()
    tokens = [
        each
        for each in locate_tokens(text, lang)
        if each.text not in rules.function_words and not each.text[0].isdigit()
    ]
    for token, stem in zip(tokens, rules.stems([each.text for each in tokens]), strict=True):
        found.setdefault(stem, WordEffect(token.text, 0)).spans.append((token.start, token.end))
    return found


def _ranked(words: list[WordEffect]) -> list[WordEffect]:
    return sorted((word for word in words if word.effect), key=lambda word: -word.effect)


def _leanings(predictor: Predictor) -> dict[str, float]:
    """For each stem, how strongly the linear model leans on it. That tells which words are worth leaving out."""
    head, leanings = predictor.head, defaultdict[str, float](float)
    linear = (head.votes[-1] if isinstance(head, Amounts) else head.vote).linear  # type: ignore[attr-defined]
    for ngrams, block in predictor.featuriser.word_blocks():
        weights = abs(linear.coefficients[block]) * ngrams.idf_ * np.minimum(ngrams.holders_, 30) ** 0.5
        for stem, weight in zip(grammar(ngrams.lang).stems(ngrams.names_), weights.tolist(), strict=True):
            leanings[stem] += weight
    return leanings


def words_in(row: pd.DataFrame, lang: str, predictor: Predictor, score: Scorer) -> list[WordEffect]:
    """What each word of a row's first text adds: the score with it, less the score without it."""
    columns = predictor.featuriser.schema.texts
    column = next((name for name in columns if row[name].iloc[0]), None)
    if column is None:
        return []
    text = row[column].iloc[0]
    places, most = (
        _places(text, lang),
        _MOST_FOR_AN_ENCODER if isinstance(predictor.featuriser.embedding, Encoder) else _MOST_WORDS,
    )
    leanings = _leanings(predictor) if len(places) > most else {}
    words = [places[stem] for stem in sorted(places, key=lambda stem: -leanings.get(stem, 0))[:most]]
    variants = row.iloc[[0] * (len(words) + 1)].reset_index(drop=True)
    variants[column] = pd.Series([text, *(_blanked(text, word.spans) for word in words)], dtype=object)
    scores = score(variants)
    return _ranked(
        [
            WordEffect(word.term, float(scores[0] - each), word.spans)
            for word, each in zip(words, scores[1:], strict=True)
        ]
    )


def columns_in(row: pd.DataFrame, typical: dict[str, Any], score: Scorer) -> list[ColumnEffect]:
    """What each column of a row adds, against its typical value."""
    variants = row.iloc[[0] * (len(typical) + 1)].reset_index(drop=True)
    for at, (column, value) in enumerate(typical.items(), 1):
        variants.loc[at, column] = value
    scores = score(variants)
    effects = [
        ColumnEffect(column, effect, [None if pd.isna(value := row[column].tolist()[0]) else value], [effect])
        for column, effect in zip(typical, (scores[0] - scores[1:]).tolist(), strict=True)
        if abs(effect) > 1e-6
    ]
    return sorted(effects, key=lambda each: -each.effect)


def overall_words(frame: pd.DataFrame, groups: Longs, predictor: Predictor, score: Scorer) -> list[WordEffect]:
    """The mean effect of telling words, on some of the training rows that have them."""
    schema = predictor.featuriser.schema
    if not schema.texts:
        return []
    texts, leanings, random = Texts(frame[schema.texts], schema.lang), _leanings(predictor), np.random.default_rng(0)
    tokens, first_rows = texts.tokens, np.unique(texts.rows, return_index=True)[1]
    uses = pd.DataFrame({"stem": np.array(texts.stems, object)[tokens.ids], "row": first_rows[tokens.lines]})
    uses = uses[((tokens.word_kinds == CONTENT) & ~tokens.is_figure)[tokens.ids]].drop_duplicates()
    holders = uses["stem"].value_counts()
    spread = (
        pd.Series(groups[uses["row"]]).groupby(uses["stem"].to_numpy()).nunique()
    )  # One event's names tell nothing.
    slow = isinstance(predictor.featuriser.embedding, Encoder)
    common = sorted(spread.index[spread >= min(5, spread.max())], key=lambda stem: -leanings.get(stem, 0))
    common = [stem for stem in common if len(stem) > 1]
    chosen = uses[uses["stem"].isin(common[: _MOST_FOR_AN_ENCODER if slow else _CANDIDATES])]
    chosen = chosen.iloc[random.permutation(len(chosen))].groupby("stem").head(3 if slow else _TEXTS_A_WORD)
    if chosen.empty:
        return []
    whole = frame.iloc[chosen["row"].to_numpy()].reset_index(drop=True)
    without, spellings = whole.copy(), dict[str, str]()
    for column in schema.texts:
        places = {text: _places(text, schema.lang) for text in whole[column].unique()}
        found = [places[text].get(stem) for text, stem in zip(whole[column], chosen["stem"], strict=True)]
        spellings |= {stem: word.term for stem, word in zip(chosen["stem"], found, strict=True) if word}
        blanked = [
            _blanked(text, word.spans) if word else text for text, word in zip(whole[column], found, strict=True)
        ]
        without[column] = pd.Series(blanked, dtype=object)
    effects = pd.Series(score(whole) - score(without)).groupby(chosen["stem"].to_numpy()).mean()
    return _ranked([WordEffect(word, float(effects[stem]), [], int(holders[stem])) for stem, word in spellings.items()])


def overall_columns(frame: pd.DataFrame, schema: Schema, score: Scorer) -> list[ColumnEffect]:
    """Partial dependence on each column, from the strongest down."""
    sample = frame.iloc[np.random.default_rng(0).permutation(len(frame))[:_SAMPLE]]
    grids = {
        name: frame[name].dropna().quantile(np.linspace(0.05, 0.95, 7), "nearest").unique().tolist()
        for name in schema.numbers
    }
    grids |= {name: frame[name].value_counts().index[:8].tolist() for name in schema.categories}
    grids = {name: values for name, values in grids.items() if len(values) > 1}
    variants = [sample, *(sample.assign(**{name: value}) for name, values in grids.items() for value in values)]
    means = score(pd.concat(variants, ignore_index=True)).reshape(len(variants), -1).mean(axis=1)
    changes = iter((means[1:] - means[0]).tolist())
    curves = {name: [next(changes) for _ in values] for name, values in grids.items()}
    effects = [ColumnEffect(name, max(curve) - min(curve), grids[name], curve) for name, curve in curves.items()]
    return sorted(effects, key=lambda each: -each.effect)
