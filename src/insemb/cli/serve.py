"""Commands for the explorer."""

from typing import Any

import click

from insemb.cli import options


@click.command()
@click.option("--severity", multiple=True, metavar="DIR", help="A saved severity model, for pasted reports.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8724, else any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page in your browser.")
@options.common
def serve(**choices: Any) -> None:
    """Explore the models in your browser. Only this computer can reach the page."""
    from insemb.web.server import serve

    def ready(address: str) -> None:
        options.show({"address": address}, f"The explorer is at {address}\nKeep this window open. Ctrl+C stops it.")

    serve(ready=ready, home=options.home(), **choices)


COMMANDS = (serve,)
