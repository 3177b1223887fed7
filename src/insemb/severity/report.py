"""The HTML report of a training run. All its scores and plots are of held-out rows."""

from typing import Any

import numpy as np
import pandas as pd

from insemb.page import BLUE, GREY, ORANGE, Page, literal
from insemb.severity import metrics, wording
from insemb.severity.explaining import Explanation
from insemb.severity.heads.amounts import shift_for
from insemb.severity.ks_plot import add_ks
from insemb.severity.model import SeverityModel
from insemb.severity.validation import Validation

_MOST_POINTS, _WORDS, _COLUMNS = 6000, 14, 9


def _table(page: Page, rows: wording.Rows) -> None:
    page.table(rows[0], rows[1:])


def _tenths(values: Any, count: int = 10) -> Any:
    return (
        pd.Series(values)
        .rank(method="first")
        .sub(1)
        .mul(min(count, max(len(values) // 15, 2)) / len(values))
        .astype(int)
        .to_numpy()
    )


def _amounts(page: Page, held: pd.DataFrame, level: float) -> None:
    shift = shift_for(held["actual"].to_numpy())
    shown = "mean" if shift else "median"  # With zeros, many medians are zero.
    medians, held = held["prediction"], held.assign(prediction=held.get(shown, held["prediction"]))
    points = held.sample(min(len(held), _MOST_POINTS), random_state=0)[["prediction", "actual"]] + shift
    with page.plot("Predicted against actual. The line is a perfect prediction.") as axes:
        axes.scatter(
            points["prediction"], points["actual"], 9, BLUE, alpha=max(0.15, min(0.6, 300 / len(points))), linewidths=0
        )
        axes.axline(
            *[(each, each) for each in (points["actual"].min(), points["actual"].max())], color=GREY, linewidth=1
        )
        axes.set(
            xscale="log", yscale="log", xlabel=f"predicted {shown}", ylabel="actual" + f" + {shift:g}" * bool(shift)
        )
    shares = {
        "within the interval": ((held["lower"] <= held["actual"]) & (held["actual"] <= held["upper"]), level, BLUE),
        "at or below the median": (held["actual"] <= medians, 0.5, ORANGE),
    }
    bins = _tenths(held["prediction"].to_numpy())
    with page.plot("Calibration by size of prediction. Dashes show where each line should be.") as axes:
        for label, (hits, aim, colour) in shares.items():
            axes.plot(
                held["prediction"].groupby(bins).median() + shift,
                hits.groupby(bins).mean(),
                "o-",
                color=colour,
                label=label,
            )
            axes.axhline(aim, color=colour, linestyle="--", linewidth=1)
        axes.set(xscale="log", ylim=(0, 1.02), xlabel=f"predicted {shown}", ylabel="share of actual values")
        axes.legend(frameon=False, loc="lower right")


def _confusion(page: Page, matrix: Any, labels: list[str], caption: str) -> None:
    with page.plot(caption, 4.6) as axes:
        axes.imshow(matrix, cmap="Blues", vmin=0, aspect="auto")
        for (row, column), count in np.ndenumerate(matrix):
            axes.text(
                column,
                row,
                f"{count:,}",
                ha="center",
                va="center",
                color="white" if count > matrix.max() / 2 else "black",
            )
        axes.set_xticks(range(len(labels)), range(len(labels)))
        axes.set_yticks(range(len(labels)), [literal(f"{label}: {at}") for at, label in enumerate(labels)])
        axes.set(xlabel="predicted class", ylabel="actual class")


def _bands(page: Page, held: pd.DataFrame) -> None:
    """A confusion matrix for a model without classes."""
    edges = np.unique(np.quantile(held["actual"][held["actual"] > 0], [1 / 3, 2 / 3], method="lower"))
    actual, predicted = (np.digitize(held[name], edges) for name in ("actual", "prediction"))
    matrix = metrics.confusion(actual, predicted, len(edges) + 1)
    labels = [f"under {wording.number(edges[0])}", *(f"from {wording.number(edge)}" for edge in edges)]
    _confusion(page, matrix, labels, "Confusion matrix, with the actual amounts cut into thirds.")


def _probabilities(page: Page, held: pd.DataFrame, count: int) -> None:
    with page.plot("Calibration of the class probabilities. The line is a perfect one.") as axes:
        for at in range(count):
            chances, bins = held[f"probability_{at}"], _tenths(held[f"probability_{at}"].to_numpy(), 8)
            axes.plot(
                chances.groupby(bins).mean(),
                (held["actual_class"] == at).groupby(bins).mean(),
                "o-",
                label=f"class {at}",
            )
        axes.axline((0, 0), (1, 1), color=GREY, linewidth=1)
        axes.set(xlabel="predicted probability", ylabel="share that was of the class")
        axes.legend(frameon=False)


def _effects(page: Page, explanation: Explanation) -> None:
    scale = (lambda effects: 100 * np.expm1(effects)) if explanation.logarithmic else np.asarray
    unit = "change, %" if explanation.logarithmic else "change in class"
    if explanation.words:
        page.heading("Top words")
        page.paragraph("The mean change in a prediction that a word makes. It is an association, not a cause.")
    for caption, sign, colour in (("Words that raise severity.", 1, ORANGE), ("Words that lower it.", -1, BLUE)):
        if words := [word for word in explanation.words[::sign] if sign * word.effect > 0][:_WORDS][::-1]:
            with page.plot(caption) as axes:
                axes.barh(
                    [literal(word.term[:30]) for word in words], scale([word.effect for word in words]), color=colour
                )
                axes.set(xlabel=unit)
                axes.locator_params(axis="x", nbins=4)
    if explanation.columns:
        page.heading("Columns")
        page.paragraph("The mean change in a prediction if every row had this value.")
    for column in explanation.columns[:_COLUMNS]:
        with page.plot(column.column, 3.4, 2.5) as axes:
            if isinstance(column.values[0], str):
                order = np.argsort(column.effects)
                axes.barh(range(len(order)), scale(np.array(column.effects)[order]), color=BLUE)
                axes.set_yticks(range(len(order)), [literal(column.values[at][:22] or "unknown") for at in order])
                axes.set(xlabel=unit)
                axes.locator_params(axis="x", nbins=4)
            else:
                axes.plot(column.values, scale(column.effects), "o-", color=BLUE)
                axes.set(ylabel=unit, xscale="log" if 0 < 100 * column.values[0] < column.values[-1] else "linear")
    if explanation.columns:
        _table(page, wording.column_rows(explanation, len(explanation.columns)))


def report(model: SeverityModel, scores: Validation) -> Page:
    facts, validation, held = model.facts, model.validation, model.held_out
    page = Page(f"Severity of {facts['target']}")
    page.paragraph(wording.headline(facts, validation))
    _table(page, wording.score_rows(validation))
    page.items(validation["warnings"])
    page.heading("Held-out predictions")
    if validation["main"] == "rmse_log10":
        _amounts(page, held, facts["settings"]["level"])
    if "classes" in validation:
        _confusion(page, np.array(validation["confusion_matrix"]), validation["classes"], "Confusion matrix.")
        _probabilities(page, held, len(validation["classes"]))
        _table(page, wording.class_rows(validation))
    elif validation["main"] == "rmse_log10":
        _bands(page, held)
    else:
        add_ks(page, scores.ks_report(share=facts["settings"]["share"]))
    _effects(page, model.explain())
    page.heading("Learners")
    _table(page, wording.learner_rows(validation))
    page.heading("Data")
    sources = [
        f"{kind}: {each['name']}."
        for kind, each in (("Embeddings", facts["embeddings"]), ("Image encoder", facts["image_encoder"]))
        if each
    ]
    masking = ["Amounts of money in the texts were masked."] * bool(
        model.schema.texts and not model.schema.keep_amounts
    )
    page.items(
        [
            facts["data"] + f", read as {facts['layout']}" * bool(facts["layout"]) + ".",
            *facts["notes"],
            *sources,
            *masking,
        ]
    )
    return page
