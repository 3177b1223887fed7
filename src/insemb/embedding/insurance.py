"""Building and storing one insurance model."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from insemb import progress, storage
from insemb.compiled import Floats
from insemb.embedding.adapting import Adapted, adapt, frequencies
from insemb.embedding.catalogue import save_model
from insemb.embedding.library import Library
from insemb.embedding.model import Model
from insemb.errors import UnreadableError
from insemb.home import INSURANCE, Shelf
from insemb.text.indexed import IndexedText
from insemb.text.repeats import Repeats
from insemb.text.terminology import Terminology

_BLOCK = 8192
_SHOWN = 12
_FEWEST_TOKENS = 10


def _vectors(general: Model, adapted: Adapted) -> Iterator[Floats]:
    """The general words in their order and with their lengths, and then the new terms."""
    for start in range(0, len(general), _BLOCK):
        block = np.array(general.vectors[start : start + _BLOCK])
        inside = (adapted.rows >= start) & (adapted.rows < start + _BLOCK)
        block[adapted.rows[inside] - start] = adapted.vectors[inside] * general.norms[adapted.rows[inside], None]
        yield block
    yield adapted.vectors[adapted.rows < 0] * np.median(general.norms)


def _moved_most(general: Model, terms: Terminology, adapted: Adapted) -> list[dict[str, Any]]:
    """Common words whose vectors turned furthest, each with its nearest words before and after."""
    names = [terms.entries[entry] for entry in adapted.entries.tolist()]
    old = np.flatnonzero((adapted.rows >= 0) & (terms.counts[adapted.entries] >= 20) & (adapted.rows < 20_000))
    before = general.unit_vectors(adapted.rows[old])
    cosines = np.einsum("ij,ij->i", before, adapted.vectors[old])
    common, moved = general.unit_vectors(slice(50_000)), []
    for at in np.argsort(cosines)[:_SHOWN].tolist():
        name = names[old[at]]
        then = (general.words[row] for row in np.argsort(-(common @ before[at])))
        now = (names[row] for row in np.argsort(-(adapted.vectors @ adapted.vectors[old[at]])))
        was, is_now = (list(islice((word for word in words if name not in word), 3)) for words in (then, now))
        moved.append({"term": name, "cosine": round(float(cosines[at]), 3), "before": was, "after": is_now})
    return moved


def build(
    shelf: Shelf, general: Model, library: Library, threads: int, seed: int, started: float, inputs: dict[str, Any]
) -> Model:
    texts, repeats = library.texts(), Repeats()
    text = IndexedText.of(b"".join(texts), shelf.lang, repeats)
    if len(text) < _FEWEST_TOKENS:
        raise UnreadableError(library.documents[0]["name"], f"too short: it has {len(text)} words", "Add more text")
    storage.require_space(shelf.folder, {"model": general.vectors.nbytes, "documents": len(text.source)})
    terms = Terminology.of(text, partial(frequencies, general), library.terms)
    adapted = adapt(general, terms, threads, seed)

    new = adapted.entries[adapted.rows < 0]
    new_words = [terms.entries[entry] for entry in new.tolist()]
    known = general.vocabulary.rows_of(terms.entries) >= 0
    known[new] = True
    documents = np.searchsorted(np.cumsum(list(map(len, texts))), text.spans[:, 0], "right")
    ranking, fresh = terms.ranking(documents, known), set(new_words)
    if lacking := [term for term in library.terms if term not in fresh and term not in general]:
        progress.say(f"No vector for {', '.join(lacking[:10])}: neither the text nor the model has all their words.")
    return save_model(
        shelf,
        INSURANCE,
        general.words + new_words,
        {} if general.counts is None else {"counts": np.append(general.counts, terms.counts[new])},
        _vectors(general, adapted),
        {"terms": [list(term) for term in ranking]},
        **inputs,
        documents=library.documents,
        tokens=len(text),
        repeated_tokens=repeats.tokens,
        new_words=int((new < len(text.words)).sum()),
        phrases=int((new >= len(text.words)).sum()),
        new_terms=[term.term for term in ranking if term.term in fresh][:_SHOWN],
        acronyms={terms.entries[short]: terms.entries[long] for short, long in terms.long_forms.items()},
        moved=_moved_most(general, terms, adapted),
        seconds=round(time.monotonic() - started, 1),
    )
