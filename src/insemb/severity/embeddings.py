"""From what `--embeddings` names to vectors or an encoder."""

from collections import defaultdict
from pathlib import Path

from insemb import progress
from insemb.crosslingual.space import bitext_of, pair_of, pivots
from insemb.embedding.catalogue import load, shelf_of
from insemb.embedding.model import Model
from insemb.errors import InsembError
from insemb.severity.design import Embedding
from insemb.severity.encoders import BERT, Encoder
from insemb.severity.glossing import Glosser
from insemb.severity.texts import Texts
from insemb.severity.vectors import MOST_WORDS, WordVectors
from insemb.storage import PathLike
from insemb.text.languages import LANGUAGES

Name = PathLike | Model | None
_LEAST_DICE = 0.15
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
    if str(name).lower() == "none":
        return None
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


def _links(other: Model, model: Model) -> dict[str, str]:
    """The words of `model` that each word of `other` is linked with, if one of their languages is the pivot."""
    partners = defaultdict(list)
    for near, far, step in ((other, model, 1), (model, other, -1)):
        if (bitext := bitext_of(near.shelf)) and bitext.pivot == far.lang:
            sure = [link[:2] for link in bitext.links() if link[3] >= _LEAST_DICE]
            for word, partner in (pair[:2][::step] for pair in (*bitext.dictionary, *sure)):
                if word.isalpha() and partner.isalpha():
                    partners[word].append(partner)
    return {word: " ".join(each) for word, each in partners.items()}


def glosser_for(model: Model, vectors: WordVectors, texts: Texts) -> Glosser | None:
    """What reads the other languages that are aligned with that of `model`, if there are any."""
    home = model.shelf.home
    known = pivots(home)
    pivot = known.get(model.lang, model.lang)
    langs = sorted({pivot, *(lang for lang in known if known[lang] == pivot)} - {model.lang})
    others, links = {}, {}
    for lang in langs:
        try:
            other = load(lang, home=home)
            source, target = pair_of(other, model)
            most = min(MOST_WORDS, _FOREIGN_WORDS // len(langs))
            links[lang], others[lang] = (
                _links(other, model),
                WordVectors(other, most=most, rotation=source.rotation_to(target)),
            )
        except InsembError as error:
            progress.say(f"The model will not read {lang}. {error}")
    return Glosser(vectors, others, links, texts) if others else None
