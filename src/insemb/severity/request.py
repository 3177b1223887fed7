"""What the user asks a model to learn, and from which columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from insemb.errors import InsembError
from insemb.storage import PathLike

OBJECTIVES = ("squared", "dollar-dollar-ks")


@dataclass(frozen=True)
class Request:
    """The keyword arguments of `train` and `compare`. `docs/severity.md` explains each."""

    target: str
    text: Sequence[str] = ()
    features: Sequence[str] = ()
    image: str | None = None
    text_only: bool = False
    ignore: Sequence[str] = ()
    trust: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    classes: Sequence[float | str] = ()
    regress: bool = False
    premium: str | None = None
    objective: str | None = None
    per: str | None = None
    keep_zeros: bool = False
    keep_amounts: bool = False
    lang: str | None = None
    prices: PathLike | None = None
    price_year: int | None = None
    date: str | None = None
    currency: str | None = None

    def __post_init__(self) -> None:
        for name in ("text", "features", "ignore", "trust", "classes"):
            value = getattr(self, name)
            listed = (value.split(",") if name == "classes" else [value]) if isinstance(value, str) else value
            object.__setattr__(self, name, tuple(() if listed is None else listed))
        object.__setattr__(self, "objective", (self.objective or OBJECTIVES[0]).lower().replace("_", "-"))
        faults = {
            f"{self.objective!r} is no objective. Use {' or '.join(OBJECTIVES)}.": self.objective not in OBJECTIVES,
            "Dollar-Dollar-KS sets loss against premium. Name its column with --premium.": self.scores
            and not self.premium,
            "A score in premium has no classes and no ratio. Leave out --classes and --per.": self.scores
            and (self.classes or self.per),
            "--regress predicts an amount within each class. Give their thresholds with --classes.": self.regress
            and not self.classes,
            "--price-year needs a price index. Give one with --prices.": self.price_year and not self.prices,
        }
        for message, faulty in faults.items():
            if faulty:
                raise InsembError(message)

    @property
    def scores(self) -> bool:
        return self.objective == OBJECTIVES[1]
