"""Whole builds from one file of settings, here or on a cluster, and packs that carry the result."""

from insemb.lazy import exports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from insemb.recipes.packing import pack as pack
    from insemb.recipes.packs import Pack as Pack
    from insemb.recipes.running import Run as Run
    from insemb.recipes.running import run_recipe as run_recipe
    from insemb.recipes.step import Outcome as Outcome
    from insemb.recipes.unpacking import unpack as unpack

_PUBLIC = {"packing": "pack", "packs": "Pack", "running": "Run run_recipe", "step": "Outcome", "unpacking": "unpack"}

if not TYPE_CHECKING:
    __all__, __getattr__, __dir__ = exports(__name__, _PUBLIC)
