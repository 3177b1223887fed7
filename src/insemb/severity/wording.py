"""A model's scores and effects as tables of text, for the terminal and the report alike."""

from typing import Any

from insemb.severity.explaining import Explanation

Rows = list[list[str]]

_SHARES = {"accuracy", "precision", "recall", "f1", "mape", "coverage", "event_coverage", "loss_above", "premium_above"}
NAMES = {
    "rmse_log10": "RMSE of log10",
    "mae_log10": "MAE of log10",
    "r2_log10": "R² of log10",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "mape": "MAPE",
    "mean_over_actual": "Sum of means / actual",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "coverage": "Rows in their interval",
    "event_coverage": "Event totals in theirs",
    "dollar_dollar_ks": "Dollar-Dollar-KS",
    "dollar_ks": "Dollar-KS",
    "ks": "KS",
    "gap_at_threshold": "Gap at the trained threshold",
    "loss_above": "Loss above it",
    "premium_above": "Premium above it",
}


def number(value: Any) -> str:
    if not isinstance(value, int | float):
        return str(value or "unknown")
    return f"{value:.0f}" if 1900 <= value <= 2100 else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def figure(name: str, value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.1%}" if name in _SHARES else number(value) if name in ("rmse", "mae") else f"{value:.3f}"


def _with_interval(name: str, scores: dict[str, Any]) -> str:
    low, high = scores["intervals"][name]
    return f"{figure(name, scores[name])} ({figure(name, low)} to {figure(name, high)})"


def difference(name: str, paired: dict[str, Any]) -> str:
    form = "+.1%" if name in _SHARES else "+.3f"
    return "{} ({} to {})".format(*(format(each, form) for each in (paired["difference"], *paired["interval"])))


def subject(facts: dict[str, Any]) -> str:
    """What a model predicts, with its unit."""
    parts = {"per": " per {}", "currency": " in {}", "price_year": " at {} prices"}
    return str(facts["target"]) + "".join(part.format(facts[name]) for name, part in parts.items() if facts[name])


def headline(facts: dict[str, Any], validation: dict[str, Any]) -> str:
    return f"Scores for {subject(facts)} on held-out rows: {validation['scheme']}. Brackets give 95% intervals."


def score_rows(validation: dict[str, Any]) -> Rows:
    """A header, a row for each score, and the paired differences from the baselines."""
    baselines, main = validation["baselines"], validation["main"]
    rows = [
        [NAMES[name], _with_interval(name, validation), *(figure(name, each.get(name)) for each in baselines.values())]
        for name in sorted((name for name in NAMES if name in validation), key=lambda name: name != main)
    ]
    gaps = ["  model less baseline", "", *(difference(main, each["model_less_this"]) for each in baselines.values())]
    return [["", "model", *baselines], rows[0], gaps, *rows[1:]]


def learner_rows(validation: dict[str, Any]) -> Rows:
    main = validation["main"]
    names = [name for name in ("mae", "rmse", "r2", "r2_log10") if name in validation]
    rows = [
        [learner, _with_interval(main, scores), *(figure(name, scores.get(name)) for name in names)]
        for learner, scores in validation["learners"].items()
    ]
    return [["learner", NAMES[main], *map(NAMES.__getitem__, names)], *rows]


def class_rows(validation: dict[str, Any]) -> Rows:
    labels, by_class = validation["classes"], validation["per_class"]
    rows = [
        [f"{at}: {label}", *(f"{count:,}" for count in counts), *(f"{each[at]:.0%}" for each in by_class.values())]
        for at, (label, counts) in enumerate(zip(labels, validation["confusion_matrix"], strict=True))
    ]
    return [["actual class", *(f"as {at}" for at in range(len(labels))), *map(NAMES.__getitem__, by_class)], *rows]


def comparison_rows(ranking: list[dict[str, Any]]) -> Rows:
    main = ranking[0]["main"]
    rows = [
        [each["embeddings"], _with_interval(main, each)]
        + [difference(main, each[key]) if each[key]["difference"] else "" for key in ("less_none", "less_best")]
        for each in ranking
    ]
    return [["embeddings", NAMES[main], "less none", "less the best"], *rows]


def word_rows(explanation: Explanation, count: int) -> Rows:
    """The most raising words beside the most lowering."""
    raising = [word for word in explanation.words if word.effect > 0][:count]
    lowering = [word for word in reversed(explanation.words) if word.effect < 0][:count]
    sides = [[[word.term, explanation.format(word.effect)] for word in words] for words in (raising, lowering)]
    padded = [side + [["", ""]] * (max(map(len, sides)) - len(side)) for side in sides]
    return [["raises", "", "lowers", ""], *(left + right for left, right in zip(*padded, strict=True))]


def column_rows(explanation: Explanation, count: int) -> Rows:
    rows = []
    for column in sorted(explanation.columns, key=lambda each: -abs(each.effect))[:count]:
        places = sorted(range(len(column.values)), key=lambda at: -column.effects[at])
        ends = [
            f"{number(column.values[at])}: {explanation.format(column.effects[at])}" for at in (places[0], places[-1])
        ]
        rows.append([column.column, *ends[: len(places)]])
    overall = explanation.prediction is None
    return [["column", "highest", "lowest"] if overall else ["column", "against a typical value"], *rows]
