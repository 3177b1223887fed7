"""The explorer's answers about the severity of a report, as plain data."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from insemb.errors import InsembError
from insemb.web.watching import Watched
from insemb.web.words import Json

if TYPE_CHECKING:
    from insemb.severity.model import SeverityModel

_FIELDS = ("prediction", "lower", "upper", "statistic", "label", "unfamiliar", "logarithmic")


def _open(folder: Path, home: Path) -> "SeverityModel":
    from insemb.severity.model import load

    model = load(folder, home=home)
    if not model.schema.texts:
        raise InsembError(f"The model in {folder} reads no text, so it cannot judge a report. Train one with --text.")
    return model


def _facts(model: "SeverityModel") -> Json:
    """`assumed` are the columns that a report does not give, and that get their typical values."""
    from insemb.severity.wording import subject

    named = {"target": model.facts["target"], "subject": subject(model.facts), "lang": model.schema.lang}
    return named | {"level": model.facts["settings"]["level"], "assumed": list(model.typical)}


class Reports:
    """Saved severity models. Each is named after its folder, or after the whole path if that is not enough."""

    def __init__(self, folders: Iterable[str], home: Path) -> None:
        paths = list(dict.fromkeys(Path(folder).resolve() for folder in folders))
        names = [path.name for path in paths]
        self._models = {
            name if names.count(name) == 1 else str(path): Watched(
                partial(path.glob, "*/current.json"), partial(_open, path, home)
            )
            for name, path in zip(names, paths, strict=True)
        }
        # An explanation scores hundreds of variants of its text. In turns, they leave room for other questions.
        self._turn = threading.Lock()

    def models(self) -> list[Json]:
        found = []
        for name, model in self._models.items():
            with suppress(InsembError):  # It was removed since. Asking it says so.
                found.append({"name": name, **_facts(model.get(fresh=True))})
        return found

    def explain(self, text: str, name: str | None) -> Json:
        if not self._models:
            raise InsembError("No severity model is open. Start the explorer with: insemb serve --severity DIR")
        if (name := name or next(iter(self._models))) not in self._models:
            raise InsembError(f"There is no severity model {name!r}. Choose one of: {', '.join(self._models)}.")

        def answer(model: "SeverityModel") -> Json:
            found = model.explain(text)
            words = [{"term": word.term, "effect": word.effect, "spans": word.spans} for word in found.words]
            return {"model": name, **_facts(model), **{key: getattr(found, key) for key in _FIELDS}, "words": words}

        with self._turn:
            return self._models[name].ask(answer)
