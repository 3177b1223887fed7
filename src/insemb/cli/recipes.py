"""Commands for recipes."""

import click

COMMANDS: list[click.Command] = []
