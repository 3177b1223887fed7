"""From a recipe to its steps, each with those that it needs."""

from pathlib import Path

from insemb.crosslingual.space import pivots
from insemb.home import GENERAL, INSURANCE, Shelf
from insemb.recipes.building import Align, Index, Retrain, Train, size_of
from insemb.recipes.fetching import FetchActs, FetchDump
from insemb.recipes.fitting import FetchStorms, Fit
from insemb.recipes.recipe import Recipe
from insemb.recipes.section import RecipeError
from insemb.recipes.sorting import Sort
from insemb.recipes.step import Step

_STAGES = (Sort, Train, Fit, Retrain, Index, Align)


def _check_home(recipe: Recipe, home: Path) -> None:
    for code in recipe.languages:
        names = Shelf(home, code).model_names()
        if code not in recipe.train and (GENERAL not in names if code in recipe.retrain else not names):
            raise RecipeError(f"{recipe.file}, languages: {home} has no general model of {code}. Add [train].")
    for name, fitting in recipe.severity.items():
        lang, model = fitting.vectors or (None, None)
        made = [each for each, stage in ((GENERAL, recipe.train), (INSURANCE, recipe.retrain)) if lang in stage]
        if lang and not ((names := made + Shelf(home, lang).model_names()) and model in (None, *names)):
            raise RecipeError(
                f"{recipe.file}, severity.{name}.embeddings: neither this recipe nor {home} has the model "
                f"{lang}/{model or GENERAL}. Check the name, or add the language."
            )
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
    languages: list[Step] = [step for step in steps.values() if isinstance(step, Index | Align)]
    for name, fitting in recipe.severity.items():
        if fitting.years:
            add(FetchStorms, name)
        add(Fit, name, (FetchStorms, name), (Index, (fitting.vectors and fitting.vectors[0]) or ""))
        steps[Fit, name].after = languages if fitting.vectors else []
    for step in steps.values():
        step.check()
    return list(steps.values())


def by_urgency(steps: list[Step]) -> list[Step]:
    """Long steps go first, from the largest language down, and short ones fill the gaps at the end.

    Every alignment waits for the pivot, so all its steps count as long.
    """
    sizes = {step.subject: size_of(step) for step in steps if isinstance(step, Index)}

    def rank(step: Step) -> tuple[int, float, float]:
        stage = -1 if step.downloads else _STAGES.index(type(step))
        if step.lang == step.recipe.pivot:
            stage = min(stage, _STAGES.index(Train))
        size = sizes.get(step.lang or "")
        return stage, -size.tokens if size else 0, -size.table if size else 0

    return sorted(steps, key=rank)
