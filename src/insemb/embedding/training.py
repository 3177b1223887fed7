"""From a corpus to a stored model: parse once, train, publish."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from insemb import progress, storage
from insemb.embedding import trainer
from insemb.embedding.catalogue import drop_unused_stores, save_model, shelf_of
from insemb.embedding.checkpoint import Checkpoint
from insemb.embedding.model import Model
from insemb.embedding.refining import refine
from insemb.embedding.schedule import Schedule
from insemb.embedding.settings import Settings
from insemb.errors import InsembError
from insemb.home import GENERAL, Shelf
from insemb.parallel import core_count
from insemb.sources.corpus import Corpus, local_files
from insemb.storage import PathLike
from insemb.text.store import TokenStore, write_store

# For the check of disk space. Wikipedia's first articles are its longest.
BYTES_PER_TOKEN = {"bz2 dump": 5, "dump": 20, "compressed text": 2, "text": 6}
TOKENS_PER_ARTICLE = 3000
_STORE_BYTES_PER_TOKEN = 4.5  # While it is being written; half of that stays.


def train_wiki(
    lang: str,
    dumps: PathLike | Iterable[PathLike] | None = None,
    settings: Settings | None = None,
    *,
    max_articles: int | None = None,
    mirror: str | None = None,
    keep_boilerplate: bool = False,
    name: str = GENERAL,
    home: PathLike | None = None,
) -> Model:
    """Train on Wikipedia `dumps`, or download the newest one. The same call resumes an interrupted run."""
    shelf, settings = shelf_of(lang, home), settings or Settings()
    corpus = Corpus(lang, [], True, max_articles, keep_boilerplate, threads=settings.threads)
    if dumps is not None:
        corpus.sources = local_files(dumps, documents=False)
        with storage.locked(shelf.folder):
            return _train(shelf, name, corpus, settings)

    from insemb.sources import download, web, wikimedia

    with storage.locked(shelf.folder):
        folder = wikimedia.DumpFolder(shelf.downloads)
        corpus.sources = parts = folder.choose(shelf.lang, mirror)
        size = expected_tokens(corpus) * BYTES_PER_TOKEN["bz2 dump"]
        missing = max(0, size - sum(part.bytes_here for part in parts))
        try:
            fetch = None if max_articles else lambda: wikimedia.download_all(parts)
            model = _train(shelf, name, corpus, settings, missing, fetch)
        except (web.RefusedError, download.ChecksumError):
            folder.forget()
            raise
        folder.forget()
        return model


def train_text(
    lang: str,
    paths: PathLike | Iterable[PathLike],
    settings: Settings | None = None,
    *,
    encoding: str = "utf-8",
    name: str = GENERAL,
    home: PathLike | None = None,
) -> Model:
    """Train on plain or compressed text: a paragraph or sentence a line, and a blank line after a document."""
    settings = settings or Settings()
    return train_corpus(
        Corpus(lang, local_files(paths), encoding=encoding, threads=settings.threads), settings, name, home
    )


def train_corpus(corpus: Corpus, settings: Settings, name: str, home: PathLike | None) -> Model:
    shelf = shelf_of(corpus.lang, home)
    with storage.locked(shelf.folder):
        return _train(shelf, name, corpus, settings)


def expected_tokens(corpus: Corpus) -> float:
    tokens = 0.0
    for source in corpus.sources:
        packed = Path(str(source)).suffix.lower() in (".bz2", ".gz", ".xz")
        kinds = ("dump", "bz2 dump") if corpus.wikipedia else ("text", "compressed text")
        tokens += source.size / BYTES_PER_TOKEN[kinds[packed]]
    return min(tokens, (corpus.max_articles or math.inf) * TOKENS_PER_ARTICLE)


def _weight_space(words: float, dim: int) -> dict[str, float]:
    table = 4 * words * dim
    return {"checkpoints": 2 * table, "model": 3 * table}


def _parse(
    shelf: Shelf, corpus: Corpus, settings: Settings, missing: float, fetch: Callable[[], None] | None
) -> TokenStore:
    identity = corpus.identity
    folder = shelf.stores / hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
    drop_unused_stores(shelf, keep=folder.name)
    try:
        store = TokenStore(folder)
    except storage.DamagedError:  # It is absent or unfinished.
        tokens = expected_tokens(corpus)
        words = settings.expected_words(tokens)
        needs = {"download": missing, "token store": tokens * _STORE_BYTES_PER_TOKEN}
        storage.require_space(shelf.folder, needs | _weight_space(words, settings.dim))
        if fetch:
            fetch()
        return write_store(folder, corpus.batches(), **identity)
    progress.say("These files were read before: reusing their tokens.")
    return store


def _train(
    shelf: Shelf,
    name: str,
    corpus: Corpus,
    settings: Settings,
    missing: float = 0,
    fetch: Callable[[], None] | None = None,
) -> Model:
    """`fetch` downloads the `missing` bytes of the corpus, if that has to be read."""
    started, slot = time.monotonic(), shelf.checkpoint(name)
    store = _parse(shelf, corpus, settings, missing, fetch)
    facts = {key: store.manifest[key] for key in ("id", "sources", "articles", "sentences", "tokens")}
    words = min(int(np.count_nonzero(store.counts >= settings.min_count)), settings.max_vocab)
    if words < 2:
        raise InsembError(
            f"{corpus.sources[0]} has too little text: {facts['tokens']:,} tokens in {facts['articles']:,} articles, "
            f"and fewer than two words that occur {settings.min_count} times. Add text, or lower --min-count."
        )
    settings, dim, counts = settings.for_corpus(facts["tokens"]), settings.dim, store.counts[:words]
    assert settings.epochs and settings.learning_rate
    storage.require_space(shelf.folder, _weight_space(words, dim))
    progress.say(
        f"{facts['articles']:,} article(s), {facts['tokens']:,} tokens, {words:,} words in the vocabulary; "
        f"{settings.epochs} epochs."
    )

    schedule = Schedule(store.slices, settings.epochs, settings.learning_rate, settings.seed)
    state = trainer.State.zeros(words, dim, settings.epochs)
    checkpoint = Checkpoint(slot, {"corpus": facts, "settings": asdict(settings) | {"threads": None}})
    if checkpoint.restore(state):
        progress.say(f"Resuming from a checkpoint at {state.jobs_done / len(schedule):.0%}.")
    else:
        state.randomise(dim, settings.seed)
    threads = settings.threads or core_count()
    recipe = trainer.recipe_for(counts, settings)
    trainer.train(state, recipe, store.units, schedule, threads, counts, checkpoint.save)
    if not state.losses:
        raise InsembError(
            f"{corpus.sources[0]} gave no two words together to learn from. "
            "Put whole sentences on a line, add text, or use --sample 0."
        )

    spellings = store.words(words)
    model = save_model(
        shelf,
        name,
        spellings,
        {"counts": counts, "inputs": state.inputs[:, :dim], "outputs": state.outputs[:, :dim]},
        refine(spellings, state.inputs, state.outputs, dim, threads),
        settings=asdict(settings) | {"threads": threads},
        corpus=facts,
        losses=state.losses,
        tokens_trained=int(state.totals[:, 0].sum()),
        seconds=round(time.monotonic() - started, 1),
    )
    slot.clear()
    drop_unused_stores(shelf)
    return model
