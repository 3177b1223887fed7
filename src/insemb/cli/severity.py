"""Commands for catastrophe severity."""

import click

COMMANDS: list[click.Command] = []
