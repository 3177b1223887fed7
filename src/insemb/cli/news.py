"""Commands for news."""

import click

COMMANDS: list[click.Command] = []
