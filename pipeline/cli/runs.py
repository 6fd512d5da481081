"""Cost, previews and batch files."""

import typer

app = typer.Typer()
