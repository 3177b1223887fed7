"""The command line: parse, make one call to the library, show the result."""

import atexit
import gc
import signal
import sys
from typing import Any

import click

import insemb
from insemb.cli import domain, ks, languages, news, queries, recipes, serve, severity, training, vectors
from insemb.cli.options import common
from insemb.errors import InsembError


class _Commands(click.Group):
    """Turns what users can mend into a short message and a non-zero exit."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except InsembError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(
                "Out of memory. Use less data, lower --dim or --threads, or close other programs."
            ) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'The output'}: {error.strerror or error}.") from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. What was stored is whole. Run the same command to go on.", err=True)
            context.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(insemb.__version__, prog_name="insemb")
@common
def cli() -> None:
    """Word vectors and severity models for insurance, in the 24 languages of the EU. Start with: insemb demo"""


for module in (training, domain, queries, languages, vectors, severity, ks, news, recipes, serve):
    for command in module.COMMANDS:
        cli.add_command(command)


def main(prog_name: str | None = None) -> None:
    # Redirected output would otherwise be in a Windows code page, which cannot hold 24 languages.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    atexit.register(gc.freeze)  # Collecting the compiler's objects at exit would take longer than a query.
    cli(prog_name=prog_name)
