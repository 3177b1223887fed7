"""Features from a frozen pretrained encoder."""

from typing import Any, Self

import numpy as np

from insemb.compiled import Floats
from insemb.severity.encoders import Encoder
from insemb.severity.features.base import Feature, TextFeature
from insemb.severity.texts import Texts


class EncodedText(TextFeature):
    """The mean of the encoder's last layer over a text."""

    def __init__(self, encoder: Encoder, lang: str = "en") -> None:
        self.encoder, self.lang = encoder, lang

    def _learn(self, texts: Texts) -> None:
        self.names_ = [f"encoded {at}" for at in range(self._measure(texts).shape[1])]

    def _measure(self, texts: Texts) -> Floats:
        return self.encoder.texts(texts.distinct)


class EncodedImage(Feature):
    """Takes the paths of images. A row without one gets the mean of the training images."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def fit(self, X: Any, y: Any = None) -> Self:
        self.mean_: Floats = self.encoder.images([str(path) for path in np.ravel(X) if path]).mean(axis=0)
        self.names_ = [f"image {at}" for at in range(len(self.mean_))]
        return self

    def transform(self, X: Any) -> Floats:
        paths = np.ravel(X)
        rows, given = np.tile(self.mean_, (len(paths), 1)), np.flatnonzero(paths != "")
        if len(given):
            rows[given] = self.encoder.images([str(path) for path in paths[given]])
        return rows
