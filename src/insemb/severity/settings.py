"""How a severity model is fitted and validated."""

from dataclasses import dataclass

from insemb.errors import InsembError

LEARNERS = ("linear", "forest", "lightgbm", "xgboost", "network")
TEXT_FEATURES = ("ngrams", "mentions", "lexicon", "keywords", "pooled")
CHOICES = {
    "learners": LEARNERS,
    "text_features": TEXT_FEATURES,
    "scale": ("log", "box-cox"),
    "voting": ("rmse", "accuracy"),
    "network": ("modern", "paper", "search"),
    "end": ("decline", "fast-track"),
}
_RANGES = {"folds": (2, 50), "repeats": (1, 50), "budget": (0, 1e6), "seed": (0, 2**31 - 100), "level": (0.5, 0.999)}


@dataclass(frozen=True)
class Settings:
    """`docs/severity.md` explains each. `budget` is in seconds, and `share` and `end` aim a premium score."""

    learners: tuple[str, ...] = LEARNERS[:4]
    text_features: tuple[str, ...] = TEXT_FEATURES
    scale: str = "log"
    voting: str | None = None
    network: str = "modern"
    level: float = 0.9
    share: float | None = None
    end: str = "decline"
    folds: int = 5
    repeats: int = 1
    budget: float = 120
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            value = getattr(self, name)
            if name in ("learners", "text_features"):
                value = tuple(dict.fromkeys([value] if isinstance(value, str) else value))
                object.__setattr__(self, name, value)
            given = value if isinstance(value, tuple) else (value or allowed[0],)
            if wrong := [each for each in given if each not in allowed] or ([] if given else ["nothing"]):
                raise InsembError(f"{wrong[0]!r} is no choice for {name}. Use: {', '.join(allowed)}.")
        for name, (low, high) in _RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise InsembError(f"--{name} must be from {low:,} to {high:,}, not {getattr(self, name)}.")
        if self.share is not None and not 0 < self.share < 1:
            raise InsembError(f"--share is a fraction of premium between 0 and 1, such as 0.1, not {self.share}.")
        if self.threads is not None and self.threads < 1:
            raise InsembError(f"--threads must be 1 or more, not {self.threads}.")
