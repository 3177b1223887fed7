"""What can be chosen about training. `docs/benchmarks.md` says how the defaults were measured."""

import math
from dataclasses import dataclass, replace

from insemb.errors import InsembError

_RANGES = {
    "dim": (1, 4096),
    "epochs": (1, 10_000),
    "window": (1, 200),
    "negative": (1, 500),
    "min_count": (1, 2**62),
    "max_vocab": (2, 2_000_000),
    "sample": (0, 1),
    "learning_rate": (1e-6, 1),
    "threads": (1, 1024),
    "seed": (0, 2**63),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`None` leaves the choice to insemb: epochs by the corpus's size, and a thread for each core."""

    dim: int = 160
    epochs: int | None = None
    window: int = 8
    negative: int = 20
    min_count: int = 5
    max_vocab: int = 1_000_000
    sample: float = 2e-4
    cbow: bool = False
    learning_rate: float | None = None
    threads: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            whole = name not in ("sample", "learning_rate")
            if value is not None and not (isinstance(value, int if whole else int | float) and low <= value <= high):
                kind = "a whole number" if whole else "a number"
                limits = f"of {low} or more" if high > 2**32 else f"from {low:,} to {high:,}"
                raise InsembError(f"{name} must be {kind} {limits}, not {value!r}.")

    def for_corpus(self, tokens: int) -> "Settings":
        """These settings, with the epochs and the learning rate filled in."""
        epochs = min(max(round(22 * math.sqrt(20e6 / max(tokens, 1))), 2), 60)
        rate = 0.05 if self.cbow else 0.025
        return replace(self, epochs=self.epochs or epochs, learning_rate=self.learning_rate or rate)

    def expected_words(self, tokens: float) -> float:
        """The size of the vocabulary, by Heaps's law."""
        return float(min(self.max_vocab, 40 * tokens**0.5, tokens))
