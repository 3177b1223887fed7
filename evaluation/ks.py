"""The KS measures against scipy and brute force, their speed on 10M policies, and how often their intervals hold."""

import time
import tracemalloc
from functools import partial

import harness
import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from insemb.severity.ks import MEASURES, all_ks
from insemb.severity.ks_report import TITLES, assess_score, ks_table

POLICIES = 10_000_000


def book(random, size, decimals=None, strength=0.5):
    """Scores, log-normal losses on about one policy in ten, and premiums that price part of the risk."""
    risk = random.normal(size=size)
    loss = (random.random(size) < 0.1 * np.exp(strength * risk)) * random.lognormal(7, 1.5, size)
    premium = np.exp(0.3 * strength * risk) * random.lognormal(6, 0.5, size)
    return risk if decimals is None else risk.round(decimals), loss, premium


def scipy_ks(score, loss, premium):
    return ks_2samp(score[loss > 0], score[loss == 0], alternative="less", method="asymp").statistic


def brute_force(score, loss, premium):
    above = score >= np.append(np.unique(score), np.inf)[:, None]
    claims, others, losses, premiums = (
        above @ each / each.sum() for each in (1.0 * (loss > 0), 1.0 * (loss == 0), loss, premium)
    )
    return (claims - others).max(), (losses - others).max(), (losses - premiums).max()


def equality(folder):
    random = np.random.default_rng(0)
    books = [book(random, random.integers(200, 2000), random.choice([0, 1, 2, 12])) for _ in range(500)]
    differences = {
        "KS and one-sided `ks_2samp`": max(abs(all_ks(*each).ks - scipy_ks(*each)) for each in books),
        "All three and brute force": max(
            np.abs(np.subtract(all_ks(*each), brute_force(*each))).max() for each in books
        ),
    }
    rows = ((name, f"{most:.0e}", harness.verdict(most < 1e-12)) for name, most in differences.items())
    harness.table("KS on 500 simulated books, most with ties", ["Compared", "Largest difference", "Target"], rows)


def _seconds(call, times=3):
    def once():
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    return sorted(once() for _ in range(times))[times // 2]


def _gigabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e9


def speed(folder):
    def rows():
        for name, decimals, strength in (("All different", None, 0.5), ("Many ties", 1, 0.5), ("Random", None, 0)):
            policies = book(np.random.default_rng(0), POLICIES, decimals, strength)
            ours, theirs = (_seconds(partial(call, *policies)) for call in (all_ks, scipy_ks))
            memory = _gigabytes(partial(all_ks, *policies))
            yield (
                name,
                f"{theirs:.2f} s",
                f"{ours:.2f} s",
                f"{memory:.2f} GB",
                harness.verdict(ours <= theirs and memory < 1),
            )

    header = ["Scores", "`ks_2samp`, KS alone", "`all_ks`", "Memory beyond the input", "Target"]
    harness.table("All three on 10M simulated policies", header, rows())


def command(folder):
    import pyarrow as pa
    from pyarrow import csv, parquet

    score, loss, premium = book(np.random.default_rng(0), POLICIES)
    table = pa.table({"score": score.round(6), "loss": loss.round(2), "premium": premium.round(2)})

    def rows():
        for name, write in ("book.csv", csv.write_csv), ("book.parquet", parquet.write_table):
            write(table, folder / name)
            run = harness.command(folder, "ks", folder / name, *"--score score --loss loss --premium premium".split())
            yield name, f"{run.seconds:.1f} s", f"{run.private_bytes / 1e9:.2f} GB"

    harness.table("`insemb ks` on 10M policies, with intervals", ["File", "Time", "Peak memory"], rows())


def coverage(folder):
    def rows():
        for name, strength in ("Predictive", 0.5), ("Random", 0):
            random = np.random.default_rng(1)
            truth = all_ks(*book(random, POLICIES, strength=strength)) if strength else (0, 0, 0)
            reports = [assess_score(*book(random, 3000, strength=strength), draws=400) for _ in range(200)]
            peaks = pd.DataFrame([report.peaks for report in reports])
            held = (
                np.mean([peak.lower <= true <= peak.upper for peak in peaks[measure]])
                for measure, true in zip(MEASURES, truth, strict=True)
            )
            yield name, *(f"{share:.1%}" for share in held)

    harness.table(
        "95% intervals that hold the true value, in 200 simulated books of 3,000", ["Score", *TITLES.values()], rows()
    )


def chance(folder):
    path = harness.DATA / "losses" / "motor_premium_loss.csv.xz"
    peaks = ks_table(path, "BonusMalus", "Loss", "PremTot").peaks
    motor, random = pd.read_csv(path, usecols=["Loss", "PremTot"]), np.random.default_rng(0)
    drawn = np.mean([all_ks(random.random(len(motor)), motor["Loss"], motor["PremTot"]) for _ in range(500)], axis=0)
    rows = [
        ("As reported", *(f"{peak.random:.3f}" for peak in peaks.values())),
        ("Mean of 500 random scores", *(f"{mean:.3f}" for mean in drawn)),
    ]
    harness.table("What a random score gets on the motor portfolio", ["", *TITLES.values()], rows)


if __name__ == "__main__":
    harness.main(__doc__, equality, speed, command, coverage, chance)
