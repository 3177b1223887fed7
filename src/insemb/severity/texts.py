"""A column of texts, each distinct one tokenised once for all the features that read it."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insemb.compiled import Keys
from insemb.embedding.pooling import index_lines
from insemb.severity.cues import cue
from insemb.text.grammar import grammar
from insemb.text.indexed import IndexedText
from insemb.text.keys import keys_of


class Texts:
    """Row `i` has the text `distinct[rows[i]]`, which is that line of `tokens`."""

    def __init__(self, texts: Any, lang: str) -> None:
        given = np.asarray([texts] if isinstance(texts, str) else texts, object)
        if given.ndim > 1:
            given = np.array([" ".join(cell for cell in row if isinstance(cell, str)) for row in given], object)
        seen: dict[str, int] = {}
        self.rows = np.array([seen.setdefault("" if pd.isna(each) else str(each), len(seen)) for each in given], int)
        self.distinct, self.lang = list(seen), lang

    @classmethod
    def of(cls, texts: Any, lang: str) -> "Texts":
        return texts if isinstance(texts, Texts) else cls(texts, lang)

    @cached_property
    def tokens(self) -> IndexedText:
        return index_lines(self.distinct, self.lang)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        """The words in each distinct text."""
        return np.bincount(self.tokens.lines, minlength=len(self.distinct))

    @cached_property
    def _cues(self) -> NDArray[np.float64]:
        return np.array(list(map(cue, self.tokens.words))).reshape(-1, 2)

    @cached_property
    def marks(self) -> NDArray[np.uint16]:
        """For each token, the marks of `cues`."""
        return self._cues[:, 0].astype(np.uint16)[self.tokens.ids]

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """For each word, the number that it spells, or NaN."""
        return self._cues[:, 1]

    @cached_property
    def stems(self) -> list[str]:
        """For each word its stem. Figures with as many digits share one."""
        stems = grammar(self.lang).stems(self.tokens.words)
        for word in np.flatnonzero(self.tokens.is_figure & np.isfinite(self.values)).tolist():
            stems[word] = "#" * len(str(int(self.values[word])))
        return stems

    @cached_property
    def stem_keys(self) -> Keys:
        return keys_of(self.stems)
