"""Commands for the explorer."""

import click

COMMANDS: list[click.Command] = []
