"""Which columns of a table become features."""

import re

import numpy as np
import pandas as pd

from insemb.severity.request import Request
from insemb.severity.schema import Schema
from insemb.sources.tabular import Layout, Table
from insemb.text.identify import identify
from insemb.text.languages import language

_ID = re.compile(
    r"(?i:(^|[\W_])(id|key|nr|no|num|number|index|unnamed.*)$|^id[\W_]|nummer$)|^ID|[a-z](I[Dd]|Num|Number|No|Nr)$"
)
_MOST_COLUMNS = 500


def _is_id(table: Table, column: str, kind: str) -> bool:
    labels = table.categories(column)
    labels = labels[labels != ""]
    distinct = len(pd.unique(labels))
    if kind == "number" and distinct == len(table) and (np.diff(table.numbers(column)) == 1).all():
        return True
    return (distinct > 0.1 * len(labels) and bool(_ID.search(column))) or (
        kind == "category" and distinct > 0.9 * len(labels)
    )


def _language(table: Table, texts: list[str]) -> str:
    sample = [
        text[:2000].replace("\n", " ")
        for column in texts
        for text in table.texts(column)[:: 1 + len(table) // 300]
        if text
    ]
    found = [lang for lang in identify(sample, "en") if lang] if sample else []
    return max(sorted(set(found)), key=found.count) if 3 * len(found) > len(sample) else "en"


def choose_columns(table: Table, request: Request, notes: list[str]) -> Schema:
    """Those that the user names; for a recognised table its own; and if none is named, all that have no other role."""
    layout, target = table.layout or Layout(""), table.find(request.target)
    texts, features = ([table.find(name) for name in names] for names in (request.text, request.features))
    roles = {
        table.find(name) for name in (request.group, request.time, request.image, request.date, *request.ignore) if name
    }
    trusted, schema = set(map(table.find, request.trust)), Schema(keep_amounts=request.keep_amounts)
    if table.layout:
        schema.optional = [
            name for name in (*layout.text * (not texts), *layout.features * (not features)) if name not in roles
        ]
        texts, features = (
            own or [name for name in usual if name in schema.optional]
            for own, usual in ((texts, layout.text), (features, layout.features))
        )
        features = [name for name in features if name != target or name not in schema.optional]
    elif not (texts or features or request.image):
        kinds = {name: table.kind(name) for name in table.columns[:_MOST_COLUMNS] if name not in {target, *roles}}
        texts = [name for name, kind in kinds.items() if kind == "text"]
        features = [name for name, kind in kinds.items() if kind not in ("text", "empty")]
        if ids := [name for name in features if _is_id(table, name, kinds[name])]:
            notes.append(f"Taken for identifiers, and not used: {', '.join(ids)}. Name one with --feature to use it.")
            features = [name for name in features if name not in ids]
    features = [] if request.text_only else features
    for name in dict.fromkeys(
        [*texts, *features, *(table.find(name) for name in (request.premium, request.per) if name)]
    ):
        kind = "category" if name in layout.categories else table.kind(name)
        if name == target or (name in layout.outcomes and name not in trusted):
            notes.append(f"{name} is kept out of the features: it states or follows the loss.")
        elif kind == "empty":
            notes += [] if name in schema.optional else [f"{name} is not used: it is empty."]
        elif name in texts:
            schema.texts.append(name)
        elif kind in ("number", "date"):
            schema.numbers.append(name)
            schema.dates += [name] * (kind == "date")
        else:
            schema.categories.append(name)
    schema.images = [table.find(request.image)] if request.image else []
    schema.lang = language(request.lang).code if request.lang else _language(table, schema.texts)
    return schema
