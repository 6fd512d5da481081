"""Exporting the Self-RAG judgements."""

import typer

app = typer.Typer()
