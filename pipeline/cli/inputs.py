"""Getting inputs ready."""

import typer

app = typer.Typer()
