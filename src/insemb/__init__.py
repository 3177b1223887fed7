"""Word vectors for insurance, in the 24 languages of the EU.

Each name is imported when it is first used, so that a query never waits for the compiler.
"""

from insemb.lazy import exports

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from insemb import news as news
    from insemb import severity as severity
    from insemb.crosslingual.aligning import Alignment as Alignment
    from insemb.crosslingual.aligning import align as align
    from insemb.crosslingual.glossary import Concept as Concept
    from insemb.crosslingual.glossary import correct as correct
    from insemb.crosslingual.glossary import glossary as glossary
    from insemb.crosslingual.glossary_files import write_glossary as write_glossary
    from insemb.crosslingual.lookup import Citation as Citation
    from insemb.crosslingual.lookup import Entry as Entry
    from insemb.crosslingual.lookup import Translation as Translation
    from insemb.crosslingual.lookup import Translator as Translator
    from insemb.crosslingual.lookup import translate as translate
    from insemb.crosslingual.scoring import evaluate_dictionary as evaluate_dictionary
    from insemb.crosslingual.space import Space as Space
    from insemb.crosslingual.space import aligned as aligned
    from insemb.crosslingual.space import embed as embed
    from insemb.crosslingual.space import export_vectors as export_vectors
    from insemb.crosslingual.space import neighbours as neighbours
    from insemb.embedding.catalogue import load as load
    from insemb.embedding.catalogue import models as models
    from insemb.embedding.demo import demo as demo
    from insemb.embedding.evaluation import Score as Score
    from insemb.embedding.evaluation import evaluate as evaluate
    from insemb.embedding.importing import import_vectors as import_vectors
    from insemb.embedding.model import Model as Model
    from insemb.embedding.model import Neighbour as Neighbour
    from insemb.embedding.retraining import Retraining as Retraining
    from insemb.embedding.retraining import retrain as retrain
    from insemb.embedding.settings import Settings as Settings
    from insemb.embedding.terms import documents as documents
    from insemb.embedding.terms import terms as terms
    from insemb.embedding.terms import write_terms as write_terms
    from insemb.embedding.training import train_text as train_text
    from insemb.embedding.training import train_wiki as train_wiki
    from insemb.errors import InsembError as InsembError
    from insemb.errors import UnknownTermError as UnknownTermError
    from insemb.errors import UnreadableError as UnreadableError
    from insemb.progress import set_quiet as set_quiet
    from insemb.recipes.packing import pack as pack
    from insemb.recipes.packs import Pack as Pack
    from insemb.recipes.running import Run as Run
    from insemb.recipes.running import run_recipe as run_recipe
    from insemb.recipes.step import Outcome as Outcome
    from insemb.recipes.unpacking import unpack as unpack
    from insemb.severity.ks import all_ks as all_ks
    from insemb.severity.ks import dollar_dollar_ks as dollar_dollar_ks
    from insemb.severity.ks import dollar_ks as dollar_ks
    from insemb.severity.ks import ks as ks
    from insemb.severity.ks import premium_gap as premium_gap
    from insemb.severity.ks_plot import plot_ks as plot_ks
    from insemb.severity.ks_report import KsReport as KsReport
    from insemb.severity.ks_report import ks_table as ks_table
    from insemb.severity.ks_scorers import ks_scorers as ks_scorers
    from insemb.sources.collection import read_act as read_act
    from insemb.sources.corpus import sentences as sentences
    from insemb.sources.law.acts import Act as Act
    from insemb.sources.law.acts import Provision as Provision
    from insemb.sources.noaa import download_years as download_years
    from insemb.sources.tabular import Table as Table
    from insemb.sources.tabular import read_table as read_table
    from insemb.sources.termlists import read_terms as read_terms
    from insemb.text.term import Term as Term
    from insemb.text.tokeniser import Token as Token
    from insemb.text.tokeniser import locate_tokens as locate_tokens
    from insemb.text.tokeniser import tokenise as tokenise
    from insemb.web.server import serve as serve

_PUBLIC = {
    "embedding.catalogue": "load models",
    "embedding.demo": "demo",
    "embedding.evaluation": "Score evaluate",
    "crosslingual.aligning": "Alignment align",
    "crosslingual.glossary": "Concept correct glossary",
    "crosslingual.glossary_files": "write_glossary",
    "crosslingual.lookup": "Citation Entry Translation Translator translate",
    "crosslingual.scoring": "evaluate_dictionary",
    "crosslingual.space": "Space aligned embed export_vectors neighbours",
    "sources.termlists": "read_terms",
    "embedding.importing": "import_vectors",
    "embedding.model": "Model Neighbour",
    "embedding.retraining": "Retraining retrain",
    "embedding.terms": "documents terms write_terms",
    "embedding.settings": "Settings",
    "embedding.training": "train_text train_wiki",
    "errors": "InsembError UnknownTermError UnreadableError",
    "news": "news",
    "progress": "set_quiet",
    "recipes.packing": "pack",
    "recipes.packs": "Pack",
    "recipes.running": "Run run_recipe",
    "recipes.step": "Outcome",
    "recipes.unpacking": "unpack",
    "severity.ks_scorers": "ks_scorers",
    "severity": "severity",
    "severity.ks": "all_ks dollar_dollar_ks dollar_ks ks premium_gap",
    "severity.ks_plot": "plot_ks",
    "severity.ks_report": "KsReport ks_table",
    "sources.noaa": "download_years",
    "sources.tabular": "Table read_table",
    "sources.collection": "read_act",
    "sources.corpus": "sentences",
    "sources.law.acts": "Act Provision",
    "web.server": "serve",
    "text.term": "Term",
    "text.tokeniser": "Token locate_tokens tokenise",
}

if not TYPE_CHECKING:
    __all__, __getattr__, __dir__ = exports(__name__, _PUBLIC)
