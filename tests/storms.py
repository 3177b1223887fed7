"""Tables of made-up storms, whose true severity is known."""

import numpy as np
import pandas as pd

from insemb.severity import Settings

QUICK = Settings(learners=("linear", "lightgbm"), folds=3, budget=0)
HARMS = {"scratched": 3.0, "dented": 3.6, "flooded": 4.3, "burned": 5.0, "destroyed": 5.7}
_FILLER = "barn road school house shop bridge farm church tower garage mill pier north south river hill town".split()


def storms(rows=400, seed=0, noise=0.3):
    """log10 of the loss is that of the harm, plus 0.3 for each 20 of wind, plus 0.4 on the coast, plus noise."""
    random = np.random.default_rng(seed)
    harms, wind = random.choice(list(HARMS), rows), random.uniform(40, 120, rows).round()
    zones, events = random.choice(["coast", "inland"], rows), random.integers(rows // 4, size=rows)
    logs = np.array([HARMS[harm] for harm in harms]) + 0.015 * (wind - 80) + 0.4 * (zones == "coast")
    logs += noise * (0.5 * random.normal(size=rows)[events] + 0.87 * random.normal(size=rows))
    places = [random.choice(_FILLER, 6) for _ in harms]
    texts = [
        "The {1} near the {2} {3} was {0}, by the {4} {5} {6}.".format(harm, *at)
        for harm, at in zip(harms, places, strict=True)
    ]
    columns = {"storm": [f"s{seed}-{each}" for each in events], "text": texts, "wind": wind, "zone": zones}
    return pd.DataFrame(columns | {"loss": (10**logs).round(2)})


def book(rows=6000, seed=0):
    """The premium prices size well and misses that old roofs have three times the claims."""
    random = np.random.default_rng(seed)
    size, old = random.lognormal(0, 0.6, rows), random.random(rows) < 0.3
    claims = random.poisson(0.1 * size * np.where(old, 3, 1))
    columns = {"size": size, "roof": np.where(old, "old", "new"), "noise": random.normal(size=rows), "claims": claims}
    return pd.DataFrame(columns | {"premium": 200 * size, "loss": claims * random.lognormal(6, 0.8, rows)})
