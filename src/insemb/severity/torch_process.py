"""All work with torch happens in a process of its own.

On macOS, torch and LightGBM bring OpenMP runtimes that crash when one process loads both.
"""

from importlib import import_module
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor, process_executor
from joblib.externals.loky.process_executor import BrokenProcessPool

from insemb.errors import InsembError, require_extra

_IDLE_SECONDS = 120
# Idle threads spin only briefly. The default makes a busy machine crawl, and no spinning at all costs a quiet one 6%.
_ENVIRONMENT = {"GOMP_SPINCOUNT": "10000", "KMP_BLOCKTIME": "1"}
_pools: list[ProcessPoolExecutor] = []


def require(purpose: str = "An encoder or a network") -> None:
    require_extra("torch", purpose, "torch", "transformers")


def _call(module: str, function: str, arguments: tuple[Any, ...]) -> Any:
    process_executor._MAX_MEMORY_LEAK_SIZE = 1 << 60  # loky would take a loaded encoder for a leak, and restart.
    return getattr(import_module(f"insemb.severity.{module}"), function)(*arguments)


def call(module: str, function: str, *arguments: Any) -> Any:
    """Run a function of one of this package's modules there. The process is spawned, and imports no user's script."""
    require()
    if not _pools:
        _pools.append(ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, env=_ENVIRONMENT))
    try:
        return _pools[0].submit(_call, module, function, arguments).result()
    except BrokenProcessPool as error:
        _pools.clear()
        raise InsembError("torch stopped unexpectedly. Close other programs to free memory, and try again.") from error
