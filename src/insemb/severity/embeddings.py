"""From what `--embeddings` names to vectors or an encoder."""

from contextlib import suppress
from pathlib import Path

from insemb import progress
from insemb.crosslingual.space import pair_of, pivots
from insemb.embedding.catalogue import load, shelf_of
from insemb.embedding.model import Model
from insemb.errors import InsembError
from insemb.severity.design import Embedding
from insemb.severity.encoders import BERT, Encoder
from insemb.severity.texts import Texts
from insemb.severity.vectors import MOST_WORDS, WordVectors
from insemb.storage import PathLike
from insemb.text.languages import LANGUAGES

Name = PathLike | Model | None
_FOREIGN_WORDS = 720_000  # In all other languages together.


def language_of(name: Name) -> str | None:
    """The language that a name such as nl/general states."""
    if isinstance(name, Model):
        return name.lang
    code = str(name).lower().partition("/")[0]
    return (
        code
        if code in LANGUAGES and not Path(str(name)).is_file() and not Path(str(name), "config.json").exists()
        else None
    )


def stored_model(name: Name, lang: str, home: PathLike | None) -> Model | None:
    """The insemb model that `name` stands for, if any: en/general, en, or general."""
    if name is None or isinstance(name, Model):
        return name
    if code := language_of(name):
        return load(code, str(name).partition("/")[2] or None, home=home)
    plain = str(name).lower()
    return (
        load(lang, plain, home=home) if plain in ("general", "insurance", *shelf_of(lang, home).model_names()) else None
    )


def open_embedding(name: Name, texts: Texts, home: PathLike | None) -> Embedding:
    """Vectors are copied, with those of all words in `texts`."""
    if name is None or str(name).lower() == "none":
        return None
    if model := stored_model(name, texts.lang, home):
        return WordVectors(model, texts.tokens.words)
    path = Path(str(name))
    if path.is_file():
        return WordVectors.of_file(path, texts.lang, texts.tokens.words)
    if not path.is_dir() and (
        path.is_absolute() or path.suffix.lower() in (".txt", ".bin", ".vec", ".gz", ".bz2", ".xz")
    ):
        raise InsembError(f"{name} does not exist. Give --embeddings a model such as en/general, a file or an encoder.")
    return Encoder(BERT if str(name).lower() == "bert" else str(name), home)


def aligned_vectors(model: Model) -> dict[str, WordVectors]:
    """The vectors of each other aligned language, in the space of `model`."""
    home = model.shelf.home
    known = pivots(home)
    pivot = known.get(model.lang, model.lang)
    langs = sorted({pivot, *(lang for lang in known if known[lang] == pivot)} - {model.lang})
    vectors = {}
    for lang in langs:
        with suppress(InsembError):
            other = load(lang, home=home)
            source, target = pair_of(other, model)
            most = min(MOST_WORDS, _FOREIGN_WORDS // len(langs))
            vectors[lang] = WordVectors(other, most=most, rotation=source.rotation_to(target))
    if lost := set(langs) - set(vectors):
        progress.say(f"The model will not read {', '.join(sorted(lost))}. Run insemb align again to mend that.")
    return vectors
