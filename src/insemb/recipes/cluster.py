"""Running steps on a Dask cluster whose workers share the home folder.

Dask places each ready step by its priority and memory, and gives it to another worker if the first one dies. Only
the step's description and its outcome travel: all data goes through the home folder.
"""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import distributed
from distributed.system import MEMORY_LIMIT

from insemb import __version__, progress, storage
from insemb.errors import InsembError
from insemb.home import runs_folder
from insemb.parallel import core_count
from insemb.recipes.step import FAILED, Outcome, Step

RETRIES = 2
CONNECT_SECONDS = 10
# How long a run waits while no worker could take a step. A machine may be starting again.
WORKER_SECONDS = 300.0
_MEMORY = "insemb-memory"
_USABLE = 0.95  # Dask ends a worker that uses more of its limit.


class _Memory(distributed.WorkerPlugin):
    """Makes each worker's memory limit a resource that steps claim, also on workers that join later."""

    async def setup(self, worker: Any) -> None:
        await worker.set_resources(**{_MEMORY: _USABLE * (worker.memory_manager.memory_limit or MEMORY_LIMIT)})


@dataclass(frozen=True)
class _Site:
    """What a worker must share with the run. `threads` counts the steps that may run at once on each host."""

    marker: Path
    version: str
    threads: dict[str, int]

    def fault(self) -> str | None:
        if self.version != __version__:
            return f"has insemb {__version__}, not {self.version}. Install the same version everywhere."
        if not self.marker.exists():
            return f"does not see {self.marker.parents[1]}. Mount the home folder at the same path on every machine."
        return None


def _perform(step: Step, force: bool, site: _Site) -> Outcome:
    """A fault that the user must mend is an outcome. Any other is raised, and Dask tries the step again."""
    worker = distributed.get_worker()
    if fault := site.fault():
        raise InsembError(f"The worker {worker.name} {fault}")
    if step.downloads:
        distributed.secede()  # The worker can train meanwhile.
    share = (os.cpu_count() or 1) // site.threads.get(worker.ip, worker.state.nthreads)
    try:
        outcome = step.perform(step.recipe.threads or max(min(share, core_count()), 1), force)
    except storage.BusyError:
        time.sleep(5)  # A dead worker's lock may linger on a network disk.
        raise
    except InsembError as error:
        outcome = step.failure(error)
    return replace(outcome, worker=str(worker.name))


class Cluster:
    def __init__(self, client: Any, site: _Site) -> None:
        self._client, self._site = client, site
        self._running: dict[Any, tuple[Step, float]] = {}
        self._stranded: dict[Any, float] = {}
        self._refused: list[Outcome] = []
        self._largest, self._news = self._room(), threading.Event()

    def _room(self) -> float:
        """The memory of the largest worker that is there now."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return float(max((worker["resources"].get(_MEMORY, 0) for worker in workers), default=0))

    def submit(self, step: Step, rank: int, force: bool) -> None:
        try:
            memory = step.estimate().memory
        except (InsembError, OSError) as error:
            self._refused.append(step.failure(error))
            return
        if memory > self._largest:
            self._largest = max(self._largest, self._room())
        if memory > self._largest:
            error_text = (
                f"It needs an estimated {progress.size(memory)} of memory, and the largest worker has "
                f"{progress.size(self._largest)}. Add a larger worker, or lower dim, max_vocab or max_articles."
            )
            self._refused.append(step.outcome(FAILED, error=error_text))
            return
        future = self._client.submit(
            _perform,
            step,
            force,
            self._site,
            key=f"{step.kind}-{step.subject}-{storage.new_id()}",
            priority=-rank,
            retries=RETRIES,
            resources={} if step.downloads else {_MEMORY: memory},
        )
        self._running[future] = step, memory
        future.add_done_callback(lambda _: self._news.set())

    def _outcome(self, future: Any) -> Outcome:
        step, _ = self._running.pop(future)
        try:
            outcome: Outcome = future.result()
        except distributed.KilledWorker:
            return step.outcome(
                FAILED, error="Several workers died during it. See their logs, and give them more memory."
            )
        except Exception as error:
            self._check_connection()
            return step.failure(error)
        finally:
            future.release()
        return outcome

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise InsembError(
                "The scheduler has gone. Start it again: the same command goes on where this one stopped."
            )

    def _abandoned(self) -> list[Outcome]:
        """The steps for which no worker has been large enough, or there at all, for too long."""
        room, now = self._room(), time.monotonic()
        stranded = {each: self._stranded.get(each, now) for each, (_, need) in self._running.items() if need > room}
        if stranded and not self._stranded:
            progress.say(f"No worker can take the next step. Waiting up to {WORKER_SECONDS:.0f} s for one.")
        self._stranded = stranded
        overdue = [future for future, since in stranded.items() if now - since > WORKER_SECONDS]
        if overdue and not room:
            raise InsembError("All workers have gone. Start some: the same command goes on where this one stopped.")
        self._client.cancel(overdue)
        error = "The workers with enough memory for it have gone. Start one, and run the recipe again."
        return [self._running.pop(future)[0].outcome(FAILED, error=error) for future in overdue]

    def finished(self) -> list[Outcome]:
        ended, self._refused = self._refused, []
        while not ended:
            self._news.wait(2)
            self._news.clear()
            self._check_connection()
            ended = [self._outcome(future) for future in list(self._running) if future.done()] or self._abandoned()
        return ended


def _prepare(client: Any, address: str, marker: Path) -> _Site:
    if not client.nthreads():
        progress.say(f"Waiting for a worker. Start one with: dask worker {address}")
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InsembError(f"{address} has no workers. Start one with: dask worker {address}") from None
    threads: Counter[str] = Counter()
    for worker in client.scheduler_info(n_workers=-1)["workers"].values():
        threads[worker["host"]] += worker["nthreads"]
    site = _Site(marker, __version__, dict(threads))
    try:
        faults = client.run(site.fault)
        client.register_plugin(_Memory(), name=_MEMORY)
    except Exception as error:
        raise InsembError(
            f"The cluster at {address} cannot run insemb ({error!r:.200}). "
            "Install the same versions of Python, insemb and Dask for the scheduler and every worker."
        ) from error
    for name, fault in faults.items():
        if fault:
            raise InsembError(f"The worker {name} {fault}")
    return site


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


@contextmanager
def connect(address: str, home: Path) -> Iterator[Cluster]:
    remedy = "Give the address that `dask scheduler` prints, such as tcp://10.0.0.1:8786."
    if not address.strip():  # Dask would start a cluster of its own.
        raise InsembError(f"The scheduler's address is empty. {remedy}")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InsembError(f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. {remedy}") from error
    for stale in runs_folder(home).glob("*.run"):
        stale.unlink(missing_ok=True)
    storage.write_bytes(marker := runs_folder(home) / f"{storage.new_id()}.run", b"")
    log = logging.getLogger("distributed.client")
    log.addFilter(_has_no_traceback)  # Dask logs one when the scheduler goes, which is reported below.
    try:
        with client:
            yield Cluster(client, _prepare(client, address, marker))
    except OSError as error:
        raise InsembError(
            f"The connection to {address} broke ({error}). The same command goes on from here."
        ) from error
    finally:
        log.removeFilter(_has_no_traceback)
        marker.unlink(missing_ok=True)
