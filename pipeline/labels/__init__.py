"""Edits in, exact spans out."""
