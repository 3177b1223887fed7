"""From a recipe to its steps, each with those that it needs."""

from pathlib import Path

from insemb.crosslingual.space import pivots
from insemb.home import GENERAL, Shelf
from insemb.recipes.building import Align, Index, Retrain, Train, size_of
from insemb.recipes.fetching import FetchActs, FetchDump
from insemb.recipes.recipe import Recipe
from insemb.recipes.section import RecipeError
from insemb.recipes.sorting import Sort
from insemb.recipes.step import Step

_STAGES = (Sort, Train, Retrain, Index, Align)


def _check_home(recipe: Recipe, home: Path) -> None:
    for lang in recipe.languages:
        names = Shelf(home, lang).model_names()
        if lang not in recipe.train and (GENERAL not in names if lang in recipe.retrain else not names):
            raise RecipeError(f"{recipe.file}, languages: {home} has no general model of {lang}. Add [train].")
    if recipe.align and (others := set(pivots(home).values()) - {recipe.pivot}):
        raise RecipeError(
            f"{recipe.file}, pivot: the languages in {home} are aligned with {others.pop()}. "
            "Set that pivot, or use another --home."
        )


def plan(recipe: Recipe, home: Path) -> list[Step]:
    """The steps, each after those that it needs."""
    _check_home(recipe, home)
    steps: dict[tuple[type[Step], str], Step] = {}

    def add(kind: type[Step], subject: str, *needs: tuple[type[Step], str]) -> None:
        steps[kind, subject] = kind(recipe, home, subject, [steps[key] for key in needs if key in steps])

    if recipe.documents.named:
        add(Sort, "")
    for lang in sorted(recipe.languages, key=lambda lang: lang != recipe.pivot):
        training, retraining, aligning = recipe.train.get(lang), recipe.retrain.get(lang), recipe.align.get(lang)
        if training and not training.files:
            add(FetchDump, lang)
        if any(stage and stage.celex for stage in (retraining, aligning)):
            add(FetchActs, lang)
        if training:
            add(Train, lang, (FetchDump, lang))
        if retraining:
            if retraining.documents.named:
                add(Sort, lang)
            add(Retrain, lang, (Train, lang), (Sort, ""), (Sort, lang), (FetchActs, lang))
        add(Index, lang, (Train, lang), (Retrain, lang))
        if aligning:
            add(Align, lang, (Index, lang), (Index, recipe.pivot), (FetchActs, lang))
    return list(steps.values())


def by_urgency(steps: list[Step]) -> list[Step]:
    """Long steps go first, from the largest language down, and short ones fill the gaps at the end.

    Every alignment waits for the pivot, so all its steps count as long.
    """
    sizes = {step.subject: size_of(step) for step in steps if isinstance(step, Index)}

    def rank(step: Step) -> tuple[int, float, float]:
        stage = next((at for at, kind in enumerate(_STAGES) if isinstance(step, kind)), len(_STAGES))
        if step.lang == step.recipe.pivot:
            stage = min(stage, _STAGES.index(Train))
        size = sizes.get(step.lang or "")
        return -1 if step.downloads else stage, -size.tokens if size else 0, -size.table if size else 0

    return sorted(steps, key=rank)
