"""The three KS curves as a picture or a page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from insemb import page
from insemb.errors import InsembError
from insemb.severity.ks import MEASURES
from insemb.severity.ks_report import TITLES, WHOLES, KsReport
from insemb.storage import PathLike, atomic_file

_COLOURS = {"claims": page.ORANGE, "loss": page.ORANGE, "others": page.BLUE, "premium": page.GREEN}
_WIDTH, _HEIGHT = 3.5, 3.6


def _draw(axes: Any, report: KsReport, measure: str) -> None:
    peak, curves = report.peaks[measure], report.curves
    for name in MEASURES[measure]:
        axes.plot(curves.policies, getattr(curves, name), color=_COLOURS[name], label=WHOLES[name].capitalize())
    axes.plot([peak.policies] * 2, peak.shares, color="black", linewidth=1.2, marker="_", label="Largest gap")
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel="Policies, from the highest score down", ylabel="Share so far")
    axes.set_title(f"{TITLES[measure]} {peak.value:.1%} (random {peak.random:.1%})", fontsize=10)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter("{x:.0%}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    axes.legend(frameon=False, fontsize=9, loc="upper left" if peak.reversed > peak.value else "lower right")


def draw_ks(axes: Sequence[Any], report: KsReport) -> None:
    """Draw each of `report.peaks` on one of these matplotlib axes."""
    for each, measure in zip(axes, report.peaks, strict=False):
        _draw(each, report, measure)


def add_ks(document: page.Page, report: KsReport) -> None:
    """Add the curves, and what they mean, to a page."""
    for warning in report.warnings:
        document.paragraph(warning)
    for measure in report.peaks:
        first, second = (WHOLES[name] for name in MEASURES[measure])
        with document.plot(f"The share of {first} against that of {second}.", _WIDTH, _HEIGHT) as axes:
            _draw(axes, report, measure)
    for headline, lines in report.sections():
        document.paragraph(headline)
        document.items(lines)


def plot_ks(report: KsReport, path: PathLike) -> None:
    """Write the curves as .png or .svg, or the whole report as one .html page."""
    path = Path(path)
    kind = path.suffix.lower().removeprefix(".")
    if kind == "html":
        document = page.Page("KS of a score")
        document.paragraph(f"{report.policies:,} policies, {report.claims:,} with loss.")
        add_ks(document, report)
        document.write(path)
    elif kind in ("png", "svg"):
        figure, single = page.canvas(_WIDTH * len(report.peaks), _HEIGHT)
        single.remove()
        draw_ks(figure.subplots(1, len(report.peaks), squeeze=False)[0].tolist(), report)
        with atomic_file(path) as file:
            file.write(page.picture(figure, kind))
    else:
        raise InsembError(f"Cannot draw {path}. Give a name that ends in .png, .svg or .html.")
