"""Catastrophe severity: features, learners, validation, explanation, and scores in premium."""

from insemb.lazy import exports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from insemb.severity.amounts import mask_amounts as mask_amounts
    from insemb.severity.encoders import Encoder as Encoder
    from insemb.severity.explaining import ColumnEffect as ColumnEffect
    from insemb.severity.explaining import Explanation as Explanation
    from insemb.severity.explaining import WordEffect as WordEffect
    from insemb.severity.features.columns import Categories as Categories
    from insemb.severity.features.columns import Numbers as Numbers
    from insemb.severity.features.encoded import EncodedImage as EncodedImage
    from insemb.severity.features.encoded import EncodedText as EncodedText
    from insemb.severity.features.lexicon import KeywordVector as KeywordVector
    from insemb.severity.features.lexicon import Lexicon as Lexicon
    from insemb.severity.features.mentions import Mentions as Mentions
    from insemb.severity.features.ngrams import Ngrams as Ngrams
    from insemb.severity.features.pooled import PooledVector as PooledVector
    from insemb.severity.model import SeverityModel as SeverityModel
    from insemb.severity.model import load as load
    from insemb.severity.request import Request as Request
    from insemb.severity.settings import Settings as Settings
    from insemb.severity.training import compare as compare
    from insemb.severity.training import train as train
    from insemb.severity.vectors import WordVectors as WordVectors

_PUBLIC = {
    "amounts": "mask_amounts",
    "encoders": "Encoder",
    "explaining": "ColumnEffect Explanation WordEffect",
    "features.columns": "Categories Numbers",
    "features.encoded": "EncodedImage EncodedText",
    "features.lexicon": "KeywordVector Lexicon",
    "features.mentions": "Mentions",
    "features.ngrams": "Ngrams",
    "features.pooled": "PooledVector",
    "model": "SeverityModel load",
    "request": "Request",
    "settings": "Settings",
    "training": "compare train",
    "vectors": "WordVectors",
}

if not TYPE_CHECKING:
    __all__, __getattr__, __dir__ = exports(__name__, _PUBLIC)
