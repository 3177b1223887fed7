"""`run`: taking a recipe's steps as they become ready, or saying what that would cost."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

from insemb import progress, storage
from insemb.errors import InsembError, require_extra
from insemb.home import home_folder, runs_folder
from insemb.recipes.estimates import Estimate, duration, total
from insemb.recipes.local import Local
from insemb.recipes.plan import by_urgency, plan
from insemb.recipes.recipe import read_recipe
from insemb.recipes.sorting import Sort
from insemb.recipes.step import BLOCKED, DONE, FAILED, IF_NEEDED, TO_DO, UNCHANGED, Outcome, Step
from insemb.storage import PathLike


class Runner(Protocol):
    def submit(self, step: Step, rank: int, force: bool) -> None:
        """Take on a step that is ready. A lower `rank` goes first."""

    def finished(self) -> list[Outcome]:
        """Wait until at least one step has ended."""


@dataclass
class Run:
    """What became of each step. After a dry run, `estimate` is that of all the steps that may have to run."""

    steps: list[Outcome]
    estimate: Estimate | None = None

    @property
    def failed(self) -> list[Outcome]:
        return [each for each in self.steps if each.status == FAILED]

    @property
    def unfinished(self) -> list[str]:
        """The languages with a step that failed, or that was blocked by one."""
        return sorted({each.lang for each in self.steps if each.lang and each.status in (FAILED, BLOCKED)})


def _forecast(steps: list[Step], refresh: bool) -> Run:
    status: dict[Step, str] = {}
    for step in steps:
        moving = [each for each in step.needs + step.after if status[each] != UNCHANGED]
        # Only reading and downloading show whether they bring a language anything new.
        certain = any(status[each] == TO_DO and not (each.downloads or isinstance(each, Sort)) for each in moving)
        if certain or (refresh and step.downloads) or not step.is_unchanged():
            status[step] = TO_DO
        else:
            status[step] = IF_NEEDED if moving else UNCHANGED
    estimates = {step: step.estimate() for step in steps if status[step] != UNCHANGED}
    outcomes = [step.outcome(status[step], estimate=estimates.get(step)) for step in steps]
    return Run(outcomes, total(estimates.values()))


def _settled(step: Step, ended: dict[str, Outcome], force: bool) -> Outcome | None:
    """The outcome of a ready step that need not or cannot run."""
    for need in step.needs:
        if (cause := ended[need.name]).status in (FAILED, BLOCKED):
            return step.outcome(BLOCKED, error=cause.error if cause.status == BLOCKED else f"{need.name} failed")
    try:
        return step.outcome(UNCHANGED) if not force and step.is_unchanged(remember=True) else None
    except InsembError as error:
        return step.failure(error)


def _execute(steps: list[Step], runner: Runner, refresh: bool) -> Run:
    ended: dict[str, Outcome] = {}
    waiting, ready = list(steps), list[Step]()
    running: dict[str, Step] = {}
    ranks: Callable[[], dict[Step, int]] = cache(lambda: {step: at for at, step in enumerate(by_urgency(steps))})
    while True:
        for step in list(waiting):
            if all(need.name in ended for need in step.needs + step.after):
                waiting.remove(step)
                if outcome := _settled(step, ended, refresh and step.downloads):
                    ended[step.name] = outcome
                else:
                    ready.append(step)
        for step in sorted(ready, key=lambda step: ranks()[step]):
            # Wikimedia and Cellar get one connection, however many workers there are.
            if not (step.downloads and any(each.downloads for each in running.values())):
                ready.remove(step)
                running[step.name] = step
                runner.submit(step, ranks()[step], refresh and step.downloads)
        if not running:
            return Run([ended[step.name] for step in steps])
        for outcome in runner.finished():
            del running[outcome.step]
            # A step that was tried again may find that its first worker had finished it.
            ended[outcome.step] = replace(outcome, status=DONE) if outcome.status == UNCHANGED else outcome
            result = f"failed: {outcome.error}" if outcome.error else f"done in {duration(outcome.seconds)}"
            progress.say(f"[{len(ended)}/{len(steps)}] {outcome.step}: {result}")


def run_recipe(
    recipe: PathLike,
    *,
    dry_run: bool = False,
    scheduler: str | None = None,
    refresh: bool = False,
    home: PathLike | None = None,
) -> Run:
    """Bring the home folder up to date with a recipe, here or on the Dask cluster at `scheduler`.

    A faulty recipe raises before any work starts. A step that fails does not: see `Run.failed`. `refresh` looks for
    newer dumps, acts and NOAA files. A dry run writes nothing and needs no network.
    """
    folder = home_folder(home)
    steps = plan(read_recipe(recipe), folder)
    if dry_run:
        return _forecast(steps, refresh)
    if scheduler is not None:
        require_extra("cluster", "--scheduler", "distributed")
    with storage.locked(runs_folder(folder)), ExitStack() as stack:
        runner: Runner = Local()
        if scheduler is not None:
            from insemb.recipes.cluster import connect

            runner = stack.enter_context(connect(scheduler, folder))
        return _execute(steps, runner, refresh)
