"""Commands for scores in premium."""

import click

COMMANDS: list[click.Command] = []
