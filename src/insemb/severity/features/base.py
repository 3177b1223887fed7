"""What the transformers of texts share."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from insemb.severity.stored import Stored
from insemb.severity.texts import Texts


class Feature(Stored, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer that can be saved in a model."""

    names_: list[str]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(self.names_, object)


class TextFeature(Feature):
    """Takes a sequence of texts. It learns from each distinct one once, so a shared narrative weighs no more."""

    lang: str

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(Texts.of(X, self.lang))
        return self

    def transform(self, X: Any) -> Any:
        texts = Texts.of(X, self.lang)
        return self._measure(texts)[texts.rows]

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        texts = Texts.of(X, self.lang)
        return self.fit(texts).transform(texts)

    def _learn(self, texts: Texts) -> None:
        raise NotImplementedError

    def _measure(self, texts: Texts) -> Any:
        """A row for each distinct text."""
        raise NotImplementedError
