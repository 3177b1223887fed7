"""Commands for scores in premium."""

from typing import Any

import click

from insemb import progress
from insemb.cli import options


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--score", required=True, metavar="COL", help="A higher score is a higher risk.")
@click.option("--loss", required=True, metavar="COL", help="Each policy's loss, 0 where it had none.")
@click.option("--premium", metavar="COL", help="Needed for Dollar-Dollar-KS.")
@click.option("--group", metavar="COL", help="Rows that are resampled together, such as a policy's years.")
@click.option("--reverse", is_flag=True, help="A higher score is a lower risk.")
@click.option("--share", default=0.1, show_default=True, help="Also give the gap at this share of premium.")
@click.option("--plot", metavar="FILE", help="Draw the curves, as .png, .svg or .html.")
@click.option("--draws", default=1000, show_default=True, help="Of the bootstrap.")
@click.option("--seed", default=0, show_default=True)
@options.table_format
@options.common
def ks(plot: str | None, **settings: Any) -> None:
    """Measure a score by KS, Dollar-KS and Dollar-Dollar-KS."""
    from insemb.severity.ks_plot import plot_ks
    from insemb.severity.ks_report import ks_table

    report = ks_table(**settings)
    if plot:
        plot_ks(report, plot)
    for warning in report.warnings if options.wants_json() else ():
        progress.say(warning)
    options.show(report.as_dict(), str(report))


COMMANDS = (ks,)
