"""The explorer's answers about words, as plain data."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from insemb import storage
from insemb.crosslingual.lookup import Translator, target_languages
from insemb.crosslingual.opened import Opened
from insemb.embedding.catalogue import models, shelf_of
from insemb.embedding.model import Model, Neighbour
from insemb.text.languages import LANGUAGES, language
from insemb.web.completion import Completer
from insemb.web.layout import lay_out

Json = dict[str, Any]

_COMMON_WORDS = 150  # The most frequent words say little, and make poor examples.


def stored_files(home: Path) -> list[Path]:
    """The files of which one changes whenever an answer does."""
    patterns = "??/models/*/current.json", "??/bitext/current.json", f"corrections/{storage.MANIFEST}"
    return [path for pattern in patterns for path in home.glob(pattern)]


def _named(term: str, lang: str) -> Json:
    return {"term": term, "label": language(lang).written(term)}


def _scored(neighbours: Iterable[Neighbour], lang: str) -> list[Json]:
    return [_named(term, lang) | {"score": round(score, 4)} for term, score in neighbours]


class Words:
    """Answers from one state of the home folder. Threads may share it."""

    def __init__(self, home: Path) -> None:
        self._opened = Opened(home)

    def _partners(self, lang: str) -> list[str]:
        """The languages that share a pivot with this one."""
        pivots = self._opened.pivots
        pivot = pivots.get(lang, lang)
        return [code for code in LANGUAGES if code != lang and pivots.get(code, code) == pivot]

    def languages(self) -> list[Json]:
        home = self._opened.home
        stored = self._opened.once("models", lambda: models(home=home))
        return [
            {
                "code": lang,
                "name": language(lang).name,
                "models": [
                    {"name": each["name"].partition("/")[2], **{key: each[key] for key in ("words", "dim", "created")}}
                    for each in stored
                    if each["lang"] == lang
                ],
                "default": shelf_of(lang, home).usual_name(),
                "translates_to": self._partners(lang),
            }
            for lang in dict.fromkeys(each["lang"] for each in stored)
        ]

    def _domain_terms(self, model: Model) -> list[str]:
        def read() -> list[str]:
            retrained = "documents" in model.manifest
            return [row[0] for row in storage.read_json(model.folder / "terms.json")] if retrained else []

        return self._opened.once(("terms", model.name), read)

    def complete(self, lang: str, text: str, name: str | None, n: int) -> list[Json]:
        """The domain's terms come before the other words. With nothing typed, some examples."""
        model = self._opened.model(lang, name)
        if text.strip():
            completer = self._opened.once(
                ("completer", model.name), lambda: Completer(self._domain_terms(model), model.words)
            )
            found = completer.complete(text, n)
        else:
            words = model.words[: _COMMON_WORDS + 20 * n][min(_COMMON_WORDS, len(model) // 10) :]
            found = (self._domain_terms(model) or [word for word in words if len(word) > 4 and word.isalpha()])[:n]
        return [_named(term, lang) for term in found]

    def similar(self, lang: str, term: str, name: str | None, n: int) -> Json:
        model = self._opened.model(lang, name)
        parts = [] if term in model else [_named(part, lang) for part in model.parts(term)]
        return {"model": model.name, "composed_of": parts, "neighbours": _scored(model.similar(term, n=n), lang)}

    def analogy(self, lang: str, a: str, b: str, c: str, name: str | None, n: int) -> Json:
        model = self._opened.model(lang, name)
        return {"model": model.name, "neighbours": _scored(model.analogy(a, b, c, n=n), lang)}

    def map(self, lang: str, term: str, name: str | None, n: int) -> Json:
        """The term is the first point."""
        model = self._opened.model(lang, name)
        neighbours, parts = model.similar(term, n=n), model.parts(term)
        rows = model.vocabulary.rows_of
        vectors = model.directions([rows(parts).tolist(), *rows([each.term for each in neighbours])[:, None].tolist()])
        points = _scored([Neighbour(parts[0] if term in model else term, 1), *neighbours], lang)
        places = zip(points, lay_out(vectors).round(3).tolist(), strict=True)
        return {"model": model.name, "points": [point | {"x": x, "y": y} for point, (x, y) in places]}

    def translate(self, lang: str, term: str, to: str | None, n: int) -> Json:
        lang = language(lang).code
        translator = self._opened.once(("translator", lang), lambda: Translator(lang, home=self._opened))
        langs = target_languages(to) if to else self._partners(lang)
        found = [each.as_json() for code in langs for each in translator.translate([term], code, n)[0]]
        return {"term": term, "translations": found}
