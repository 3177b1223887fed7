"""What each language's grammar says about a word: whether it is a function word, and what its stem is."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from insemb.text.languages import language

CONTENT, ARTICLE, PREPOSITION, CONJUNCTION, OTHER = range(5)

_SNOWBALL_NAMES = {"hr": "serbian"}
_SHORTEST_STEM = 3


@dataclass(frozen=True)
class Grammar:
    """One entry of `grammar.toml`, which explains the fields."""

    lang: str
    articles: str
    prepositions: str
    conjunctions: str
    others: str
    closed_compounds: bool = False
    genitive_articles: bool = False
    cases: bool = False
    only_plurals: bool = False
    oblique_definitions: bool = False
    capital_nouns: bool = False
    joints: str = ""
    endings: str = ""

    @cached_property
    def function_words(self) -> dict[str, int]:
        """The kind of each function word."""
        lists = self.articles, self.prepositions, self.conjunctions, self.others
        return {word: kind for kind, words in enumerate(lists, ARTICLE) for word in words.split()}

    @cached_property
    def stems(self) -> Callable[[Sequence[str]], list[str]]:
        """Maps words to what their inflected forms have in common."""
        if not self.endings:
            import Stemmer

            name = _SNOWBALL_NAMES.get(self.lang, language(self.lang).name.lower())
            return lambda words: Stemmer.Stemmer(name, 0).stemWords(words)
        endings = set(self.endings.split())
        longest = max(map(len, endings))

        def stem(word: str) -> str:
            cuts = range(max(len(word) - longest, _SHORTEST_STEM), len(word))
            return next((word[:cut] for cut in cuts if word[cut:] in endings), word)

        return lambda words: list(map(stem, words))


@cache
def grammars() -> dict[str, Grammar]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {code: Grammar(code, **facts) for code, facts in table.items()}


def grammar(lang: str) -> Grammar:
    return grammars()[language(lang).code]
