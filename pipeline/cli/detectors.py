"""Running, training and scoring detectors."""

import typer

app = typer.Typer()
