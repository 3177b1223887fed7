"""From a table and a request to the rows that a model learns from, with an account of those left out."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from insemb.compiled import Longs
from insemb.errors import InsembError
from insemb.severity.choosing import choose_columns
from insemb.severity.folds import Split, forward_splits, group_rows, grouped_splits
from insemb.severity.heads.amounts import Amounts, shift_for
from insemb.severity.heads.base import Head, Outcomes
from insemb.severity.heads.classes import Classes
from insemb.severity.heads.premium import PremiumScore
from insemb.severity.leaks import find_leaks
from insemb.severity.learners.problem import Doubles
from insemb.severity.request import Request
from insemb.severity.schema import Schema, years_of
from insemb.severity.settings import Settings
from insemb.sources.tabular import Table, read_prices

FEWEST_ROWS, FEWEST_GROUPS, MOST_ROWS, MOST_CLASSES = 20, 5, 5_000_000, 20
_LARGEST = 1e18


@dataclass
class Study:
    """`frame` and `outcomes` have the table's `rows`, in order. `head` is not fitted yet."""

    table: Table
    rows: Longs
    schema: Schema
    frame: pd.DataFrame
    outcomes: Outcomes
    head: Head
    times: Doubles | None
    facts: dict[str, Any]

    @property
    def keeps_events_in_time(self) -> bool:
        """Forward validation keeps events whole, but not groups that last through the periods, as policies do."""
        if self.times is None or not self.outcomes.events:
            return False
        starts = pd.Series(self.times).groupby(self.outcomes.groups).transform("min").to_numpy()
        return bool(np.mean(self.times - starts > np.ptp(self.times) / 6) < 0.25)

    def splits(self, settings: Settings) -> list[list[Split]]:
        """The folds of each repeat."""
        if self.times is not None:
            events = self.outcomes.groups if self.keeps_events_in_time else None
            return [forward_splits(self.times, events, settings.folds, self.facts["time"])]
        return [
            grouped_splits(self.outcomes.groups, settings.folds, settings.seed + at) for at in range(settings.repeats)
        ]


def _target(table: Table, request: Request) -> tuple[Doubles, Classes | None]:
    """The target as numbers, and its classes. A target of zeros and ones is two classes."""
    name, given = table.find(request.target), [str(each).strip() for each in request.classes]
    if given and table.kind(name) in ("category", "text"):
        labels, rank_of = (
            table.categories(name),
            {label.casefold(): at for at, label in enumerate(given)} | {"": np.nan},
        )
        if strange := [row for row, label in enumerate(labels) if label not in rank_of]:
            raise InsembError(
                f"{table.where(strange[0])}: {name} is {labels[strange[0]]!r}. "
                "List every class in --classes, lowest first."
            )
        return np.array([rank_of[label] for label in labels], float), Classes(
            list(np.arange(1, len(given)) - 0.5), given, False
        )
    if (
        table.kind(name) in ("category", "text")
        and 1 < len(levels := sorted(set(table.categories(name)) - {""})) < MOST_CLASSES
    ):
        raise InsembError(
            f"{table.where(0)}: {name} holds labels. List them from low to high: --classes {','.join(levels)}"
        )
    y = table.numbers(name)
    if len(huge := np.flatnonzero(abs(y) > _LARGEST)):
        raise InsembError(f"{table.where(huge[0])}: {name} is {y[huge[0]]:.3g}, over {_LARGEST:.0e}. Correct it.")
    values = np.unique(y[~np.isnan(y)])
    if values.tolist() == [0, 1] and not given and not request.scores:
        return y, Classes([0.5], ["0", "1"], False)
    if not given:
        return y, None
    try:
        thresholds = [float(each) for each in given]
    except ValueError:
        thresholds = []
    if not 0 < len(thresholds) < MOST_CLASSES or not all(
        low < high for low, high in pairwise([0, *thresholds, np.inf])
    ):
        raise InsembError(
            f"--classes {','.join(given)} is no list of up to {MOST_CLASSES - 1} rising thresholds above 0. "
            "Write it as 1e5,1e7."
        )
    edges = [f"{each:,.12g}" for each in thresholds]
    names = [f"under {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"{edges[-1]} or more"]
    return y, Classes(thresholds, names, len(values) > 2 * len(names))


def _price_factors(table: Table, request: Request, facts: dict[str, Any]) -> Doubles:
    """What brings each row's amounts to the price year; NaN for a row without a date."""
    if not request.prices:
        return np.ones(len(table))
    column = request.date or request.time or (table.layout.time if table.layout else None)
    if not column:
        raise InsembError(f"A price index needs the date of each row of {table.name}. Name its column with --date.")
    index, years = read_prices(request.prices), np.floor(years_of(table, column))
    facts["price_year"], factors = request.price_year or index.last_year, np.full(len(table), np.nan)
    factors[~np.isnan(years)] = index.factors(years[~np.isnan(years)], facts["price_year"])
    return factors


def _without_leaks(
    schema: Schema, frame: pd.DataFrame, y: Doubles, table: Table, request: Request, notes: list[str]
) -> None:
    safe = {table.find(name) for name in (*request.trust, request.premium, request.per) if name} | set(schema.optional)
    numbers, categories = (
        [name for name in names if name not in safe] for names in (schema.numbers, schema.categories)
    )
    numbers += [
        table.find(name) for name in (request.premium, request.per) if name and table.find(name) in schema.numbers
    ]
    for name, reason in find_leaks(frame, numbers, categories, y, bool(request.features)).items():
        if name not in safe:
            notes.append(
                f"{name} is kept out of the features: {reason}. If it is known beforehand, add --trust {name}."
            )
            (schema.numbers if name in schema.numbers else schema.categories).remove(name)


def _check(study: Study, name: str, account: str) -> None:
    y, groups, table = study.outcomes.y, study.outcomes.groups, study.table
    classes = study.head if isinstance(study.head, Classes) else getattr(study.head, "classes", None)
    if len(np.unique(classes.of(y) if classes else y)) < 2:
        remedy = "Choose thresholds between its values" if classes else "Check --target"
        raise InsembError(
            f"{table.name}: {name} is the same{' class' * bool(classes)} in every usable row.{account} {remedy}."
        )
    if len(np.unique(groups)) < FEWEST_GROUPS:
        raise InsembError(
            f"{table.name} has {len(np.unique(groups))} {study.facts['groups_are']}, and an honest validation needs "
            f"{FEWEST_GROUPS} or more. Add rows, or give another --group."
        )
    fewest = FEWEST_ROWS if isinstance(study.head, PremiumScore) else FEWEST_GROUPS * isinstance(study.head, Amounts)
    if len(np.unique(groups[y > 0])) < fewest:
        raise InsembError(
            f"{table.name} has under {fewest} policies or events with a loss, too few to learn from. Add rows."
        )
    if not study.schema.columns:
        reasons = " ".join(study.facts["notes"])
        raise InsembError(
            f"{table.name} has no column to learn from. {reasons} Name one with --text, --feature or --image."
        )


def prepare(table: Table, request: Request) -> Study:
    if len(table) > MOST_ROWS:
        raise InsembError(f"{table.name} has over {MOST_ROWS:,} rows. Train on a sample of them.")
    name, notes = table.find(request.target), list(table.notes)
    stated, classes = _target(table, request)
    group = request.group or (table.layout.group if table.layout else None)
    roles = {"group": group, "time": request.time, "premium": request.premium, "per": request.per}
    facts: dict[str, Any] = {
        "target": name,
        "price_year": None,
        **{role: each and table.find(each) for role, each in roles.items()},
    }
    factors = _price_factors(table, request, facts)
    premium, exposure = (table.numbers(each) * factors if each else None for each in (request.premium, request.per))
    times = years_of(table, request.time) if request.time else None
    zeros_count = request.keep_zeros or classes or request.premium
    reasons = {
        "that repeat an earlier record": table.repeated,
        f"with {name} unknown": ~np.isfinite(stated),
        f"with {name} below zero": stated < 0,
        f"with {name} zero (--keep-zeros keeps them)": (stated == 0) & (not zeros_count),
        "without a date": np.isnan(factors if times is None else factors + times),
        **{
            f"with {facts[role]} unknown, zero or less": ~(each > 0)
            for role, each in (("premium", premium), ("per", exposure))
            if each is not None
        },
    }
    usable, facts["left_out"] = np.ones(len(table), bool), {}
    for reason, rows in reasons.items():
        if count := int((rows & usable).sum()):
            facts["left_out"][reason], usable = count, usable & ~rows
    account = "; ".join(f"{count:,} {reason}" for reason, count in facts["left_out"].items())
    account = account and f" Left out: {account}."
    rows = np.flatnonzero(usable)
    if len(rows) < FEWEST_ROWS:
        raise InsembError(
            f"{table.name} has {len(rows)} usable rows, and a model needs {FEWEST_ROWS} or more.{account} Add rows."
        )
    notes.append(f"Learning from {len(rows):,} of {len(table):,} rows.{account}")

    schema = choose_columns(table, request, notes)
    whole, known = schema.read(table), np.isfinite(stated)
    _without_leaks(schema, whole[known], stated[known], table, request, notes)
    if exposure is not None:
        _without_leaks(schema, whole[usable], (stated * factors / exposure)[usable], table, request, notes)
    frame = schema.masked(whole.iloc[rows].reset_index(drop=True)[schema.columns])
    labels = table.categories(group)[rows] if group else None
    events = labels is not None and bool((labels != "").any())
    y = (stated * factors / (1 if exposure is None else exposure))[rows]
    outcomes = Outcomes(
        y, None if premium is None else premium[rows], group_rows(frame, schema.texts, schema.lang, labels), events
    )
    head = (
        PremiumScore()
        if request.scores
        else classes
        if classes and not request.regress
        else Amounts(classes, shift_for(y))
    )
    money = table.layout.currency if table.layout and "damage" in name.lower() else None
    facts |= {
        "data": table.name,
        "layout": table.layout and table.layout.name,
        "currency": None
        if request.per
        else request.currency or (table.currency(name) if table.kind(name) == "number" else None) or money,
        "groups_are": f"groups by {facts['group']}" if events else "groups of alike texts" if schema.texts else "rows",
        "rows": len(rows),
        "notes": notes,
    }
    study = Study(table, rows, schema, frame, outcomes, head, None if times is None else times[rows], facts)
    _check(study, name, account)
    return study
