"""The apply command."""

import typer

app = typer.Typer()
