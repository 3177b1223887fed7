"""The errors that users are meant to read."""

from collections.abc import Sequence
from importlib.util import find_spec


class InsembError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Name the install command if one of these optional packages is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InsembError(
            f'{purpose} needs {" and ".join(missing)}. In insemb\'s folder, run: python -m pip install ".[{extra}]"'
        )


class UnknownTermError(InsembError, LookupError):
    """A term that a model has no vector for."""

    def __init__(self, term: str, model: str, suggestions: Sequence[str]) -> None:
        super().__init__(term, model, suggestions)
        self.term, self.model, self.suggestions = term, model, list(suggestions)

    def __str__(self) -> str:
        remedy = "Check the spelling, or train on more text."
        if self.suggestions:
            remedy = f"Did you mean: {', '.join(self.suggestions)}?"
        return f"{self.term!r} is not in the vocabulary of {self.model}. {remedy}"


class UnreadableError(InsembError):
    """A document that gives no usable text. Among several, it costs only itself."""

    def __init__(self, name: object, cause: str, remedy: str) -> None:
        super().__init__(str(name), cause, remedy)
        self.name, self.cause, self.remedy = str(name), cause, remedy

    def __str__(self) -> str:
        return f"{self.name} is {self.cause}. {self.remedy}."

    @classmethod
    def of(cls, name: object, error: InsembError) -> "UnreadableError":
        """Any error about a file, as one about the document `name`."""
        if isinstance(error, UnreadableError):
            return cls(name, error.cause, error.remedy)
        cause, _, remedy = str(error).removesuffix(".").rpartition(". ")
        own = f"{name} is "
        return cls(name, cause.removeprefix(own) if cause.startswith(own) else f"unreadable: {cause}", remedy)

    @staticmethod
    def of_all(problems: "Sequence[UnreadableError]") -> InsembError:
        """The error for a run in which no document could be used."""
        if len(problems) == 1:
            return problems[0]
        return InsembError("\n  ".join([f"None of the {len(problems)} documents could be used:", *map(str, problems)]))
