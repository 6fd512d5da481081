"""Building, checking and publishing."""

import typer

app = typer.Typer()
