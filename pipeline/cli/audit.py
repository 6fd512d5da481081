"""Auditing a dataset and making its challenge set."""

import typer

app = typer.Typer()
